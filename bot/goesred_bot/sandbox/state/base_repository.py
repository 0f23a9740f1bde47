"""A repository without its pull requests: branches, check runs, collaborators and rules."""

import time
from collections import Counter
from fnmatch import fnmatchcase
from typing import Any

from goesred_bot.sandbox.common import Json, SandboxError, format_timestamp, wait_until
from goesred_bot.sandbox.state.base import BaseInstallation
from goesred_bot.sandbox.state.git import Files, Git
from goesred_bot.sandbox.state.history import History
from goesred_bot.sandbox.state.records import CheckRun, Collaborator

_MATCH_ALL = {"include": ["~ALL"], "exclude": []}
_ROLE_PERMISSIONS = frozendict(admin="admin", maintain="write", write="write", triage="read", read="read")


class BaseRepository:
    def __init__(self, installation: BaseInstallation, name: str, object_format: str) -> None:
        self.installation = installation
        self.github = installation.github
        self.name = name
        self.id = self.github.generate_id()
        self.default_branch = "main"
        self.archived = False
        self.private = True
        self.is_selected = True  # whether the installation includes it
        self.push_time = self.github.get_time()
        self.required_status_checks: list[Json] = []  # of classic branch protection: `context` and `app_id`
        self.collaborators: dict[str, Collaborator] = {}
        self.git = Git(self.github.directory / f"{self.id}.git", object_format)
        self.history = History(self.git)
        self.branches: dict[str, str] = {}
        self.check_runs: dict[int, CheckRun] = {}
        self._not_found_reads: Counter[str] = Counter()
        self._not_found_deadlines: dict[str, float] = {}

    @property
    def full_name(self) -> str:
        return f"{self.installation.login}/{self.name}"

    def commit(
        self, files: Files, branch: str = "main", *, start_point: str | None = "main", message: str = "Edit"
    ) -> str:
        """A new `branch` begins at `start_point`, a branch or SHA. None begins an unrelated history."""
        parent = self.branches.get(branch) or (start_point and self.resolve_ref(start_point))
        self.update_branch(branch, self.git.create_commit(parent, files, message))
        return self.branches[branch]

    def update_branch(self, branch: str, sha: str) -> None:
        self.branches[branch], self.push_time = sha, self.github.get_time()

    def read_file(self, path: str, ref: str = "main") -> bytes | None:
        commit = self.resolve_ref(ref)
        entry = self.git.find_entry(commit, path) if commit else None
        return self.git.read_object(entry.oid) if entry else None

    def resolve_ref(self, ref: str) -> str | None:
        """Return the commit of `ref`: a SHA, a branch or HEAD."""
        if self.git.get_type(ref) == "commit":
            return ref
        branch = self.default_branch if ref == "HEAD" else ref
        return self.branches.get(branch) or self.branches.get(branch.removeprefix("refs/").removeprefix("heads/"))

    def delay_commit(self, sha: str, reads: int = 0, seconds: float = 0) -> None:
        """Hide `sha` from the API for `reads` REST requests and for `seconds`. The defaults make it visible."""
        self._not_found_reads[sha], self._not_found_deadlines[sha] = reads, time.monotonic() + seconds

    def is_commit_delayed(self, sha: str) -> bool:
        return self._not_found_reads[sha] > 0 or time.monotonic() < self._not_found_deadlines.get(sha, 0)

    def resolve_visible_ref(self, ref: str) -> str | None:
        """Like `resolve_ref`, but a delayed commit gives None and consumes one of its `reads`."""
        if self.is_commit_delayed(ref):
            self._not_found_reads[ref] -= 1
            return None
        return self.resolve_ref(ref)

    def add_collaborator(self, login: str, role: str = "write", *, base_role: str | None = None) -> None:
        """A custom `role` requires `base_role`."""
        self.collaborators[login.lower()] = Collaborator(role, _ROLE_PERMISSIONS[base_role or role])

    def add_check_run(self, sha: str, name: str = "goesred", *, app_id: int | None = None, **fields: Any) -> CheckRun:
        """Add a run without an API request. `fields` are attributes of CheckRun."""
        if "conclusion" in fields:
            fields = {"status": "completed", "completed_at": format_timestamp()} | fields
        run = CheckRun(self.github.generate_id(), app_id or self.github.app.id, sha, name, **fields)
        self.check_runs[run.id] = run
        return run

    def get_check_runs(self, sha: str) -> list[CheckRun]:
        """Return the runs of `sha`, oldest first."""
        return [run for run in list(self.check_runs.values()) if run.head_sha == sha]

    def wait_for_check(self, sha: str, *, after: CheckRun | None = None, timeout: float = 60) -> CheckRun:
        """Return the newest run of `sha`, once it is completed and newer than `after`."""

        def find_completed_run() -> CheckRun | None:
            runs = self.get_check_runs(sha)
            return runs[-1] if runs and runs[-1].conclusion and (not after or runs[-1].id > after.id) else None

        return wait_until(find_completed_run, f"a completed check on {self.full_name}@{sha[:7]}", timeout)

    def rerequest_check_run(self, run: CheckRun, *, sender: str = "contributor") -> None:
        self.emit_event("check_run", "rerequested", sender, check_run=run)

    def rerequest_check_suite(self, sha: str, *, sender: str = "contributor") -> None:
        self.emit_event("check_suite", "rerequested", sender, check_suite=sha)

    def request_action(self, run: CheckRun, identifier: str, *, sender: str, from_stale_page: bool = False) -> None:
        """Click a button of `run`. With `from_stale_page`, the run need not offer the button any more."""
        identifiers = [action["identifier"] for action in run.actions] if run.conclusion else []
        if identifier not in identifiers and not from_stale_page:
            raise SandboxError(f"check run {run.id} has no button {identifier!r}; its buttons are {identifiers}")
        self.emit_event(
            "check_run", "requested_action", sender, check_run=run, requested_action={"identifier": identifier}
        )

    def get_rules(self, branch: str) -> list[Json]:
        """Return the rules of the organisation's active rulesets that apply to `branch`."""
        refs = [f"refs/heads/{branch}", *["~DEFAULT_BRANCH"] * (branch == self.default_branch)]
        source = {"ruleset_source_type": "Organization", "ruleset_source": self.installation.login}
        return [
            {**rule, **source, "ruleset_id": ruleset["id"]}
            for ruleset in self.installation.rulesets
            if ruleset["enforcement"] == "active"
            and _matches_condition(ruleset["conditions"]["ref_name"], refs)
            and _matches_condition(ruleset["conditions"].get("repository_name", _MATCH_ALL), [self.name])
            for rule in ruleset["rules"]
        ]

    def emit_event(self, event: str, action: str, sender: str, **fields: Any) -> None:
        installation = self.installation
        is_active = installation.is_installed and not installation.is_suspended
        if is_active and self.is_selected and event in installation.events:
            self.github.emit_event(event, {"action": action, **fields, "repository": self, "sender": sender})


def _matches_condition(condition: Json, names: list[str]) -> bool:
    def matches_any(patterns: list[str]) -> bool:
        return any(pattern == "~ALL" or fnmatchcase(name, pattern) for pattern in patterns for name in names)

    return matches_any(condition["include"]) and not matches_any(condition["exclude"])
