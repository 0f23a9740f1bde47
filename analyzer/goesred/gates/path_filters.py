"""GitHub's filter patterns for branches and paths."""

import re
from collections.abc import Sequence

from goesred.model.runs import PathFilter
from goesred.patterns import compile_lazily

_PATTERN_TOKEN = compile_lazily(r"(\*\*/|\*\*|\*|\[[\w-]+\]|\\?.)([?+]?)", re.DOTALL)


def match_patterns(patterns: Sequence[str], name: str) -> bool:
    """The last pattern that matches decides; one that starts with `!` excludes."""
    deciding = next((pattern for pattern in reversed(patterns) if _match_pattern(pattern.removeprefix("!"), name)), "!")
    return not deciding.startswith("!")


def is_path_covered(path_filters: Sequence[PathFilter], path: str) -> bool:
    return not path_filters or any(match_patterns(path_filter.patterns, path) for path_filter in path_filters)


def _match_pattern(pattern: str, name: str) -> bool:
    """Tracks the set of matched prefix lengths, because a regex with many wildcards backtracks exponentially."""
    ends = {0}
    for token, quantifier in _PATTERN_TOKEN.findall(pattern):
        if not ends:
            return False
        if token == "**/":
            ends |= {index + 1 for index in range(min(ends), len(name)) if name[index] == "/"}
            continue
        matched = set()
        is_repeated = token[0] == "*" or quantifier == "+"
        for index in range(min(ends), len(name) if is_repeated else min(max(ends) + 1, len(name))):
            if (index in ends or (is_repeated and index in matched)) and _match_character(token, name[index]):
                matched.add(index + 1)
        ends = ends | matched if token[0] == "*" or quantifier == "?" else matched
    return len(name) in ends


def _match_character(token: str, character: str) -> bool:
    if token[0] == "*":
        return token == "**" or character != "/"
    if token[0] == "[" and len(token) > 1:
        return any(low <= character <= (high or low) for low, high in re.findall(r"(\w)(?:-(\w))?", token))
    return token[-1] == character
