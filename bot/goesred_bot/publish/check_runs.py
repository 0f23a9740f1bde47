"""The app's check runs on one commit. A completed run cannot be reopened, so each verdict is a new run."""

from dataclasses import dataclass
from itertools import batched
from typing import Any

from goesred_bot.github.pull_request import PullRequest
from goesred_bot.github.repository import Repository
from goesred_bot.plan import Annotation, Plan
from goesred_bot.publish.external_id import CheckRunExternalId

CHECK_NAME = "goesred"
ACCEPT_IDENTIFIER = "accept"
CONCLUSION_RANK = {"success": 0, "neutral": 1, "failure": 2}

_MAX_ANNOTATIONS_PER_REQUEST = 50
_ACCEPT_ACTION = {"label": "Accept", "identifier": ACCEPT_IDENTIFIER, "description": "Accept the findings that block"}
_IN_PROGRESS_OUTPUT = {"title": "Reviewing", "summary": "goesred is reviewing this change."}
_CANCELLED_OUTPUT = {"title": "Replaced", "summary": "This review was replaced by a later one."}
_UNFINISHED_TITLE_SUFFIX = ": the review could not finish"  # stored data: the only mark on a run without attribute `u`


@dataclass(frozen=True)
class CheckRun:
    id: int
    external_id: CheckRunExternalId
    conclusion: str | None  # None until completed
    title: str
    annotation_count: int
    url: str

    @classmethod
    def from_json(cls, data: dict[str, Any], external_id: CheckRunExternalId) -> CheckRun:
        title, annotation_count = data["output"]["title"] or "", data["output"]["annotations_count"]
        return cls(data["id"], external_id, data["conclusion"], title, annotation_count, data["html_url"])

    @property
    def pull_number(self) -> int:
        return self.external_id.pull.number

    @property
    def is_unfinished(self) -> bool:
        return self.external_id.is_unfinished or self.title.endswith(_UNFINISHED_TITLE_SUFFIX)


class CheckRuns:
    """A caller that writes must hold the commit's lock from before `refresh`."""

    def __init__(self, repository: Repository, app_id: int, commit_sha: str) -> None:
        self._repository, self._app_id, self._commit_sha = repository, app_id, commit_sha
        self._api_path = f"{repository.api_path}/check-runs"
        self._runs_by_id: dict[int, CheckRun] = {}

    async def refresh(self) -> None:
        path = f"{self._repository.api_path}/commits/{self._commit_sha}/check-runs"
        items = await self._repository.api.list_items(
            path, "check_runs", expects_git_object=True, app_id=self._app_id, check_name=CHECK_NAME, filter="all"
        )
        self._runs_by_id = {
            item["id"]: CheckRun.from_json(item, external_id)
            for item in items
            if (external_id := CheckRunExternalId.parse(item["external_id"], self._commit_sha))
        }

    @property
    def runs(self) -> list[CheckRun]:
        """Oldest first."""
        return [self._runs_by_id[run_id] for run_id in sorted(self._runs_by_id)]

    @property
    def latest_run(self) -> CheckRun | None:
        """The only run that counts for a required check."""
        return self._runs_by_id[max(self._runs_by_id)] if self._runs_by_id else None

    def get_verdicts(self) -> dict[int, CheckRun]:
        """Return each pull request's latest run that has a conclusion of its own, by pull request number."""
        return {r.pull_number: r for r in self.runs if r.conclusion and r.external_id.own_conclusion != "none"}

    def get_effective_verdict(self, pull: PullRequest) -> CheckRun | None:
        """Return the verdict for the present target of `pull`, if the commit shows that conclusion or a worse one."""
        verdict, latest_run = self.get_verdicts().get(pull.number), self.latest_run
        if not (verdict and latest_run and verdict.external_id.is_for_target(pull)):
            return None
        shown_rank = CONCLUSION_RANK.get(latest_run.conclusion or "", -1)
        return verdict if shown_rank >= CONCLUSION_RANK[verdict.external_id.own_conclusion] else None

    def has_finished_review(self, pull: PullRequest, policy_id: str | None) -> bool:
        """With `policy_id` None, a review under any policy counts."""
        verdict = self.get_effective_verdict(pull)
        return verdict is not None and not verdict.is_unfinished and policy_id in (None, verdict.external_id.policy_id)

    async def start_run(self, external_id: CheckRunExternalId) -> None:
        if not self._get_resumable_run(external_id.pull.number):
            await self._create_run(external_id, {"status": "in_progress", "output": _IN_PROGRESS_OUTPUT})

    async def complete_run(self, external_id: CheckRunExternalId, plan: Plan) -> bool:
        """Return False if an earlier attempt or delivery has already published this result."""
        external_id = external_id._replace(offer_id=plan.offer_id)
        run = self._get_resumable_run(external_id.pull.number)
        await self.cancel_open_runs(external_id.pull.number, except_run=run)
        if self._is_published(external_id, plan):
            return False
        batches = list(batched(plan.annotations, _MAX_ANNOTATIONS_PER_REQUEST, strict=False)) or [()]
        for number, batch in enumerate(batches, 1):
            output = {"title": plan.title, "summary": plan.summary, "annotations": [*map(_serialize_annotation, batch)]}
            body: dict[str, Any] = {"output": output, "status": "in_progress"}
            if number == len(batches):
                actions = [_ACCEPT_ACTION] if plan.offer_id else []
                body |= {"status": "completed", "conclusion": plan.conclusion, "actions": actions}
            run = await (self._update_run(run, external_id, body) if run else self._create_run(external_id, body))
        return True

    async def cancel_open_runs(self, pull_number: int, except_run: CheckRun | None = None) -> bool:
        """Return whether the pull request had any."""
        open_runs = [r for r in self.runs if not r.conclusion and r.pull_number == pull_number and r != except_run]
        for run in open_runs:
            body = {"status": "completed", "conclusion": "cancelled", "output": _CANCELLED_OUTPUT}
            await self._update_run(run, run.external_id._replace(own_conclusion="none"), body)
        return bool(open_runs)

    def _get_resumable_run(self, pull_number: int) -> CheckRun | None:
        """A run with annotations is not resumable, because they cannot be removed."""
        run = self.latest_run
        is_resumable = run and not run.conclusion and run.pull_number == pull_number and not run.annotation_count
        return run if is_resumable else None

    def _is_published(self, external_id: CheckRunExternalId, plan: Plan) -> bool:
        if not (run := self.latest_run):
            return False
        published_id = run.external_id
        return (
            published_id.is_for_target(external_id.pull)
            and published_id.request_id == external_id.request_id
            and published_id.policy_id == external_id.policy_id
            and published_id.own_conclusion == external_id.own_conclusion
            and published_id.offer_id == external_id.offer_id
            and published_id.pull.base_sha == external_id.pull.base_sha
            and (run.conclusion, run.title) == (plan.conclusion, plan.title)
            and run.annotation_count >= len(plan.annotations)
        )

    async def _create_run(self, external_id: CheckRunExternalId, body: dict[str, Any]) -> CheckRun:
        known_ids = set(self._runs_by_id)

        async def find_created_run() -> CheckRun | None:
            await self.refresh()
            new_runs = (run for run in self.runs if run.id not in known_ids)
            return next((run for run in new_runs if str(run.external_id) == str(external_id)), None)

        body = {"name": CHECK_NAME, "head_sha": self._commit_sha, "external_id": str(external_id), **body}
        result = await self._repository.api.write_once("POST", self._api_path, body, find_created_run)
        return self._record_run(result, external_id)

    async def _update_run(self, run: CheckRun, external_id: CheckRunExternalId, body: dict[str, Any]) -> CheckRun:
        async def find_updated_run() -> CheckRun | None:  # a repeated request would append its annotations again
            await self.refresh()
            current = self._runs_by_id[run.id]
            return current if current.conclusion or current.annotation_count > run.annotation_count else None

        path, body = f"{self._api_path}/{run.id}", {"external_id": str(external_id), **body}
        return self._record_run(
            await self._repository.api.write_once("PATCH", path, body, find_updated_run), external_id
        )

    def _record_run(self, result: CheckRun | dict[str, Any], external_id: CheckRunExternalId) -> CheckRun:
        run = result if isinstance(result, CheckRun) else CheckRun.from_json(result, external_id)
        self._runs_by_id[run.id] = run
        return run


def _serialize_annotation(annotation: Annotation) -> dict[str, Any]:
    return {
        "path": annotation.path,
        "start_line": annotation.line,
        "end_line": annotation.line,
        "annotation_level": annotation.level,
        "title": annotation.title,
        "message": annotation.message,
    }
