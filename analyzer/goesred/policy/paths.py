"""The path patterns of a policy: a file, a directory or a glob, relative to the repository root."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

lazy import bracex
lazy from wcmatch import glob
lazy from wcmatch._wcparse import PatternLimitException

from goesred.limits import MAX_GLOB_ALTERNATIVES
from goesred.patterns import compile_lazily

_GLOB_CHARACTER = compile_lazily(r"[*?\[{\\]")
# Includes the slashes around `**`, which can match nothing, and everything up to the last `]` of a character class.
_NON_LITERAL = compile_lazily(r"(?:\\?/)*\*\*+(?:\\?/)*|[*?]|\[.*\]|(?:\\?/){2,}|\\.?|/$", re.DOTALL)
_ENTRIES = ""  # the trie key of a node's entries; every other key is one character


class PathIndex[T]:
    """Maps patterns to values. A lookup tries only the patterns whose rarest literal substring occurs in the path."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._entries = [(_normalize_pattern(pattern), value) for pattern, value in entries]
        self._trie: dict[str, Any] = {}
        self._results: dict[str, list[T]] = {}
        alternatives = [
            (index, _NON_LITERAL.split(alternative))
            for index, (pattern, _) in enumerate(self._entries)
            for alternative in {pattern, *_expand_braces(pattern)}
        ]
        frequencies = Counter(literal for _, literals in alternatives for literal in literals)
        for index, literals in alternatives:
            node = self._trie
            for character in min(literals, key=lambda literal: (not literal, frequencies[literal], -len(literal))):
                node = node.setdefault(character, {})
            node.setdefault(_ENTRIES, []).append(index)

    def find_values(self, path: str) -> list[T]:
        """Return the values of the patterns that match `path` or a directory above it, in insertion order."""
        if not self._entries:
            return []
        if path not in self._results:
            candidates = (self._entries[index] for index in sorted(self._find_candidates(path)))
            self._results[path] = [value for pattern, value in candidates if _matches_pattern(pattern, path)]
        return self._results[path]

    def _find_candidates(self, path: str) -> set[int]:
        indexes = set(self._trie.get(_ENTRIES, ()))
        for start, first_character in enumerate(path, 1):
            node, end = self._trie.get(first_character), start
            while node is not None:
                if _ENTRIES in node:
                    indexes.update(node[_ENTRIES])
                node, end = node.get(path[end]) if end < len(path) else None, end + 1
        return indexes


def is_valid_pattern(pattern: str) -> bool:
    if "[" in pattern or "{" in pattern:  # other patterns always compile, so they are compiled on first use
        try:
            _compile_glob(_normalize_pattern(pattern))
        except PatternLimitException, RecursionError, re.error:
            return False
    return True


def _normalize_pattern(pattern: str) -> str:
    return pattern.removeprefix("./").strip("/")


def _expand_braces(pattern: str) -> list[str]:
    return bracex.expand(pattern, keep_escapes=True, limit=2 * MAX_GLOB_ALTERNATIVES) if "{" in pattern else []


def _matches_pattern(pattern: str, path: str) -> bool:
    """A pattern also matches its own text, so `app/[id]/x.yaml` needs no escapes."""
    if path == pattern or path.startswith(pattern + "/"):
        return True
    return _GLOB_CHARACTER.search(pattern) is not None and _compile_glob(pattern).match(path)


@lru_cache(maxsize=16_384)
def _compile_glob(pattern: str) -> glob.WcMatcher[str]:
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
    return glob.compile([pattern, pattern + "/**"], flags=flags, limit=2 * MAX_GLOB_ALTERNATIVES)
