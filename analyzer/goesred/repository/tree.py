"""A snapshot of a repository. Every read goes through it, so no reference can leave the repository."""

import posixpath
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Protocol

from msgspec import Struct

from goesred.limits import MAX_FILE_BYTES, LimitExceededError

FILE, SYMLINK, SUBMODULE = "100644", "120000", "160000"
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_MAX_SYMLINK_DEPTH = 16


class TreeEntry(Struct, frozen=True):
    """A file, symlink or submodule, as git lists it. Directories have no entry."""

    mode: str
    oid: str  # empty for a file that is read from the working tree
    size: int  # 0 if unknown


class UnreadableFileError(Exception):
    """The path may exist, but its content is not in this repository. The message contains no repository text."""


class Store(Protocol):
    def is_cached(self, entry: TreeEntry) -> bool:
        """Return whether `entry` can be read without a network request."""

    def prefetch(self, entries: Iterable[TreeEntry]) -> None: ...

    def read(self, path: str, entry: TreeEntry, limit: int) -> bytes | None:
        """Return the content, or None if it exceeds `limit` bytes."""

    def evict(self, oids: Iterable[str]) -> None: ...


class BlobStore:
    """A cache of blobs by object id, filled in batches by `fetch`. Several trees can share one."""

    def __init__(self, fetch: Callable[[Sequence[TreeEntry]], Mapping[str, bytes]]) -> None:
        self._fetch = fetch
        self._blobs: dict[str, bytes] = {}

    def is_cached(self, entry: TreeEntry) -> bool:
        return entry.oid in self._blobs or entry.mode == SUBMODULE or entry.size > MAX_FILE_BYTES

    def prefetch(self, entries: Iterable[TreeEntry]) -> None:
        missing = {entry.oid: entry for entry in entries if not self.is_cached(entry)}
        if missing:
            self._blobs.update(self._fetch(list(missing.values())))

    def read(self, path: str, entry: TreeEntry, limit: int) -> bytes | None:
        if entry.size > limit:
            return None
        self.prefetch([entry])
        return self._blobs[entry.oid]

    def evict(self, oids: Iterable[str]) -> None:
        for oid in oids:
            self._blobs.pop(oid, None)


class Tree:
    def __init__(
        self, entries: Mapping[str, TreeEntry], store: Store, overrides: Mapping[str, bytes] | None = None
    ) -> None:
        self.entries = entries
        self.store = store
        self._overrides = overrides or {}

    def with_files(self, overrides: Mapping[str, bytes]) -> Tree:
        """Return a copy of this tree in which each path in `overrides` has the given content."""
        return Tree(self.entries, self.store, {**self._overrides, **overrides})

    def find_changed_paths(self, base: Tree) -> set[str]:
        """Return the paths that were added, deleted or modified since `base`."""
        return {path for path, _ in self.entries.items() ^ base.entries.items()}

    def get_entries(self, paths: Iterable[str]) -> list[TreeEntry]:
        return [self.entries[path] for path in paths if path in self.entries]

    def list_paths(self, directory: str, name_prefix: str = "") -> Iterator[str]:
        """Yield every path under `directory` (the root is "") that continues with `name_prefix`, sorted."""
        prefix = (directory and directory + "/") + name_prefix
        paths = self._sorted_paths
        for index in range(bisect_left(paths, prefix), len(paths)):
            if not paths[index].startswith(prefix):
                return
            yield paths[index]

    def is_directory(self, path: str) -> bool:
        return next(self.list_paths(path), None) is not None

    def resolve(self, path: str, visited: set[str] | None = None) -> str:
        """Return `path` with symlinks resolved; it need not exist. Add each intermediate path to `visited`."""
        for _ in range(_MAX_SYMLINK_DEPTH):
            path = posixpath.normpath(path)
            if path.startswith(("/", "../")) or path == "..":
                raise UnreadableFileError("it is outside the repository")
            link = self._find_link(path)
            if visited is not None:
                visited.add(link or path)
            if link is None:
                return "" if path == "." else path
            if self.entries[link].mode == SUBMODULE:
                raise UnreadableFileError("it is in a submodule")
            target = (self.store.read(link, self.entries[link], 4096) or b"/").decode(errors="replace")
            path = posixpath.join(posixpath.dirname(link), target) + path[len(link) :]
        raise UnreadableFileError("its symlinks form a loop")

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        """Raise FileNotFoundError, UnreadableFileError, or LimitExceededError if the file exceeds `limit` bytes."""
        entry = self.entries.get(path)
        if entry is None or entry.mode in (SYMLINK, SUBMODULE):
            path = self.resolve(path)
        if path in self._overrides:
            return self._overrides[path]
        if path not in self.entries:
            raise FileNotFoundError(path)
        data = self.store.read(path, self.entries[path], limit)
        if data is None:
            raise LimitExceededError(f"the file exceeds the limit of {limit >> 20} MB", path)
        if len(data) < 1024 and data.startswith(_LFS_POINTER):
            raise UnreadableFileError("it is stored in Git LFS")
        return data

    def read_or_none(self, path: str) -> bytes | None:
        try:
            return self.read(path)
        except FileNotFoundError, UnreadableFileError, LimitExceededError:
            return None

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.entries)

    def _find_link(self, path: str) -> str | None:
        while path:
            entry = self.entries.get(path)
            if entry is not None:
                return path if entry.mode in (SYMLINK, SUBMODULE) else None
            path = path.rpartition("/")[0]
        return None
