"""Alembic migrations of the app's tables. A migration only adds tables and nullable columns."""

from pathlib import Path

import sqlalchemy as sa
lazy from alembic import command
lazy from alembic.config import Config

SCHEMA_VERSION = 2
VERSION_TABLE = "goesred_schema_version"


def get_schema_version(connection: sa.Connection) -> int:
    """Return 0 if no migration has run. Version 1 databases have their tables, but no version table."""
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return 0
    return int(connection.scalar(sa.select(sa.table(VERSION_TABLE, sa.column("version_num")))) or 0)


def migrate_database(connection: sa.Connection) -> None:
    """Upgrade within the transaction of `connection`. The schema of a later release is usable as it is."""
    if get_schema_version(connection) < SCHEMA_VERSION:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        command.upgrade(config, str(SCHEMA_VERSION))
