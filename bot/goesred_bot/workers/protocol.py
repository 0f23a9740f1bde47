"""The messages between the server and an analysis process: length-prefixed pickles on the process's standard streams.

The server sends a `Task`. The process sends any number of requests (see `requests.py`), each answered by a `Reply`,
and then a `TaskResult` or a `TaskFailure`.
"""

import pickle
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

LENGTH_PREFIX = struct.Struct("!Q")


class Task(NamedTuple):
    function: Callable[..., object]
    arguments: tuple[object, ...]


class Reply(NamedTuple):
    value: Any = None
    is_error: bool = False  # the server could not fulfill the request, so the task must abort


class TaskResult(NamedTuple):
    value: Any
    should_recycle: bool  # the process retains too much memory to be reused


class TaskFailure(NamedTuple):
    exception_name: str
    stack: list[str]


def encode_message(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH_PREFIX.pack(len(data)) + data
