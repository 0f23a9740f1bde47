"""Determines whether a job's pull request still needs its result. Events arrive late, twice and out of order."""

from goesred_bot.concurrency import open_task_scope
from goesred_bot.github.pull_request import PullRequest
from goesred_bot.jobs.current_pull import fetch_current_pull, is_open_at
from goesred_bot.jobs.review.state import ReviewState
from goesred_bot.jobs.shared_commit import record_if_shared
from goesred_bot.telemetry.logs import log


async def refresh_review_state(state: ReviewState) -> bool:
    """Read the commit's check runs and update `state.pull`. Return whether a review is needed."""
    job, known, repository = state.job, state.pull, state.repository
    with open_task_scope() as scope:
        pull_task = None if known.is_merge_group else scope.create_task(repository.fetch_pull_request(known.number))
        await state.check_runs.refresh()
        current = await pull_task if pull_task else known
    is_shared = await record_if_shared(state.context, job, state.check_runs, known)
    is_newer = current.updated_at > known.updated_at
    if current.head_sha == known.head_sha and not is_newer and not _is_open_on_base(current, known.base_ref):
        current = await fetch_current_pull(repository, known)
    if current.head_sha == known.head_sha:
        state.pull = _merge_snapshots(known, current)
        is_needed = state.pull.is_open
    elif is_shared:  # a verdict for a pull request that has left would apply to the others
        is_needed = is_open_at(await fetch_current_pull(repository, known), known.head_sha)
    else:  # an extra check is harmless and a missing one blocks the merge, so only a certain push counts
        is_needed = not is_newer or current.head_sha == job.previous_head_sha
    if not is_needed:
        log.info("head superseded")
        if await state.check_runs.cancel_open_runs(known.number) and is_shared:
            recheck = job.create_follow_up(
                "recheck", "cancelled", commit_sha=known.head_sha, pull=known, may_comment=False
            )
            await state.context.queue.enqueue_jobs([recheck])
    return is_needed and not (job.is_backfill and state.check_runs.has_finished_review(state.pull, job.policy_id))


async def is_head_current(state: ReviewState) -> bool:
    """Return whether the pull request is still open with the reviewed head and base."""
    current, known = await state.repository.fetch_pull_request(state.pull.number), state.pull
    is_lagging = current.updated_at < known.updated_at or (
        current.updated_at == known.updated_at and current.head_sha == state.job.previous_head_sha
    )
    return is_lagging or (current.head_sha == known.head_sha and _is_open_on_base(current, known.base_ref))


def _is_open_on_base(pull: PullRequest, base_ref: str) -> bool:
    return pull.is_open and pull.base_ref == base_ref


def _merge_snapshots(known: PullRequest, current: PullRequest) -> PullRequest:
    if current.updated_at != known.updated_at:
        return max(known, current, key=lambda pull: pull.updated_at)
    # Joining a stack need not change `updated_at`, so a lagging read must not discard the stack's policy.
    return current._replace(stack_base_ref=current.stack_base_ref or known.stack_base_ref)
