"""Expresses an atom about a converted string, such as `trim(lowercase(x))`, as a pattern on `x`."""

from functools import lru_cache

from goesred.languages.regex.nodes import (
    WHITESPACE,
    Alternation,
    Anchor,
    CharacterClass,
    Concatenation,
    Lookahead,
    Node,
    Repetition,
    to_code_units,
)
from goesred.languages.regex.parser import InvalidPatternError, UnsupportedPatternError, parse_pattern
from goesred.languages.regex.summary import summarize_node
from goesred.model.formulas import STRING_CONVERSIONS, BoundAtom, Term, TextAtom
lazy from goesred.languages.regex.case_mapping import apply_case_mapping

_START, _END = Anchor("^"), Anchor("$")


@lru_cache(maxsize=256)
def split_conversions(subject: Term) -> tuple[Term, tuple[str, ...]]:
    """Return the string that `subject` is derived from, and the conversions, outermost first."""
    conversions = []
    while subject.operator in STRING_CONVERSIONS:
        conversions.append(subject.operator)
        subject = subject.operands[0]
    return subject, tuple(conversions)


@lru_cache(maxsize=1024)
def get_surface_pattern(atom: TextAtom) -> Node | None:
    """Return the pattern of `atom` on its subject, without the `i` flag, or None if it does not parse."""
    if atom.operator.startswith("regex"):
        try:
            return parse_pattern(atom.text)
        except InvalidPatternError, UnsupportedPatternError:
            return None
    start = (_START,) if atom.operator in ("starts-with", "equals") else ()
    end = (_END,) if atom.operator in ("ends-with", "equals") else ()
    return Concatenation((*start, to_code_units(atom.text), *end))


def build_root_pattern(atom: TextAtom | BoundAtom) -> Node | None:
    """Return a pattern that matches the unconverted string exactly when `atom` holds, if there is one."""
    if isinstance(atom, BoundAtom):
        return _build_bound_pattern(atom)
    node = get_surface_pattern(atom)
    if node is not None and atom.operator == "regex-ignore-case":
        node = apply_case_mapping(node, "ignore-case")
    for conversion in split_conversions(atom.subject)[1]:
        if node is not None and conversion == "trim":
            node = _allow_padding(node)
        elif node is not None:
            node = apply_case_mapping(node, "lowercase" if conversion == "lowercase" else "uppercase")
    return node


def _build_bound_pattern(atom: BoundAtom) -> Node | None:
    limit = int(atom.limit)
    is_trimmed = "trim" in split_conversions(atom.measure.operands[0])[1]
    if atom.measure.operator == "word-count":
        pattern = rf"^(?!\s*(?:\S+\s+){{{limit}}}\S)"
    elif atom.measure.operator == "length":
        pattern = rf"^\s*[^]{{0,{limit}}}\s*$" if is_trimmed else rf"^[^]{{0,{limit}}}$"
    else:
        return None
    return get_surface_pattern(TextAtom(atom.measure, "regex", pattern))


def _allow_padding(node: Node) -> Node | None:
    """Return a pattern that matches a text if `node` matches the trimmed text."""
    if isinstance(node, Alternation):
        alternatives = [padded for option in node.alternatives if (padded := _allow_padding(option)) is not None]
        return Alternation(tuple(alternatives)) if len(alternatives) == len(node.alternatives) else None
    items = list(node.items) if isinstance(node, Concatenation) else [node]
    if items == [_START, _END]:
        return parse_pattern(r"^\s*$")
    prefix = [parse_pattern(r"^\s*")] if items[:1] == [_START] else []
    suffix = [parse_pattern(r"\s*$")] if items[-1:] == [_END] else []
    body = Concatenation(tuple(items[len(prefix) : len(items) - len(suffix)]))
    # A match that starts and ends with a non-whitespace character lies within the trimmed text.
    if summarize_node(body).min_length and not any(_may_touch_padding(body, direction) for direction in (1, -1)):
        return Concatenation((*prefix, body, *suffix))
    return None


def _may_touch_padding(node: Node, direction: int) -> bool:
    """Return whether the first (`direction` 1) or last (-1) character of a match may be whitespace."""
    match node:
        case Concatenation(items=items):
            if any(isinstance(item, Lookahead) or item in (_START, _END) for item in items):
                return True
            for item in items[::direction]:
                if _may_touch_padding(item, direction):
                    return True
                if summarize_node(item).min_length:
                    break
            return False
        case Alternation(alternatives):
            return any(_may_touch_padding(alternative, direction) for alternative in alternatives)
        case Repetition(item):
            return _may_touch_padding(item, direction)
        case CharacterClass():
            return any(node.contains(code_unit) for code_unit, _ in WHITESPACE.ranges)
    return node != Anchor("b")
