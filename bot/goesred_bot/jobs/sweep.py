"""Finds open pull requests that lack a finished review under the current policy, even if webhooks were lost."""

import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from goesred_bot.github.errors import GitHubError
from goesred_bot.github.policies import has_organization_file
from goesred_bot.github.pull_request import PullRequest
from goesred_bot.jobs.context import JobContext, JobDeferred
from goesred_bot.jobs.history import log_history_errors
from goesred_bot.publish.check_runs import CheckRuns
from goesred_bot.publish.external_id import compute_target_id
from goesred_bot.store.job import Job
from goesred_bot.telemetry.logs import log

PERIODIC_QUOTA_SHARE = 0.1
_REQUESTS_PER_REVIEW = 10
_SWEEPS_PER_RETRY = 24  # of a review that keeps failing


async def enqueue_periodic_sweeps(context: JobContext) -> None:
    """Enqueue one sweep for each installation and sweep interval, however often this is called."""
    interval = context.settings.sweep_interval
    quota_share = PERIODIC_QUOTA_SHARE * min(interval / 3600, 1)
    installation_ids = [item["id"] for item in await context.app.list_installations() if not item["suspended_at"]]
    keys = {id_: f"sweep-{time.time() // interval:.0f}-{id_}" for id_ in installation_ids}
    await context.queue.enqueue_jobs(
        Job("sweep", key, id_, is_backfill=True, quota_share=quota_share, key=key) for id_, key in keys.items()
    )


async def sweep_installation(context: JobContext, job: Job) -> None:
    """Visit repositories until `job.quota_share` is spent. The next sweep resumes where this one stopped.

    With `job.repository_id`, visit only that repository.
    """
    installation = context.app.get_installation_client(job.installation_id)
    sweep = _Sweep(context, budget=max(installation.quota.limit * job.quota_share, 2 * _REQUESTS_PER_REVIEW))
    if job.repository_id:
        await sweep.visit_repository(job)
        return
    if not job.is_backfill:
        installation.invalidate_token()  # it may predate new permissions or repositories
    items = await installation.list_items("/installation/repositories", "repositories")
    sweep.budget = max(sweep.budget - len(items) / 100, 2 * _REQUESTS_PER_REVIEW)
    targets = [
        replace(job, repository_id=item["id"], repository_name=item["full_name"], repository_url=item["html_url"])
        for item in items
        if not (item["archived"] or item["disabled"])
    ]
    with log_history_errors():
        sweep.unresolved_pulls = await context.history.list_unresolved_pulls()
    for target in targets:
        await sweep.visit_outdated_findings(target)
    cursor_key = f"{job.installation_id}:sweep-resumes-at"
    first_id = int(await context.store.get_value(cursor_key) or 0)
    for target in sorted(targets, key=lambda target: (target.repository_id < first_id, target.repository_id)):
        await sweep.visit_repository(target)
        if sweep.budget < 0:
            await context.store.set_value(cursor_key, str(target.repository_id))
            log.info("sweep paused", resumes_at=target.repository_id)
            if not job.is_backfill:
                raise JobDeferred(3600)
            return


@dataclass
class _Sweep:
    """A method's `target` is the sweep's job, with the fields of one repository."""

    context: JobContext
    budget: float  # the remaining requests; negative if they did not cover the last repository
    unresolved_pulls: dict[int, dict[int, str]] = field(default_factory=dict)  # see `list_unresolved_pulls`
    enqueued_pulls: set[tuple[int, int]] = field(default_factory=set)

    async def visit_outdated_findings(self, target: Job) -> None:
        """After a change to the organization's policy, the pull requests with open findings go first."""
        if policy_ids := self.unresolved_pulls.get(target.repository_id):
            repository = self.context.get_repository(target)
            with _log_github_errors(target):
                file = await self.context.policies.get_organization_file(repository.installation, repository.owner)
                if numbers := {number for number, id_ in policy_ids.items() if not has_organization_file(id_, file)}:
                    await self.visit_repository(target, numbers)

    async def visit_repository(self, target: Job, pull_numbers: Container[int] | None = None) -> None:
        if self.budget < 0:
            return
        repository = self.context.get_repository(target)
        with _log_github_errors(target):
            self.budget -= 1
            pulls = await repository.list_open_pull_requests()
            await self._record_missed_closings(target, pulls)
            await self._enqueue_reviews(target, [p for p in pulls if pull_numbers is None or p.number in pull_numbers])

    async def _record_missed_closings(self, target: Job, open_pulls: list[PullRequest]) -> None:
        recorded_numbers = self.unresolved_pulls.get(target.repository_id, {})
        for number in recorded_numbers.keys() - {pull.number for pull in open_pulls}:
            if self.budget < 0:
                return
            self.budget -= 1
            del recorded_numbers[number]
            with _log_github_errors(target), log_history_errors():
                if not (pull := await self.context.get_repository(target).fetch_pull_request(number)).is_open:
                    await self.context.history.record_closing(target, pull)

    async def _enqueue_reviews(self, target: Job, pulls: list[PullRequest]) -> None:
        context, repository = self.context, self.context.get_repository(target)
        # An entry is a pull request's state if its review is finished, or that state plus the period of its last retry.
        entries_key = f"{target.installation_id}:swept:{repository.id}"
        stored_entries, entries = set((await context.store.get_value(entries_key)).split()), set[str]()
        retry_period = time.time() // (context.settings.sweep_interval * _SWEEPS_PER_RETRY)
        app_id = (await context.app.get_identity()).id
        policy_ids: dict[str, str] = {}  # by branch
        for pull in pulls:
            if pull.policy_ref not in policy_ids:
                self.budget -= 1
                files = await context.policies.fetch_files(repository, pull.policy_ref)
                policy_ids[pull.policy_ref] = files.compute_id()
            policy_id = policy_ids[pull.policy_ref]
            entry = f"{pull.number}:{pull.head_sha}:{pull.base_sha}:{compute_target_id(pull)}{policy_id}"
            retry_entry = f"{entry}:{retry_period:.0f}"
            entries |= (known_entries := stored_entries & {entry, retry_entry})
            if known_entries or self.budget < 0 or (repository.id, pull.number) in self.enqueued_pulls:
                continue
            check_runs = CheckRuns(repository, app_id, pull.head_sha)
            await check_runs.refresh()
            self.budget -= 1
            if check_runs.has_finished_review(pull, policy_id):
                entries.add(entry)
                continue
            if (verdict := check_runs.get_effective_verdict(pull)) and verdict.is_unfinished:
                entries.add(retry_entry)
            self.budget -= _REQUESTS_PER_REVIEW
            self.enqueued_pulls.add((repository.id, pull.number))
            review = target.create_follow_up(
                "review",
                f"{repository.id}/{entry}",
                pull=pull,
                policy_id=policy_id,
                may_comment=False,
                is_backfill=True,
                received_at=time.time(),
            )
            await context.queue.enqueue_jobs([review])
        if entries != stored_entries:
            await context.store.set_value(entries_key, " ".join(entries))


@contextmanager
def _log_github_errors(target: Job) -> Iterator[None]:
    try:
        yield
    except GitHubError as error:
        log.warning("repository not swept", repository_id=target.repository_id, status=error.status)
