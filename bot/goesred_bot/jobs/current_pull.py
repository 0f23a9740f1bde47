"""Reads the current state of a pull request despite replication lag."""

import asyncio

from goesred_bot.github.pull_request import PullRequest
from goesred_bot.github.repository import Repository

_REPLICATION_DELAYS = (1, 2)


async def fetch_current_pull(repository: Repository, known: PullRequest) -> PullRequest:
    """Return a state no older than `known`. Reads can lag behind an event, and `updated_at` has whole seconds."""
    for delay in _REPLICATION_DELAYS:
        current = await repository.fetch_pull_request(known.number)
        if current.updated_at > known.updated_at or _has_same_state(current, known):
            return current
        await asyncio.sleep(delay)
    current = await repository.fetch_pull_request(known.number)
    return current if current.updated_at >= known.updated_at else known


def _has_same_state(first: PullRequest, second: PullRequest) -> bool:
    return (first.is_open, first.head_sha, first.base_ref) == (second.is_open, second.head_sha, second.base_ref)


def is_open_at(pull: PullRequest, commit_sha: str) -> bool:
    return pull.is_open and pull.head_sha == commit_sha
