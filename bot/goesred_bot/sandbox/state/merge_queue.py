"""The merge queue of a branch. Each entry has a merge group that contains it and every entry ahead of it."""

from dataclasses import dataclass, field

from goesred_bot.sandbox.state.pull_request import PullRequest
from goesred_bot.sandbox.state.records import CheckRun


@dataclass(eq=False)
class MergeGroup:
    queue: MergeQueue = field(repr=False)
    pull_request: PullRequest
    base_sha: str  # the head of the entry ahead, or else the tip of the branch
    head_sha: str
    squash: bool

    def wait_for_check(self, *, after: CheckRun | None = None, timeout: float = 60) -> CheckRun:
        return self.pull_request.repository.wait_for_check(self.head_sha, after=after, timeout=timeout)

    def merge(self) -> None:
        """Merge this entry and those ahead, whatever their checks: the HEADGREEN grouping strategy."""
        groups, end = self.queue.groups, self.queue.groups.index(self) + 1
        merged_groups, groups[:end] = groups[:end], []
        self.pull_request.repository.update_branch(self.pull_request.base_ref, self.head_sha)
        for group in merged_groups:
            group.emit_event("destroyed", reason="merged")
            group.pull_request.mark_merged("maintainer")

    def dequeue(self) -> None:
        """Remove this entry. Each entry behind it gets a new merge group."""
        groups, index = self.queue.groups, self.queue.groups.index(self)
        invalidated_groups, groups[index:] = groups[index + 1 :], []
        self.emit_event("destroyed", reason="dequeued")
        for group in invalidated_groups:
            group.emit_event("destroyed", reason="invalidated")
            self.queue.enqueue(group.pull_request, squash=group.squash)

    def emit_event(self, action: str, **fields: str) -> None:
        self.pull_request.repository.emit_event("merge_group", action, "maintainer", merge_group=self, **fields)


@dataclass(eq=False)
class MergeQueue:
    groups: list[MergeGroup] = field(default_factory=list)  # in queue order

    def enqueue(self, pull: PullRequest, *, squash: bool) -> MergeGroup:
        base_sha = self.groups[-1].head_sha if self.groups else pull.repository.branches[pull.base_ref]
        group = MergeGroup(self, pull, base_sha, pull.create_merge_commit(base_sha, squash=squash), squash)
        self.groups.append(group)
        group.emit_event("checks_requested")
        return group
