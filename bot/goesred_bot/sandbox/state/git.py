"""A bare git repository. Objects are written as loose files and cached in memory, so few calls start a process."""

import hashlib
import os
import subprocess
import threading
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

FILE_MODE, DIRECTORY_MODE, SYMLINK_MODE, SUBMODULE_MODE = "100644", "040000", "120000", "160000"
_FIRST_COMMIT_TIME = 1_750_000_000


class Symlink(NamedTuple):
    target: str


class Submodule(NamedTuple):
    sha: str


class TreeEntry(NamedTuple):
    mode: str
    oid: str

    @property
    def type(self) -> str:
        return {DIRECTORY_MODE: "tree", SUBMODULE_MODE: "commit"}.get(self.mode, "blob")


class GitObject(NamedTuple):
    type: str
    data: bytes


type FileContent = str | bytes | Symlink | Submodule | TreeEntry
type Files = Mapping[str, FileContent | None]  # None deletes the path


class Git:
    def __init__(self, directory: Path, object_format: str = "sha1") -> None:
        self._directory = directory
        self._object_format = object_format
        self._objects: dict[str, GitObject] = {}
        self._commit_count = 0
        self._lock = threading.Lock()
        self._cat_file: subprocess.Popen[bytes] | None = None
        self._environment = {"PATH": os.environ.get("PATH", ""), "GIT_DIR": str(directory), "GIT_CONFIG_NOSYSTEM": "1"}
        directory.mkdir()
        self.run("init", "--quiet", "--template=", f"--object-format={object_format}")

    def run(self, *arguments: str) -> bytes:
        result = subprocess.run(["git", *arguments], env=self._environment, capture_output=True)
        if result.returncode and result.stderr:  # merge-base exits 1 without a message for unrelated histories
            raise RuntimeError(f"git {arguments[0]}: {result.stderr.decode(errors='replace').strip()}")
        return result.stdout

    def add_alternate(self, git_directory: Path) -> None:
        """Make the objects in `git_directory` readable. That directory is never modified."""
        (self._directory / "objects/info/alternates").write_bytes(os.fsencode(git_directory / "objects") + b"\n")
        if (git_directory / "shallow").exists():
            (git_directory / "shallow").copy_into(self._directory)
        self._cat_file = subprocess.Popen(
            ["git", "cat-file", "--batch"], env=self._environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )

    def close(self) -> None:
        if self._cat_file:
            self._cat_file.communicate()

    def find_object(self, oid: str) -> GitObject | None:
        if oid not in self._objects and self._cat_file and len(oid) in (40, 64) and oid.isalnum():
            assert self._cat_file.stdin and self._cat_file.stdout
            with self._lock:
                self._cat_file.stdin.write(oid.encode() + b"\n")
                self._cat_file.stdin.flush()
                header = self._cat_file.stdout.readline().split()
                if len(header) == 3:
                    data = self._cat_file.stdout.read(int(header[2]) + 1)[:-1]
                    self._objects[oid] = GitObject(header[1].decode(), data)
        return self._objects.get(oid)

    def get_type(self, oid: str) -> str | None:
        git_object = self.find_object(oid)
        return git_object and git_object.type

    def read_object(self, oid: str) -> bytes:
        git_object = self.find_object(oid)
        if git_object is None:
            raise KeyError(oid)
        return git_object.data

    def get_tree_oid(self, commit: str) -> str:
        return self._read_headers(commit, "tree")[0]

    def get_parents(self, commit: str) -> list[str]:
        return self._read_headers(commit, "parent")

    def get_commit_time(self, commit: str) -> int:
        return int(self._read_headers(commit, "committer")[0].split()[-2])

    def get_message(self, commit: str) -> str:
        return self.read_object(commit).partition(b"\n\n")[2].decode(errors="replace").strip()

    def read_tree(self, tree_oid: str) -> dict[str, TreeEntry]:
        data, offset, entries = self.read_object(tree_oid), 0, {}
        while offset < len(data):
            name_end = data.index(b"\0", offset)
            mode, _, name = data[offset:name_end].decode(errors="replace").partition(" ")
            offset = name_end + 1 + len(tree_oid) // 2
            entries[name] = TreeEntry(mode.zfill(6), data[name_end + 1 : offset].hex())
        return entries

    def find_entry(self, commit: str, path: str) -> TreeEntry | None:
        entry: TreeEntry | None = TreeEntry(DIRECTORY_MODE, self.get_tree_oid(commit))
        for name in filter(None, path.split("/")):
            entry = self.read_tree(entry.oid).get(name) if entry and entry.type == "tree" else None
        return entry

    def create_commit(self, parent: str | None, files: Files, message: str, second_parent: str | None = None) -> str:
        tree_oid = self._update_tree(parent and self.get_tree_oid(parent), files) or self._write_object("tree", b"")
        with self._lock:
            self._commit_count += 1
            author = f"sandbox <sandbox@example.invalid> {_FIRST_COMMIT_TIME + self._commit_count} +0000"
        parents = "".join(f"parent {sha}\n" for sha in (parent, second_parent) if sha)
        text = f"tree {tree_oid}\n{parents}author {author}\ncommitter {author}\n\n{message}\n"
        return self._write_object("commit", text.encode())

    def _read_headers(self, commit: str, name: str) -> list[str]:
        lines = self.read_object(commit).partition(b"\n\n")[0].decode(errors="replace").split("\n")
        return [line.removeprefix(f"{name} ") for line in lines if line.startswith(f"{name} ")]

    def _update_tree(self, tree_oid: str | None, files: Files) -> str | None:
        """Return the id of the tree with `files` applied, or None if that tree is empty."""
        entries = self.read_tree(tree_oid) if tree_oid else {}
        files_by_directory: dict[str, dict[str, FileContent | None]] = {}
        for path, content in files.items():
            name, _, subpath = path.partition("/")
            if subpath:
                files_by_directory.setdefault(name, {})[subpath] = content
            elif content is None:
                entries.pop(name, None)
            else:
                entries[name] = self._create_entry(content)
        for name, directory_files in files_by_directory.items():
            old_oid = entries.pop(name).oid if name in entries and entries[name].type == "tree" else None
            if new_oid := self._update_tree(old_oid, directory_files):
                entries[name] = TreeEntry(DIRECTORY_MODE, new_oid)
        ordered = sorted(entries.items(), key=lambda item: item[0] + "/" * (item[1].type == "tree"))
        rows = [f"{entry.mode.lstrip('0')} {name}\0".encode() + bytes.fromhex(entry.oid) for name, entry in ordered]
        return self._write_object("tree", b"".join(rows)) if rows else None

    def _create_entry(self, content: FileContent) -> TreeEntry:
        match content:
            case TreeEntry():
                return content
            case Submodule(sha):
                return TreeEntry(SUBMODULE_MODE, sha)
            case Symlink(target):
                return TreeEntry(SYMLINK_MODE, self._write_object("blob", target.encode()))
        data = content.encode() if isinstance(content, str) else content
        return TreeEntry(FILE_MODE, self._write_object("blob", data))

    def _write_object(self, object_type: str, data: bytes) -> str:
        serialized = f"{object_type} {len(data)}\0".encode() + data
        oid = hashlib.new(self._object_format, serialized).hexdigest()
        with self._lock:
            if oid not in self._objects:
                path = self._directory / "objects" / oid[:2] / oid[2:]
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(zlib.compress(serialized, 1))
                self._objects[oid] = GitObject(object_type, data)
        return oid
