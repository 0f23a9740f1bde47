"""Reads a repository's pull requests, branches and diffs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from goesred_bot.github.errors import GitHubError, ObjectNotFoundError
from goesred_bot.github.installation import InstallationClient, RepositoryClient
from goesred_bot.github.pull_request import PullRequest

_MAX_COMPARED_FILES = 300


class Comparison(NamedTuple):
    merge_base_sha: str
    patches: dict[str, str]  # by head path
    is_complete: bool  # whether GitHub listed every changed file


@dataclass(frozen=True)
class Repository:
    """Always the base repository: a fork's commits are read through it too."""

    installation: InstallationClient
    id: int
    full_name: str  # owner/name

    @property
    def api(self) -> RepositoryClient:
        return self.installation.get_repository_client(self.id)

    @property
    def api_path(self) -> str:
        return f"/repos/{self.full_name}"

    @property
    def owner(self) -> str:
        return self.full_name.partition("/")[0]

    async def query_graphql(self, query: str, **variables: str) -> Any:
        """Supply `$owner` and `$name`, and return the `repository` field, which is partial or empty after errors."""
        owner, _, name = self.full_name.partition("/")
        data = await self.api.query_graphql(query, {"owner": owner, "name": name, **variables})
        return (data or {}).get("repository") or {}

    async def fetch_pull_request(self, number: int) -> PullRequest:
        return PullRequest.from_json(await self.api.get_json(f"{self.api_path}/pulls/{number}"))

    async def list_open_pull_requests(self) -> list[PullRequest]:
        return list(map(PullRequest.from_json, await self.api.list_items(f"{self.api_path}/pulls", state="open")))

    async def fetch_branch_sha(self, branch: str) -> str:
        return str((await self.api.get_json(f"{self.api_path}/git/ref/heads/{quote(branch)}"))["object"]["sha"])

    async def compare_commits(self, base_sha: str, head_sha: str) -> Comparison:
        path = f"{self.api_path}/compare/{base_sha}...{head_sha}"
        try:
            data = await self.api.get_json(path, per_page=1, expects_git_object=True)
        except GitHubError as error:
            if isinstance(error, ObjectNotFoundError) or error.status not in (422, 500, 502, 503, 504):
                raise
            # The diff may be too large for GitHub. Later pages contain the merge base without the diff.
            data = await self.api.get_json(path, per_page=1, page=2)
            return Comparison(data["merge_base_commit"]["sha"], {}, is_complete=False)
        files = data.get("files") or []
        patches = {file["filename"]: file["patch"] for file in files if file.get("patch")}
        return Comparison(data["merge_base_commit"]["sha"], patches, 0 < len(files) < _MAX_COMPARED_FILES)

    async def fetch_patches(self, pull_number: int, oids_by_path: Mapping[str, str]) -> dict[str, str]:
        """Return the patches that GitHub has for these paths, where its blob id equals the one in `oids_by_path`."""
        patches, missing_oids = {}, dict(oids_by_path)
        try:
            async for page in self.api.iter_pages(f"{self.api_path}/pulls/{pull_number}/files"):
                for file in page:
                    # This listing follows the branch, so a push can change it between pages.
                    if missing_oids.pop(file["filename"], "") == file["sha"] and file.get("patch"):
                        patches[file["filename"]] = file["patch"]
                if not missing_oids:
                    break
        except GitHubError as error:
            if error.status not in (422, 500, 503):  # GitHub's responses for a diff that is too large
                raise
        return patches
