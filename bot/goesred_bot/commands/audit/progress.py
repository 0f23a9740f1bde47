"""A progress bar on stderr. Without a terminal, it prints one line at the start and one for each rate limit."""

import sys
import time

from goesred.report.terminal import DIM
from goesred_bot.commands.console import Console
from goesred_bot.commands.rendering.formatting import format_repository_count

_BAR_WIDTH = 30
_CLEAR_LINE = "\r\x1b[K"


class ProgressBar:
    def __init__(self) -> None:
        self._console = Console(sys.stderr)
        self._total_count = self._done_count = 0
        self._resume_time = 0.0

    def set_total(self, total_count: int) -> None:
        self._total_count = total_count
        self._print_line(f"Reading {format_repository_count(total_count)}.")

    def increment_count(self) -> None:
        self._done_count += 1
        self._draw_bar()

    def report_rate_limit(self, retry_after: float) -> None:
        if time.time() >= self._resume_time:
            self._resume_time = time.time() + retry_after
            clock_time = time.strftime("%H:%M:%S", time.localtime(self._resume_time))
            self._print_line(f"Waiting for GitHub's rate limit, until {clock_time}.")

    def clear_line(self) -> None:
        if self._console.is_interactive:
            self._console.write(_CLEAR_LINE, end="")

    def _print_line(self, line: str) -> None:
        self.clear_line()
        self._console.write(line)
        self._draw_bar()

    def _draw_bar(self) -> None:
        if self._console.is_interactive and self._total_count:
            filled_width, colorize = _BAR_WIDTH * self._done_count // self._total_count, self._console.colorize
            bar = "━" * filled_width + colorize("─" * (_BAR_WIDTH - filled_width), DIM)
            self._console.write(f"{_CLEAR_LINE}{bar} {self._done_count:,} of {self._total_count:,}", end="")
