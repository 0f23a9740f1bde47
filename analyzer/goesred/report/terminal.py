"""Colour and line wrapping for an output stream."""

import os
from typing import TextIO
lazy import textwrap

from msgspec import Struct

BOLD, DIM, RED, GREEN, YELLOW, MAGENTA, CYAN = "1", "2", "31", "32", "33", "35", "36"
_MIN_TEXT_WIDTH = 20


class Terminal(Struct, frozen=True):
    color: bool
    width: int | None  # None disables wrapping

    @classmethod
    def from_stream(cls, stream: TextIO) -> Terminal:
        if not supports_escape_codes(stream):
            return cls(color=False, width=None)
        return cls(color=not os.environ.get("NO_COLOR"), width=os.get_terminal_size(stream.fileno()).columns or None)

    def colorize(self, text: str, color: str) -> str:
        return f"\x1b[{color}m{text}\x1b[0m" if self.color else text

    def colorize_bold(self, text: str, color: str) -> str:
        return self.colorize(text, f"{BOLD};{color}")

    def indent(self, text: str, prefix: str = "    ") -> str:
        """Return `prefix` and `text`, wrapped with a hanging indent as wide as `prefix`."""
        if self.width is None or len(prefix + text) <= self.width:
            return prefix + text
        text_width = max(self.width - len(prefix), _MIN_TEXT_WIDTH)
        lines = textwrap.wrap(text, text_width, break_long_words=False, break_on_hyphens=False)
        return prefix + ("\n" + " " * len(prefix)).join(lines)


def supports_escape_codes(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
