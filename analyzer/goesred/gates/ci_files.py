"""Finds and reads the files that workflows can reach. It imports no parser, because most repositories have no eval."""

import posixpath
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cached_property

from goesred.formats.values import decode_text
from goesred.gates.references import (
    MANIFEST_SCRIPTS,
    PROGRAM_EXTENSIONS,
    SCRIPT_EXTENSIONS,
    WORKFLOW_DIRECTORY,
    list_references,
)
from goesred.languages.partial_text import replace_unknown_parts
from goesred.limits import MAX_CANDIDATE_BYTES, LimitExceededError
from goesred.patterns import compile_lazily
from goesred.repository.tree import Tree, UnreadableFileError

_MAX_MANIFESTS = 30
_MAX_PREFETCH_ROUNDS = 6
_MAX_FILES_PER_ROUND = 200
_PACKAGE_MANAGER = compile_lazily(r"npm|yarn|turbo|lerna|node --run|\b(?:bun|nx|deno|run-[sp])\b")
_REMOTE_EVAL_WORKFLOW = compile_lazily(r"/\.github/workflows/[\w.-]{0,80}eval[\w.-]{0,80}@")
_TASK_DEPENDENCIES = compile_lazily(r'"dependsOn"\s*+:\s*+\[([^\[\]]*+)')
_SCRIPT_NAME = compile_lazily(r"[\w:*-]+")
_MANIFEST_ENTRY = compile_lazily(r'"([^"]*+)"\s*+:\s*+"((?:[^"\\]|\\.)*+)"')


def list_entry_paths(tree: Tree) -> list[str]:
    """Return the files that `CiFiles` reads first: workflows and package manifests."""
    return list_workflow_paths(tree) + list_manifest_paths(tree)


def list_workflow_paths(tree: Tree) -> list[str]:
    return [p for p in tree.list_paths(WORKFLOW_DIRECTORY) if p.endswith((".yml", ".yaml")) and p.count("/") == 2]


def list_manifest_paths(tree: Tree) -> list[str]:
    """Of more than 30 manifests, return those nearest to a path that mentions evals."""
    candidates = [path for path in tree.entries if "package.json" in path]
    manifests = {p for p in candidates if posixpath.basename(p) == "package.json" and "node_modules/" not in p}
    if len(manifests) > _MAX_MANIFESTS:
        nearest = {"package.json"}
        for hint in ("promptfoo", "eval"):
            for directory in sorted({posixpath.dirname(path) for path in tree.entries if hint in path}):
                while directory and f"{directory}/package.json" not in manifests:
                    directory = posixpath.dirname(directory)
                if directory and len(nearest) < _MAX_MANIFESTS:
                    nearest.add(f"{directory}/package.json")
        manifests &= nearest
    return sorted(manifests)


def is_dotenv_file(path: str) -> bool:
    """The tracer reads only the settings of frameworks from such a file, because it may contain secrets."""
    return "env" in posixpath.basename(path).split(".")[1:] and not path.endswith(SCRIPT_EXTENSIONS)


class CiFiles:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.accessed_paths: set[str] = set()
        self.workflow_paths, self.manifest_paths = list_workflow_paths(tree), list_manifest_paths(tree)
        self._texts: dict[str, str | None] = {}

    def read_text(self, path: str) -> str | None:
        """Return None for a file that is missing, unreadable or larger than `MAX_CANDIDATE_BYTES`."""
        if path not in self._texts:
            self._texts[path] = None
            try:
                data = self.tree.read(self.tree.resolve(path, self.accessed_paths), MAX_CANDIDATE_BYTES)
                self._texts[path] = decode_text(data).replace("\r\n", "\n")
            except FileNotFoundError, UnreadableFileError:
                pass
            except LimitExceededError as error:
                if error.file is None:  # a timeout
                    raise
        return self._texts[path]

    def find_relevant_paths(self, keywords: Collection[str], *, has_suites: bool) -> list[str]:
        """Return the workflows and manifests from which a file that may contain a keyword is reachable.

        Each level of references is fetched in one batch. Without `has_suites`, no reference is followed unless a
        workflow or manifest contains a keyword. `keywords` are lowercase.
        """
        entry_paths = paths = self.workflow_paths + self.manifest_paths
        referrers: dict[str, list[str]] = {path: [] for path in paths}
        relevant = []
        for _ in range(_MAX_PREFETCH_ROUNDS):
            self.tree.store.prefetch(e for e in self.tree.get_entries(paths) if e.size <= MAX_CANDIDATE_BYTES)
            texts = {path: self.read_text(path) for path in paths}
            for path, text in texts.items():
                if has_suites if text is None else _may_run_suites(text.lower(), keywords, has_suites):
                    relevant.append(path)
            next_paths = []
            for path, text in texts.items() if has_suites or relevant else ():
                for target in self._list_referenced_paths(path, text or "") if self.workflow_paths else ():
                    next_paths += [] if target in referrers else [target]
                    referrers.setdefault(target, []).append(path)
            paths = next_paths[:_MAX_FILES_PER_ROUND]
            relevant += next_paths[_MAX_FILES_PER_ROUND:]
        relevant += paths  # beyond the last round
        for path in relevant:
            relevant += referrers.pop(path, ())
        return [path for path in entry_paths if path not in referrers]

    def read_reachable_text(self, text: str) -> str:
        """Return the scripts that `text` may execute, directly or not, as far as their names tell."""
        texts, visited = [text], set[object]()
        for current in texts:
            paths = [path for path in self._list_referenced_paths("", current) if path not in self.manifest_paths]
            texts += [_select_commands(path, self.read_text(path) or "") for path in paths if path not in visited]
            visited.update(paths)
            if _PACKAGE_MANAGER.search(current):
                scripts = self._find_package_scripts(current)
                texts += [script for _, script in sorted(scripts - visited)]
                visited |= scripts
            if len(texts) > _MAX_FILES_PER_ROUND:
                break
        return "\n".join(texts[1:])

    def _find_package_scripts(self, text: str) -> set[tuple[str, str]]:
        """Return the scripts that `text` names, also by a prefix that ends in `*` or in an unknown part."""
        text = replace_unknown_parts(text, "*").replace(".*", "*")
        words = set(_SCRIPT_NAME.findall(text))
        words |= {word.partition(":")[2] for word in words}  # `npm:name` in concurrently, `project:name` in Nx
        prefixes = tuple(word.partition("*")[0] for word in words if "*" in word[1:]) + ("",) * ("run *" in text)
        return {
            (name, script)
            for name, script in self._package_scripts
            if name in words or re.sub("^(?:pre|post)", "", name) in words or name.startswith(prefixes)
        }

    @cached_property
    def _package_scripts(self) -> list[tuple[str, str]]:
        sections = (*MANIFEST_SCRIPTS.findall(self.read_text(path) or "") for path in self.manifest_paths)
        return [*_MANIFEST_ENTRY.findall(section) for section in sections]

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for path in self.tree.entries:
            index.setdefault(path.rpartition("/")[2], []).append(path)
        return index

    def _find_targets(self, reference: str) -> Iterator[str]:
        """The working and checkout directories are not known here, so either path may be a suffix of the other."""
        directory, pattern = posixpath.split(reference)
        names = [name for name in self._paths_by_name if fnmatchcase(name, pattern)] if "*" in pattern else [pattern]
        for name in names:
            path = "/" + posixpath.join(directory, name)
            for target in self._paths_by_name.get(name, ()):
                if f"/{target}".endswith(path) or path.endswith(f"/{target}"):
                    yield target

    def _list_referenced_paths(self, path: str, text: str) -> list[str]:
        if path.endswith(PROGRAM_EXTENSIONS):
            return []
        paths = {
            target
            for reference in list_references(path, text)
            for target in self._find_targets(reference)
            if "node_modules/" not in target
        }
        manifests = self.manifest_paths if _PACKAGE_MANAGER.search(text) else []
        return [*sorted(paths, key=lambda target: (target.count("/"), target)), *manifests]


def _select_commands(path: str, text: str) -> str:
    """A task graph executes only the tasks that others depend on, besides those on the command line."""
    if posixpath.basename(path) not in ("turbo.json", "nx.json"):
        return text
    return " ".join(["npm", *_TASK_DEPENDENCIES.findall(text)])


def _may_run_suites(text: str, keywords: Collection[str], has_suites: bool) -> bool:
    return any(keyword in text for keyword in keywords) or (has_suites and bool(_REMOTE_EVAL_WORKFLOW.search(text)))
