"""Parses `.env` files as the dotenv package does."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from goesred.patterns import compile_lazily

_ENTRY = compile_lazily(
    r"""(?:^|(?<=\r))[ \t]*+(?:export[ \t]++)?([\w.-]++)(?:[ \t]*+=|:(?=[ \t]))[ \t]*+"""
    r"""(?:"([^"]*+)"|'([^']*+)'|`([^`]*+)`|([^#\r\n]*+))""",
    re.MULTILINE,
)


class DotenvEntry(NamedTuple):
    name: str
    value: str
    line: int


def list_dotenv_entries(text: str, prefixes: tuple[str, ...]) -> Iterator[DotenvEntry]:
    """Yield only the entries whose name starts with one of `prefixes`, because the others may be secrets."""
    line, counted_offset = 1, 0
    for entry in _ENTRY.finditer(text):
        if entry[1].startswith(prefixes):
            line, counted_offset = line + text.count("\n", counted_offset, entry.start()), entry.start()
            yield DotenvEntry(entry[1], entry[entry.lastindex or 0].strip(), line)
