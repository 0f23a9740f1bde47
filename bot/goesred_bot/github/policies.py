"""Fetches policy files and their earlier versions. An analysis process parses them."""

import asyncio
import hashlib
from collections import defaultdict
from typing import NamedTuple

from cachetools import TTLCache

from goesred.limits import MAX_CANDIDATE_BYTES
from goesred.messages import Message
from goesred.policy.document import MAX_POLICY_VERSIONS, POLICY_PATH, PolicyVersion
from goesred_bot.concurrency import gather_results
from goesred_bot.github.client import Client
from goesred_bot.github.errors import await_optional
from goesred_bot.github.installation import InstallationClient
from goesred_bot.github.repository import Repository

ORGANIZATION_REPOSITORY = ".github"
_ORGANIZATION_POLICY_TTL = 60
_FILE_ID_LENGTH = 10
_VERSIONS_TTL, _MAX_CACHED_VERSION_BYTES = 600, 32 << 20


class PolicyFile(NamedTuple):
    content: bytes
    repository_name: str
    branch: str | None  # None for the organization's file, which is on the default branch

    @property
    def origin(self) -> Message:
        if self.branch is None:
            return Message(t"`{POLICY_PATH:literal}` in {self.repository_name}")
        return Message(t"`{POLICY_PATH:literal}` on {self.branch}")


class PolicyFiles(NamedTuple):
    organization: PolicyFile | None
    repository: PolicyFile | None

    def compute_id(self) -> str:
        """Return a digest of both files, or the empty string if there is none. Check runs store it."""
        return "".join(map(_compute_file_id, self)) if any(self) else ""


def _compute_file_id(file: PolicyFile | None) -> str:
    return hashlib.sha256(file.content).hexdigest()[:_FILE_ID_LENGTH] if file else "0" * _FILE_ID_LENGTH


def has_organization_file(policy_id: str, file: PolicyFile | None) -> bool:
    """Return whether `policy_id` was computed with `file` as the organization's file."""
    return policy_id.startswith(_compute_file_id(file)) if policy_id else file is None


class PolicyFetcher:
    def __init__(self) -> None:
        self._organization_files: TTLCache[int, PolicyFile | None] = TTLCache(200, _ORGANIZATION_POLICY_TTL)
        self._versions: TTLCache[tuple[int, PolicyFile], list[PolicyVersion]] = TTLCache(
            _MAX_CACHED_VERSION_BYTES, _VERSIONS_TTL, getsizeof=_measure_versions
        )
        self._locks: dict[int, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def fetch_files(self, repository: Repository, branch: str) -> PolicyFiles:
        organization_file = self.get_organization_file(repository.installation, repository.owner)
        return PolicyFiles(*await gather_results(organization_file, fetch_branch_policy(repository, branch)))

    async def get_organization_file(self, installation: InstallationClient, organization: str) -> PolicyFile | None:
        async with self._locks[installation.id]:
            try:
                return self._organization_files[installation.id]
            except KeyError:
                name = f"{organization}/{ORGANIZATION_REPOSITORY}"
                content = await _fetch_content(installation, name)
                self._organization_files[installation.id] = file = (
                    None if content is None else PolicyFile(content, name, None)
                )
                return file

    async def get_versions(self, installation: InstallationClient, file: PolicyFile) -> list[PolicyVersion]:
        """Return the most recent versions of `file`, newest first."""
        if (versions := self._versions.get((installation.id, file))) is None:
            query = {} if file.branch is None else {"sha": _qualify_branch(file.branch)}
            response = await installation.request(
                "GET",
                f"/repos/{file.repository_name}/commits",
                query={**query, "path": POLICY_PATH, "per_page": MAX_POLICY_VERSIONS},
            )
            shas = [commit["sha"] for commit in response.json()]
            contents = await gather_results(
                *(_fetch_content(installation, file.repository_name, ref=sha) for sha in shas)
            )
            self._versions[installation.id, file] = versions = list(zip(shas, contents, strict=True))
        return versions

    def evict_installation(self, installation_id: int) -> None:
        self._organization_files.pop(installation_id, None)
        for key in [key for key in self._versions if key[0] == installation_id]:
            self._versions.pop(key, None)


async def fetch_branch_policy(repository: Repository, branch: str) -> PolicyFile | None:
    """Read the file at the current tip of `branch`. It is never cached."""
    content = await _fetch_content(repository.api, repository.full_name, ref=_qualify_branch(branch))
    return None if content is None else PolicyFile(content, repository.full_name, branch)


async def _fetch_content(api: Client, repository_name: str, **query: str | int) -> bytes | None:
    path = f"/repos/{repository_name}/contents/{POLICY_PATH}"
    response = await await_optional(api.request("GET", path, query=query, accept="application/vnd.github.raw+json"))
    if response is None:
        return None
    return response.content[: MAX_CANDIDATE_BYTES + 1]  # one extra byte triggers the size limit


def _qualify_branch(branch: str) -> str:
    return f"refs/heads/{branch}"  # a tag may have the same name


def _measure_versions(versions: list[PolicyVersion]) -> int:
    return 1024 + sum(len(content or b"") for _, content in versions)
