"""Local trees: a directory, a git working tree or a git commit."""

import os
import stat
from collections.abc import Iterator
from functools import cached_property
from itertools import batched
from pathlib import Path

from goesred.repository.git import CheckoutError, GitProcess, LocalStore, query_git, read_records, start_git
from goesred.repository.tree import FILE, SUBMODULE, SYMLINK, Tree, TreeEntry

__all__ = ["Checkout", "CheckoutError"]

_WORKING_FILE = TreeEntry(FILE, "", 0)
_WORKING_SYMLINK = TreeEntry(SYMLINK, "", 0)
_SKIPPED_DIRECTORIES = {".git", "node_modules", ".venv"}


class Checkout:
    """The git repository that contains `path`. If there is none, or git ignores `path`, just that directory."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise CheckoutError(f"{path}: no such file or directory")
        directory = path.resolve() if path.is_dir() else path.parent.resolve()
        git_root = next((parent for parent in (directory, *directory.parents) if (parent / ".git").exists()), None)
        if git_root and git_root != directory and query_git(git_root, "check-ignore", "--", str(directory)):
            git_root = None
        self.root = git_root or directory
        self._is_git_repository = git_root is not None
        self._store = LocalStore(self.root)
        self._listings: list[GitProcess] = []
        self._object_ids: dict[str, str] = {}

    def start_listing(self) -> None:
        """Start listing the working tree in background git processes."""
        if self._is_git_repository and not self._listings:
            option_sets = (["--stage", "-t"], ["--modified"], ["--others", "--exclude-standard"])
            self._listings = [start_git(self.root, "ls-files", "-z", *options) for options in option_sets]

    def read_working_tree(self) -> Tree:
        """Return what `git add --all` would commit, so that the CLI and the app analyse the same files."""
        entries = self._working_state[0] if self._is_git_repository else _list_directory(self.root)
        return Tree(entries, self._store)

    def read_merge_base(self, ref: str) -> Tree:
        """Return the tree that the working tree is compared with. Unchanged files share the working tree's entries."""
        base = self._find_merge_base(ref)
        process = start_git(self.root, "diff-index", "--cached", "-z", "--ignore-submodules=none", base, "--")
        working_entries, base_entries = self._working_state[0], dict(self._working_state[1])
        for header, path in batched(read_records(process), 2, strict=True):
            mode, _, oid, *_ = header[1:].split()
            base_entries[path] = TreeEntry(mode, oid, 0) if int(mode) else None
        entries = dict(working_entries)
        for path, entry in base_entries.items():
            if entry is None:
                entries.pop(path, None)
            else:
                entries[path] = entry
        return Tree(entries, self._store)

    def read_commit(self, ref: str, *paths: str) -> Tree:
        """Return the tree of `ref`, restricted to `paths` if any are given."""
        process = start_git(self.root, "ls-tree", "-r", "-z", "--full-tree", self.resolve_commit(ref), *paths)
        records = (record.partition("\t") for record in read_records(process))
        return Tree({path: TreeEntry(header[:6], header.split()[2], 0) for header, _, path in records}, self._store)

    def read_file_history(self, ref: str, path: str, max_count: int) -> Iterator[tuple[str, bytes | None]]:
        """Yield (commit, content) for the last `max_count` commits of `ref` that changed `path`, newest first.

        The content is None where the file is deleted or unreadable. A directory outside git has no history.
        """
        commit = self._is_git_repository and self._find_object(f"{ref}^{{commit}}")
        log = query_git(self.root, "rev-list", f"--max-count={max_count}", commit, "--", path) if commit else ""
        for commit in log.split():
            yield commit, self.read_commit(commit, path).read_or_none(path)

    def resolve_commit(self, ref: str) -> str:
        if not self._is_git_repository:
            raise CheckoutError(f"{self.root} is not tracked by git, so there is no base to compare with")
        if commit := self._find_object(f"{ref}^{{commit}}"):
            return commit
        raise CheckoutError(f"{ref} is not a commit in this repository; does it need `git fetch`?")

    def _find_object(self, revision: str) -> str:
        if revision not in self._object_ids:
            arguments = "rev-parse", "--verify", "--quiet", "--end-of-options", revision
            self._object_ids[revision] = query_git(self.root, *arguments)
        return self._object_ids[revision]

    def _find_merge_base(self, ref: str) -> str:
        """During a merge, the working tree descends from MERGE_HEAD as well as from HEAD."""
        commit, parents = self.resolve_commit(ref), ["HEAD"]
        if merge_head := self._find_object("MERGE_HEAD"):
            # `--base HEAD` selects the uncommitted edits. What git merged by itself is committed on one of the parents.
            if ref == "HEAD" and (merged_tree := self._find_object("AUTO_MERGE")):
                return merged_tree
            parents.append(merge_head)
        if base := query_git(self.root, "merge-base", commit, *parents):
            return base
        raise CheckoutError(f"{ref} and HEAD share no commit; in a shallow clone, run `git fetch --unshallow`")

    @cached_property
    def _working_state(self) -> tuple[dict[str, TreeEntry], dict[str, TreeEntry | None]]:
        """The entries of the working tree, and the index's entry (or None) for each path at which the two differ."""
        self.start_listing()
        index_listing, modified_listing, untracked_listing = self._listings
        records = read_records(index_listing)
        path_start = records[0].index("\t") + 1 if records else 0  # "STATUS MODE OID STAGE" has a fixed width
        entries = dict.fromkeys([record[path_start:] for record in records], _WORKING_FILE)
        for record in [record for record in records if not record.startswith("H 100")]:
            entry = _parse_index_record(record)
            if record[0] == "S" or entry.mode == SUBMODULE:  # "S": outside a sparse checkout
                entries[record[path_start:]] = entry
            elif entry.mode == SYMLINK:
                entries[record[path_start:]] = _WORKING_SYMLINK

        changed = {*read_records(modified_listing), *read_records(untracked_listing)}
        for path in changed:
            mode = os.lstat(self.root / path).st_mode if os.path.lexists(self.root / path) else 0
            if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                entries[path] = _WORKING_FILE if stat.S_ISREG(mode) else _WORKING_SYMLINK
            elif path in entries and entries[path].mode != SUBMODULE:
                del entries[path]
        # git still lists the files of a tracked directory that was replaced by a symlink.
        if prefixes := tuple(f"{path}/" for path in changed if entries.get(path) is _WORKING_SYMLINK):
            hidden = {path for path in entries if path.startswith(prefixes)}
            entries = {path: entry for path, entry in entries.items() if path not in hidden}
            changed |= hidden
        index_entries: dict[str, TreeEntry | None] = dict.fromkeys(changed)
        for record in [record for record in records if record[path_start:] in changed] if changed else ():
            index_entries[record[path_start:]] = _parse_index_record(record)
        return entries, index_entries


def _parse_index_record(record: str) -> TreeEntry:
    _, mode, oid, _ = record.split(maxsplit=3)
    return TreeEntry(mode, oid, 0)


def _list_directory(root: Path) -> dict[str, TreeEntry]:
    entries = {}
    directories = [""]
    while directories:
        directory = directories.pop()
        try:
            children = list(os.scandir(root / directory))
        except PermissionError:
            continue
        for child in children:
            if child.is_symlink():
                entries[directory + child.name] = _WORKING_SYMLINK
            elif child.is_file():
                entries[directory + child.name] = _WORKING_FILE
            elif child.is_dir() and child.name not in _SKIPPED_DIRECTORIES:
                directories.append(f"{directory}{child.name}/")
    return entries
