"""Check runs, reviews, comments and other plain records."""

from dataclasses import dataclass, field
from typing import NamedTuple

lazy from markdown_it import MarkdownIt

from goesred_bot.sandbox.common import Json, format_timestamp


@dataclass(eq=False)
class CheckRun:
    id: int
    app_id: int
    head_sha: str
    name: str
    status: str = "queued"
    conclusion: str | None = None
    external_id: str = ""
    details_url: str | None = None
    title: str = ""
    summary: str = ""
    text: str = ""
    annotations: list[Json] = field(default_factory=list)
    actions: list[Json] = field(default_factory=list)
    started_at: str = field(default_factory=format_timestamp)
    completed_at: str | None = None
    completion_time: float = 0  # time.monotonic(), comparable with the times of requests and deliveries

    @property
    def is_passing(self) -> bool:
        return self.conclusion in ("success", "neutral", "skipped")


@dataclass(eq=False)
class Review:
    id: int
    author: str
    commit_id: str
    body: str
    state: str
    submitted_at: str = field(default_factory=format_timestamp)


@dataclass(eq=False)
class Comment:
    """A comment in the conversation of a pull request: an issue comment, in GitHub's API."""

    id: int
    author: str
    body: str
    created_at: str = field(default_factory=format_timestamp, kw_only=True)
    edited_at: str | None = field(default=None, kw_only=True)
    edit_count: int = field(default=0, kw_only=True)

    def edit_body(self, body: str) -> None:
        """The author stays the same, and the REST API does not name the editor."""
        self.body, self.edited_at = body, format_timestamp()
        self.edit_count += 1


@dataclass(eq=False)
class ReviewComment(Comment):
    commit_id: str
    path: str
    original_line: int
    original_start_line: int | None = None
    side: str = "RIGHT"
    review: Review | None = None
    line: int | None = field(init=False)  # None once outdated
    start_line: int | None = field(init=False)

    def __post_init__(self) -> None:
        self.line, self.start_line = self.original_line, self.original_start_line

    @property
    def line_range(self) -> range:
        """The lines at the current head. Empty once outdated."""
        return range(self.start_line or self.line, self.line + 1) if self.line else range(0)

    @property
    def suggestion(self) -> str | None:
        """The content of the first `suggestion` block."""
        fences = (token for token in MarkdownIt().parse(self.body) if token.type == "fence")
        return next((fence.content for fence in fences if fence.info.strip() == "suggestion"), None)


@dataclass(eq=False)
class Stack:
    id: int
    base_ref: str
    pull_numbers: list[int]  # bottom first


class Collaborator(NamedTuple):
    role_name: str
    permission: str
