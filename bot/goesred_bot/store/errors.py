"""Database failures, described without the driver's message, which can contain the URL or a statement."""

import re

_KNOWN_CAUSES = re.compile(
    "authentication failed|connection refused|timeout|permission denied|does not exist|resolve host"
)
_CORRUPT = "is corrupt: restore a backup, or delete it and its -wal and -shm files, which loses only the history"
_UNWRITABLE = "cannot be written: free space on its disk, or check the disk for errors"
_SQLITE_PROBLEMS = {
    "not a database|malformed": _CORRUPT,
    "readonly|unable to open": "cannot be opened for writing: give this user write access to it and to its directory",
    "disk is full|disk i/o error": _UNWRITABLE,
}
_POSTGRESQL_PROBLEMS = {
    "read-only transaction": "is read-only: point GOESRED_DATABASE_URL at a primary that accepts writes",
    "no space left": _UNWRITABLE,
}


class DatabaseError(Exception):
    """The message names the cause and, where one is known, the fix."""


def describe_database_error(error: Exception, sqlite_path: str | None) -> str:
    driver_message = str(getattr(error, "orig", error)).lower()
    for pattern, problem in (_SQLITE_PROBLEMS if sqlite_path else _POSTGRESQL_PROBLEMS).items():
        if re.search(pattern, driver_message):
            return f"the job database {f'{sqlite_path} ' if sqlite_path else ''}{problem}"
    cause = match[0] if (match := _KNOWN_CAUSES.search(driver_message)) else type(error).__name__
    return f"GOESRED_DATABASE_URL names a database that is unavailable ({cause})"
