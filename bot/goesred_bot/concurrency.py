"""Concurrent tasks that do not outlive the block that started them."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any


class TaskScope:
    def __init__(self) -> None:
        self.tasks: list[asyncio.Task[Any]] = []

    def create_task[T](self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine)
        self.tasks.append(task)
        return task


@contextmanager
def open_task_scope() -> Iterator[TaskScope]:
    """Cancel the scope's unfinished tasks on exit.

    Unlike in a `TaskGroup`, an exception propagates only to the caller that awaits its task, and is not wrapped.
    """
    scope = TaskScope()
    try:
        yield scope
    finally:
        for task in scope.tasks:
            task.cancel()
            task.add_done_callback(lambda done_task: done_task.cancelled() or done_task.exception())


async def gather_results[T](*coroutines: Coroutine[Any, Any, T]) -> list[T]:
    """Like `asyncio.gather`, but the first exception cancels the other coroutines."""
    with open_task_scope() as scope:
        return await asyncio.gather(*map(scope.create_task, coroutines))
