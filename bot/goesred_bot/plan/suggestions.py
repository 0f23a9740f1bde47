"""Combines verified fixes into multi-line suggestions that can all be applied in one commit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from io import BytesIO
from typing import NamedTuple

from goesred.model.results import Edit, Finding
from goesred_bot.plan.anchors import AnchorFinder
from goesred_bot.plan.marker import compute_digest
from goesred_bot.plan.types import Anchor

# With a marker for each finding and the comment's text, these keep a body under 60,000 bytes.
_MAX_SUGGESTION_BYTES = 25_000
_MAX_FINDINGS_PER_SUGGESTION = 100
# Characters that a comment does not preserve, such as CR, and a backtick run too long for any fence.
_UNSUGGESTABLE_TEXT = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff]|`{200}")

type _Fix = tuple[Edit, Finding]


class Suggestion(NamedTuple):
    findings: list[Finding]
    path: str
    lines: range  # that it replaces
    lines_digest: str
    replacement: str

    @property
    def anchor(self) -> Anchor:
        return Anchor(self.path, self.lines[-1], "RIGHT", self.lines[0] if len(self.lines) > 1 else None)


class SuggestionBuilder:
    """Applying a suggestion outdates every other one that overlaps it, so no two of a pull request may overlap."""

    def __init__(self, head_files: Mapping[str, bytes], anchor_finder: AnchorFinder) -> None:
        self._get_lines = cache(lambda path: _decode_lines(head_files[path]))
        self._anchor_finder = anchor_finder
        self._used_lines: dict[str, set[int]] = defaultdict(set)

    def rebuild_suggestion(self, findings: Sequence[Finding], lines_digest: str) -> Suggestion | None:
        """Return the suggestion for a posted comment, if its fixes replace the lines that it is attached to."""
        fixes = _list_fixes(findings)
        if not lines_digest or len({edit.file for edit, _ in fixes}) != 1:
            return None
        suggestion = next(iter(self._split_fixes(fixes, used_lines=set())), None)
        if not suggestion or len(suggestion.findings) < len(findings) or suggestion.lines_digest != lines_digest:
            return None
        self._used_lines[suggestion.path].update(suggestion.lines)
        return suggestion

    def build_suggestions(self, findings: Sequence[Finding], blocking_fingerprints: set[str]) -> Iterator[Suggestion]:
        """Yield a suggestion for each rule and hunk. Blocking rules whose fixes interleave share one."""
        fixes_by_key: dict[tuple[str, range, str], list[_Fix]] = defaultdict(list)
        for edit, finding in _list_fixes(findings):
            if hunk := self._anchor_finder.find_edit_hunk(edit):
                fixes_by_key[edit.file, hunk, finding.rule].append((edit, finding))
        blocking_groups, other_groups = [], []
        for fixes in fixes_by_key.values():
            if any(finding.fingerprint in blocking_fingerprints for _, finding in fixes):
                blocking_groups.append(fixes)
            else:
                other_groups.append(fixes)
        for fixes in _merge_overlapping_groups(blocking_groups) + other_groups:
            for suggestion in self._split_fixes(fixes, self._used_lines[fixes[0][0].file]):
                self._used_lines[suggestion.path].update(suggestion.lines)
                yield suggestion

    def _split_fixes(self, fixes: list[_Fix], used_lines: set[int]) -> list[Suggestion]:
        """Return the fewest suggestions that avoid `used_lines` and stay within the limits."""
        file_lines = self._get_lines(fixes[0][0].file)
        findings_by_edit: dict[Edit, list[Finding]] = defaultdict(list)
        for edit, finding in fixes:
            findings_by_edit[edit].append(finding)
        drafts: list[_Draft] = []
        for edit, findings in findings_by_edit.items():
            if not (drafts and drafts[-1].append_edit(edit, findings, file_lines, used_lines)):
                draft = _Draft(edit.file, edit.line)
                if draft.append_edit(edit, findings, file_lines, used_lines):
                    drafts.append(draft)
        return [draft.build_suggestion(file_lines) for draft in drafts]


class _Draft:
    """A suggestion that grows toward the end of its file."""

    def __init__(self, path: str, line: int) -> None:
        self._path, self._lines, self._replacement = path, range(line, line), ""
        self._findings: list[Finding] = []

    def append_edit(self, edit: Edit, findings: list[Finding], file_lines: list[str], used_lines: set[int]) -> bool:
        """Extend the suggestion to the end of `edit`. Return False, and change nothing, if that is not possible."""
        added_lines = range(self._lines.stop, edit.line + len(edit.before))
        if len(added_lines) > _MAX_SUGGESTION_BYTES or not used_lines.isdisjoint(added_lines):
            return False
        added_text = "".join([*file_lines[added_lines.start - 1 : edit.line - 1], *edit.after])
        if (
            _UNSUGGESTABLE_TEXT.search(added_text + "".join(edit.before))
            or len((self._replacement + added_text).encode()) > _MAX_SUGGESTION_BYTES
            or len(self._findings) + len(findings) > _MAX_FINDINGS_PER_SUGGESTION
        ):
            return False
        self._lines = range(self._lines.start, added_lines.stop)
        self._replacement += added_text
        self._findings += findings
        return True

    def build_suggestion(self, file_lines: list[str]) -> Suggestion:
        lines_digest = compute_digest("".join(file_lines[self._lines.start - 1 : self._lines.stop - 1]))
        return Suggestion(self._findings, self._path, self._lines, lines_digest, self._replacement)


def _list_fixes(findings: Iterable[Finding]) -> list[_Fix]:
    return sorted(((item.edit, item) for item in findings if item.edit and item.edit.before), key=_get_position)


def _get_position(fix: _Fix) -> tuple[str, int]:
    return fix[0].file, fix[0].line


def _merge_overlapping_groups(groups: list[list[_Fix]]) -> list[list[_Fix]]:
    """Each group is sorted by position, and `groups` by their first positions."""
    merged: list[list[_Fix]] = []
    for group in groups:
        if merged and _get_position(group[0]) <= _get_position(merged[-1][-1]):
            merged[-1] = sorted(merged[-1] + group, key=_get_position)
        else:
            merged.append(group)
    return merged


def _decode_lines(data: bytes) -> list[str]:
    return [line.decode(errors="surrogateescape") for line in BytesIO(data)]
