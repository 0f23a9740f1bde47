"""Types and helpers that every layer of the sandbox uses."""

import time
from collections.abc import Callable
from typing import Any

type Json = dict[str, Any]


class SandboxError(Exception):
    """A wait timed out, a user action is impossible on GitHub, or a client sent an unsupported request."""


def format_timestamp(epoch_seconds: float | None = None) -> str:
    """Return ISO 8601 in UTC. The default is the current time."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch_seconds))


def wait_until[T](get_result: Callable[[], T | None], description: str, timeout: float = 60) -> T:
    """Poll `get_result` and return its first truthy value."""
    deadline = time.monotonic() + timeout
    while not (result := get_result()):
        if time.monotonic() > deadline:
            raise SandboxError(f"timed out after {timeout:g} s waiting for {description}")
        time.sleep(0.01)
    return result
