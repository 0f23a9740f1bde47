"""The history tables. They contain no file content, path or description. Times are Unix seconds."""

from typing import Literal, NamedTuple

import sqlalchemy as sa

from goesred_bot.store.schema import METADATA

# In ascending priority: the outcome of a pull request is the last one that any of its blocking findings has.
OUTCOMES = ("fixed", "ignored", "accepted", "open", "abandoned", "merged")
type Outcome = Literal["fixed", "ignored", "accepted", "open", "abandoned", "merged"]

REPOSITORIES = sa.Table(
    "goesred_repositories",
    METADATA,
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("full_name", sa.Text, nullable=False),
    sa.Column("url", sa.Text, nullable=False),
)
REVIEWS = sa.Table(
    "goesred_reviews",
    METADATA,
    sa.Column("job_key", sa.Text, primary_key=True),
    sa.Column("repository_id", sa.BigInteger, nullable=False),
    sa.Column("pull_number", sa.Integer, nullable=False),
    sa.Column("head_sha", sa.Text, nullable=False),
    sa.Column("reviewed_at", sa.BigInteger, nullable=False),
    sa.Column("conclusion", sa.Text, nullable=False),
    sa.Column("is_finished", sa.Boolean, nullable=False),
    sa.Column("findings", sa.Text, nullable=False),  # a line of "RULE SEVERITY FINGERPRINT" for each new finding
    sa.Index("goesred_reviews_by_time", "reviewed_at", "is_finished"),
)
# The next two tables contain the current state, so that a report need not replay the reviews.
PULL_REQUESTS = sa.Table(
    "goesred_pull_requests",
    METADATA,
    sa.Column("repository_id", sa.BigInteger, primary_key=True),
    sa.Column("pull_number", sa.Integer, primary_key=True),
    sa.Column("first_reviewed_at", sa.BigInteger),  # null if it was closed before any review
    sa.Column("updated_at", sa.BigInteger, nullable=False),  # its last review, or its closing
    sa.Column("head_sha", sa.Text),  # this and the next two are those of the last finished review
    sa.Column("policy_id", sa.Text),
    sa.Column("edits_policy", sa.Boolean),
    sa.Column("state", sa.Text, nullable=False),  # open, merged or closed
    sa.Column("state_version", sa.Text, nullable=False),  # GitHub's `updated_at`; it orders events that arrive late
    sa.Column("result", sa.Text, nullable=False),  # passed, would-block or blocked: the worst of its reviews
    sa.Column("outcome", sa.Text),  # null without a blocking finding
    sqlite_with_rowid=False,
)
FINDINGS = sa.Table(
    "goesred_findings",
    METADATA,
    sa.Column("repository_id", sa.BigInteger, primary_key=True),
    sa.Column("pull_number", sa.Integer, primary_key=True),
    sa.Column("fingerprint", sa.Text, primary_key=True),
    sa.Column("rule", sa.Text, nullable=False),
    sa.Column("severity", sa.Text, nullable=False),
    sa.Column("match_keys", sa.Text, nullable=False),  # space-separated
    sa.Column("file_digest", sa.Text, nullable=False),
    sa.Column("is_blocking", sa.Boolean, nullable=False),  # in any review
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("accepted_by", sa.Text),
    sqlite_with_rowid=False,
)
AUDITS = sa.Table(
    "goesred_audits",
    METADATA,
    sa.Column("account", sa.Text, primary_key=True),
    sa.Column("audited_at", sa.BigInteger, primary_key=True),
    sa.Column("case_count", sa.Integer, nullable=False),
    sa.Column("cannot_fail_count", sa.Integer, nullable=False),
    sa.Column("grader_flag_only_count", sa.Integer, nullable=False),
    sa.Column("excluded_case_count", sa.Integer, nullable=False),
    sa.Column("unread_repository_count", sa.Integer, nullable=False),
)


class AuditTotals(NamedTuple):
    """A row of `AUDITS`."""

    account: str
    audited_at: int
    case_count: int
    cannot_fail_count: int
    grader_flag_only_count: int
    excluded_case_count: int
    unread_repository_count: int
