"""Validation and lookup that reviews, review comments and issue comments share."""

from collections.abc import Callable, Iterable

from goesred_bot.sandbox.api.request import ApiRequest, require_fields
from goesred_bot.sandbox.api.responses import ApiError, NotFoundError
from goesred_bot.sandbox.state.pull_request import PullRequest
from goesred_bot.sandbox.state.records import Comment


class UnprocessableError(ApiError):
    """`errors` contains plain strings here, unlike elsewhere in GitHub's API."""

    def __init__(self, reason: str) -> None:
        super().__init__(422, "Unprocessable Entity", errors=[reason])


def validate_body(request: ApiRequest, body: str | None, *, allow_blank: bool = False) -> str:
    body = body or ""
    if not body and not allow_blank:
        raise UnprocessableError("Body can't be blank")
    if len(body.encode(errors="replace")) > request.github.options.comment_bytes:
        raise UnprocessableError("Body is too long (maximum is 65536 characters)")
    return body


def read_comment_body(request: ApiRequest) -> str:
    require_fields(request.body, "body")
    return validate_body(request, request.body["body"])


def get_comment[C: Comment](
    request: ApiRequest, get_comments: Callable[[PullRequest], Iterable[C]]
) -> tuple[PullRequest, C]:
    """Return the comment that the path parameter `comment_id` names, and its pull request."""
    for pull in list(request.repository.pull_requests.values()):
        for comment in get_comments(pull):
            if comment.id == request.path_params["comment_id"]:
                return pull, comment
    raise NotFoundError
