"""Fetches the inputs of a review, and has an analysis process turn them into a plan."""

import asyncio
from collections.abc import Awaitable

from goesred import VERSION
from goesred.messages import Message
from goesred_bot.concurrency import open_task_scope
from goesred_bot.github.policies import PolicyFiles
from goesred_bot.github.pull_request import PullRequest
from goesred_bot.jobs.review.acceptances import fetch_group_acceptances, fetch_pull_acceptances
from goesred_bot.jobs.review.state import ReviewState
from goesred_bot.plan import Change, Plan
from goesred_bot.plan.acceptance_record import Acceptance
from goesred_bot.workers.tasks import ReviewInput, ReviewOutput, plan_unfinished_review, review_change


async def analyze_pull(state: ReviewState, pull: PullRequest, is_needed: Awaitable[bool]) -> ReviewOutput:
    """Fetch at once, but occupy an analysis process only after `is_needed` resolves."""
    context, repository = state.context, state.repository
    with open_task_scope() as scope:
        head_tree = scope.create_task(context.objects.get_serialized_tree(repository, pull.head_sha))
        policy_files = scope.create_task(_fetch_policy_files(state, pull))
        comments_task = None if pull.is_merge_group else scope.create_task(state.comments.refresh())
        non_config_oids = scope.create_task(context.store.get_value(_get_non_configs_key(state)))
        # A merge group's `base_sha` is the entry ahead in the queue, which may merge with it without having passed.
        base_sha = await repository.fetch_branch_sha(pull.base_ref) if pull.is_merge_group else pull.base_sha
        comparison = await repository.compare_commits(base_sha, pull.head_sha)
        base_tree = scope.create_task(context.objects.get_serialized_tree(repository, comparison.merge_base_sha))
        if comments_task:
            await comments_task
        review_input = ReviewInput(
            pull_number=pull.number,
            head_tree=await head_tree,
            base_tree=await base_tree,
            change=Change(
                state.job.repository_url, pull.head_sha, comparison.merge_base_sha, pull.base_ref, comparison.patches
            ),
            has_all_patches=comparison.is_complete,
            policy_files=await policy_files,
            posted_comments=state.comments.posted,
            may_comment=state.job.may_comment,
            non_config_oids=await non_config_oids,
        )
    await asyncio.shield(is_needed)
    return await _run_review(state, review_input)


async def _run_review(state: ReviewState, review_input: ReviewInput) -> ReviewOutput:
    async def run_task(acceptances: list[Acceptance]) -> ReviewOutput:
        task_input = review_input._replace(acceptances=acceptances, accept_request=state.accept_request)
        return await state.context.pool.run_task(state.data_source, review_change, task_input)

    if not state.pull.is_merge_group:
        return await run_task(await fetch_pull_acceptances(state))
    # Most groups have no blocking finding, and need no request for the acceptances of their pull requests.
    output = await run_task([])
    acceptances = await fetch_group_acceptances(state) if output.plan.has_blocking_findings else []
    return await run_task(acceptances) if acceptances else output


async def build_unfinished_plan(state: ReviewState, cause: Message) -> Plan:
    policy_files = await _fetch_policy_files(state, state.pull)
    return await state.context.pool.run_task(state.data_source, plan_unfinished_review, cause, policy_files)


async def save_non_config_oids(state: ReviewState, output: ReviewOutput) -> None:
    if output.non_config_oids is not None:
        await state.context.store.set_value(_get_non_configs_key(state), output.non_config_oids)


async def _fetch_policy_files(state: ReviewState, pull: PullRequest) -> PolicyFiles:
    """Also set `state.policy_id`."""
    policies = state.context.policies
    files = await policies.fetch_files(state.repository, pull.policy_ref)
    if state.job.policy_id not in (None, files.compute_id()):  # this process may have cached an older file
        policies.evict_installation(state.job.installation_id)
        files = await policies.fetch_files(state.repository, pull.policy_ref)
    state.policy_id = files.compute_id()
    return files


def _get_non_configs_key(state: ReviewState) -> str:
    """Includes the version, because a later release may recognize more configs."""
    return f"{state.job.installation_id}:non-configs:{state.job.repository_id}:{VERSION}"
