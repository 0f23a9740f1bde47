"""What the jobs of one process share."""

from dataclasses import dataclass, field

from goesred_bot.github.app import AppClient
from goesred_bot.github.object_cache import ObjectCache
from goesred_bot.github.policies import PolicyFetcher
from goesred_bot.github.repository import Repository
from goesred_bot.settings import Settings
from goesred_bot.store.database import Database
from goesred_bot.store.history.recorder import HistoryRecorder
from goesred_bot.store.job import Job
from goesred_bot.store.key_value import KeyValueStore
from goesred_bot.store.leases import LeaseManager
from goesred_bot.store.queue import JobQueue
from goesred_bot.workers.pool import WorkerPool


class JobDeferred(Exception):
    """The job has not failed, and runs again after `delay` seconds: as `updated_job`, if that is given."""

    def __init__(self, delay: float, updated_job: Job | None = None) -> None:
        self.delay, self.updated_job = delay, updated_job


@dataclass(frozen=True)
class JobContext:
    settings: Settings
    app: AppClient
    database: Database
    queue: JobQueue
    store: KeyValueStore
    leases: LeaseManager
    pool: WorkerPool
    objects: ObjectCache = field(default_factory=ObjectCache)
    policies: PolicyFetcher = field(default_factory=PolicyFetcher)

    @property
    def history(self) -> HistoryRecorder:
        return HistoryRecorder(self.database)

    def get_repository(self, job: Job) -> Repository:
        return Repository(self.app.get_installation_client(job.installation_id), job.repository_id, job.repository_name)
