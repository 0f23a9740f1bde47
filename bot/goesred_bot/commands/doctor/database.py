"""Checks that the job database opens, and that a process consumes its queue."""

import asyncio
import os

from goesred.messages import format_count
from goesred_bot.commands.doctor.result import CheckResult
from goesred_bot.settings import Settings, SettingsError
from goesred_bot.store.database import get_sqlite_path
from goesred_bot.store.errors import DatabaseError
from goesred_bot.store.queue import open_queue

_MAX_JOB_AGE = 900
_ACCESS_FIX = "Check GOESRED_DATABASE_URL, and that this user can reach the database and create tables in it."


async def check_database(settings: Settings) -> CheckResult:
    path = get_sqlite_path(settings.database_url)
    if path and not await asyncio.to_thread(os.path.exists, path):  # opening it would create it as this user
        fix = "Start goesred-bot serve, or run this command with the server's GOESRED_DATA_DIR."
        return CheckResult("warning", "database", f"{path} does not exist yet.", fix)
    try:
        database, queue = await asyncio.to_thread(open_queue, settings.database_url)
        try:
            statistics = await queue.get_statistics()
        finally:
            database.close()
    except (SettingsError, DatabaseError) as error:
        return CheckResult("failure", "database", f"{str(error)[0].upper()}{str(error)[1:]}.", _ACCESS_FIX)
    if statistics.oldest_job_age > _MAX_JOB_AGE:
        message = f"A job has been waiting for {statistics.oldest_job_age / 60:.0f} minutes."
        fix = "Start goesred-bot serve or worker on this database, or read their logs."
        return CheckResult("failure", "database", message, fix)
    jobs = format_count(sum(statistics.job_counts.values()), "unfinished job")
    return CheckResult("ok", "database", f"{path or 'PostgreSQL'} contains {jobs}.")
