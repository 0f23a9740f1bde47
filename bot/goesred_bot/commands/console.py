"""Terminal output for the interactive commands."""

import sys
from typing import TextIO

from msgspec.structs import replace

from goesred.report.terminal import Terminal, supports_escape_codes

MAX_LINE_WIDTH = 110  # longer lines are hard to read


class Console:
    def __init__(self, stream: TextIO | None = None) -> None:
        self._stream = stream or sys.stdout
        self.is_interactive = supports_escape_codes(self._stream)
        self.terminal = Terminal.from_stream(self._stream)
        if self.is_interactive:
            self.terminal = replace(self.terminal, width=min(self.terminal.width or MAX_LINE_WIDTH, MAX_LINE_WIDTH))
        self.colorize = self.terminal.colorize

    def write(self, text: str = "", end: str = "\n") -> None:
        print(text, end=end, file=self._stream, flush=True)
