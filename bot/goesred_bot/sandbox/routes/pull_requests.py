"""Pull requests and their files."""

from functools import partial

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import create_json_response
from goesred_bot.sandbox.serializers.commits import serialize_file_change
from goesred_bot.sandbox.serializers.pull_requests import serialize_pull_request

_DETAIL_FIELDS = frozenset(
    {"merged", "merged_by", "mergeable", "mergeable_state", "maintainer_can_modify", "comments", "review_comments"}
    | {"commits", "changed_files", "additions", "deletions"}
)


def list_pull_requests(request: ApiRequest) -> Response:
    query, all_pulls = request.query, list(request.repository.pull_requests.values())
    state, base, sort = query.get("state", "open"), query.get("base"), query.get("sort", "created")
    pulls = [pull for pull in all_pulls if state in (pull.state, "all") and base in (None, pull.base_ref)]
    is_descending = query.get("direction", "desc" if sort == "created" else "asc") == "desc"
    pulls.sort(key=lambda pull: pull.update_time if sort == "updated" else pull.creation_time, reverse=is_descending)
    return request.paginate(
        pulls, lambda pull: {k: v for k, v in serialize_pull_request(pull).items() if k not in _DETAIL_FIELDS}
    )


def get_pull_request(request: ApiRequest) -> Response:
    pull = request.get_pull_request()
    return create_json_response(serialize_pull_request(pull.stale_snapshots.pop() if pull.stale_snapshots else pull))


def list_files(request: ApiRequest) -> Response:
    changes = request.get_pull_request().get_changes()[: request.github.options.pull_files]
    return request.paginate(changes, partial(serialize_file_change, request.repository))


_PREFIX = "/repos/{owner}/{repo}/pulls"
ENDPOINTS = (
    Endpoint("GET", _PREFIX, list_pull_requests, "pull_requests:read", runs_git=True),
    Endpoint("GET", _PREFIX + "/{pull_number:int}", get_pull_request, "pull_requests:read", runs_git=True),
    Endpoint("GET", _PREFIX + "/{pull_number:int}/files", list_files, "pull_requests:read", runs_git=True),
)
