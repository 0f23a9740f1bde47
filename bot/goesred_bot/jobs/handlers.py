"""The handler of each job kind."""

from collections.abc import Awaitable, Callable

from goesred_bot.jobs.accept import accept_findings
from goesred_bot.jobs.closing import handle_closed_pull
from goesred_bot.jobs.context import JobContext
from goesred_bot.jobs.redelivery import redeliver_failed_webhooks
from goesred_bot.jobs.review.handler import review_pull
from goesred_bot.jobs.shared_commit import recheck_commit
from goesred_bot.jobs.sweep import enqueue_periodic_sweeps, sweep_installation
from goesred_bot.store.job import Job, JobKind


async def _recover_missed_events(context: JobContext, job: Job) -> None:
    if job.is_backfill:
        await enqueue_periodic_sweeps(context)
    was_deferred = job.attempt > job.failure_count
    await redeliver_failed_webhooks(context, is_startup=not (job.is_backfill or was_deferred))


async def _handle_recheck(context: JobContext, job: Job) -> None:
    if job.pull and not job.pull.is_open:
        await handle_closed_pull(context, job)
    await recheck_commit(context, job)


async def _evict_installation(context: JobContext, job: Job) -> None:
    """The app has lost access to some or all repositories of the installation."""
    context.app.get_installation_client(job.installation_id).invalidate_token()
    context.objects.evict_installation(job.installation_id)
    context.policies.evict_installation(job.installation_id)
    await context.store.delete_installation_keys(job.installation_id, job.removed_repository_ids)


JOB_HANDLERS: dict[JobKind, Callable[[JobContext, Job], Awaitable[None]]] = {
    "review": review_pull,
    "accept": accept_findings,
    "recheck": _handle_recheck,
    "sweep": sweep_installation,
    "catch-up": _recover_missed_events,
    "forget": _evict_installation,
}
