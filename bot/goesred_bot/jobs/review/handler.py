"""Runs the steps of a review under two locks: the commit's for check runs, and the pull request's for comments."""

import asyncio
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from goesred.messages import Message
from goesred.policy.document import Policy
from goesred_bot.concurrency import open_task_scope
from goesred_bot.github.errors import GitHubError, RateLimitError
from goesred_bot.github.pull_request import PullRequest
from goesred_bot.jobs.context import JobContext, JobDeferred
from goesred_bot.jobs.review.acceptances import post_acceptance
from goesred_bot.jobs.review.analysis import analyze_pull, build_unfinished_plan, save_non_config_oids
from goesred_bot.jobs.review.comment_pacing import check_comment_capacity
from goesred_bot.jobs.review.publishing import complete_check, publish_comments, record_review, start_check
from goesred_bot.jobs.review.staleness import refresh_review_state
from goesred_bot.jobs.review.state import ReviewState
from goesred_bot.jobs.shared_commit import get_commit_lock_name, recheck_previous_head
from goesred_bot.plan import plan_failure
from goesred_bot.plan.acceptance import AcceptRequest
from goesred_bot.store.job import Job
from goesred_bot.store.leases import VerifyLock
from goesred_bot.workers.pool import AnalysisError
from goesred_bot.workers.tasks import ReviewOutput

_IN_PROGRESS_DELAY = 3  # a faster review creates only a completed check run
_COMMENT_LOCK_TIMEOUT = 1
_COMMENT_LOCK_RETRY_DELAY = 2


async def review_pull(context: JobContext, job: Job, accept_request: AcceptRequest | None = None) -> None:
    """If the comments must wait, complete the check run and defer the job, which then repeats the review."""
    state = await ReviewState.create(context, job)
    state.accept_request = accept_request
    await _enforce_quota_share(state)
    if job.has_pending_comments:
        await check_comment_capacity(state)
    await recheck_previous_head(context, job)
    lock_name = f"pull:{job.repository_id}:{state.pull.number or state.pull.head_sha}"
    async with context.leases.try_acquire_lock(lock_name, timeout=_COMMENT_LOCK_TIMEOUT) as verify_comment_lock:
        if verify_comment_lock:
            await _review_and_comment(state, verify_comment_lock)
            return
    # Another job may be writing comments, so those that this attempt reads are not final.
    if not job.has_pending_comments:
        async with _lock_commit(state) as verify_commit_lock:
            if not (output := await _analyze_if_needed(state, verify_commit_lock)):
                return
            await complete_check(state, output.plan, verify_commit_lock)
            await record_review(state, output.plan, output.record)
    raise JobDeferred(_COMMENT_LOCK_RETRY_DELAY, replace(job, has_pending_comments=True))


async def report_unfinished_review(context: JobContext, job: Job, cause: Message) -> None:
    """Complete the check run with `cause`, unless the pull request has a finished review."""
    state = await ReviewState.create(context, job)
    async with _lock_commit(state) as verify_commit_lock:
        try:
            async with asyncio.timeout(context.settings.job_timeout / 2):
                if not await refresh_review_state(state):
                    return
                plan = await build_unfinished_plan(state, cause)
        except GitHubError, AnalysisError, TimeoutError:
            await state.check_runs.refresh()
            plan = plan_failure(cause, Policy())  # the default `on_error` fails the check
        verdict = state.check_runs.get_effective_verdict(state.pull)
        if verdict is None or (verdict.is_unfinished and not job.is_backfill):
            await complete_check(state, plan, verify_commit_lock, is_unfinished=True)
            await record_review(state, plan, None)


async def _enforce_quota_share(state: ReviewState) -> None:
    """Defer the review of a repository that has used its share, but first withdraw a conclusion for another base."""
    job = state.job
    try:
        state.repository.installation.quota.enforce_fair_share(job.repository_id)
    except RateLimitError:
        if job.attempt == 0 and not job.previous_head_sha:
            async with _lock_commit(state) as verify_commit_lock:
                if await refresh_review_state(state) and state.check_runs.runs:
                    await start_check(state, verify_commit_lock)
        raise


async def _review_and_comment(state: ReviewState, verify_comment_lock: VerifyLock) -> None:
    with open_task_scope() as scope:
        async with _lock_commit(state) as verify_commit_lock:
            if not (output := await _analyze_if_needed(state, verify_commit_lock)):
                return
            comments_task = scope.create_task(publish_comments(state, output.plan, verify_comment_lock))
            await complete_check(state, output.plan, verify_commit_lock)
            await record_review(state, output.plan, output.record)
        await save_non_config_oids(state, output)
        try:
            if await comments_task:
                return
        except RateLimitError as error:
            raise JobDeferred(error.retry_after, replace(state.job, has_pending_comments=True)) from None
    own_run = state.check_runs.latest_run
    async with _lock_commit(state) as verify_commit_lock:
        await state.check_runs.refresh()
        if own_run and state.check_runs.get_verdicts()[state.pull.number].id == own_run.id:  # else it was replaced
            await complete_check(state, output.plan_without_comments, verify_commit_lock)


async def _analyze_if_needed(state: ReviewState, verify_commit_lock: VerifyLock) -> ReviewOutput | None:
    with open_task_scope() as scope:
        # Fetching starts from the event's snapshot, and restarts in the rare case that the base has changed.
        assumed = state.pull
        is_needed = scope.create_task(refresh_review_state(state))
        analysis = None if state.job.is_backfill else scope.create_task(analyze_pull(state, assumed, is_needed))
        if not await is_needed:
            return None
        if analysis is None or _get_base(state.pull) != _get_base(assumed):
            if analysis:
                analysis.cancel()
            analysis = scope.create_task(analyze_pull(state, state.pull, is_needed))
        # An existing conclusion, if it is for another base or pull request, must not stand during the review.
        delay = 0 if state.check_runs.runs else _IN_PROGRESS_DELAY
        if not delay or not (await asyncio.wait([analysis], timeout=delay))[0]:
            await start_check(state, verify_commit_lock)
        output = await analysis
        record = output.plan.acceptance_record
        if state.accept_request and record and not await post_acceptance(state, record, verify_commit_lock):
            state.accept_request = state.accept_request._replace(is_record_rejected=True)
            return await analyze_pull(state, state.pull, is_needed)
        return output


def _get_base(pull: PullRequest) -> tuple[str, str, str]:
    return pull.base_sha, pull.base_ref, pull.policy_ref


def _lock_commit(state: ReviewState) -> AbstractAsyncContextManager[VerifyLock]:
    return state.context.leases.acquire_lock(get_commit_lock_name(state.job, state.pull.head_sha))
