"""Properties that one traversal of a parsed pattern proves. They decide most patterns without an automaton."""

from math import inf

from msgspec import Struct
from msgspec.structs import astuple, replace

from goesred.languages.regex.nodes import (
    WHITESPACE,
    Alternation,
    Anchor,
    CharacterClass,
    Concatenation,
    Lookahead,
    Node,
    Repetition,
    UnsupportedNode,
)


class NodeSummary(Struct, frozen=True):
    min_length: float  # infinite if nothing matches
    matches_everywhere: bool = False  # matches the empty string at every position
    is_start_anchored: bool = False  # every match starts at the start of the text
    is_end_anchored: bool = False  # every match ends at the end of the text


def summarize_node(node: Node) -> NodeSummary:
    match node:
        case CharacterClass(ranges):
            return NodeSummary(1 if ranges else inf)
        case Concatenation(items=items):
            return _summarize_concatenation(items)
        case Alternation(alternatives):
            min_length, matches_everywhere, is_start_anchored, is_end_anchored = zip(
                *(astuple(summarize_node(item)) for item in alternatives), strict=True
            )
            return NodeSummary(min(min_length), any(matches_everywhere), all(is_start_anchored), all(is_end_anchored))
        case Repetition(item, min_count):
            item_summary = summarize_node(item) if min_count else NodeSummary(0, matches_everywhere=True)
            return replace(item_summary, min_length=item_summary.min_length * min_count)
        case Anchor(symbol):
            return NodeSummary(0, is_start_anchored=symbol == "^", is_end_anchored=symbol == "$")
        case Lookahead(item, is_negated):
            item_summary = summarize_node(item)
            return NodeSummary(
                inf if (item_summary.matches_everywhere if is_negated else item_summary.min_length == inf) else 0
            )
        case UnsupportedNode():
            return NodeSummary(0)


def consumes_only_whitespace(node: Node) -> bool:
    match node:
        case CharacterClass(ranges):
            return all(high - low < 16 and all(map(WHITESPACE.contains, range(low, high + 1))) for low, high in ranges)
        case Concatenation(items=items) | Alternation(items):
            return all(map(consumes_only_whitespace, items))
        case Repetition(item):
            return consumes_only_whitespace(item)
    return not isinstance(node, UnsupportedNode)


def _summarize_concatenation(items: tuple[Node, ...]) -> NodeSummary:
    min_length, matches_everywhere, is_start_anchored, is_end_anchored = 0.0, True, False, False
    for item in items:
        if type(item) is CharacterClass and item.ranges and not is_end_anchored:  # the common case
            min_length, matches_everywhere = min_length + 1, False
            continue
        item_summary = summarize_node(item)
        if (item_summary.is_start_anchored and min_length) or (is_end_anchored and item_summary.min_length):
            return NodeSummary(inf)
        min_length += item_summary.min_length
        matches_everywhere, is_start_anchored, is_end_anchored = (
            matches_everywhere and item_summary.matches_everywhere,
            is_start_anchored or item_summary.is_start_anchored,
            is_end_anchored or item_summary.is_end_anchored,
        )
    return NodeSummary(min_length, matches_everywhere, is_start_anchored, is_end_anchored)
