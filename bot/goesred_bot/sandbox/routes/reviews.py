"""Reviews and review comments."""

from functools import partial

from starlette.responses import Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import create_json_response, get_or_404
from goesred_bot.sandbox.common import Json
from goesred_bot.sandbox.routes.comments import UnprocessableError, get_comment, read_comment_body, validate_body
from goesred_bot.sandbox.serializers.comments import serialize_review, serialize_review_comment
from goesred_bot.sandbox.serializers.commits import has_visible_patch
from goesred_bot.sandbox.state.history import FileChange
from goesred_bot.sandbox.state.records import Review, ReviewComment

_STATES = {None: "PENDING", "COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}


def create_review(request: ApiRequest) -> Response:
    """Atomic: one invalid comment rejects the review, and the error does not identify the comment."""
    github, pull, body = request.github, request.get_pull_request(), request.body or {}
    event, author = body.get("event"), github.app.login
    if event not in _STATES:
        raise UnprocessableError(f"{event} is not a review event")
    if any(review.state == "PENDING" and review.author == author for review in pull.reviews):
        raise UnprocessableError("User can only have one pending review per pull request")
    commit = request.get_commit_or_422(body.get("commit_id", pull.head_sha))
    is_on_branch = commit == pull.head_sha or pull.repository.history.get_merge_base(commit, pull.head_sha) == commit
    if not is_on_branch and not github.options.review_of_dropped_commit:
        raise UnprocessableError("The commitOID is not part of the pull request")
    text = validate_body(request, body.get("body"), allow_blank=event in (None, "APPROVE"))
    review = Review(github.generate_id(), author, commit, text, _STATES[event])
    changes = {change.path: change for change in pull.get_changes(commit)}
    drafts = body.get("comments", [])
    comments = [_create_comment(request, review, draft, changes.get(draft.get("path"))) for draft in drafts]
    if commit != pull.head_sha:
        pull.update_comment_lines(comments, commit)
    pull.comments += comments
    pull.reviews.append(review)
    return create_json_response(serialize_review(pull, review))


def list_reviews(request: ApiRequest) -> Response:
    pull = request.get_pull_request()
    return request.paginate(pull.reviews, partial(serialize_review, pull))


def delete_review(request: ApiRequest) -> Response:
    pull, review_id = request.get_pull_request(), request.path_params["review_id"]
    review = get_or_404(next((review for review in pull.reviews if review.id == review_id), None))
    if review.state != "PENDING":
        raise UnprocessableError("Can not delete a non-pending pull request review")
    pull.reviews.remove(review)
    pull.comments[:] = [comment for comment in pull.comments if comment.review is not review]
    return create_json_response(serialize_review(pull, review))


def list_review_comments(request: ApiRequest) -> Response:
    pull = request.get_pull_request()
    submitted = [comment for comment in pull.comments if not (comment.review and comment.review.state == "PENDING")]
    return request.paginate(submitted, partial(serialize_review_comment, pull))


def update_review_comment(request: ApiRequest) -> Response:
    pull, comment = get_comment(request, lambda pull: pull.comments)
    comment.edit_body(read_comment_body(request))
    return create_json_response(serialize_review_comment(pull, comment))


def _create_comment(request: ApiRequest, review: Review, draft: Json, change: FileChange | None) -> ReviewComment:
    if change is None:
        raise UnprocessableError("Path could not be resolved")
    line, start_line, side = draft.get("line", 0), draft.get("start_line"), draft.get("side", "RIGHT")
    if start_line is not None and start_line >= line:
        raise UnprocessableError("Pull request review thread start line must precede the end line.")
    hunks = change.parse_hunks() if has_visible_patch(request.repository, change) else ()
    line_ranges = [hunk.new_range if side == "RIGHT" else hunk.old_range for hunk in hunks]
    if not any(line in line_range and (start_line or line) in line_range for line_range in line_ranges):
        raise UnprocessableError("Line could not be resolved")
    comment_id, body = request.github.generate_id(), validate_body(request, draft.get("body"))
    return ReviewComment(comment_id, review.author, body, review.commit_id, change.path, line, start_line, side, review)


_PREFIX = "/repos/{owner}/{repo}/pulls"
ENDPOINTS = (
    Endpoint("POST", _PREFIX + "/{pull_number:int}/reviews", create_review, "pull_requests:write", runs_git=True),
    Endpoint("GET", _PREFIX + "/{pull_number:int}/reviews", list_reviews, "pull_requests:read"),
    Endpoint("DELETE", _PREFIX + "/{pull_number:int}/reviews/{review_id:int}", delete_review, "pull_requests:write"),
    Endpoint("GET", _PREFIX + "/{pull_number:int}/comments", list_review_comments, "pull_requests:read"),
    Endpoint("PATCH", _PREFIX + "/comments/{comment_id:int}", update_review_comment, "pull_requests:write"),
)
