"""One server or worker process. It opens the queue at start, and consumes it once it has credentials."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from goesred_bot.github.app import AppClient
from goesred_bot.jobs.context import JobContext
from goesred_bot.jobs.runner import JobRunner
from goesred_bot.settings import Settings, SettingsError, load_settings
from goesred_bot.settings.credentials import CREDENTIALS_FILE_NAME, Credentials
from goesred_bot.store.errors import DatabaseError
from goesred_bot.store.history.recorder import HistoryRecorder
from goesred_bot.store.job import Job
from goesred_bot.store.key_value import KeyValueStore
from goesred_bot.store.leases import LeaseManager
from goesred_bot.store.queue import open_queue
from goesred_bot.telemetry.logs import log
from goesred_bot.workers.pool import WorkerPool

_MAX_RATE_LIMIT_WAIT = 2  # a job that would wait longer is deferred, which frees its slot
_CATCH_UP_INTERVAL = 300
_CLEANUP_INTERVAL = 3600


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.credentials = settings.credentials
        try:
            settings.data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database, self.queue = open_queue(settings.database_url)
            self._leases = LeaseManager(self._database, settings.data_directory, settings.lease_duration)
        except OSError as error:
            raise SettingsError(f"GOESRED_DATA_DIR cannot be written: {error.strerror}") from None
        self.store = KeyValueStore(self._database)
        self._runner: JobRunner | None = None
        self._credentials_set, self._startup_finished = asyncio.Event(), asyncio.Event()

    def set_credentials(self, credentials: Credentials) -> None:
        """Start consuming without a restart. Other processes in the data directory poll for the credentials file."""
        self.credentials = credentials
        self._credentials_set.set()

    @asynccontextmanager
    async def run_in_background(self) -> AsyncIterator[asyncio.Task[None]]:
        """Yield the main task, which ends only if startup fails. Drain the running jobs on exit."""
        main_task = asyncio.create_task(self._run_main_loop())
        if self.credentials:
            await self._startup_finished.wait()
        try:
            yield main_task
        finally:
            if self._runner is not None:
                timeout = self.settings.drain_timeout
                await asyncio.gather(self.queue.stop_consuming(timeout + 4), self._runner.drain_jobs(timeout))
            main_task.cancel()  # only now, because running jobs need the heartbeat
            await asyncio.wait([main_task])
            await _run_logging_errors(lambda: self._leases.delete_process(self._leases.process_id))
            self._database.close()

    async def _run_main_loop(self) -> None:
        credentials = await self._wait_for_credentials()
        has_started = await _run_logging_errors(lambda: self._start_consuming(credentials))
        self._startup_finished.set()
        if has_started:
            await asyncio.gather(
                _run_periodically(self.settings.lease_duration / 6, self._renew_lease_and_recover_jobs),
                _run_periodically(_CLEANUP_INTERVAL, self.queue.delete_expired_jobs),
                _run_periodically(_CLEANUP_INTERVAL, self.store.delete_expired_keys),
                _run_periodically(_CLEANUP_INTERVAL, self._delete_expired_history),
                self._schedule_catch_up_jobs(),
            )

    async def _wait_for_credentials(self) -> Credentials:
        while self.credentials is None:
            try:
                await asyncio.wait_for(self._credentials_set.wait(), 1)
            except TimeoutError:
                if (self.settings.data_directory / CREDENTIALS_FILE_NAME).exists():
                    await _run_logging_errors(self._reload_credentials)
        return self.credentials

    async def _reload_credentials(self) -> None:
        self.credentials = load_settings().credentials

    async def _start_consuming(self, credentials: Credentials) -> None:
        process_id = self._leases.process_id
        await self._leases.delete_process(process_id)  # the locks that this id held before a restart
        await self._leases.send_heartbeat()
        await self.queue.enqueue_jobs([Job("catch-up", "start-up")])
        app, pool = AppClient(credentials, _MAX_RATE_LIMIT_WAIT), WorkerPool(self.settings.max_analysis_processes)
        context = JobContext(self.settings, app, self._database, self.queue, self.store, self._leases, pool)
        self._runner = JobRunner(context)
        await self.queue.start_consuming(process_id, self._runner.run_job)
        log.info("working", process=process_id)

    async def _renew_lease_and_recover_jobs(self) -> None:
        running_jobs = await self.queue.list_running_jobs()  # first: a process sends a heartbeat before it takes a job
        live_process_ids = await self._leases.send_heartbeat()
        for process_id in ({*running_jobs.values()} | self._leases.known_process_ids) - live_process_ids:
            await self._leases.delete_process(process_id)
            job_count = await self.queue.requeue_process_jobs(process_id)
            log.warning("process lost", process=process_id, jobs_recovered=job_count)
        own_job_ids = {job_id for job_id, process_id in running_jobs.items() if process_id == self._leases.process_id}
        if job_count := await self.queue.requeue_orphaned_jobs(own_job_ids):
            log.warning("orphaned jobs requeued", jobs_recovered=job_count)

    async def _delete_expired_history(self) -> None:
        await HistoryRecorder(self._database).delete_expired_records(self.settings.history_days)

    async def _schedule_catch_up_jobs(self) -> None:
        """Every process enqueues the job. Its key deduplicates them within each interval."""
        interval = min(_CATCH_UP_INTERVAL, self.settings.sweep_interval)

        async def enqueue_job() -> None:
            key = f"catch-up-{time.time() // interval:.0f}"
            await self.queue.enqueue_jobs([Job("catch-up", key, key=key, is_backfill=True)])

        # Redelivered events go first because, unlike a sweep, they may post comments.
        await asyncio.sleep(self.settings.sweep_interval / 60)
        await _run_periodically(interval, enqueue_job)


async def _run_periodically(interval: float, operation: Callable[[], Awaitable[object]]) -> None:
    while True:
        await _run_logging_errors(operation)
        await asyncio.sleep(interval)


async def _run_logging_errors(operation: Callable[[], Awaitable[object]]) -> bool:
    """Return whether `operation` succeeded."""
    try:
        await operation()
    except (DatabaseError, SettingsError) as error:
        log.error("background task failed", error=type(error).__name__, reason=str(error))
    except Exception as error:
        log.error("background task failed", exc_info=error)
    else:
        return True
    return False
