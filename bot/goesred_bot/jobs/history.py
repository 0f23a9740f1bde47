"""A failure to read or write the history is logged, and never fails a check."""

from collections.abc import Iterator
from contextlib import contextmanager

from goesred_bot.store.errors import DatabaseError
from goesred_bot.telemetry.logs import log


@contextmanager
def log_history_errors() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        log.error("history unavailable", reason=str(error))
