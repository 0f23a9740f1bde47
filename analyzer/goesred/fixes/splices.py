"""Writes a repair in the file's own format, indentation and quoting."""

import json
from typing import NamedTuple

from goesred.formats import MappingNode, Source
from goesred.formats.spans import EntrySpan, find_entry_span
from goesred.formats.table import find_csv_cell_end
from goesred.formats.yaml_scalars import parse_plain_scalar
from goesred.model.diagnostics import Repair
from goesred.patterns import compile_lazily

_NEEDS_QUOTES = compile_lazily(r"""^[-?:,\[\]{}#&*!|>'"%@`]|: |:$| #""")
_LINE_END = compile_lazily(r"\r?\n|\Z")
_CELL_TYPE = compile_lazily(r'("?\s*)(?:grade|([a-z:-]*?[a-z]))(?:\([0-9.]+\))?(?=:(?!goal-success)|"|$)')


class Splice(NamedTuple):
    source: Source
    start: int
    end: int
    text: str


def build_splice(repair: Repair) -> Splice | None:
    """Return None if the repair cannot be written safely."""
    node = repair.node.get_owner(repair.key)
    if not node.source.text:  # a workbook
        return None
    return _splice_cell(node, repair) if node.source.path.endswith(".csv") else _splice_mapping(node, repair)


def _splice_cell(node: MappingNode, repair: Repair) -> Splice | None:
    source, start = node.source, node.offset
    if repair.key == "threshold" and repair.new_name is None:
        type_match = _CELL_TYPE.match(source.text, start)
        return type_match and Splice(
            source, start, type_match.end(), f"{type_match[1]}{type_match[2] or 'llm-rubric'}({repair.value})"
        )
    old, new = (repair.key, repair.new_name) if repair.new_name else (node[repair.key], str(repair.value))
    if source.text.startswith('"', start):
        old, new = old.replace('"', '""'), new.replace('"', '""')
    offset = source.text.find(old, start, find_csv_cell_end(source.text, start, old) + len("javascript: "))
    return Splice(source, offset, offset + len(old), new) if offset >= 0 else None


def _splice_mapping(node: MappingNode, repair: Repair) -> Splice | None:
    source = node.source
    if repair.key not in node:
        sibling = next(filter(None, (find_entry_span(node, key) for key in ("type", *node))), None)
        return sibling and _insert_entry(source, sibling, repair)
    if (entry := find_entry_span(node, repair.key)) is None:
        return None
    key, value, is_flow_style = entry.key_span, entry.value_span, entry.is_flow_style
    if repair.new_name:
        return Splice(source, key.start, key.end, key.style + repair.new_name + key.style)
    if value is None:
        return None
    if not isinstance(repair.value, str):
        return Splice(source, value.start, value.end, f"{repair.value:g}")
    if value.style in ("|", ">"):
        old = node[repair.key].strip()
        offset = source.text.find(old, value.start, value.end)
        return Splice(source, offset, offset + len(old), repair.value) if offset >= 0 else None
    return Splice(source, value.start, value.end, _format_scalar(repair.value, value.style, is_flow_style))


def _format_scalar(text: str, style: str, is_flow_style: bool) -> str:
    if style == '"':
        return json.dumps(text, ensure_ascii=False)
    is_plain = not (style or is_flow_style or _NEEDS_QUOTES.search(text)) and parse_plain_scalar(text) is text
    return text if is_plain else "'" + text.replace("'", "''") + "'"


def _insert_entry(source: Source, sibling: EntrySpan, repair: Repair) -> Splice | None:
    """Insert the new entry after `sibling`, in the same style."""
    text, (key, value, is_flow_style) = source.text, sibling
    if value is None or value.style in ("|", ">"):
        return None
    colon = text[key.end : value.start]
    entry = f"{key.style}{repair.key}{key.style}{colon if colon in (':', ': ', ' : ') else ': '}{repair.value}"
    if is_flow_style:
        indentation = _get_indentation(text, key.start)
    else:
        indentation = " " * (key.start - text.rfind("\n", 0, key.start) - 1)
    if indentation is None:
        return Splice(source, value.end, value.end, ("," if colon == ":" else ", ") + entry)
    line_end = _LINE_END.search(text, value.end)
    assert line_end
    new_line = (line_end[0] or ("\r\n" if "\r\n" in text else "\n")) + indentation + entry
    if is_flow_style:
        return Splice(source, value.end, value.end, "," + new_line)
    return Splice(source, line_end.start(), line_end.start(), new_line)


def _get_indentation(text: str, offset: int) -> str | None:
    """Return the indentation before `offset`, or None if other text precedes it on its line."""
    window = text[max(offset - 200, 0) : offset]
    rest = window.rstrip(" \t")
    return window[len(rest) :] if rest.endswith("\n") else None
