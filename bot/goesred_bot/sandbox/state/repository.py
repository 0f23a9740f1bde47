"""A repository with its pull requests, stacks and merge queues."""

import itertools

from goesred_bot.sandbox.common import SandboxError
from goesred_bot.sandbox.state.base import BaseInstallation
from goesred_bot.sandbox.state.base_repository import BaseRepository
from goesred_bot.sandbox.state.git import Files
from goesred_bot.sandbox.state.merge_queue import MergeGroup, MergeQueue
from goesred_bot.sandbox.state.pull_request import PullRequest
from goesred_bot.sandbox.state.records import Stack


class Repository(BaseRepository):
    def __init__(self, installation: BaseInstallation, name: str, object_format: str) -> None:
        super().__init__(installation, name, object_format)
        self.previous_names: set[str] = set()  # in lower case
        self.pull_requests: dict[int, PullRequest] = {}
        self.merge_queues: dict[str, MergeQueue] = {}  # by branch
        self._generate_number = itertools.count(1).__next__

    def open_pull_request(
        self,
        files: Files | None = None,
        *,
        base: str = "main",
        head: str | None = None,
        title: str = "Change the evals",
        author: str = "contributor",
        fork: bool = False,
        draft: bool = False,
        not_found_reads: int = 0,
        not_found_seconds: float = 0,
        send_webhook: bool = True,
    ) -> PullRequest:
        """Propose `files` on top of `head`, a branch or SHA that defaults to `base`. Without `files`, propose `head`.

        For `not_found_*`, see `delay_commit`.
        """
        sha = self.resolve_ref(head or base)
        if sha is None:
            raise KeyError(head or base)
        if files is not None:
            sha = self.git.create_commit(sha, files, title)
        self.delay_commit(sha, not_found_reads, not_found_seconds)
        pull = PullRequest(self, self._generate_number(), title, author, base, sha, fork, draft)
        self.pull_requests[pull.number] = pull
        if send_webhook:
            pull.emit_event("opened")
        return pull

    def create_stack(self, *pulls: PullRequest) -> None:
        """Stack `pulls`, bottom first, and send `stacked` for each. Setting `pull.stack = None` sends nothing."""
        for lower, upper in itertools.pairwise(pulls):
            if upper.base_ref != lower.head_ref:
                raise SandboxError(f"the base of pull request {upper.number} must be {lower.head_ref}")
        stack = Stack(self.github.generate_id(), pulls[0].base_ref, [pull.number for pull in pulls])
        for pull in pulls:
            pull.stack = stack
        for pull in pulls:
            pull.emit_event("stacked")

    def enqueue(self, pull: PullRequest, *, squash: bool = False) -> MergeGroup:
        """Append `pull` to the merge queue of its base branch."""
        return self.merge_queues.setdefault(pull.base_ref, MergeQueue()).enqueue(pull, squash=squash)

    def rename(self, name: str) -> None:
        """The previous name redirects to `name`."""
        self.previous_names.add(self.name.lower())
        self.name = name

    def has_name(self, name: str) -> bool:
        return name.lower() == self.name.lower() or name.lower() in self.previous_names
