"""Expands splices to whole lines, the unit that a suggestion or a patch replaces."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from io import BytesIO, StringIO

from goesred.fixes.splices import Splice
from goesred.model.results import Edit, Replacement

_BOM = "\ufeff"


def build_edits(data: bytes, splices: dict[int, Splice]) -> Iterator[tuple[Edit, dict[int, Replacement]]]:
    """`splices` are for one file. Those that share a line become one edit, yielded with their ranges by key."""
    source = next(iter(splices.values())).source
    text = source.text
    line_starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def get_position(offset: int) -> tuple[int, int]:
        line = bisect_right(line_starts, offset)
        return line, offset - line_starts[line - 1] + 1

    groups: list[dict[int, Replacement]] = []
    last_line = 0
    for key, splice in sorted(splices.items(), key=lambda item: item[1][1:]):
        replacement = Replacement(*get_position(splice.start), *get_position(splice.end), splice.text)
        if replacement.start_line > last_line:
            groups.append({})
        groups[-1][key] = replacement
        last_line = max(last_line, replacement.end_line)
    for group in groups:
        first_line, last_line = next(iter(group.values())).start_line, max(item.end_line for item in group.values())
        start, end = line_starts[first_line - 1], line_starts[last_line] if last_line < len(line_starts) else len(text)
        pieces, position = [], start
        for splice_start, splice_end, new_text in dict.fromkeys(splices[key][1:] for key in group):
            pieces += [text[position:splice_start], new_text]
            position = splice_end
        bom = _BOM if first_line == 1 and data.startswith(_BOM.encode()) else ""
        before, after = bom + text[start:end], bom + "".join(pieces) + text[position:end]
        if "\ufffd" not in before:  # bytes that are not UTF-8 would be lost
            yield Edit(source.path, first_line, tuple(StringIO(before)), tuple(StringIO(after))), group


def apply_edits(data: bytes, edits: list[Edit]) -> bytes:
    lines = BytesIO(data).readlines()
    for edit in edits:
        # The line count stays the same, so that the other edits' line numbers hold.
        padding = [b""] * (len(edit.before) - 1)
        lines[edit.line - 1 : edit.line + len(padding)] = ["".join(edit.after).encode(), *padding]
    return b"".join(lines)
