"""Merge bases, patches, logs and merges. Git computes them, so they are independent of the code under test."""

import re
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from goesred_bot.sandbox.state.git import FileContent, Files, Git, TreeEntry

_STATUSES = frozendict(A="added", D="removed", M="modified", R="renamed", T="changed")
_HUNK_HEADER = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Hunk(NamedTuple):
    old_range: range
    new_range: range
    lines: list[str]


class FileChange(NamedTuple):
    status: str
    path: str
    old_path: str
    entry: TreeEntry
    patch: str  # hunks without file headers; empty for a binary file or a pure rename

    @property
    def addition_count(self) -> int:
        return self.patch.count("\n+")

    @property
    def deletion_count(self) -> int:
        return self.patch.count("\n-")

    def parse_hunks(self) -> Iterator[Hunk]:
        for text in filter(None, re.split(r"\n(?=@@ )", self.patch)):
            header = _HUNK_HEADER.match(text)
            assert header
            old, old_count, new, new_count = (int(number or 1) for number in header.groups())
            yield Hunk(range(old, old + old_count), range(new, new + new_count), text.split("\n")[1:])

    def map_line(self, line: int) -> int | None:
        """Return the new number of the old file's `line`, or None if the line was changed."""
        offset = 0
        for hunk in self.parse_hunks():
            if line < hunk.old_range.start:
                break
            old_line = hunk.old_range.start
            for text in hunk.lines:
                if text[0] in " -":
                    if old_line == line:
                        return line + offset if text[0] == " " else None
                    old_line += 1
                offset += {"+": 1, "-": -1}.get(text[0], 0)
        return line + offset


class History:
    def __init__(self, git: Git) -> None:
        self._git = git
        self.get_merge_base = cache(self._compute_merge_base)
        self.get_changes = cache(self._compute_changes)
        self.get_commits_between = cache(self._compute_commits_between)

    def list_commits(self, head: str, path: str | None = None) -> list[str]:
        """Return the commits reachable from `head` that change `path`, newest first."""
        pathspecs = [f":(literal){path}"] if path else []
        return self._git.run("rev-list", head, "--", *pathspecs).decode().split()

    def compute_merged_files(self, base: str, head: str) -> Files:
        """Return the changes that merging `head` makes to `base`. Conflicts resolve in favour of `head`."""
        merge_base = self.get_merge_base(base, head)
        if merge_base is None:
            return {}
        changes = self.get_changes(merge_base, head)
        modified_in_base = {
            change.path for change in self.get_changes(merge_base, base) if change.status == "modified" and change.patch
        }
        files: dict[str, FileContent | None] = dict.fromkeys(change.old_path for change in changes)
        for change in changes:
            if change.status == "modified" and change.patch and change.path in modified_in_base:
                files[change.path] = self._merge_file(change.path, base, merge_base, head)
            elif change.status != "removed":
                files[change.path] = change.entry
        return files

    def _merge_file(self, path: str, *commits: str) -> bytes:
        with tempfile.TemporaryDirectory() as directory:
            for commit in commits:
                entry = self._git.find_entry(commit, path)
                assert entry
                Path(directory, commit).write_bytes(self._git.read_object(entry.oid))
            return self._git.run("merge-file", "--stdout", "--theirs", *(f"{directory}/{sha}" for sha in commits))

    def _compute_merge_base(self, first: str, second: str) -> str | None:
        return self._git.run("merge-base", first, second).decode().strip() or None

    def _compute_commits_between(self, base: str, head: str) -> list[str]:
        """Return `base..head`, oldest first."""
        if base == head:
            return []
        if self._git.get_parents(head) == [base]:
            return [head]
        return self._git.run("rev-list", "--reverse", f"{base}..{head}").decode().split()

    def _compute_changes(self, old: str, new: str) -> list[FileChange]:
        output = self._git.run("diff-tree", "-r", "-z", "-M", "--raw", "--patch", old, new).decode(errors="replace")
        listing, _, patches = output.partition("\0\0")
        sections = iter(re.split(r"^diff --git ", patches, flags=re.MULTILINE)[1:])
        fields = iter(listing.split("\0"))
        changes = []
        for record in filter(None, fields):
            old_mode, mode, old_oid, oid, status = record[1:].split()
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            if status == "T":  # git prints a type change as a deletion and an addition
                next(sections)
            _, separator, hunks = next(sections).partition("\n@@ ")
            entry = TreeEntry(old_mode, old_oid) if status == "D" else TreeEntry(mode, oid)
            changes.append(FileChange(_STATUSES[status[0]], path, old_path, entry, (separator + hunks)[1:-1]))
        return changes
