"""Finds the diff lines that can take a comment. One line outside GitHub's patch makes it reject the whole review."""

import re
from bisect import bisect_right
from collections.abc import Mapping

from goesred.model.results import Edit, Finding
from goesred_bot.plan.types import Anchor

_HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class AnchorFinder:
    def __init__(self, patches: Mapping[str, str]) -> None:
        self._patches = patches
        self._hunks: dict[tuple[str, bool], list[range]] = {}

    def find_finding_anchor(self, finding: Finding) -> Anchor | None:
        """Return the finding's line, else the nearest line of its span that is in the patch."""
        first_line, last_line = min(finding.span[0], finding.line), max(finding.span[1], finding.line)
        candidate_lines = (
            min(max(finding.line, hunk.start), hunk.stop - 1)
            for hunk in self._get_hunks(finding.file, in_base=finding.in_base)
            if hunk.start <= last_line and first_line < hunk.stop
        )
        line = min(candidate_lines, key=lambda line: abs(line - finding.line), default=None)
        return None if line is None else Anchor(finding.file, line, "LEFT" if finding.in_base else "RIGHT")

    def find_edit_hunk(self, edit: Edit) -> range | None:
        """Return the hunk that contains all the lines that `edit` replaces."""
        hunks = self._get_hunks(edit.file, in_base=False)
        index = bisect_right(hunks, edit.line, key=lambda hunk: hunk.start) - 1
        return hunks[index] if index >= 0 and edit.line + len(edit.before) <= hunks[index].stop else None

    def _get_hunks(self, path: str, *, in_base: bool) -> list[range]:
        if (path, in_base) not in self._hunks:
            headers = _HUNK_HEADER.findall(self._patches.get(path, ""))
            sides = (header[:2] if in_base else header[2:] for header in headers)
            hunks = (range(int(start), int(start) + int(count or 1)) for start, count in sides)
            self._hunks[path, in_base] = list(filter(None, hunks))
        return self._hunks[path, in_base]
