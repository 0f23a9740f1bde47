"""Refs, commits and comparisons."""

from functools import partial

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import ApiError, create_json_response, get_or_404
from goesred_bot.sandbox.serializers.commits import serialize_commit, serialize_file_change, serialize_git_commit
from goesred_bot.sandbox.serializers.repositories import get_api_url, get_html_url
from goesred_bot.sandbox.state.repository import Repository

_UNPAGED_COMMIT_COUNT = 250


def get_ref(request: ApiRequest) -> Response:
    repository, ref = request.repository, request.path_params["ref"]
    require_commits(repository)
    sha = get_or_404(repository.branches.get(ref.removeprefix("heads/")) if ref.startswith("heads/") else None)
    url = get_api_url(repository)
    target = {"type": "commit", "sha": sha, "url": f"{url}/git/commits/{sha}"}
    return create_json_response(
        {"ref": f"refs/{ref}", "node_id": f"REF_{ref}", "url": f"{url}/git/refs/{ref}", "object": target}
    )


def get_git_commit(request: ApiRequest) -> Response:
    repository, sha = request.repository, request.path_params["commit_sha"]
    require_commits(repository)
    get_or_404(sha if repository.resolve_visible_ref(sha) == sha else None)
    return create_json_response(serialize_git_commit(repository, sha))


def list_commits(request: ApiRequest) -> Response:
    repository = request.repository
    require_commits(repository)
    head = get_or_404(repository.resolve_visible_ref(request.query.get("sha", "HEAD")))
    commits = repository.history.list_commits(head, request.query.get("path"))
    return request.paginate(commits, partial(serialize_commit, repository))


def compare_commits(request: ApiRequest) -> Response:
    repository, history, options = request.repository, request.repository.history, request.github.options
    base_ref, _, head_ref = request.path_params["basehead"].partition("...")
    base, head = (get_or_404(repository.resolve_visible_ref(ref)) for ref in (base_ref, head_ref))
    page, size = request.page_number, request.page_size if "per_page" in request.query else _UNPAGED_COMMIT_COUNT
    merge_base = history.get_merge_base(base, head)
    if merge_base is None:
        raise ApiError(404, f"No common ancestor between {base_ref} and {head_ref}.")
    if options.compare_not_available and page == 1:
        errors = [{"resource": "Comparison", "field": "diff", "code": "not_available"}]
        raise ApiError(422, "Server Error: Sorry, this diff is taking too long to generate.", errors=errors)
    ahead, behind = (history.get_commits_between(merge_base, tip) for tip in (head, base))
    url = f"{get_html_url(repository)}/compare/{base}...{head}"
    comparison = {
        **dict.fromkeys(["url", "html_url", "permalink_url", "diff_url", "patch_url"], url),
        "base_commit": serialize_commit(repository, base),
        "merge_base_commit": serialize_commit(repository, merge_base),
        "status": [["identical", "behind"], ["ahead", "diverged"]][bool(ahead)][bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [serialize_commit(repository, sha) for sha in ahead[(page - 1) * size : page * size]],
    }
    if page == 1 and not options.compare_without_files:
        changes = history.get_changes(merge_base, head)[: options.compare_files]
        comparison["files"] = [serialize_file_change(repository, change) for change in changes]
    headers = {"link": request.format_link("next", page=page + 1)} if page * size < len(ahead) else {}
    return create_json_response(comparison, 200, headers)


def require_commits(repository: Repository) -> None:
    if not repository.branches:
        raise ApiError(409, "Git Repository is empty.")


ENDPOINTS = (
    Endpoint("GET", "/repos/{owner}/{repo}/git/ref/{ref:path}", get_ref, "contents:read"),
    Endpoint("GET", "/repos/{owner}/{repo}/git/commits/{commit_sha}", get_git_commit, "contents:read", runs_git=True),
    Endpoint("GET", "/repos/{owner}/{repo}/commits", list_commits, "contents:read", runs_git=True),
    Endpoint("GET", "/repos/{owner}/{repo}/compare/{basehead:path}", compare_commits, "contents:read", runs_git=True),
)
