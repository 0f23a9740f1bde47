"""The connection pool for SQLite or PostgreSQL, and the threads that use it."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from goesred_bot.store.errors import DatabaseError, describe_database_error
from goesred_bot.store.migrations import migrate_database

_PRIORITY_THREAD_NAME = "database-priority"


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        self.sqlite_path = get_sqlite_path(url)
        if self.sqlite_path:
            # Writers queue for a single connection: waiting for SQLite's lock instead would sleep and poll.
            self.engine = sa.create_engine(
                url, poolclass=_PriorityPool, pool_size=1, max_overflow=0, connect_args={"timeout": 30}
            )
            sa.event.listen(self.engine, "connect", _configure_sqlite)
            sa.event.listen(self.engine, "checkout", _set_synchronous_mode)
        else:
            timeouts = {"connect_timeout": 2, "tcp_user_timeout": 10_000, "keepalives_idle": 10}
            self.engine = sa.create_engine(url, pool_size=8, pool_pre_ping=True, connect_args=timeouts)
        self._executor = ThreadPoolExecutor(4, "database")
        self._priority_executor = ThreadPoolExecutor(1, _PRIORITY_THREAD_NAME)

    def check_integrity(self) -> None:
        """SQLite otherwise detects a corrupt page only when a query reads it."""
        if self.sqlite_path:
            with self.engine.connect() as connection:
                if connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() != "ok":
                    raise sqlite3.DatabaseError("database disk image is malformed")

    def create_tables(self) -> None:
        with self.engine.begin() as connection:
            # Serializes processes that start at the same time.
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if self.sqlite_path else "SELECT pg_advisory_xact_lock(6035201)"
            )
            migrate_database(connection)

    def build_insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
        """Return an INSERT statement that supports ON CONFLICT."""
        return sqlite.insert(table) if self.sqlite_path else postgresql.insert(table)

    async def run_in_thread[T](self, operation: Callable[[], T], *, has_priority: bool = False) -> T:
        """Run blocking database code outside the event loop. `has_priority` is for writes that a webhook waits for."""
        executor = self._priority_executor if has_priority else self._executor
        try:
            return await asyncio.get_running_loop().run_in_executor(executor, operation)
        except sa.exc.SQLAlchemyError as error:
            raise DatabaseError(describe_database_error(error, self.sqlite_path)) from None

    async def run_transaction[T](self, operation: Callable[[sa.Connection], T], *, has_priority: bool = False) -> T:
        def run_and_commit() -> T:
            with self.engine.begin() as connection:
                return operation(connection)

        return await self.run_in_thread(run_and_commit, has_priority=has_priority)

    def close(self) -> None:
        for executor in (self._executor, self._priority_executor):
            executor.shutdown(wait=False, cancel_futures=True)
        self.engine.dispose()


def get_sqlite_path(url: str) -> str | None:
    """Return None for a PostgreSQL URL."""
    return url.removeprefix("sqlite:///") if url.startswith("sqlite") else None


class _PriorityPool(sa.QueuePool):
    """At most one ordinary thread waits in the pool's queue, so the priority thread is at worst second."""

    _ordinary_thread_lock = threading.Lock()

    def connect(self) -> sa.PoolProxiedConnection:
        with nullcontext() if _is_priority_thread() else self._ordinary_thread_lock:
            return super().connect()


def _is_priority_thread() -> bool:
    return threading.current_thread().name.startswith(_PRIORITY_THREAD_NAME)


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = "IMMEDIATE"
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")


def _set_synchronous_mode(connection: Any, record: Any, _proxy: object) -> None:
    """Only new jobs wait for fsync. If a power failure loses any other write, a job runs once more."""
    mode = "FULL" if _is_priority_thread() else "NORMAL"
    if record.info.get("synchronous") != mode:
        connection.execute(f"PRAGMA synchronous={mode}")
        record.info["synchronous"] = mode
