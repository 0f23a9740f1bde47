"""The inputs and the output of planning."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from goesred.report.conclusion import Conclusion
from goesred.report.markdown.locations import LocationFormatter

type AnnotationLevel = Literal["failure", "warning", "notice"]


class PostedComment(NamedTuple):
    """A review comment by the app on the pull request."""

    id: int
    body: str
    path: str


class Change(NamedTuple):
    repository_url: str  # of the web page, not the API
    head_sha: str
    merge_base_sha: str
    base_ref: str
    patches: Mapping[str, str]  # as GitHub returns them, by head path
    head_files: Mapping[str, bytes] = frozendict()  # the content of each file that has a fix
    is_merge_group: bool = False

    @property
    def locations(self) -> LocationFormatter:
        blob_url = f"{self.repository_url}/blob"
        return LocationFormatter(f"{blob_url}/{self.head_sha}", f"{blob_url}/{self.merge_base_sha}")


class Anchor(NamedTuple):
    """The lines of the diff that a comment is attached to."""

    path: str
    line: int  # the last one
    side: Literal["LEFT", "RIGHT"]
    start_line: int | None = None  # None for a single line


class NewComment(NamedTuple):
    anchor: Anchor
    body: str


class CommentEdit(NamedTuple):
    comment_id: int
    body: str


class Annotation(NamedTuple):
    path: str
    line: int
    level: AnnotationLevel
    title: str
    message: str


class ConversationUpdate(NamedTuple):
    body: str
    is_resolved: bool  # nothing is left to show, so `body` only replaces an existing comment


@dataclass(frozen=True, slots=True)
class Plan:
    """Everything to write to GitHub for one review."""

    conclusion: Conclusion
    title: str
    summary: str
    annotations: list[Annotation] = field(default_factory=list)
    review_body: str = ""
    comments: list[NewComment] = field(default_factory=list)
    edits: list[CommentEdit] = field(default_factory=list)
    conversation: ConversationUpdate | None = None  # None leaves the conversation comment as it is
    has_blocking_findings: bool = False
    offer_id: str = ""  # a digest of the findings that the Accept button would accept; empty for no button
    accepted_by: Mapping[str, str] = frozendict()  # login by fingerprint
    acceptance_record: str = ""  # unsigned. The rest of the plan is valid only once it has been posted
