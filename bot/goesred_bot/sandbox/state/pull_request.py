"""A pull request, and the actions of its author and reviewers."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from goesred_bot.sandbox.common import SandboxError
from goesred_bot.sandbox.state.base_repository import BaseRepository
from goesred_bot.sandbox.state.git import Files
from goesred_bot.sandbox.state.history import FileChange
from goesred_bot.sandbox.state.records import CheckRun, Comment, Review, ReviewComment, Stack
from goesred_bot.sandbox.state.suggestions import compute_suggested_files


@dataclass(eq=False, repr=False)
class PullRequest:
    repository: BaseRepository
    number: int
    title: str
    author: str
    base_ref: str
    head_sha: str
    fork: bool
    draft: bool

    def __post_init__(self) -> None:
        self._github = self.repository.github
        self.id = self._github.generate_id()
        self.state = "open"
        self.locked = False
        self.merged_by: str | None = None
        self.stack: Stack | None = None
        self.base_sha = self.repository.branches[self.base_ref]  # a snapshot: it lags when the base branch advances
        self.head_ref = f"change-{self.number}"
        self.creation_time = self.update_time = self._github.get_time()
        self.close_time: float | None = None
        self.reviews: list[Review] = []
        self.comments: list[ReviewComment] = []
        self.issue_comments: list[Comment] = []
        self.stale_snapshots: list[PullRequest] = []
        self._set_head(self.head_sha)

    @property
    def check_runs(self) -> list[CheckRun]:
        return self.repository.get_check_runs(self.head_sha)

    @property
    def is_blocked(self) -> bool:
        """Whether a ruleset prevents the merge because a required check has not passed."""
        for rule in self.repository.get_rules(self.stack.base_ref if self.stack else self.base_ref):
            for check in rule.get("parameters", {}).get("required_status_checks", []):
                name, app_id = check["context"], check.get("integration_id")
                runs = [run for run in self.check_runs if run.name == name and app_id in (None, run.app_id)]
                if not runs or not runs[-1].is_passing:
                    return True
        return False

    def get_changes(self, head_sha: str | None = None) -> list[FileChange]:
        head_sha = head_sha or self.head_sha
        merge_base = self.repository.history.get_merge_base(self.base_sha, head_sha)
        return self.repository.history.get_changes(merge_base, head_sha) if merge_base else []

    def wait_for_check(self, *, after: CheckRun | None = None, timeout: float = 60) -> CheckRun:
        return self.repository.wait_for_check(self.head_sha, after=after, timeout=timeout)

    def push(
        self,
        files: Files,
        *,
        force: bool = False,
        message: str = "Edit",
        stale_reads: int = 0,
        not_found_reads: int = 0,
        not_found_seconds: float = 0,
    ) -> str:
        """Commit `files` and return the new head. `force` replaces the branch with one commit on the base's tip.

        The next `stale_reads` requests for the pull request show the old head. For `not_found_*`, see `delay_commit`.
        """
        before, base_tip = self.head_sha, self.repository.branches[self.base_ref]
        after = self.repository.git.create_commit(base_tip if force else before, files, message)
        self.repository.delay_commit(after, not_found_reads, not_found_seconds)
        self.stale_snapshots = [copy.copy(self)] * stale_reads
        self.base_sha = base_tip
        self._set_head(after)
        self.update_comment_lines(self.comments, before)
        self.emit_event("synchronize", before=before, after=after)
        return after

    def get_suggestion_comments(self) -> list[ReviewComment]:
        """Return the comments whose suggestion can be applied to the current head."""
        current_comments = (comment for comment in self.comments if comment.line and comment.side == "RIGHT")
        return [comment for comment in current_comments if comment.suggestion is not None]

    def apply_suggestions(self, comments: Iterable[ReviewComment] | None = None) -> str:
        """Push the suggestions of `comments` as one commit. The default is `get_suggestion_comments()`."""
        comments = self.get_suggestion_comments() if comments is None else comments
        files = compute_suggested_files(self.repository, self.head_sha, comments)
        if not files:
            raise SandboxError(f"pull request {self.number} has no suggestion to apply")
        return self.push(files, message="Apply suggestions from code review")

    def retarget(self, base_ref: str) -> None:
        changes = {"base": {"ref": {"from": self.base_ref}, "sha": {"from": self.base_sha}}}
        self.base_ref, self.base_sha = base_ref, self.repository.branches[base_ref]
        self.emit_event("edited", changes=changes)

    def edit_title(self, title: str) -> None:
        changes = {"title": {"from": self.title}}
        self.title = title
        self.emit_event("edited", changes=changes)

    def mark_ready(self) -> None:
        self.draft = False
        self.emit_event("ready_for_review")

    def close(self, *, sender: str | None = None) -> None:
        self.state, self.close_time = "closed", self._github.get_time()
        self.emit_event("closed", sender)

    def reopen(self) -> None:
        self.state, self.close_time = "open", None
        self.emit_event("reopened")

    def merge(self, *, sender: str = "maintainer", squash: bool = False) -> None:
        """Merge even if `is_blocked`, as an administrator who bypasses the ruleset can."""
        sha = self.create_merge_commit(self.repository.branches[self.base_ref], squash=squash)
        self.repository.update_branch(self.base_ref, sha)
        self.mark_merged(sender)

    def mark_merged(self, sender: str) -> None:
        self.merged_by = sender
        self.close(sender=sender)

    def create_merge_commit(self, base_sha: str, *, squash: bool = False) -> str:
        files = self.repository.history.compute_merged_files(base_sha, self.head_sha)
        message = f"{self.title} (#{self.number})" if squash else f"Merge pull request #{self.number}"
        return self.repository.git.create_commit(base_sha, files, message, None if squash else self.head_sha)

    def add_review_comment(self, path: str, line: int, body: str, author: str = "reviewer") -> ReviewComment:
        comment = ReviewComment(self._github.generate_id(), author, body, self.head_sha, path, line)
        self.comments.append(comment)
        return comment

    def add_issue_comment(self, body: str, author: str = "reviewer") -> Comment:
        comment = Comment(self._github.generate_id(), author, body)
        self.issue_comments.append(comment)
        return comment

    def add_pending_review(self) -> None:
        self.reviews.append(Review(self._github.generate_id(), self._github.app.login, self.head_sha, "", "PENDING"))

    def emit_event(self, action: str, sender: str | None = None, **fields: Any) -> None:
        self.update_time = self._github.get_time()
        self.repository.emit_event(
            "pull_request", action, sender or self.author, number=self.number, pull_request=self, **fields
        )

    def update_comment_lines(self, comments: list[ReviewComment], old_sha: str) -> None:
        """Map the lines of `comments` from `old_sha` to the head. A change to any of its lines outdates a comment."""
        changes = self.repository.history.get_changes(old_sha, self.head_sha) if comments else []
        changes_by_path = {change.old_path: change for change in changes}
        for comment in comments:
            if comment.line and comment.side == "RIGHT" and (change := changes_by_path.get(comment.path)):
                lines = [change.map_line(line) for line in comment.line_range]
                if change.path == comment.path and all(lines):
                    comment.start_line, comment.line = comment.start_line and lines[0], lines[-1]
                else:
                    comment.start_line = comment.line = None

    def _set_head(self, sha: str) -> None:
        self.head_sha = sha
        if not self.fork:
            self.repository.update_branch(self.head_ref, sha)
