"""Patterns in another regex dialect, which JavaScript accepts with a different meaning."""

import re

from goesred.messages import Message
from goesred.patterns import compile_lazily

_DELIMITED = compile_lazily(r"/((?:\\.|[^\\/])++)/([gimsu]{0,5})", re.DOTALL)
_REGEX_SYNTAX = compile_lazily(r"\\[bdsw]|\.[*+]|\|")
_FOREIGN_SYNTAX = compile_lazily(
    r"""(?P<property> \\[pP]\{ (?:[LMNPSZC][a-z]?|[A-Z][A-Za-z_=]{2,40}) \} )
      | (?P<code_point> \\[ux]\{ [0-9A-Fa-f]{2,6} \} )
      | (?P<posix> \[:(?:alnum|alpha|blank|digit|lower|punct|space|upper|word|xdigit):\] (?=[^\[\]]{0,40}\]) )
      | (?P<anchor> \A\\A | \\[zZ]\Z )
      | \\.""",
    re.VERBOSE | re.DOTALL,
)
_FOREIGN_SYNTAX_NAMES = {
    "property": "a Unicode property",
    "code_point": "a code point",
    "posix": "a character class",
    "anchor": "an anchor",
}


def describe_dialect_mismatch(pattern: str) -> Message | None:
    if _is_delimited(pattern):
        return Message("the slashes around it, and any flags after them, are matched as text")
    for match in _FOREIGN_SYNTAX.finditer(pattern) if "\\" in pattern or "[:" in pattern else ():
        if match.lastgroup:
            syntax_name = _FOREIGN_SYNTAX_NAMES[match.lastgroup]
            return Message(t"JavaScript reads {match[0]} as plain characters, not as {syntax_name:literal}")
    return None


def _is_delimited(pattern: str) -> bool:
    """Return whether `pattern` is a `/body/flags` literal.

    Paths look similar (`/api/ui`), so this requires an anchor, the `i` flag, or flags after regex syntax.
    """
    match = _DELIMITED.fullmatch(pattern)
    if not match or len(set(match[2])) < len(match[2]):
        return False
    body, flags = match.groups()
    is_anchored = body.startswith("^") or (body.endswith("$") and not body.endswith("\\$"))
    return is_anchored or flags in ("i", "gi", "ig") or bool(flags and _REGEX_SYNTAX.search(body))
