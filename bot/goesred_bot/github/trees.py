"""Lists the files of a commit, and serializes the listing for the cache and the analysis processes."""

import hashlib
import marshal
from typing import Any

from goesred.repository.tree import SUBMODULE, Tree, TreeEntry
from goesred_bot.concurrency import gather_results
from goesred_bot.github.errors import GitHubError
from goesred_bot.github.repository import Repository

type _Listing = dict[str, tuple[str, str, int]]  # path: mode, object id, size

_TRUNCATION_MARKER = "\0"  # an entry name that git does not allow; it represents the unlisted rest of a directory
_EMPTY_TREE_IDS = {hashlib.new(name, b"tree 0\0", usedforsecurity=False).hexdigest() for name in ("sha1", "sha256")}


async def fetch_serialized_tree(repository: Repository, commit_sha: str) -> bytes:
    return marshal.dumps(await _list_files(repository, commit_sha, ""))


def deserialize_tree(serialized_tree: bytes) -> dict[str, TreeEntry]:
    return {path: TreeEntry(*entry) for path, entry in marshal.loads(serialized_tree).items()}


def find_truncated_directories(head: Tree, base: Tree) -> list[str]:
    """Return the directories that differ between `head` and `base` and have more entries than GitHub lists."""
    return [
        path.removesuffix(_TRUNCATION_MARKER)
        for path, entry in head.entries.items()
        if path.endswith(_TRUNCATION_MARKER) and base.entries.get(path) != entry
    ]


async def _list_files(repository: Repository, tree_ish: str, prefix: str) -> _Listing:
    if tree_ish in _EMPTY_TREE_IDS:
        return {}
    path = f"{repository.api_path}/git/trees/{tree_ish}"
    try:
        data = await repository.api.get_json(path, recursive=1)
    except GitHubError as error:
        if error.status not in (404, 422):
            raise
        if not prefix and await _is_empty_commit(repository, tree_ish):  # GitHub returns 404 for the empty tree
            return {}
        data = await repository.api.get_json(path, recursive=1, expects_git_object=True)
    subtrees: list[Any] = []
    if data["truncated"]:
        data = await repository.api.get_json(path, expects_git_object=True)
        subtrees = [item for item in data["tree"] if item["type"] == "tree"]
    files: _Listing = {
        prefix + item["path"]: (item["mode"], item["sha"], item.get("size", 0))
        for item in data["tree"]
        if item["type"] != "tree"
    }
    if data["truncated"]:
        files[prefix + _TRUNCATION_MARKER] = (SUBMODULE, tree_ish, 0)
    listings = await gather_results(*(_list_files(repository, t["sha"], f"{prefix}{t['path']}/") for t in subtrees))
    return files | {**listing for listing in listings}


async def _is_empty_commit(repository: Repository, commit_sha: str) -> bool:
    commit = await repository.api.get_json(f"{repository.api_path}/git/commits/{commit_sha}", expects_git_object=True)
    return commit["tree"]["sha"] in _EMPTY_TREE_IDS
