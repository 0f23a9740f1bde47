"""A key-value store that all processes share. Values are ids, timestamps and the encrypted audit cache."""

import time
from collections.abc import Callable, Sequence
from itertools import batched

import sqlalchemy as sa

from goesred_bot.store.database import Database
from goesred_bot.store.schema import KEY_VALUES

_RETENTION_SECONDS = 180 * 86400
_DELETE_BATCH_SIZE = 500
_SELECT_VALUE = sa.select(KEY_VALUES.c.value).where(KEY_VALUES.c.name == sa.bindparam("key"))


class KeyValueStore:
    """A key is `INSTALLATION_ID:KIND[:REPOSITORY_ID[:...]]`; id 0 is no installation. A missing key's value is ''."""

    def __init__(self, database: Database) -> None:
        self._database = database
        insert = database.build_insert(KEY_VALUES)
        self._upsert = insert.on_conflict_do_update(
            index_elements=["name"], set_={"value": insert.excluded.value, "written_at": insert.excluded.written_at}
        )
        self._lock_and_select = insert.on_conflict_do_update(
            index_elements=["name"], set_={"written_at": insert.excluded.written_at}
        ).returning(KEY_VALUES.c.value)

    async def get_value(self, key: str) -> str:
        return await self._database.run_transaction(lambda c: c.scalar(_SELECT_VALUE, {"key": key})) or ""

    async def set_value(self, key: str, value: str) -> None:
        await self._database.run_transaction(lambda c: c.execute(self._upsert, _build_row(key, value)))

    async def update_value(self, key: str, update: Callable[[str], str]) -> None:
        """Atomically replace the value with `update(value)`. If `update` raises, the value is unchanged."""

        def read_and_write(connection: sa.Connection) -> None:
            value = connection.execute(self._lock_and_select, _build_row(key, "")).scalar_one()
            connection.execute(self._upsert, _build_row(key, update(value)))

        await self._database.run_transaction(read_and_write)

    async def delete_installation_keys(self, installation_id: int, repository_ids: Sequence[int] = ()) -> None:
        """With `repository_ids`, keep the keys of the installation's other repositories."""
        name = KEY_VALUES.c.name
        condition = name.startswith(f"{installation_id}:")
        if repository_ids:
            removed_ids = set(map(str, repository_ids))
            keys = await self._database.run_transaction(lambda c: c.scalars(sa.select(name).where(condition)).all())
            deleted_keys = [key for key in keys if removed_ids.issuperset(key.split(":")[2:3])]
            for batch in batched(deleted_keys, _DELETE_BATCH_SIZE, strict=False):
                await self._delete_rows(name.in_(batch))
        else:
            await self._delete_rows(condition)

    async def delete_expired_keys(self) -> None:
        await self._delete_rows(KEY_VALUES.c.written_at < time.time() - _RETENTION_SECONDS)

    async def _delete_rows(self, condition: sa.ColumnElement[bool]) -> None:
        await self._database.run_transaction(lambda c: c.execute(KEY_VALUES.delete().where(condition)))


def _build_row(key: str, value: str) -> dict[str, object]:
    return {"name": key, "value": value, "written_at": int(time.time())}
