"""The script that Alembic runs for a command."""

from alembic import context

from goesred_bot.store.migrations import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
