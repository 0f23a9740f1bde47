"""The verified fixes as a patch for `git apply`. It operates on bytes, so unedited lines keep their encoding."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import takewhile
from typing import NamedTuple

from goesred.model.results import Edit, Finding
from goesred.repository.tree import Tree

_CONTEXT_LINES = 3


class _Replacement(NamedTuple):
    """Replaces `lines[start:end]` of a file."""

    start: int
    end: int
    content: bytes

    @classmethod
    def from_edit(cls, edit: Edit) -> _Replacement:
        return cls(edit.line - 1, edit.line - 1 + len(edit.before), _encode_text("".join(edit.after)))


def render_patch(findings: Iterable[Finding], head: Tree) -> bytes:
    edits_by_path: dict[str, set[Edit]] = {}
    for finding in findings:
        if finding.edit:
            edits_by_path.setdefault(finding.edit.file, set()).add(finding.edit)
    parts = []
    for path, edits in sorted(edits_by_path.items()):
        old_path, new_path = _quote_path(f"a/{path}"), _quote_path(f"b/{path}")
        parts.append(b"diff --git %s %s\n--- %s\n+++ %s\n" % (old_path, new_path, old_path, new_path))
        parts += _format_hunks(sorted(map(_Replacement.from_edit, edits)), _split_lines(head.read(path)))
    return b"".join(parts)


def _group_by_hunk(replacements: list[_Replacement]) -> Iterator[list[_Replacement]]:
    """Group the sorted `replacements` whose context lines would overlap."""
    group = [replacements[0]]
    for replacement in replacements[1:]:
        if replacement.start - group[-1].end > 2 * _CONTEXT_LINES:
            yield group
            group = []
        group.append(replacement)
    yield group


def _format_hunks(replacements: list[_Replacement], lines: list[bytes]) -> Iterator[bytes]:
    line_offset = 0
    for group in _group_by_hunk(replacements):
        start, end = max(group[0].start - _CONTEXT_LINES, 0), min(group[-1].end + _CONTEXT_LINES, len(lines))
        body, position, added_count = [], start, 0
        for replacement in group:
            before, after = lines[replacement.start : replacement.end], _split_lines(replacement.content)
            common_count = len(list(takewhile(bool, map(bytes.__eq__, before, after, strict=False))))
            body.append(_prefix_lines(b" ", lines[position : replacement.start + common_count]))
            body += [_prefix_lines(b"-", before[common_count:]), _prefix_lines(b"+", after[common_count:])]
            position, added_count = replacement.end, added_count + len(after) - len(before)
        header = b"@@ -%d,%d +%d,%d @@\n" % (start + 1, end - start, start + 1 + line_offset, end - start + added_count)
        yield b"".join([header, *body, _prefix_lines(b" ", lines[position:end])])
        line_offset += added_count


def _prefix_lines(prefix: bytes, lines: list[bytes]) -> bytes:
    text = b"".join(prefix + line for line in lines)
    return text + b"\n\\ No newline at end of file\n" if text and not text.endswith(b"\n") else text


def _split_lines(data: bytes) -> list[bytes]:
    return BytesIO(data).readlines()  # only at LF, like git


def _quote_path(path: str) -> bytes:
    encoded = _encode_text(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % match[0][0], encoded)
    return encoded if escaped == encoded and b" " not in encoded else b'"%s"' % escaped


def _encode_text(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
