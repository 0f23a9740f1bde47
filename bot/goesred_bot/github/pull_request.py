"""A snapshot of a pull request."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class PullRequest(NamedTuple):
    """A merge group is represented with number 0."""

    number: int
    head_sha: str
    base_sha: str  # a snapshot of the base branch's tip, not the merge base
    base_ref: str
    updated_at: str  # ISO 8601 in UTC, so it sorts as text
    is_open: bool = True
    stack_base_ref: str = ""  # the final target of its stack, if it is in one
    is_merged: bool = False
    author_id: int | None = None  # None for a deleted account
    comment_count: int | None = None  # in the conversation; None if the source does not have it
    queue_ref: str = ""  # a merge group's `head_ref`, which contains the number of its pull request

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> PullRequest:
        head, base, stack = data["head"], data["base"], data.get("stack")
        return cls(
            number=data["number"],
            head_sha=head["sha"],
            base_sha=base["sha"],
            base_ref=base["ref"],
            updated_at=data["updated_at"],
            is_open=data["state"] == "open",
            stack_base_ref=stack["base"]["ref"] if stack else "",
            is_merged=data.get("merged_at") is not None,
            author_id=data["user"] and data["user"]["id"],
            comment_count=data.get("comments"),
        )

    @property
    def is_merge_group(self) -> bool:
        return self.number == 0

    @property
    def policy_ref(self) -> str:
        """The branch whose policy applies. In a stack, `base_ref` is a branch that the author controls."""
        return self.stack_base_ref or self.base_ref
