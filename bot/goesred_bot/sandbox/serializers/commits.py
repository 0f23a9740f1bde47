"""Commits and changed files."""

import re
from urllib.parse import quote

from goesred_bot.sandbox.common import Json, format_timestamp
from goesred_bot.sandbox.serializers.repositories import get_api_url, get_html_url
from goesred_bot.sandbox.state.base_repository import BaseRepository
from goesred_bot.sandbox.state.history import FileChange

_MAX_PATCH_LINES, _MAX_PATCH_BYTES = 20_000, 500_000
_UNSIGNED = {"verified": False, "reason": "unsigned", "signature": None, "payload": None, "verified_at": None}


def serialize_commit(repository: BaseRepository, sha: str) -> Json:
    git_commit = serialize_git_commit(repository, sha)
    details = {key: git_commit[key] for key in ("url", "author", "committer", "message", "tree", "verification")}
    return {
        **{key: git_commit[key] for key in ("sha", "node_id", "url", "html_url", "parents")},
        "comments_url": f"{git_commit['url']}/comments",
        "author": None,
        "committer": None,
        "commit": details | {"comment_count": 0},
    }


def serialize_git_commit(repository: BaseRepository, sha: str) -> Json:
    git, tree_oid = repository.git, repository.git.get_tree_oid(sha)
    author = {"name": "sandbox", "email": "sandbox@example.invalid", "date": format_timestamp(git.get_commit_time(sha))}
    return _serialize_commit_links(repository, sha) | {
        "node_id": f"C_{sha}",
        "author": author,
        "committer": author,
        "message": git.get_message(sha),
        "tree": {"sha": tree_oid, "url": f"{get_api_url(repository)}/git/trees/{tree_oid}"},
        "parents": [_serialize_commit_links(repository, parent) for parent in git.get_parents(sha)],
        "verification": _UNSIGNED,
    }


def serialize_simple_commit(repository: BaseRepository, sha: str) -> Json:
    git_commit = serialize_git_commit(repository, sha)
    return {
        **{key: git_commit[key] for key in ("author", "committer", "message")},
        "id": sha,
        "tree_id": git_commit["tree"]["sha"],
        "timestamp": git_commit["committer"]["date"],
    }


def has_visible_patch(repository: BaseRepository, change: FileChange) -> bool:
    is_too_large = change.patch.count("\n") > _MAX_PATCH_LINES or len(change.patch) > _MAX_PATCH_BYTES
    return bool(change.patch) and not is_too_large and change.path not in repository.github.options.paths_without_patch


def serialize_file_change(repository: BaseRepository, change: FileChange) -> Json:
    options, url = repository.github.options, f"{get_api_url(repository)}/contents/{quote(change.path)}"
    fields = {
        **dict.fromkeys(["blob_url", "raw_url", "contents_url"], url),
        "sha": change.entry.oid,
        "filename": change.path,
        "status": change.status,
        "additions": change.addition_count,
        "deletions": change.deletion_count,
        "changes": change.addition_count + change.deletion_count,
    }
    if change.status == "renamed":
        fields["previous_filename"] = change.old_path
    if has_visible_patch(repository, change):
        fields["patch"] = _add_hunk_counts(change.patch) if options.hunk_count_of_one else change.patch
    elif change.status == "renamed" and options.empty_patch_on_rename:
        fields["patch"] = ""
    return fields


def _add_hunk_counts(patch: str) -> str:
    return re.sub(r"(?m)^@@ .*? @@", lambda header: re.sub(r"([-+]\d+) ", r"\1,1 ", header[0]), patch)


def _serialize_commit_links(repository: BaseRepository, sha: str) -> Json:
    return {
        "sha": sha,
        "url": f"{get_api_url(repository)}/commits/{sha}",
        "html_url": f"{get_html_url(repository)}/commit/{sha}",
    }
