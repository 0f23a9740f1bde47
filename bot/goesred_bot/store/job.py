"""A job and its stored record. It contains ids and the names of a repository and its branches, but no file content."""

import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from goesred_bot.github.pull_request import PullRequest

type JobKind = Literal["review", "recheck", "sweep", "catch-up", "forget", "accept"]

# Attribute: stored key. Releases overlap during a rolling restart, so a new attribute needs a default, and a stored
# key is never renamed or removed.
_JOB_KEYS = {
    "kind": "kind",
    "delivery_id": "delivery",
    "installation_id": "installation",
    "repository_id": "repository_id",
    "repository_name": "repository",
    "repository_url": "repository_url",
    "commit_sha": "commit",
    "previous_head_sha": "before",
    "may_comment": "may_comment",
    "is_backfill": "backfill",
    "has_pending_comments": "pending_comments",
    "quota_share": "quota_share",
    "policy_id": "policy_id",
    "removed_repository_ids": "removed_repository_ids",
    "received_at": "received_at",
    "key": "key",
    "attempt": "attempt",
    "failure_count": "failures",
}
_PULL_REQUEST_KEYS = {
    "number": "number",
    "head_sha": "head",
    "base_sha": "base",
    "base_ref": "base_ref",
    "updated_at": "updated_at",
    "is_open": "open",
    "stack_base_ref": "stack_base_ref",
    "is_merged": "merged",
    "author_id": "author_id",
    "comment_count": "comment_count",
    "queue_ref": "queue_ref",
}
_PRESS_KEYS = {"head_sha": "head", "offer_id": "offer_id", "sender_id": "sender_id", "sender_login": "sender_login"}


class ButtonPress(NamedTuple):
    head_sha: str  # of the check run that showed the button
    offer_id: str
    sender_id: int
    sender_login: str


@dataclass(frozen=True)
class Job:
    kind: JobKind
    delivery_id: str  # of the webhook that caused the job, or a generated name
    installation_id: int = 0
    repository_id: int = 0
    repository_name: str = ""  # owner/name
    repository_url: str = ""
    commit_sha: str = ""  # recheck: the commit whose pull requests are reviewed again
    pull: PullRequest | None = None  # as in the event. recheck: the pull request that left the commit
    press: ButtonPress | None = None  # accept: the press of the Accept button
    previous_head_sha: str = ""  # the head that the push replaced
    may_comment: bool = True
    is_backfill: bool = False  # no event requested it: it has low priority, and only supplies missing results
    has_pending_comments: bool = False  # review: an earlier attempt completed the check but could not comment
    quota_share: float = 0  # sweep: the fraction of the installation's hourly quota that it may spend
    policy_id: str | None = None  # backfill review: the policy that the sweep found to be current
    removed_repository_ids: Sequence[int] = ()  # forget: empty if the app may have lost access to any repository
    received_at: float = field(default_factory=time.time)
    key: str = field(default_factory=lambda: uuid.uuid4().hex)  # jobs with the same key and attempt run once
    attempt: int = 0
    failure_count: int = 0
    source_record: Mapping[str, Any] = frozendict()  # preserves the keys of later releases across attempts

    def create_next_attempt(self, *, has_failed: bool) -> Job:
        return replace(self, attempt=self.attempt + 1, failure_count=self.failure_count + has_failed)

    def create_follow_up(self, kind: JobKind, name: str, **fields: Any) -> Job:
        """Return a job for the same delivery and repository. Follow-ups with the same `name` run once."""
        inherited_fields: dict[str, Any] = {
            "installation_id": self.installation_id,
            "repository_id": self.repository_id,
            "repository_name": self.repository_name,
            "repository_url": self.repository_url,
            "is_backfill": self.is_backfill,
            "received_at": self.received_at,
        }
        return Job(kind, self.delivery_id, key=f"{self.key}/{name}", **inherited_fields | fields)

    def to_record(self) -> dict[str, Any]:
        record = {"version": 1, **self.source_record, **_serialize_fields(self, _JOB_KEYS)}
        for key, value, keys in (("pull", self.pull, _PULL_REQUEST_KEYS), ("press", self.press, _PRESS_KEYS)):
            record[key] = value and (record.get(key) or {}) | _serialize_fields(value, keys)
        return record

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Job:
        pull = PullRequest(**_deserialize_fields(record["pull"], _PULL_REQUEST_KEYS)) if record.get("pull") else None
        press = ButtonPress(**_deserialize_fields(record["press"], _PRESS_KEYS)) if record.get("press") else None
        return cls(**_deserialize_fields(record, _JOB_KEYS), pull=pull, press=press, source_record=record)


def _serialize_fields(source: object, keys: Mapping[str, str]) -> dict[str, Any]:
    return {key: getattr(source, attribute) for attribute, key in keys.items()}


def _deserialize_fields(record: Mapping[str, Any], keys: Mapping[str, str]) -> dict[str, Any]:
    return {attribute: record[key] for attribute, key in keys.items() if key in record}
