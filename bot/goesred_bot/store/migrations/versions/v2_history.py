"""The history of reviews and audits."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "2", "1"


def upgrade() -> None:
    op.create_table(
        "goesred_repositories",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("full_name", sa.Text, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
    )
    op.create_table(
        "goesred_reviews",
        sa.Column("job_key", sa.Text, primary_key=True),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("pull_number", sa.Integer, nullable=False),
        sa.Column("head_sha", sa.Text, nullable=False),
        sa.Column("reviewed_at", sa.BigInteger, nullable=False),
        sa.Column("conclusion", sa.Text, nullable=False),
        sa.Column("is_finished", sa.Boolean, nullable=False),
        sa.Column("findings", sa.Text, nullable=False),
        sa.Index("goesred_reviews_by_time", "reviewed_at", "is_finished"),
    )
    op.create_table(
        "goesred_pull_requests",
        sa.Column("repository_id", sa.BigInteger, primary_key=True),
        sa.Column("pull_number", sa.Integer, primary_key=True),
        sa.Column("first_reviewed_at", sa.BigInteger),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.Column("head_sha", sa.Text),
        sa.Column("policy_id", sa.Text),
        sa.Column("edits_policy", sa.Boolean),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("state_version", sa.Text, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "goesred_findings",
        sa.Column("repository_id", sa.BigInteger, primary_key=True),
        sa.Column("pull_number", sa.Integer, primary_key=True),
        sa.Column("fingerprint", sa.Text, primary_key=True),
        sa.Column("rule", sa.Text, nullable=False),
        sa.Column("severity", sa.Text, nullable=False),
        sa.Column("match_keys", sa.Text, nullable=False),
        sa.Column("file_digest", sa.Text, nullable=False),
        sa.Column("is_blocking", sa.Boolean, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("accepted_by", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "goesred_audits",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("audited_at", sa.BigInteger, primary_key=True),
        sa.Column("case_count", sa.Integer, nullable=False),
        sa.Column("cannot_fail_count", sa.Integer, nullable=False),
        sa.Column("grader_flag_only_count", sa.Integer, nullable=False),
        sa.Column("excluded_case_count", sa.Integer, nullable=False),
        sa.Column("unread_repository_count", sa.Integer, nullable=False),
    )
