"""Comments in the conversation of a pull request."""

from functools import partial

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import ApiError, create_json_response
from goesred_bot.sandbox.routes.comments import get_comment, read_comment_body
from goesred_bot.sandbox.serializers.comments import serialize_issue_comment


def list_issue_comments(request: ApiRequest) -> Response:
    pull = request.get_pull_request("issue_number")
    return request.paginate(pull.issue_comments, partial(serialize_issue_comment, pull))


def create_issue_comment(request: ApiRequest) -> Response:
    pull = request.get_pull_request("issue_number")
    if pull.locked:
        raise ApiError(403, "Unable to create comment because issue is locked.")
    comment = pull.add_issue_comment(read_comment_body(request), request.github.app.login)
    return create_json_response(serialize_issue_comment(pull, comment), 201)


def update_issue_comment(request: ApiRequest) -> Response:
    pull, comment = get_comment(request, lambda pull: pull.issue_comments)
    comment.edit_body(read_comment_body(request))
    return create_json_response(serialize_issue_comment(pull, comment))


def delete_issue_comment(request: ApiRequest) -> Response:
    pull, comment = get_comment(request, lambda pull: pull.issue_comments)
    pull.issue_comments.remove(comment)
    return Response(status_code=204)


_PREFIX = "/repos/{owner}/{repo}/issues"
ENDPOINTS = (
    Endpoint("GET", _PREFIX + "/{issue_number:int}/comments", list_issue_comments, "pull_requests:read"),
    Endpoint("POST", _PREFIX + "/{issue_number:int}/comments", create_issue_comment, "pull_requests:write"),
    Endpoint("PATCH", _PREFIX + "/comments/{comment_id:int}", update_issue_comment, "pull_requests:write"),
    Endpoint("DELETE", _PREFIX + "/comments/{comment_id:int}", delete_issue_comment, "pull_requests:write"),
)
