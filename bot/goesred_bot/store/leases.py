"""Process liveness through heartbeats, and named locks that a process holds while its lease lasts."""

import asyncio
import fcntl
import itertools
import math
import os
import time
import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from goesred_bot.store.database import Database
from goesred_bot.store.errors import DatabaseError
from goesred_bot.store.schema import LOCKS, PROCESSES

type VerifyLock = Callable[[], None]  # call it before each write: it raises LeaseExpiredError if the lock may be lost

_LOCK_POLL_INTERVAL = 0.25
_DELETE_LOCK = LOCKS.delete().where(LOCKS.c.token == sa.bindparam("own_token"))


class LeaseExpiredError(Exception):
    """This process sent no heartbeat for a lease duration, so another may have taken over its jobs."""


class LeaseManager:
    """A process is dead once its heartbeat is unchanged for `lease_duration`, by the observer's own clock."""

    def __init__(self, database: Database, data_directory: Path, lease_duration: float) -> None:
        self.process_id = _acquire_process_id(data_directory)
        self._database, self._lease_duration = database, lease_duration
        self._insert_lock = database.build_insert(LOCKS).on_conflict_do_nothing().returning(LOCKS.c.name)
        self._heartbeats: dict[str, tuple[str, float]] = {}  # process id: last value, and when it was first seen
        self._last_heartbeat_time = self._lease_start_time = -math.inf
        self._lock_released = asyncio.Event()
        self._unreleased_tokens: set[str] = set()  # of locks whose release failed

    @property
    def known_process_ids(self) -> set[str]:
        return set(self._heartbeats)

    async def send_heartbeat(self) -> set[str]:
        """Renew this process's lease, and return the ids of the live processes."""
        start_time, heartbeat, tokens = time.monotonic(), uuid.uuid4().hex, set(self._unreleased_tokens)
        insert = self._database.build_insert(PROCESSES).values(id=self.process_id, heartbeat=heartbeat)
        upsert = insert.on_conflict_do_update(index_elements=["id"], set_={PROCESSES.c.heartbeat: heartbeat})

        def exchange_heartbeats(connection: sa.Connection) -> dict[str, str]:
            connection.execute(upsert)
            for token in tokens:
                connection.execute(_DELETE_LOCK, {"own_token": token})
            return dict(connection.execute(PROCESSES.select()).tuples().all())

        values = await self._database.run_transaction(exchange_heartbeats)
        now = time.monotonic()
        if now - self._last_heartbeat_time >= self._lease_duration:
            # The outage may have affected the other processes too, so their leases restart.
            self._lease_start_time, self._heartbeats = now, {}
        self._last_heartbeat_time = start_time
        self._unreleased_tokens -= tokens
        unchanged = {id_: entry for id_, entry in self._heartbeats.items() if values.get(id_) == entry[0]}
        self._heartbeats = {id_: (value, now) for id_, value in values.items()} | unchanged
        return {id_ for id_, (_, seen_at) in self._heartbeats.items() if start_time - seen_at < self._lease_duration}

    async def delete_process(self, process_id: str) -> None:
        """Delete the heartbeat row and the locks of `process_id`."""

        def delete_rows(connection: sa.Connection) -> None:
            connection.execute(LOCKS.delete().where(LOCKS.c.process_id == process_id))
            connection.execute(PROCESSES.delete().where(PROCESSES.c.id == process_id))

        await self._database.run_transaction(delete_rows)

    @asynccontextmanager
    async def acquire_lock(self, name: str) -> AsyncIterator[VerifyLock]:
        async with self.try_acquire_lock(name, timeout=math.inf) as verify_lock:
            assert verify_lock
            yield verify_lock

    @asynccontextmanager
    async def try_acquire_lock(self, name: str, *, timeout: float) -> AsyncIterator[VerifyLock | None]:  # noqa: ASYNC109
        """Yield None if another job holds the lock for `timeout` seconds."""
        token, deadline = uuid.uuid4().hex, time.monotonic() + timeout
        row = {"name": name, "process_id": self.process_id, "token": token}

        def insert_lock(connection: sa.Connection) -> bool:
            return connection.execute(self._insert_lock, row).first() is not None

        def verify_lock() -> None:
            has_expired = time.monotonic() - self._last_heartbeat_time >= self._lease_duration
            if has_expired or self._lease_start_time > acquisition_time:
                raise LeaseExpiredError

        insertion = None
        try:
            while True:
                lock_released, acquisition_time = self._lock_released, time.monotonic()
                insertion = asyncio.ensure_future(self._database.run_transaction(insert_lock))
                is_acquired = await asyncio.shield(insertion)
                if is_acquired or time.monotonic() >= deadline:
                    break
                with suppress(TimeoutError):  # a release in another process sets no event
                    await asyncio.wait_for(lock_released.wait(), _LOCK_POLL_INTERVAL)
            yield verify_lock if is_acquired else None
        finally:
            await asyncio.shield(self._release_lock(token, insertion))

    async def _release_lock(self, token: str, insertion: asyncio.Future[bool] | None) -> None:
        try:
            if insertion is None or not await insertion:  # it can still commit after a cancellation
                return
            await self._database.run_transaction(lambda c: c.execute(_DELETE_LOCK, {"own_token": token}))
        except DatabaseError:
            self._unreleased_tokens.add(token)
        self._lock_released.set()
        self._lock_released = asyncio.Event()


def _acquire_process_id(data_directory: Path) -> str:
    """Return an id that no live process has. The next process to start in `data_directory` inherits it and its jobs."""
    for slot in itertools.count():
        descriptor = os.open(data_directory / f"process-{slot}.lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)  # held until the process exits
        except BlockingIOError:
            os.close(descriptor)
            continue
        if not os.fstat(descriptor).st_size:
            os.write(descriptor, uuid.uuid4().hex.encode())
        # The inode makes the id of a copied directory differ.
        return f"{os.pread(descriptor, 32, 0).decode()}-{os.fstat(descriptor).st_ino}"
    raise AssertionError("unreachable")
