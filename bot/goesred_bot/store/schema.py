"""The app's tables, beside those of DBOS. Table and column names are stored data; `key` is a column's name in code."""

import sqlalchemy as sa

# The tables are created by `migrations`, which a change here must extend.
METADATA = sa.MetaData()
PROCESSES = sa.Table(
    "goesred_processes",
    METADATA,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("pulse", sa.Text, key="heartbeat", nullable=False),
)
LOCKS = sa.Table(
    "goesred_claims",
    METADATA,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("process", sa.Text, key="process_id", nullable=False),
    sa.Column("ticket", sa.Text, key="token", nullable=False),
)
KEY_VALUES = sa.Table(
    "goesred_notes",
    METADATA,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("written_at", sa.BigInteger, nullable=False),
    sa.Column("value", sa.Text, nullable=False),
)
