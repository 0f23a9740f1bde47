"""Rewrites a script's regex and flags as a JavaScript pattern with at most the `i` flag."""

import re
from collections.abc import Sequence

from goesred.languages.regex import analyze_pattern
from goesred.model.formulas import Formula, Term, create_text_test
from goesred.patterns import compile_lazily
from goesred.verdict.symbolic.values import Leaf

_TOKEN = compile_lazily(r"\\.|\[\^?(?:\\.|[^\]\\])*\]|\(\?P<|.", re.DOTALL)
_INLINE_FLAGS = compile_lazily(r"\(\?([ims]+)\)")
_PYTHON_FLAGS = {"I": "i", "IGNORECASE": "i", "M": "m", "MULTILINE": "m", "S": "s", "DOTALL": "s"}
_PYTHON_TOKENS = {"\\A": "^", "\\Z": "$", "\\z": "$", "(?P<": "(?<", ".": "[^\\n]", "$": "(?=\\n?$)"}
_PYTHON_ONLY_SYNTAX = compile_lazily(r"\[\^?\]|\{,|\\[aNU]")


def build_javascript_regex_test(regex: Term, text: Term | str) -> Formula | None:
    pattern, flags = regex.operands
    # Without a code point escape or an astral character, the `u` flag only affects astral input.
    is_supported = set(flags) <= set("gimsu") and ("u" not in flags or (pattern.isascii() and "{" not in pattern))
    return _build_test(pattern, flags, {}, "(?=[\\n\\r\\u2028\\u2029]|$)", text) if is_supported else None


def build_python_regex_test(
    function: str, pattern: str, text: Term | str, flag_leaves: Sequence[Leaf]
) -> Formula | None:
    flags = "".join(map(_get_python_flags, flag_leaves))
    if match := _INLINE_FLAGS.match(pattern):
        pattern, flags = pattern[match.end() :], flags + match[1]
    if "?" in flags or _PYTHON_ONLY_SYNTAX.search(pattern):
        return None
    if function != "re.search":
        pattern = f"\\A(?:{pattern})" + "\\Z" * (function == "re.fullmatch")
    return _build_test(pattern, flags, _PYTHON_TOKENS, "(?=\\n|$)", text)


def _get_python_flags(leaf: Leaf) -> str:
    """Return the letters of the flags in `leaf`, with `?` for an unknown one."""
    match leaf:
        case Term("global", (str(path),)):
            return _PYTHON_FLAGS.get(path.removeprefix("re."), "?")
        case Term("operator", ("|", left, right)):
            return _get_python_flags(left) + _get_python_flags(right)
    return "?"


def _build_test(
    pattern: str, flags: str, replacements: dict[str, str], line_end: str, text: Term | str
) -> Formula | None:
    tokens = _TOKEN.findall(pattern)
    if "s" in flags:
        replacements = replacements | {".": "[^]"}
    if "m" in flags:
        if "^" in tokens[1:]:
            return None  # it would need a lookbehind
        replacements = replacements | {"^": "(?:^|\\n)", "$": line_end}
    pattern = "".join(replacements.get(token, token) for token in tokens)
    if analyze_pattern(pattern).syntax_error:
        return None
    return create_text_test(text, "regex-ignore-case" if "i" in flags else "regex", pattern)
