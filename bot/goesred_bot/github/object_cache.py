"""An in-memory cache of trees and blobs."""

from collections.abc import Sequence

from cachetools import LRUCache

from goesred.repository.tree import TreeEntry
from goesred_bot.github.blobs import fetch_blobs
from goesred_bot.github.repository import Repository
from goesred_bot.github.trees import fetch_serialized_tree

type _CacheKey = tuple[int, int, str]  # installation id, repository id, object id

_MAX_CACHE_BYTES = 128 << 20
_ENTRY_OVERHEAD_BYTES = 300


class ObjectCache:
    """Keyed by installation and repository, so that neither is served an object that it cannot read itself."""

    def __init__(self) -> None:
        self._cache: LRUCache[_CacheKey, bytes] = LRUCache(_MAX_CACHE_BYTES, _get_entry_size)

    async def get_serialized_tree(self, repository: Repository, commit_sha: str) -> bytes:
        key = _build_key(repository, f"tree of {commit_sha}")
        if (tree := self._cache.get(key)) is None:
            tree = await fetch_serialized_tree(repository, commit_sha)
            self._add_entry(key, tree)
        return tree

    async def get_blobs(self, repository: Repository, entries: Sequence[TreeEntry]) -> dict[str, bytes]:
        cached_blobs = {
            entry.oid: content
            for entry in entries
            if (content := self._cache.get(_build_key(repository, entry.oid))) is not None
        }
        fetched_blobs = await fetch_blobs(repository, [entry for entry in entries if entry.oid not in cached_blobs])
        for oid, content in fetched_blobs.items():
            self._add_entry(_build_key(repository, oid), content)
        return cached_blobs | fetched_blobs

    def evict_installation(self, installation_id: int) -> None:
        for key in [key for key in self._cache if key[0] == installation_id]:
            del self._cache[key]

    def _add_entry(self, key: _CacheKey, data: bytes) -> None:
        if _get_entry_size(data) <= _MAX_CACHE_BYTES // 2:
            self._cache[key] = data


def _build_key(repository: Repository, object_id: str) -> _CacheKey:
    return repository.installation.id, repository.id, object_id


def _get_entry_size(data: bytes) -> int:
    return len(data) + _ENTRY_OVERHEAD_BYTES
