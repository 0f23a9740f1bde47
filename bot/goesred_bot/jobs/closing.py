"""Handles a closed pull request: records its end, and applies a policy change that it merged."""

from dataclasses import replace

from goesred_bot.github.policies import ORGANIZATION_REPOSITORY
from goesred_bot.jobs.context import JobContext
from goesred_bot.jobs.history import log_history_errors
from goesred_bot.jobs.sweep import PERIODIC_QUOTA_SHARE
from goesred_bot.store.job import Job


async def handle_closed_pull(context: JobContext, job: Job) -> None:
    assert job.pull
    may_edit_policy = True
    with log_history_errors():
        may_edit_policy = await context.history.record_closing(job, job.pull)
    if job.pull.is_merged and may_edit_policy:
        sweep = job.create_follow_up("sweep", "policy", is_backfill=True, quota_share=PERIODIC_QUOTA_SHARE)
        if job.repository_name.partition("/")[2] == ORGANIZATION_REPOSITORY:
            context.policies.evict_installation(job.installation_id)
            sweep = replace(sweep, repository_id=0, repository_name="", repository_url="")
        await context.queue.enqueue_jobs([sweep])
