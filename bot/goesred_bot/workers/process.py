"""The main loop of an analysis process. It runs one task at a time."""

import gc
import os
import pickle
import resource
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import Any

from goesred.limits import MAX_MEMORY_BYTES, MAX_SECONDS
from goesred_bot.telemetry.logs import format_stack
from goesred_bot.workers.protocol import LENGTH_PREFIX, TaskFailure, TaskResult, encode_message

# The analyzer enforces MAX_SECONDS itself. This limit is for native code, which it cannot interrupt.
_CPU_LIMIT_SECONDS = 3 * MAX_SECONDS
_RECYCLE_THRESHOLD_BYTES = 256 << 20


class _TaskAborted(BaseException):
    """The server could not fulfill a request."""


def main() -> None:
    # These signals reach the whole process group. The server drains its jobs and then closes the pipe.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.SIG_IGN)
    os.nice(5)  # webhooks have priority
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _set_soft_limit(resource.RLIMIT_DATA, MAX_MEMORY_BYTES)
    # Resolve goesred's lazy imports now, so that no review waits for one.
    sys.set_lazy_imports_filter(lambda importer, *_: not importer.startswith("goesred"))
    try:
        import_module("goesred_bot.workers.tasks")
    except Exception as error:
        _send_message(TaskFailure(type(error).__name__, format_stack(error)))
        return
    gc.freeze()
    gc.disable()  # an analysis allocates millions of objects and creates no cyclic garbage
    _send_message(None)  # signals readiness
    while True:
        task = _receive_message()
        _set_soft_limit(resource.RLIMIT_CPU, int(time.process_time()) + _CPU_LIMIT_SECONDS)
        try:
            value = task.function(_send_request, *task.arguments)
        except _TaskAborted:
            value = None
        except Exception as error:
            _send_message(TaskFailure(type(error).__name__, format_stack(error)))
            return
        _send_message(TaskResult(value, _should_recycle()))
        gc.collect()


def _send_request(request: object) -> Any:
    _send_message(request)
    reply = _receive_message()
    if reply.is_error:
        raise _TaskAborted
    return reply.value


def _send_message(message: object) -> None:
    try:
        sys.stdout.buffer.write(encode_message(message))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        os._exit(0)


def _receive_message() -> Any:
    if not (prefix := sys.stdin.buffer.read(LENGTH_PREFIX.size)):
        os._exit(0)
    return pickle.loads(sys.stdin.buffer.read(LENGTH_PREFIX.unpack(prefix)[0]))


def _set_soft_limit(resource_id: int, value: int) -> None:
    with suppress(ValueError):  # the hard limit is lower
        resource.setrlimit(resource_id, (value, resource.getrlimit(resource_id)[1]))


def _should_recycle() -> bool:
    """Python rarely returns memory to the system, so a process with a high peak is replaced."""
    peak_rss = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak_rss * (1 if sys.platform == "darwin" else 1024) > _RECYCLE_THRESHOLD_BYTES


if __name__ == "__main__":
    main()
