"""A check run belongs to a commit, so pull requests with the same head share it. It shows their worst conclusion."""

from dataclasses import replace

from goesred_bot.concurrency import gather_results
from goesred_bot.github.pull_request import PullRequest
from goesred_bot.jobs.context import JobContext
from goesred_bot.jobs.current_pull import fetch_current_pull, is_open_at
from goesred_bot.plan import Plan
from goesred_bot.plan.check import format_title
from goesred_bot.publish.check_runs import CONCLUSION_RANK, CheckRun, CheckRuns
from goesred_bot.store.job import Job

_MAX_SUMMARY_BYTES = 65_535


async def combine_with_other_verdicts(
    context: JobContext, job: Job, check_runs: CheckRuns, pull: PullRequest, plan: Plan
) -> Plan:
    """Return `plan` with the worst conclusion among the open pull requests that have the same head as `pull`."""
    verdicts = [run for number, run in check_runs.get_verdicts().items() if number not in (pull.number, 0)]
    repository = context.get_repository(job)
    other_pulls = await gather_results(*(fetch_current_pull(repository, run.external_id.pull) for run in verdicts))
    open_verdicts = [run for run, other in zip(verdicts, other_pulls, strict=True) if is_open_at(other, pull.head_sha)]
    return _apply_worst_verdict(plan, pull, open_verdicts) if open_verdicts else plan


def _apply_worst_verdict(plan: Plan, pull: PullRequest, verdicts: list[CheckRun]) -> Plan:
    worst = max(verdicts, key=lambda run: CONCLUSION_RANK[run.external_id.own_conclusion])
    conclusion = worst.external_id.own_conclusion
    numbers = ", ".join(f"#{run.pull_number}" for run in verdicts[:10])
    subject = "the merge group" if pull.is_merge_group else f"#{pull.number}"
    notice = f"This commit is also the head of {numbers}, and shows the worst result. Below is the review of {subject}."
    if conclusion != "none" and CONCLUSION_RANK[conclusion] > CONCLUSION_RANK[plan.conclusion]:
        reference = f"#{worst.pull_number}"
        notice = f"**The result here is that of {reference}: see [its review]({worst.url}), or close it.** {notice}"
        title = format_title(conclusion, f"see {reference}, which has the same head commit")
        plan = replace(plan, conclusion=conclusion, title=title)
    return replace(plan, summary=f"{notice}\n\n{plan.summary}".encode()[:_MAX_SUMMARY_BYTES].decode(errors="ignore"))


async def record_if_shared(context: JobContext, job: Job, check_runs: CheckRuns, pull: PullRequest) -> bool:
    """Store that the commit is shared, which saves every later push a request for its previous head."""
    is_shared = any(run.pull_number != pull.number for run in check_runs.runs)
    if is_shared:
        await context.store.set_value(_get_shared_key(job, pull.head_sha), "shared")
    return is_shared


async def recheck_previous_head(context: JobContext, job: Job) -> None:
    """After a push, this pull request's verdict no longer applies to the others on its previous head."""
    if job.previous_head_sha and await context.store.get_value(_get_shared_key(job, job.previous_head_sha)):
        recheck = job.create_follow_up(
            "recheck", "left", commit_sha=job.previous_head_sha, pull=job.pull, may_comment=False
        )
        await context.queue.enqueue_jobs([recheck])


async def recheck_commit(context: JobContext, job: Job) -> None:
    """Enqueue a review of each pull request on `job.commit_sha`: on Re-run, or after `job.pull` closed or moved."""
    repository = context.get_repository(job)
    check_runs = CheckRuns(repository, (await context.app.get_identity()).id, job.commit_sha)
    async with context.leases.acquire_lock(get_commit_lock_name(job, job.commit_sha)):
        await check_runs.refresh()
        pulls = {run.pull_number: run.external_id.pull for run in check_runs.runs}
        if job.pull:
            pulls.pop(job.pull.number, None)
            if pulls or any(not run.conclusion for run in check_runs.runs):
                # This also waits until the follow-up reviews can read the change.
                if is_open_at(await fetch_current_pull(repository, job.pull), job.commit_sha):
                    return
                await check_runs.cancel_open_runs(job.pull.number)
        elif not pulls:  # the check suite of a fork does not name its pull request
            pulls = {p.number: p for p in await repository.list_open_pull_requests() if p.head_sha == job.commit_sha}
    await context.queue.enqueue_jobs(
        job.create_follow_up(
            "review", str(number), pull=pull, may_comment=job.may_comment and not pull.is_merge_group, is_backfill=False
        )
        for number, pull in pulls.items()
    )


def get_commit_lock_name(job: Job, commit_sha: str) -> str:
    return f"commit:{job.repository_id}:{commit_sha}"


def _get_shared_key(job: Job, commit_sha: str) -> str:
    return f"{job.installation_id}:shared:{job.repository_id}:{commit_sha}"
