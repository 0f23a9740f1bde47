"""Publishes a review's check run and its comments. The check run never waits for a comment."""

import time
from collections.abc import Awaitable, Callable
from functools import partial

from goesred_bot.jobs.history import log_history_errors
from goesred_bot.jobs.review.comment_pacing import reserve_comment_write
from goesred_bot.jobs.review.conversation import prepare_conversation_write
from goesred_bot.jobs.review.staleness import is_head_current
from goesred_bot.jobs.review.state import ReviewState
from goesred_bot.jobs.shared_commit import combine_with_other_verdicts
from goesred_bot.plan import Plan
from goesred_bot.plan.review_record import ReviewRecord
from goesred_bot.publish.external_id import CheckRunExternalId
from goesred_bot.store.leases import VerifyLock
from goesred_bot.telemetry import metrics
from goesred_bot.telemetry.logs import log


async def start_check(state: ReviewState, verify_lock: VerifyLock) -> None:
    """Show the review as in progress, unless that would replace a verdict that still applies."""
    if not state.check_runs.get_effective_verdict(state.pull):
        verify_lock()
        await state.check_runs.start_run(CheckRunExternalId.create(state.pull, "none", state.job.delivery_id))


async def complete_check(
    state: ReviewState, plan: Plan, verify_lock: VerifyLock, *, is_unfinished: bool = False
) -> None:
    job = state.job
    combined_plan = await combine_with_other_verdicts(state.context, job, state.check_runs, state.pull, plan)
    external_id = CheckRunExternalId.create(state.pull, plan.conclusion, job.delivery_id, is_unfinished=is_unfinished)
    external_id = external_id._replace(policy_id=state.policy_id)
    verify_lock()
    if await state.check_runs.complete_run(external_id, combined_plan):
        metrics.CHECKS.labels(combined_plan.conclusion).inc()
        metrics.TIME_TO_CHECK.observe(time.time() - job.received_at)
        log.info(
            "check completed",
            conclusion=combined_plan.conclusion,
            comments=len(plan.comments),
            annotations=len(plan.annotations),
        )


async def record_review(state: ReviewState, plan: Plan, record: ReviewRecord | None) -> None:
    """`record` is None if the review could not finish."""
    metrics.UNFINISHED_REVIEWS.inc(record is None)
    if not state.pull.is_merge_group:
        with log_history_errors():
            await state.context.history.record_review(state.job, state.pull, state.policy_id, plan.conclusion, record)


async def publish_comments(state: ReviewState, plan: Plan, verify_lock: VerifyLock) -> bool:
    """Return False if GitHub rejected the new comments. Raise RateLimitError if the writes must wait."""
    other_writes: list[Callable[[], Awaitable[object]]] = [partial(state.comments.edit_comment, e) for e in plan.edits]
    if conversation_write := await prepare_conversation_write(state, plan.conversation):
        other_writes.insert(0, conversation_write)
    if not (plan.comments or other_writes):
        return True
    await reserve_comment_write(state)
    if not await is_head_current(state):
        return True
    verify_lock()
    is_accepted = not plan.comments or await state.comments.post_review(plan, state.pull.head_sha)
    for index, write in enumerate(other_writes):
        if index or plan.comments:
            await reserve_comment_write(state)
            verify_lock()
        await write()
    return is_accepted
