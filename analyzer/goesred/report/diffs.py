"""Word and line diffs of repository text, bounded in size."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple
lazy from difflib import unified_diff

lazy from rapidfuzz.distance import Indel

from goesred.model.results import PolicyEdit
from goesred.patterns import compile_lazily
from goesred.report.escaping import escape_control_characters, truncate_text

_TOKEN = compile_lazily(r"\s*(?:\w+(?:[-.]\w+)*|\S)")
_MAX_TOKENS = 10_000
_CONTEXT_TOKENS = 8
_MAX_SEGMENTS = 20
_MAX_SHORT_LENGTH, _MAX_SIDE_BY_SIDE_LENGTH, _MIN_SIMILARITY = 30, 200, 0.7
_MAX_DIFFED_LINES = 1_000
_MAX_DIFF_LINES = 40


class DiffSegment(NamedTuple):
    operation: Literal["equal", "delete", "insert", "omit"]
    text: str


_ELLIPSIS = DiffSegment("omit", "…")


def diff_words(before: str, after: str) -> list[DiffSegment]:
    """Return the changed words with a few words of context. Whitespace is collapsed."""
    old, new = (_TOKEN.findall(" " + " ".join(text.split())) for text in (before, after))
    segments = list(islice(_generate_segments(old[:_MAX_TOKENS], new[:_MAX_TOKENS]), _MAX_SEGMENTS + 1))
    if len(segments) > _MAX_SEGMENTS or max(len(old), len(new)) > _MAX_TOKENS:
        segments[_MAX_SEGMENTS:] = [_ELLIPSIS]
    return [segment._replace(text=truncate_text(segment.text.strip())) for segment in segments if segment.text]


def is_word_diff_clearer(before: str, after: str) -> bool:
    """Whether the difference is hard to see side by side, because the values are long or mostly equal."""
    length = max(len(before), len(after))
    if length > _MAX_SIDE_BY_SIDE_LENGTH:
        return True
    return length > _MAX_SHORT_LENGTH and Indel.normalized_similarity(before, after) > _MIN_SIMILARITY


def _generate_segments(old: list[str], new: list[str]) -> Iterator[DiffSegment]:
    old_index = new_index = 0
    opcodes = Indel.opcodes([token.lstrip() for token in old], [token.lstrip() for token in new])
    for old_start, new_start, length in opcodes.as_matching_blocks():
        is_first = old_start == new_start == 0
        is_last = (old_start + length, new_start + length) == (len(old), len(new))
        if length < 3 and not is_first and not is_last:  # a short match inside a replacement only fragments it
            continue
        if old_index < old_start:
            yield DiffSegment("delete", "".join(old[old_index:old_start]))
        if new_index < new_start:
            yield DiffSegment("insert", "".join(new[new_index:new_start]))
        old_index, new_index = old_start + length, new_start + length
        leading_end = old_start + (0 if is_first else _CONTEXT_TOKENS)
        trailing_start = old_index - (0 if is_last else _CONTEXT_TOKENS)
        if trailing_start - leading_end > _CONTEXT_TOKENS:
            yield DiffSegment("equal", "".join(old[old_start:leading_end]))
            yield _ELLIPSIS
            old_start = trailing_start
        yield DiffSegment("equal", "".join(old[old_start:old_index]))


def diff_policy(edit: PolicyEdit) -> list[str]:
    """Return the escaped lines of a unified diff, without the file header."""
    old, new = ((text or "").splitlines() for text in edit)
    diff = list(unified_diff(old[:_MAX_DIFFED_LINES], new[:_MAX_DIFFED_LINES], n=2, lineterm=""))[2:]
    lines = [escape_control_characters(truncate_text(line, 120)) for line in diff[:_MAX_DIFF_LINES]]
    is_truncated = len(diff) > _MAX_DIFF_LINES or max(len(old), len(new)) > _MAX_DIFFED_LINES
    return [*lines, "@@ truncated: see the file's diff @@"] if is_truncated else lines
