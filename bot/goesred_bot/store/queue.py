"""The durable job queue. This is the only module that uses DBOS."""

import asyncio
import contextvars
import logging
import time
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSConfig, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowSerializationFormat

from goesred_bot.settings import SettingsError
from goesred_bot.store.database import Database, get_sqlite_path
from goesred_bot.store.errors import describe_database_error
from goesred_bot.store.job import Job

# Stored with every job: a release that changes one does not run the jobs of earlier releases.
_APPLICATION_NAME, _APPLICATION_VERSION, _QUEUE_NAME, _WORKFLOW_NAME = "goesred", "jobs-1", "jobs", "job"

_MAX_RUNNING_JOBS, _MAX_RUNNING_JOBS_PER_REPOSITORY = 32, 12  # in each process
_POLL_INTERVAL = 0.25  # for jobs that other processes enqueue; local ones wake the queue
_MAX_RECOVERY_ATTEMPTS = 25
_RETENTION_SECONDS = 7 * 86400
_UNFINISHED_STATES = {"ENQUEUED": "waiting", "PENDING": "running", "DELAYED": "delayed"}  # DBOS status: metric label
_FINISHED_STATUSES = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class QueueStatistics(NamedTuple):
    job_counts: dict[str, int]  # by state
    oldest_job_age: float


class JobQueue:
    """Each repository is a partition with a limited number of running jobs, so a busy one cannot starve the others."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._client = DBOSClient(
            system_database_engine=database.engine,
            application_name=_APPLICATION_NAME,
            serializer=DBOSPortableJSONSerializer(),
            retry_connection_errors=False,
        )
        self._client.register_queue(
            _QUEUE_NAME,
            worker_concurrency=_MAX_RUNNING_JOBS,
            partition_worker_concurrency=_MAX_RUNNING_JOBS_PER_REPOSITORY,
            polling_interval_sec=_POLL_INTERVAL,
        )
        self._is_consuming = False
        self._running_workflow_ids: set[str] = set()
        self._suspected_orphan_ids: set[str] = set()
        self._batch: list[tuple[Job, float]] = []
        self._batch_task: asyncio.Task[None] | None = None
        self._batch_lock = asyncio.Lock()

    async def enqueue_jobs(self, jobs: Iterable[Job], delay: float = 0) -> None:
        """Return once `jobs` are durable. Jobs that arrive during one commit share the next."""
        self._batch += [(job, delay) for job in jobs]
        if self._batch_task is None:
            self._batch_task = asyncio.create_task(self._commit_batch())
        await asyncio.shield(self._batch_task)

    async def start_consuming(self, process_id: str, run_job: Callable[[Job], Coroutine[Any, Any, None]]) -> None:
        """Run jobs on this event loop, starting with those that `process_id` left unfinished."""
        loop = asyncio.get_running_loop()

        @DBOS.workflow(name=_WORKFLOW_NAME, max_recovery_attempts=_MAX_RECOVERY_ATTEMPTS)
        def run_workflow(record: dict[str, Any]) -> None:
            job = Job.from_record(record)
            self._running_workflow_ids.add(_get_workflow_id(job))
            try:
                # A job restarts from the beginning after a crash, so it runs outside the workflow's context and log.
                contextvars.Context().run(asyncio.run_coroutine_threadsafe, run_job(job), loop).result()
            finally:
                self._running_workflow_ids.discard(_get_workflow_id(job))
            loop.call_soon_threadsafe(loop.call_later, 0.02, self._wake_consumer)  # by then DBOS has freed the slot

        config: DBOSConfig = {
            "name": _APPLICATION_NAME,
            "application_version": _APPLICATION_VERSION,
            "executor_id": process_id,
            "system_database_url": self._database.url,
            "serializer": DBOSPortableJSONSerializer(),
            "run_migrations": False,
            "use_listen_notify": False,
            "log_level": "WARNING",
        }
        if self._database.sqlite_path:
            config["system_database_engine"] = self._database.engine
        DBOS(config=config)
        await self._database.run_in_thread(DBOS.launch)
        self._is_consuming = True

    async def stop_consuming(self, drain_timeout: float) -> None:
        """Start no more jobs, and wait up to `drain_timeout` seconds for the running ones."""
        self._is_consuming = False
        await asyncio.to_thread(DBOS.destroy, workflow_completion_timeout_sec=int(drain_timeout))

    async def list_running_jobs(self) -> dict[str, str]:
        """Return the process id for the id of each job that the database records as running."""
        return {job.workflow_id: job.executor_id for job in await self._list_workflows(status="PENDING")}

    async def requeue_process_jobs(self, process_id: str) -> int:
        """Requeue the jobs of a dead process, and return their count."""
        handles = await self._database.run_in_thread(lambda: DBOS.recover_workflows([process_id]))
        self._wake_consumer()
        return len(handles)

    async def requeue_orphaned_jobs(self, own_job_ids: set[str]) -> int:
        """Requeue those of `own_job_ids` that were not running at two consecutive calls, and return their count.

        A job stays recorded as running if the database rejects the write that records its end.
        """
        suspected_ids = own_job_ids - self._running_workflow_ids
        orphan_ids, self._suspected_orphan_ids = suspected_ids & self._suspected_orphan_ids, suspected_ids
        if orphan_ids:
            await self._database.run_in_thread(lambda: self._client.resume_workflows(list(orphan_ids)))
            self._suspected_orphan_ids -= orphan_ids
            self._wake_consumer()
        return len(orphan_ids)

    async def get_statistics(self) -> QueueStatistics:
        jobs = await self._list_workflows(status=list(_UNFINISHED_STATES))
        counts = Counter(job.status for job in jobs)
        due_times = [(job.delay_until_epoch_ms or job.created_at) / 1000 for job in jobs if job.status != "DELAYED"]
        oldest_job_age = max(time.time() - min(due_times), 0) if due_times else 0
        return QueueStatistics({state: counts[status] for status, state in _UNFINISHED_STATES.items()}, oldest_job_age)

    async def delete_expired_jobs(self) -> None:
        cutoff = datetime.fromtimestamp(time.time() - _RETENTION_SECONDS, UTC).isoformat()
        while jobs := await self._list_workflows(status=_FINISHED_STATUSES, end_time=cutoff, limit=500):
            await self._database.run_in_thread(lambda: self._client.delete_workflows([j.workflow_id for j in jobs]))

    async def _list_workflows(self, **filters: Any) -> list[Any]:
        return await self._database.run_in_thread(
            lambda: self._client.list_workflows(load_input=False, load_output=False, **filters)
        )

    async def _commit_batch(self) -> None:
        async with self._batch_lock:
            batch, self._batch, self._batch_task = self._batch, [], None
            await self._database.run_transaction(lambda c: self._insert_jobs(c, batch), has_priority=True)
        self._wake_consumer()

    def _insert_jobs(self, connection: sa.Connection, batch: list[tuple[Job, float]]) -> None:
        for job, delay in sorted(batch, key=lambda item: item[0].key):  # a global order prevents deadlocks
            options: EnqueueOptions = {
                "workflow_name": _WORKFLOW_NAME,
                "workflow_id": _get_workflow_id(job),
                "app_version": _APPLICATION_VERSION,
                "queue_name": _QUEUE_NAME,
                "queue_partition_key": f"{job.installation_id}:{job.repository_id}",
                "priority": 2 if job.is_backfill or job.has_pending_comments else 1,
                "serialization_type": WorkflowSerializationFormat.PORTABLE,
            }
            if delay:
                options["delay_seconds"] = delay
            self._client.enqueue_in_transaction(connection, options, job.to_record())

    def _wake_consumer(self) -> None:
        if self._is_consuming:
            DBOS.wake_queue(_QUEUE_NAME)


def open_queue(database_url: str) -> tuple[Database, JobQueue]:
    """Create or migrate the tables. This call blocks."""
    logging.getLogger("dbos").setLevel(logging.ERROR)  # until it launches: a failure here is reported in one line
    try:
        database = Database(database_url)
        database.check_integrity()
        DBOS.migrate(database_url)
        database.create_tables()
        return database, JobQueue(database)
    except Exception as error:
        raise SettingsError(describe_database_error(error, get_sqlite_path(database_url))) from None


def _get_workflow_id(job: Job) -> str:
    return f"{job.key}:{job.attempt}"
