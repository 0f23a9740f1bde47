"""Trees, blobs and file contents."""

import base64
import json
import posixpath
from bisect import bisect
from functools import lru_cache
from itertools import accumulate
from urllib.parse import quote

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import (
    JSON_MEDIA_TYPE,
    ApiError,
    NotFoundError,
    create_json_response,
    get_or_404,
)
from goesred_bot.sandbox.common import Json
from goesred_bot.sandbox.routes.commits import require_commits
from goesred_bot.sandbox.serializers.repositories import get_api_url
from goesred_bot.sandbox.state.git import SYMLINK_MODE, Git, TreeEntry

_MAX_JSON_CONTENT_BYTES = 1 << 20
_MAX_CONTENTS_ENTRIES = 1000
_RAW_MEDIA_TYPE = "application/vnd.github.raw"
_CONTENT_TYPES = frozendict(blob="file", tree="dir", commit="submodule")


def get_tree(request: ApiRequest) -> Response:
    repository, options = request.repository, request.github.options
    require_commits(repository)
    git, url = repository.git, get_api_url(repository)
    sha = tree_oid = request.path_params["tree_sha"]
    if git.get_type(sha) != "tree":
        ref, _, path = sha.partition(":")
        commit = get_or_404(repository.resolve_visible_ref(ref) if options.trees_by_commit else None)
        entry = get_or_404(git.find_entry(commit, path))
        tree_oid = get_or_404(entry.oid if entry.type == "tree" else None)
        sha = tree_oid if path else commit
    is_recursive = "recursive" in request.query  # with any value, even 0
    rows = _serialize_tree_entries(git, url, tree_oid, "", is_recursive)
    if not rows:  # GitHub does not serve the empty tree
        raise NotFoundError
    row_count = min(len(rows), options.directory_entries)
    if is_recursive:
        row_count = min(options.tree_entries, bisect(list(accumulate(map(len, rows))), options.tree_bytes))
    header = json.dumps({"sha": sha, "url": f"{url}/git/trees/{sha}", "truncated": row_count < len(rows)})
    return Response(f'{header[:-1]}, "tree": [{",".join(rows[:row_count])}]}}', media_type=JSON_MEDIA_TYPE)


@lru_cache(512)
def _serialize_tree_entries(git: Git, url: str, tree_oid: str, prefix: str, is_recursive: bool) -> list[str]:
    """Return each entry as JSON text. Cached because the commits of a large repository share most subtrees."""
    rows = []
    for name, entry in git.read_tree(tree_oid).items():
        fields: Json = {"path": prefix + name, "mode": entry.mode, "type": entry.type, "sha": entry.oid}
        if entry.type == "blob":
            fields["size"] = len(git.read_object(entry.oid))
        if entry.type != "commit":
            fields["url"] = f"{url}/git/{entry.type}s/{entry.oid}"
        rows.append(json.dumps(fields))
        if is_recursive and entry.type == "tree":
            rows += _serialize_tree_entries(git, url, entry.oid, f"{prefix}{name}/", True)
    return rows


def get_blob(request: ApiRequest) -> Response:
    git, sha = request.repository.git, request.path_params["file_sha"]
    if git.get_type(sha) != "blob":
        raise NotFoundError
    data = git.read_object(sha)
    if request.accepts_raw:
        return Response(data, media_type=_RAW_MEDIA_TYPE)
    fields = {"sha": sha, "node_id": f"B_{sha}", "url": request.api_url + request.path, "size": len(data)}
    return create_json_response(fields | _encode_content(request, data))


def get_contents(request: ApiRequest) -> Response:
    repository, git = request.repository, request.repository.git
    path, ref = request.path_params["path"], request.query.get("ref", "HEAD")
    commit = repository.resolve_visible_ref(ref)
    if commit is None:
        message = f"No commit found for the ref {ref}" if repository.branches else "This repository is empty."
        raise ApiError(404, message)
    entry = get_or_404(git.find_entry(commit, path))
    if entry.mode == SYMLINK_MODE:
        target_path = posixpath.join(posixpath.dirname(path), git.read_object(entry.oid).decode(errors="replace"))
        target = git.find_entry(commit, posixpath.normpath(target_path))
        entry = target if target and target.type == "blob" else entry
    if entry.type == "tree":
        children = list(git.read_tree(entry.oid).items())[:_MAX_CONTENTS_ENTRIES]
        return create_json_response([_serialize_content(request, f"{path}/{name}", child) for name, child in children])
    fields = _serialize_content(request, path, entry)
    if entry.type == "commit":
        return create_json_response(fields)
    data = git.read_object(entry.oid)
    if request.accepts_raw:
        return Response(data, media_type=_RAW_MEDIA_TYPE)
    if len(data) > _MAX_JSON_CONTENT_BYTES:
        return create_json_response(fields | {"content": "", "encoding": "none"})
    return create_json_response(fields | _encode_content(request, data))


def _encode_content(request: ApiRequest, data: bytes) -> Json:
    encode = base64.encodebytes if request.github.options.base64_line_breaks else base64.b64encode
    return {"content": encode(data).decode(), "encoding": "base64"}


def _serialize_content(request: ApiRequest, path: str, entry: TreeEntry) -> Json:
    url = f"{get_api_url(request.repository)}/contents/{quote(path)}"
    return {
        **dict.fromkeys(["url", "git_url", "html_url", "download_url"], url),
        "_links": dict.fromkeys(["self", "git", "html"], url),
        "type": "symlink" if entry.mode == SYMLINK_MODE else _CONTENT_TYPES[entry.type],
        "name": posixpath.basename(path),
        "path": path,
        "sha": entry.oid,
        "size": len(request.repository.git.read_object(entry.oid)) if entry.type == "blob" else 0,
    }


ENDPOINTS = (
    Endpoint("GET", "/repos/{owner}/{repo}/git/trees/{tree_sha:path}", get_tree, "contents:read", runs_git=True),
    Endpoint("GET", "/repos/{owner}/{repo}/git/blobs/{file_sha}", get_blob, "contents:read", runs_git=True),
    Endpoint("GET", "/repos/{owner}/{repo}/contents/{path:path}", get_contents, "contents:read", runs_git=True),
)
