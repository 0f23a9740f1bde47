"""Character ranges in YAML or JSON text. They are computed on demand, for the few nodes that need them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from goesred.formats.values import MappingNode, ParseError, Source
from goesred.formats.yaml_events import read_events
from goesred.patterns import compile_lazily

_FLOW_MAPPING_START = compile_lazily(r"(?:[&!]\S*+\s++)*+\{")
# A quote opens a scalar only at the start of a token, unlike the apostrophe in a plain scalar.
_FLOW_TOKEN = compile_lazily(
    r"""(?<![^\s,:\[{])(?:"(?:[^"\\]++|\\.)*+"|'(?:[^']++|'')*+'|#[^\n]*+)|([,\[\]{}])""", re.DOTALL
)


class Span(NamedTuple):
    start: int
    end: int
    style: str  # the quote or block indicator; empty for a plain scalar


class EntrySpan(NamedTuple):
    key_span: Span
    value_span: Span | None  # None unless the value is an alias, or a scalar without an anchor or a tag
    is_flow_style: bool


def find_entry_span(node: MappingNode, key: str) -> EntrySpan | None:
    """Return where `key` is written in `node`. Only that entry is parsed, so the cost is independent of the file."""
    text = node.source.text
    if flow_start := _FLOW_MAPPING_START.match(text, node.offset):
        fragments = _split_flow_entries(text, flow_start.end())
    else:
        fragments = _split_block_entries(node)
    for offset, fragment in fragments:
        if key in fragment and (spans := _parse_entries(fragment).get(key)):
            key_span, value_span = (span and Span(span.start + offset, span.end + offset, span.style) for span in spans)
            assert key_span
            return EntrySpan(key_span, value_span, flow_start is not None)
    return None


def _split_flow_entries(text: str, start: int) -> Iterator[tuple[int, str]]:
    """Yield each entry as a mapping of its own, with the offset in `text` that corresponds to its first character."""
    depth = 0
    for token in _FLOW_TOKEN.finditer(text, start):
        punctuation = token[1]
        if depth == 0 and punctuation in (",", "}"):
            yield start - 1, "{" + text[start : token.start()] + "}"
            if punctuation == "}":
                return
            start = token.end()
        elif punctuation:
            depth += (punctuation in "[{") - (punctuation in "]}")


def _split_block_entries(node: MappingNode) -> Iterator[tuple[int, str]]:
    """As `_split_flow_entries`. Spaces replace what precedes the first entry on its line, such as a dash."""
    text, line = node.source.text, node.line
    start = end = node.offset
    padding = start - text.rfind("\n", 0, start) - 1
    for next_line in (*node.lines[1:], node.end_line + 1):
        for _ in range(next_line - line):
            end = text.find("\n", end) + 1 or len(text)
        yield start - padding, " " * padding + text[start:end]
        start, line, padding = end, next_line, 0


@lru_cache(maxsize=256)
def _parse_entries(fragment: str) -> dict[str, tuple[Span, Span | None]]:
    try:
        return read_events(Source("", fragment), _collect_entries)
    except ParseError:
        return {}


def _collect_entries(events: Iterator[Any]) -> dict[str, tuple[Span, Span | None]]:
    def get_span(event: Any) -> Span:
        return Span(event.start_mark.index, event.end_mark.index, getattr(event, "style", "") or "")

    depth, children = 0, []
    for event in events:
        depth -= isinstance(event, CollectionEndEvent)
        if depth == 1 and not isinstance(event, CollectionEndEvent):
            children.append(event)
        depth += isinstance(event, CollectionStartEvent)
    return {
        key.value: (get_span(key), get_span(value) if _is_replaceable(value) else None)
        for key, value in zip(children[::2], children[1::2], strict=False)
        if type(key) is ScalarEvent
    }


def _is_replaceable(event: Any) -> bool:
    return isinstance(event, AliasEvent) or (type(event) is ScalarEvent and not (event.anchor or event.tag))
