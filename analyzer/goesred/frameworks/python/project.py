"""The repository files around a suite: its `conftest.py` files, and the modules that it imports."""

import ast
import posixpath
import sys
from collections.abc import Iterable, Iterator

from goesred.formats import ParseError
from goesred.formats.cache import DocumentCache
from goesred.frameworks.python.discovery import LIBRARY_NAMES
from goesred.frameworks.python.syntax import ParsedFile, parse_file
from goesred.limits import MAX_CANDIDATE_BYTES, LimitExceededError
from goesred.model.suite import Dependencies
from goesred.repository.tree import Tree, UnreadableFileError

_IMPORT_DEPTH = 2
_EXTERNAL_PACKAGES = {*sys.stdlib_module_names, *LIBRARY_NAMES, "pytest"}


def list_parent_directories(path: str) -> list[str]:
    """Return the directories that contain `path`, nearest first. The root is the empty string."""
    directories = []
    while path:
        directories.append(path := posixpath.dirname(path))
    return directories


class Project:
    """Records every lookup in `dependencies`. A file that is not cached yet is added to `dependencies.pending`."""

    def __init__(self, tree: Tree, documents: DocumentCache, dependencies: Dependencies) -> None:
        self.tree, self.dependencies, self._documents = tree, dependencies, documents
        self.importable_paths: set[str] = set()
        self._module_stems: dict[tuple[str, str, int], str | None] = {}

    def read(self, path: str) -> bytes | None:
        """Return None if the file is missing, unreadable or pending."""
        return self.tree.read_or_none(path) if self.request_file(path) else None

    def request_file(self, path: str) -> bool:
        """Return whether the file exists and is cached."""
        self.dependencies.paths.add(path)
        entry = self.tree.entries.get(path)
        if entry is not None and not self.tree.store.is_cached(entry):
            self.dependencies.pending.add(path)
            return False
        return entry is not None

    def parse(self, path: str) -> ParsedFile | None:
        """Return None unless `path` is a cached file that parses."""
        if not self.request_file(path):
            return None
        try:
            parsed: ParsedFile = self._documents.parse(parse_file, path, self.tree.read(path, MAX_CANDIDATE_BYTES))
        except ParseError, UnreadableFileError, FileNotFoundError:
            return None
        except LimitExceededError as error:
            if error.file is None:
                raise
            return None
        return parsed

    def list_conftest_paths(self, path: str) -> list[str]:
        """Return the `conftest.py` files that apply to `path`, outermost first."""
        paths = [posixpath.join(directory, "conftest.py") for directory in reversed(list_parent_directories(path))]
        self.dependencies.paths.update(paths)
        return [path for path in paths if path in self.tree.entries]

    def follow_imports(self, paths: Iterable[str]) -> None:
        """Set `importable_paths` to `paths` and the modules that they import. The last level is not read."""
        level = self.importable_paths = set(paths)
        for _ in range(_IMPORT_DEPTH):
            files = filter(None, map(self.parse, sorted(level)))
            level = {*self._list_imported_paths(file) for file in files} - self.importable_paths
            self.importable_paths = self.importable_paths | level
        self.dependencies.paths |= level

    def find_module_stem(self, importer: str, name: str, level: int = 0) -> str | None:
        """Return the path, without `.py` or `/__init__.py`, of the module `name`; None if it is not in the tree."""
        if not level and name.partition(".")[0] in _EXTERNAL_PACKAGES:
            return None
        key = posixpath.dirname(importer), name, level
        if key not in self._module_stems:
            parents = list_parent_directories(importer)
            roots = parents[level - 1 : level] if level else parents + [posixpath.join(root, "src") for root in parents]
            stems = (posixpath.join(root, *name.split(".")).rstrip("/") for root in roots)
            self._module_stems[key] = next(filter(self.get_module_path, stems), None)
        return self._module_stems[key]

    def get_module_path(self, stem: str) -> str | None:
        paths = f"{stem}/__init__.py", f"{stem}.py"
        self.dependencies.paths.update(paths)
        return next((path for path in paths if path in self.tree.entries), None)

    def _list_imported_paths(self, file: ParsedFile) -> Iterator[str]:
        for node in file.imports:
            names, level = [alias.name for alias in node.names], 0
            if isinstance(node, ast.ImportFrom):
                module, level = node.module or "", node.level
                names = [module, *(f"{module}.{name}".lstrip(".") for name in names)]
            for name in names:
                if (stem := self.find_module_stem(file.path, name, level)) and (path := self.get_module_path(stem)):
                    yield path
