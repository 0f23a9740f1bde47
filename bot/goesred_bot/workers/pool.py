"""A pool of analysis processes, of which no repository can occupy more than half."""

import asyncio
import contextvars
import math
import os
import pickle
import signal
import sys
import time
from asyncio.subprocess import Process
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from goesred_bot.telemetry import metrics
from goesred_bot.telemetry.logs import log
from goesred_bot.workers.protocol import LENGTH_PREFIX, Reply, Task, TaskFailure, TaskResult, encode_message
from goesred_bot.workers.requests import DataSource, SendRequest

_MIN_SPAWN_INTERVAL = 0.25  # simultaneous starts would delay webhook responses
_COMMAND = (sys.executable, "-P", "-m", "goesred_bot.workers.process")  # -P: no imports from the working directory


class AnalysisError(Exception):
    """The message contains no repository text. `is_transient` is set if the process was killed externally."""

    def __init__(self, reason: str, *, is_transient: bool) -> None:
        super().__init__(reason)
        self.is_transient = is_transient


class WorkerPool:
    """Grows on demand to `max_size` processes, and keeps one more running than are in use."""

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._idle_processes: asyncio.LifoQueue[Process] = asyncio.LifoQueue()
        self._supervisors: set[asyncio.Task[None]] = set()  # one for each process
        self._last_spawn_time = -math.inf
        self._active_task_count = 0
        self._is_closed = False
        self._installation_semaphores: dict[int, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(max_size - max_size // 3)
        )
        self._repository_semaphores: dict[int, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(max_size // 2)
        )
        self._spawn_processes()

    async def run_task[T, *Arguments](
        self, source: DataSource, function: Callable[[SendRequest, *Arguments], T], *arguments: *Arguments
    ) -> T:
        """Call `function(send_request, *arguments)` in a process, and fulfill its requests from `source`."""
        repository = source.repository
        async with (
            self._repository_semaphores[repository.id],
            self._installation_semaphores[repository.installation.id],
        ):
            self._active_task_count += 1
            try:
                self._spawn_processes()
                while (process := await self._idle_processes.get()).returncode is not None:
                    pass
                with metrics.ANALYSIS_DURATION.time():
                    return cast(T, await self._run_in_process(process, source, Task(function, arguments)))
            finally:
                self._active_task_count -= 1

    async def aclose(self) -> None:
        self._is_closed = True
        for supervisor in self._supervisors:
            supervisor.cancel()
        await asyncio.gather(*self._supervisors, return_exceptions=True)

    async def _run_in_process(self, process: Process, source: DataSource, task: Task) -> object:
        is_reusable, request_error = False, None
        try:
            _send_message(process, task)
            while not isinstance(message := await _receive_message(process), TaskResult):
                _raise_if_failure(message)
                try:
                    reply = Reply(await message.fetch_value(source))
                except Exception as error:  # such as a rate limit: the task aborts, and the process stays reusable
                    reply, request_error = Reply(is_error=True), error
                _send_message(process, reply)
            is_reusable = not message.should_recycle
            if request_error:
                raise request_error
            return message.value
        finally:
            if is_reusable:
                self._idle_processes.put_nowait(process)
            else:
                _kill_process(process)

    def _spawn_processes(self) -> None:
        while not self._is_closed and len(self._supervisors) < min(self._active_task_count + 1, self._max_size):
            supervisor = asyncio.create_task(self._supervise_process(), context=contextvars.Context())
            self._supervisors.add(supervisor)
            supervisor.add_done_callback(self._replace_supervisor)

    def _replace_supervisor(self, supervisor: asyncio.Task[None]) -> None:
        self._supervisors.discard(supervisor)
        self._spawn_processes()

    async def _supervise_process(self) -> None:
        """Start one process, add it to the idle queue, and return when it exits."""
        process, now = None, time.monotonic()
        self._last_spawn_time = max(now, self._last_spawn_time + _MIN_SPAWN_INTERVAL)
        await asyncio.sleep(self._last_spawn_time - now)
        try:
            process = await asyncio.create_subprocess_exec(
                *_COMMAND,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,  # a parser's warning can quote the file
                env={"PYTHONPATH": os.pathsep.join(sys.path)},
                limit=1 << 20,
            )
            _raise_if_failure(await _receive_message(process))
            self._idle_processes.put_nowait(process)
            await process.wait()
        except (OSError, AnalysisError) as error:
            log.error("an analysis process did not start", error=type(error).__name__)
            await asyncio.sleep(1)
        finally:
            if process:
                _kill_process(process)
                await process.wait()


def _send_message(process: Process, message: object) -> None:
    assert process.stdin
    if not process.stdin.is_closing():  # otherwise the process has exited, which the next read reports
        process.stdin.write(encode_message(message))


async def _receive_message(process: Process) -> Any:
    assert process.stdout
    try:
        (length,) = LENGTH_PREFIX.unpack(await process.stdout.readexactly(LENGTH_PREFIX.size))
        return pickle.loads(await process.stdout.readexactly(length))
    except asyncio.IncompleteReadError, OSError:
        return_code = await process.wait()
    if return_code == -signal.SIGXCPU:
        raise AnalysisError("the analysis exceeded its CPU time limit", is_transient=False)
    raise AnalysisError("the analysis process exited unexpectedly", is_transient=True)


def _raise_if_failure(message: object) -> None:
    if isinstance(message, TaskFailure):
        log.error("analysis failed", error=message.exception_name, stack=message.stack)
        cause = "ran out of memory" if message.exception_name == "MemoryError" else "hit an internal error"
        raise AnalysisError(f"the analysis {cause}", is_transient=False)


def _kill_process(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
