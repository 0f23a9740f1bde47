"""Handles a press of the Accept button: a review of the current head that also records or refuses the acceptance."""

from dataclasses import replace

from goesred_bot.github.collaborators import has_write_access
from goesred_bot.jobs.context import JobContext, JobDeferred
from goesred_bot.jobs.current_pull import fetch_current_pull
from goesred_bot.jobs.review.handler import review_pull
from goesred_bot.plan.acceptance import AcceptRequest
from goesred_bot.store.job import Job


async def accept_findings(context: JobContext, job: Job) -> None:
    if not (job.pull and (press := job.press)):  # an earlier release drops `press` when it retries the job
        return
    repository = context.get_repository(job)
    pull = await fetch_current_pull(repository, job.pull)
    if not pull.is_open:
        return
    # `pull` may be the snapshot from the check run's `external_id`, which has no author.
    author_id = pull.author_id or (await repository.fetch_pull_request(pull.number)).author_id
    request = AcceptRequest(
        head_sha=press.head_sha,
        offer_id=press.offer_id,
        user_id=press.sender_id,
        login=press.sender_login,
        is_author=press.sender_id == author_id,
        has_write_access=await has_write_access(repository, press.sender_login, press.sender_id),
    )
    await review_pull(context, replace(job, pull=pull), request)
    # The review of a concurrent push may have read the conversation before the record was posted.
    latest = await repository.fetch_pull_request(pull.number)
    if latest.head_sha != pull.head_sha and latest.updated_at >= pull.updated_at:
        raise JobDeferred(1, replace(job, pull=latest, has_pending_comments=False))
