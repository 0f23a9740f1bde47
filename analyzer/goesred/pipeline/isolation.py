"""Confines a failure to the suite or file that causes it."""

from collections.abc import Iterator
from contextlib import contextmanager

from goesred.limits import INTERNAL_ERROR_REASON, LimitExceededError, limit_resources
from goesred.model.suite import Dependencies, Suite
from goesred.repository.git import CheckoutError


@contextmanager
def isolate_step(timeout: float) -> Iterator[None]:
    """Raise LimitExceededError for a timeout and for an internal error. A failure to fetch files propagates."""
    try:
        with limit_resources(timeout):
            yield
    except LimitExceededError, CheckoutError:
        raise
    except Exception as error:
        # Only the type: the message may quote the repository.
        raise LimitExceededError(f"{INTERNAL_ERROR_REASON} ({type(error).__name__})") from error


def create_refused_suite(path: str, dependencies: Dependencies, error: LimitExceededError) -> Suite:
    # A copy, because the original keeps its frames and their memory alive.
    return Suite(path, dependencies, refusal=LimitExceededError(error.reason, error.file, error.line))
