"""Runs a job under its timeout. After a failure it schedules a retry, reports an unfinished review, or both."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import Literal, NamedTuple

import structlog

from goesred.messages import Message
from goesred_bot.github.errors import GitHubError, ObjectNotFoundError, RateLimitError
from goesred_bot.jobs.context import JobContext, JobDeferred
from goesred_bot.jobs.handlers import JOB_HANDLERS
from goesred_bot.jobs.review.handler import report_unfinished_review
from goesred_bot.store.errors import DatabaseError
from goesred_bot.store.job import Job
from goesred_bot.store.leases import LeaseExpiredError
from goesred_bot.telemetry import metrics
from goesred_bot.telemetry.logs import log
from goesred_bot.workers.pool import AnalysisError

_RETRY_DELAYS = (1, 3, 10, 60, 300)  # by failure count; the last one repeats
_MAX_UNREPORTED_FAILURES = 2
_MAX_NOT_FOUND_FAILURES = 8  # about 20 minutes. The cause may be permanent, so the sweep takes over
_MAX_JOB_AGE = 3 * 86400
_INTERRUPTION_DELAY = 2  # lets an interrupted write become visible before the job reads again
_UNKNOWN_KIND_DELAY = 5


class _AttemptResult(NamedTuple):
    outcome: Literal["done", "deferred", "failed", "abandoned"]
    next_attempt: Job | None = None
    delay: float = 0


class JobRunner:
    def __init__(self, context: JobContext) -> None:
        self._context = context
        self._running_tasks: set[asyncio.Task[None]] = set()
        self._is_draining = False

    async def run_job(self, job: Job) -> None:
        """Return when the job has ended or its next attempt is stored."""
        ids = {"installation": job.installation_id, "repository_id": job.repository_id}
        ids["pull"] = job.pull.number if job.pull else 0
        structlog.contextvars.bind_contextvars(
            delivery=job.delivery_id, job=job.kind, attempt=job.attempt, **{k: v for k, v in ids.items() if v}
        )
        start_time = time.monotonic()
        outcome, next_attempt, delay = await self._run_attempt(job)
        while next_attempt:
            try:
                await self._context.queue.enqueue_jobs([next_attempt], delay)
                break
            except DatabaseError:
                await asyncio.sleep(1)
        metrics.JOBS.labels(job.kind, outcome).inc()
        retry_fields = {"again_in": round(delay)} if next_attempt else {}
        log.info(f"job {outcome}", seconds=round(time.monotonic() - start_time, 3), **retry_fields)

    async def drain_jobs(self, drain_timeout: float) -> None:
        """Wait up to `drain_timeout` seconds for the running jobs, then return the rest to the queue."""
        self._is_draining = True
        if self._running_tasks:
            await asyncio.wait(self._running_tasks, timeout=drain_timeout)
        for task in self._running_tasks:
            task.cancel()
        await self._context.pool.aclose()
        await self._context.app.aclose()

    async def _run_attempt(self, job: Job) -> _AttemptResult:
        if job.kind not in JOB_HANDLERS:  # a later release enqueued it, during a rolling restart
            return _AttemptResult("abandoned") if _is_expired(job) else _defer_job(job, _UNKNOWN_KIND_DELAY)
        try:
            try:
                await self._run_with_timeout(lambda: JOB_HANDLERS[job.kind](self._context, job))
            except JobDeferred, RateLimitError, DatabaseError, LeaseExpiredError:
                raise
            except Exception as error:
                cause = self._log_failure(error)
                if job.kind != "review" or (_is_transient(error) and job.failure_count < _MAX_UNREPORTED_FAILURES):
                    return _retry_or_abandon(job, error)
                await self._run_with_timeout(lambda: report_unfinished_review(self._context, job, cause))
                # After a GitHub outage, the job replaces that result. For other causes, the sweep does.
                return _retry_or_abandon(job, error) if isinstance(error, GitHubError) else _AttemptResult("abandoned")
        except JobDeferred as deferral:
            return _defer_job(deferral.updated_job or job, deferral.delay)
        except RateLimitError as error:
            return _defer_job(job, error.retry_after)
        except DatabaseError, LeaseExpiredError:
            return _defer_job(job, _INTERRUPTION_DELAY)
        except Exception as error:
            self._log_failure(error)
            return _retry_or_abandon(job, error)
        return _AttemptResult("done")

    async def _run_with_timeout(self, operation: Callable[[], Awaitable[None]]) -> None:
        async def run_operation() -> None:
            async with asyncio.timeout(self._context.settings.job_timeout):
                await operation()

        if self._is_draining:
            raise JobDeferred(_INTERRUPTION_DELAY)
        task = asyncio.create_task(run_operation())
        self._running_tasks.add(task)
        await asyncio.wait([task])
        self._running_tasks.discard(task)
        if task.cancelled():
            raise JobDeferred(_INTERRUPTION_DELAY)
        task.result()

    def _log_failure(self, error: Exception) -> Message:
        """Return the cause as the check run shows it."""
        if isinstance(error, GitHubError | AnalysisError):
            log.warning("attempt failed", reason=str(error))
            return Message(t"{str(error)}") if isinstance(error, GitHubError) else Message(str(error))
        if isinstance(error, TimeoutError):
            log.warning("attempt failed", reason="exceeded GOESRED_JOB_TIMEOUT")
            return Message(t"it exceeded the timeout of {self._context.settings.job_timeout} s")
        log.error("attempt failed", exc_info=error)
        return Message("an internal error in goesred, which the server's log shows")


def _is_transient(error: Exception) -> bool:
    return error.is_transient if isinstance(error, GitHubError | AnalysisError) else True


def _is_expired(job: Job) -> bool:
    return time.time() - job.received_at > _MAX_JOB_AGE


def _defer_job(job: Job, delay: float) -> _AttemptResult:
    return _AttemptResult("deferred", job.create_next_attempt(has_failed=False), delay * random.uniform(1, 1.05))


def _retry_or_abandon(job: Job, error: Exception) -> _AttemptResult:
    is_periodic = job.kind == "catch-up" or (job.kind == "sweep" and job.is_backfill)  # the next period retries it
    if (
        not _is_transient(error)
        or _is_expired(job)
        or (is_periodic and job.failure_count >= _MAX_UNREPORTED_FAILURES)
        or (isinstance(error, ObjectNotFoundError) and job.failure_count >= _MAX_NOT_FOUND_FAILURES)
    ):
        return _AttemptResult("abandoned")
    delay = _RETRY_DELAYS[min(job.failure_count, len(_RETRY_DELAYS) - 1)] * random.uniform(1, 1.25)
    return _AttemptResult("failed", job.create_next_attempt(has_failed=True), delay)
