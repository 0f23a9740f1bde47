"""Glob matching with node-glob's semantics."""

import re
from collections.abc import Callable

lazy from wcmatch import glob
lazy from wcmatch._wcparse import PatternLimitException

from goesred.limits import MAX_GLOB_ALTERNATIVES, MAX_GLOB_SECONDS, LimitExceededError, limit_resources
from goesred.patterns import compile_lazily
from goesred.repository.tree import Tree

_WILDCARD = compile_lazily(r"[*?]|\[[^\]/]{1,64}\]|\{[^{}]{0,200}(?:,|\.\.)|[+@!]\(")


def is_glob(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def get_literal_prefix(pattern: str) -> str:
    """Return the leading directories of `pattern` that contain no wildcard."""
    wildcard = _WILDCARD.search(pattern)
    return pattern[: wildcard.start() if wildcard else None].rpartition("/")[0]


def expand_glob(tree: Tree, directory: str, pattern: str) -> tuple[list[str], Callable[[str], bool]]:
    """Return the files and directories under `directory` that match `pattern`, and a predicate for other paths."""
    prefix = directory and directory + "/"
    with limit_resources(MAX_GLOB_SECONDS, f"a glob exceeds the limit of {MAX_GLOB_SECONDS} s"):
        try:
            flags = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.FORCEUNIX
            matcher = glob.compile(pattern, flags=flags, limit=MAX_GLOB_ALTERNATIVES)
        except PatternLimitException:
            raise LimitExceededError(f"a glob exceeds the limit of {MAX_GLOB_ALTERNATIVES:,} alternatives") from None
        except re.error:
            return [], lambda path: False

        def matches_path(path: str) -> bool:
            return path.startswith(prefix) and matcher.match(path[len(prefix) :])

        paths = list(tree.list_paths(directory))
        if pattern.endswith("*"):  # only then is a match likely to be a directory
            paths += sorted({path[: slash.start()] for path in paths for slash in re.finditer("/", path)})
        return [*filter(matches_path, paths), *([directory] if pattern == "**" and paths else [])], matches_path
