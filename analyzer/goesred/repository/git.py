"""Runs git, and reads files from the working tree or the object database."""

import os
import subprocess
from collections.abc import Iterable
from functools import cached_property
from io import FileIO
from pathlib import Path

from goesred.repository.tree import SUBMODULE, SYMLINK, TreeEntry, UnreadableFileError

type GitProcess = subprocess.Popen[bytes]


class CheckoutError(Exception):
    """The repository cannot be read, so no result would be reliable."""


def start_git(root: Path, *arguments: str, discards_output: bool = False) -> GitProcess:
    command = ["git", "-c", "core.fsmonitor=false", "--no-optional-locks", *arguments]
    stdout = subprocess.DEVNULL if discards_output else subprocess.PIPE
    try:
        return subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=stdout, stderr=subprocess.PIPE)
    except FileNotFoundError:
        raise CheckoutError("git is not installed, and this directory is a git repository") from None


def query_git(root: Path, *arguments: str) -> str:
    """Return the output of a git command that prints nothing if it finds nothing."""
    return os.fsdecode(start_git(root, *arguments).communicate()[0]).strip()


def read_records(process: GitProcess) -> list[str]:
    """Wait for `process`, and return its NUL-terminated records. Raise CheckoutError if it fails."""
    output, errors = process.communicate()
    if process.returncode:
        raise CheckoutError("git: " + os.fsdecode(errors).strip().partition("\n")[0])
    return os.fsdecode(output[:-1]).split("\0") if output else []


class LocalStore:
    """Reads an entry that has an object id from the object database, and any other from the working tree."""

    def __init__(self, root: Path) -> None:
        self._root, self._prefix = root, os.path.join(root, "")
        self._process: GitProcess | None = None

    def is_cached(self, entry: TreeEntry) -> bool:
        return True

    def prefetch(self, entries: Iterable[TreeEntry]) -> None:
        """In a partial clone, `pack-objects` fetches all missing blobs at once; `cat-file` fetches one at a time."""
        oids = {entry.oid for entry in entries if entry.oid and entry.mode != SUBMODULE}
        if len(oids) > 1 and self._is_partial_clone:
            process = start_git(self._root, "pack-objects", "--stdout", "--window=0", discards_output=True)
            process.communicate("".join(f"{oid}\n" for oid in oids).encode())

    def evict(self, oids: Iterable[str]) -> None:
        """Nothing is cached."""

    def read(self, path: str, entry: TreeEntry, limit: int) -> bytes | None:
        if entry.oid:
            return self._read_blob(path, entry.oid, limit)
        try:
            if entry.mode == SYMLINK:
                return os.fsencode(os.readlink(self._prefix + path))
            with FileIO(self._prefix + path) as file:
                return file.read() if os.fstat(file.fileno()).st_size <= limit else None
        except OSError as error:
            raise UnreadableFileError(f"it cannot be opened ({error.strerror})") from None

    @cached_property
    def _is_partial_clone(self) -> bool:
        return bool(query_git(self._root, "config", "--get-regexp", r"^remote\..*\.promisor$"))

    def _read_blob(self, path: str, oid: str, limit: int) -> bytes | None:
        # Detached during the read, so that an interrupted read leaves no partial response for the next one.
        process, self._process = self._process or start_git(self._root, "cat-file", "--batch"), None
        assert process.stdin and process.stdout
        process.stdin.write(oid.encode() + b"\n")
        process.stdin.flush()
        header = process.stdout.readline().split()
        if len(header) == 3 and int(header[2]) <= limit:
            data = process.stdout.read(int(header[2]) + 1)[:-1]
            self._process = process
            return data
        process.kill()
        process.communicate()
        if len(header) == 3:
            return None
        if self._is_partial_clone:
            raise CheckoutError(
                f"{path}: this partial clone lacks blob {oid[:12]}, and fetching it from the remote failed"
            )
        raise CheckoutError(f"{path}: the repository lacks blob {oid[:12]}; run `git fsck`")

    def __del__(self) -> None:
        if self._process:
            self._process.communicate()
