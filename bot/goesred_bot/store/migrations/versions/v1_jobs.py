"""Processes, locks and key-values. The first release created these tables without Alembic, so they may exist."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "1", None


def upgrade() -> None:
    op.create_table(
        "goesred_processes",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("pulse", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "goesred_claims",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("process", sa.Text, nullable=False),
        sa.Column("ticket", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_table(
        "goesred_notes",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("written_at", sa.BigInteger, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        if_not_exists=True,
    )
