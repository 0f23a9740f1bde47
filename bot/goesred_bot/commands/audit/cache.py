"""The summaries of the previous audit, so that the next one reads only the repositories that changed.

A summary contains paths and other repository text, so the database gets only ciphertext. The key derives from the
app's private key and this program's source, so an upgrade also invalidates the cache.
"""

import base64
import hashlib
import pickle
import zlib
from pathlib import Path
from typing import NamedTuple

from cryptography.fernet import Fernet, InvalidToken

import goesred
import goesred_bot
from goesred_bot.commands.audit.repository import RepositorySummary
from goesred_bot.store.key_value import KeyValueStore


class CacheEntry(NamedTuple):
    inputs: tuple[str, ...]  # all that the summary depends on, except the commit
    pushed_at: str | None  # while GitHub reports this value, the commit is unchanged; None if that is not certain
    summary: RepositorySummary


class AuditCache:
    def __init__(self, store: KeyValueStore, installation_id: int, private_key: str) -> None:
        self._store, self._key = store, f"{installation_id}:audit-cache"
        self._cipher = Fernet(base64.urlsafe_b64encode(_derive_key(private_key)))

    async def load_entries(self) -> dict[int, CacheEntry]:
        """Return the entries by repository id."""
        try:
            data = self._cipher.decrypt(await self._store.get_value(self._key))
        except InvalidToken:
            return {}
        return dict(pickle.loads(zlib.decompress(data)))  # authenticated, so this program wrote it

    async def save_entries(self, entries: dict[int, CacheEntry]) -> None:
        await self._store.set_value(self._key, self._cipher.encrypt(zlib.compress(pickle.dumps(entries))).decode())


def _derive_key(private_key: str) -> bytes:
    digest = hashlib.blake2b(key=hashlib.sha512(private_key.encode()).digest(), digest_size=32, person=b"audit-cache")
    for package in (goesred, goesred_bot):
        for file in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.digest()
