"""The limits of an analysis. Input that exceeds one is refused, with a message that names the limit."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

MAX_FILE_BYTES = 32 << 20
MAX_CANDIDATE_BYTES = 1 << 20
MAX_CASES = 100_000
MAX_NESTING = 100
MAX_EXPANDED_BYTES = 64 << 20
MAX_SHEET_CELLS = 5_000_000
MAX_GLOB_ALTERNATIVES = 1_000
MAX_GLOB_SECONDS = 2
MAX_SECONDS = 60
MAX_MEMORY_BYTES = 2 << 30


class LimitExceededError(Exception):
    """`reason` is our own wording; only `file` comes from the repository."""

    def __init__(self, reason: str, file: str | None = None, line: int = 1) -> None:
        super().__init__(reason)
        self.reason, self.file, self.line = reason, file, line


TIMEOUT_REASON = f"the analysis exceeds its limit of {MAX_SECONDS} s"
NESTING_REASON = f"nesting exceeds the limit of {MAX_NESTING} levels"
CYCLE_REASON = f"references form a cycle, which exceeds the nesting limit of {MAX_NESTING} levels"
EXPANSION_REASON = f"aliases and references expand beyond the limit of {MAX_EXPANDED_BYTES >> 20} MB"
INTERNAL_ERROR_REASON = "goesred has an internal error on this input"


def check_case_count(count: int, file: str) -> None:
    if count > MAX_CASES:
        raise LimitExceededError(f"the suite exceeds the limit of {MAX_CASES:,} cases", file)


_timeout_reasons: list[str] = []  # one for each active limit, innermost last


@contextmanager
def limit_resources(seconds: float, reason: str = TIMEOUT_REASON) -> Iterator[None]:
    """Raise LimitExceededError after `seconds` of CPU time, or when memory or the stack is exhausted."""
    if seconds <= 0:
        raise LimitExceededError(reason)
    has_timer = threading.current_thread() is threading.main_thread()
    if has_timer:
        _install_timer_handler()
        _timeout_reasons.append(reason)
        outer_seconds, _ = signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    except MemoryError:
        raise LimitExceededError(f"the analysis exceeds its limit of {MAX_MEMORY_BYTES >> 30} GB of memory") from None
    except RecursionError:
        raise LimitExceededError(NESTING_REASON) from None
    finally:
        if has_timer:
            elapsed = seconds - signal.setitimer(signal.ITIMER_VIRTUAL, 0)[0]
            _timeout_reasons.pop()
            if outer_seconds:
                signal.setitimer(signal.ITIMER_VIRTUAL, max(outer_seconds - max(elapsed, 0), 0.001))


@cache  # `signal.signal` costs more than classifying a small file
def _install_timer_handler() -> None:
    def raise_timeout(*_: object) -> None:
        if _timeout_reasons:
            raise LimitExceededError(_timeout_reasons[-1])

    signal.signal(signal.SIGVTALRM, raise_timeout)
