"""What a task can request from the server. A request is created in an analysis process and fulfilled in the server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from goesred.policy.document import PolicyVersion
from goesred.repository.tree import TreeEntry
from goesred_bot.github.object_cache import ObjectCache
from goesred_bot.github.policies import PolicyFetcher, PolicyFile
from goesred_bot.github.repository import Repository


class DataSource(NamedTuple):
    """The repository that a task analyzes, and the server's readers for it."""

    repository: Repository
    objects: ObjectCache
    policies: PolicyFetcher


class Request[T](Protocol):
    async def fetch_value(self, source: DataSource) -> T: ...


class SendRequest(Protocol):
    """The first argument of every task. It blocks until the server replies."""

    def __call__[T](self, request: Request[T], /) -> T: ...


@dataclass(frozen=True)
class BlobsRequest:
    entries: Sequence[TreeEntry]

    async def fetch_value(self, source: DataSource) -> dict[str, bytes]:
        return await source.objects.get_blobs(source.repository, self.entries)


@dataclass(frozen=True)
class PatchesRequest:
    pull_number: int
    oids_by_path: Mapping[str, str]

    async def fetch_value(self, source: DataSource) -> dict[str, str]:
        return await source.repository.fetch_patches(self.pull_number, self.oids_by_path)


@dataclass(frozen=True)
class PolicyVersionsRequest:
    file: PolicyFile

    async def fetch_value(self, source: DataSource) -> list[PolicyVersion]:
        return await source.policies.get_versions(source.repository.installation, self.file)
