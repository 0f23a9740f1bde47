"""Strings of which some parts are only known at run time.

A private-use character represents each such part, so that it survives concatenation and textual substitution.
"""

import posixpath

from goesred.patterns import compile_lazily

UNKNOWN_TEXT = "\ue000"
NONEMPTY_TEXT = "\ue001"  # unknown, but at least one character long
WORKSPACE = "/github/workspace"  # represents the absolute path of the repository root

_FIRST_TAINT = 0xF0000
_TAINT = compile_lazily("[\U000f0000-\U000ffffd]")
_UNKNOWN_PARTS = compile_lazily("[\ue000\ue001\U000f0000-\U000ffffd]+")


def is_constant(text: str) -> bool:
    return text.isascii() or _UNKNOWN_PARTS.search(text) is None


def replace_unknown_parts(text: str, replacement: str = UNKNOWN_TEXT) -> str:
    return text if text.isascii() else _UNKNOWN_PARTS.sub(replacement, text)


def create_taint(source_index: int) -> str:
    """Return an unknown part that records the source from which it is derived."""
    return chr(_FIRST_TAINT + source_index)


def extract_taint(*texts: str) -> str:
    """Return the distinct parts of `texts` that `create_taint` made."""
    return "".join(sorted({taint for text in texts if not text.isascii() for taint in _TAINT.findall(text)}))


def list_taint_sources(taint: str) -> list[int]:
    return [ord(character) - _FIRST_TAINT for character in taint]


def derive_unknown(*texts: str) -> str:
    """Return an unknown string that has the taint of `texts`."""
    return UNKNOWN_TEXT + extract_taint(*texts)


def is_nonempty(text: str) -> bool | None:
    if NONEMPTY_TEXT in text or replace_unknown_parts(text, ""):
        return True
    return None if text else False


def are_equal(left: str, right: str) -> bool | None:
    if is_constant(left):
        left, right = right, left
    if is_constant(left):
        return left == right
    if not right:
        return False if is_nonempty(left) else None
    prefix, *_, suffix = _UNKNOWN_PARTS.split(left)
    return False if is_constant(right) and not (right.startswith(prefix) and right.endswith(suffix)) else None


def resolve_path(directory: str | None, path: str) -> str | None:
    """Return the repository path of `path`, relative to `directory`; None if it is unknown or outside the root."""
    if path == WORKSPACE or path.startswith(WORKSPACE + "/"):
        directory, path = "", "." + path.removeprefix(WORKSPACE)
    if directory is None or not is_constant(path) or path.startswith(("/", "~")):
        return None
    path = posixpath.normpath(posixpath.join(directory, path))
    return "" if path == "." else None if path.partition("/")[0] == ".." else path
