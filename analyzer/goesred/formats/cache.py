"""Caches parsed files, so that a file shared by several suites or by both revisions is parsed once."""

from collections.abc import Callable
from typing import Any

from goesred.formats import ParseError
from goesred.limits import LimitExceededError


class DocumentCache:
    def __init__(self) -> None:
        self._results_by_path: dict[str, dict[tuple[object, ...], Any]] = {}

    def parse(self, parser: Callable[..., Any], path: str, data: bytes, *options: object) -> Any:
        """Return `parser(path, data, *options)`. The result is shared: callers must not mutate it."""
        results, key = self._results_by_path.setdefault(path, {}), (parser, data, options)
        if key not in results:
            try:
                results[key] = parser(path, data, *options)
            except (ParseError, LimitExceededError) as error:
                if error.file is None:  # a timeout is not a property of the file
                    raise
                results[key] = error
        value = results[key]
        if isinstance(value, Exception):
            raise value
        return value

    def read(self, read_file: Callable[[str], bytes], path: str) -> bytes:
        """Return `read_file(path)`. Passing the same object to `parse` again saves hashing and comparing it."""
        results = self._results_by_path.setdefault(path, {})
        if (read_file,) not in results:
            results[read_file,] = read_file(path)
        data: bytes = results[read_file,]
        return data

    def add_file(self, read_file: Callable[[str], bytes], path: str, data: bytes) -> None:
        """Record that `read_file(path)` returns `data`."""
        self._results_by_path.setdefault(path, {})[read_file,] = data

    def evict(self, path: str) -> None:
        self._results_by_path.pop(path, None)
