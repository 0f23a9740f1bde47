"""Reads the history and prints the report. It makes no request and changes nothing."""

import gc
import os
import time
from contextlib import closing

import sqlalchemy as sa

from goesred_bot.commands.report.statistics import Statistics
from goesred_bot.settings import Settings, SettingsError
from goesred_bot.store.database import Database
from goesred_bot.store.errors import describe_database_error
from goesred_bot.store.history.queries import HistoryPeriod, read_period
from goesred_bot.store.migrations import SCHEMA_VERSION, get_schema_version
lazy from goesred_bot.commands.rendering.output import print_document
lazy from goesred_bot.commands.report.json_report import render_json
lazy from goesred_bot.commands.report.sections import build_document

_NO_HISTORY = "start goesred-bot serve, or run this command with the server's GOESRED_DATA_DIR or GOESRED_DATABASE_URL"


def run_report(settings: Settings, since: int, output_format: str) -> int:
    gc.disable()  # the rows are many and contain no cycles
    statistics = Statistics(_load_period(settings.database_url, since), since, int(time.time()))
    if output_format == "json":
        print(render_json(statistics))
    else:
        print_document(build_document(statistics), output_format)
    return 0


def _load_period(database_url: str, since: int) -> HistoryPeriod:
    with closing(Database(database_url)) as database:
        if database.sqlite_path and not os.path.exists(database.sqlite_path):  # connecting would create it
            raise SettingsError(f"there is no history, since {database.sqlite_path} does not exist: {_NO_HISTORY}")
        try:
            with database.engine.connect() as connection:
                if get_schema_version(connection) < SCHEMA_VERSION:
                    raise SettingsError(f"the database has no history yet: {_NO_HISTORY}")
                return read_period(connection, since)
        except sa.exc.SQLAlchemyError as error:
            raise SettingsError(describe_database_error(error, database.sqlite_path)) from None
