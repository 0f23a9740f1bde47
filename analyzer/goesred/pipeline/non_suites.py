"""Remembers across reviews which blobs are not suites, so that they are not fetched again."""

from typing import Any

from goesred.model.framework import Framework
from goesred.repository.tree import TreeEntry


class NonSuites:
    """Each of `keys` starts with a blob id. For a framework with keywords, a suffix tells whether the blob has one."""

    def __init__(self, keys: set[str]) -> None:
        self._keys = keys

    def add(self, framework: Framework[Any], entry: TreeEntry, *, has_keyword: bool) -> None:
        if entry.oid:
            self._keys.add(_get_key(framework, entry, has_keyword))

    def contains(self, framework: Framework[Any], entry: TreeEntry) -> bool:
        return _get_key(framework, entry, True) in self._keys or self.lacks_keywords(framework, entry)

    def lacks_keywords(self, framework: Framework[Any], entry: TreeEntry) -> bool:
        return bool(framework.keywords) and _get_key(framework, entry, False) in self._keys

    def add_patched(self, framework: Framework[Any], old: TreeEntry | None, new: TreeEntry, patch: str) -> None:
        """Add `new` if neither `old` nor the unified diff between them contains a keyword."""
        if not framework.keywords or (old and not self.lacks_keywords(framework, old)):
            return
        data = patch.encode(errors="replace")
        lines = data.split(b"\n")
        # The size tells whether the diff is complete, and whether it is against `old`. A prefix counts for a newline.
        growth = sum(len(line) if line[:1] == b"+" else -len(line) for line in lines if line[:1] in (b"+", b"-"))
        if new.size == (old.size if old else 0) + growth and not contains_keyword(framework, data):
            self.add(framework, new, has_keyword=False)


def contains_keyword(framework: Framework[Any], data: bytes) -> bool:
    return not framework.keywords or any(map(data.__contains__, framework.keywords))


def _get_key(framework: Framework[Any], entry: TreeEntry, has_keyword: bool) -> str:
    return f"{entry.oid}:{framework.name}{'+' * has_keyword}" if framework.keywords else entry.oid
