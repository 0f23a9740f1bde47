"""Fetches blobs: in GraphQL batches where possible, else one REST request each."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from operator import attrgetter

from goesred.batching import split_into_batches
from goesred.repository.tree import TreeEntry
from goesred_bot.concurrency import gather_results
from goesred_bot.github.errors import GitHubError, RateLimitError
from goesred_bot.github.repository import Repository

_MAX_BATCH_BLOBS, _MAX_BATCH_BYTES = 250, 4 << 20
_MAX_GRAPHQL_TEXT_BYTES = 512_000  # GitHub truncates a longer text
_MAX_FALLBACK_QUOTA_FRACTION = 0.1  # of the remaining REST quota, while GraphQL is rate-limited


async def fetch_blobs(repository: Repository, entries: Sequence[TreeEntry]) -> dict[str, bytes]:
    """Return the contents by object id."""
    may_fall_back = len(entries) <= _MAX_FALLBACK_QUOTA_FRACTION * repository.installation.quota.remaining
    batches = await gather_results(*(_fetch_batch(repository, oids, may_fall_back) for oids in _plan_batches(entries)))
    return {**batch for batch in batches}


def _plan_batches(entries: Sequence[TreeEntry]) -> Iterator[list[str]]:
    yield from ([entry.oid] for entry in entries if entry.size > _MAX_GRAPHQL_TEXT_BYTES)
    small_entries = (entry for entry in entries if entry.size <= _MAX_GRAPHQL_TEXT_BYTES)
    for batch in split_into_batches(small_entries, attrgetter("size"), _MAX_BATCH_BYTES, _MAX_BATCH_BLOBS):
        yield [entry.oid for entry in batch]


async def _fetch_batch(repository: Repository, oids: list[str], may_fall_back: bool) -> dict[str, bytes]:
    """REST supplies the blobs that GraphQL omitted or did not return byte for byte."""
    try:
        blobs = await _fetch_with_graphql(repository, oids) if len(oids) > 1 else {}
    except RateLimitError:
        if not may_fall_back:
            raise
        blobs = {}
    missing_oids = [oid for oid in oids if oid not in blobs]
    contents = await gather_results(*(_fetch_with_rest(repository, oid) for oid in missing_oids))
    return blobs | dict(zip(missing_oids, contents, strict=True))


async def _fetch_with_graphql(repository: Repository, oids: list[str]) -> dict[str, bytes]:
    fields = " ".join(f'b{index}: object(oid: "{oid}") {{ ... on Blob {{ text }} }}' for index, oid in enumerate(oids))
    query = f"query($owner: String!, $name: String!) {{ repository(owner: $owner, name: $name) {{ {fields} }} }}"
    try:
        blobs = await repository.query_graphql(query)
    except GitHubError as error:
        if error.status in (502, 504) and len(oids) > _MAX_BATCH_BLOBS // 4:  # the query timed out
            halves = await gather_results(*(_fetch_with_graphql(repository, oids[start::2]) for start in (0, 1)))
            return halves[0] | halves[1]
        if error.is_transient:
            raise
        return {}
    texts = ((blobs.get(f"b{index}") or {}).get("text") or "" for index in range(len(oids)))
    contents = (text.encode(errors="replace") for text in texts)
    return {oid: content for oid, content in zip(oids, contents, strict=True) if _matches_oid(content, oid)}


async def _fetch_with_rest(repository: Repository, oid: str) -> bytes:
    blob = await repository.api.get_json(f"{repository.api_path}/git/blobs/{oid}", expects_git_object=True)
    content = base64.b64decode(blob["content"])
    if not _matches_oid(content, oid):
        raise ValueError(f"the content of blob {oid} does not match its id")
    return content


def _matches_oid(content: bytes, oid: str) -> bool:
    algorithm = "sha1" if len(oid) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest() == oid
