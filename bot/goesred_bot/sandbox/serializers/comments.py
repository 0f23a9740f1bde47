"""Reviews, review comments and issue comments."""

from goesred_bot.sandbox.common import Json
from goesred_bot.sandbox.serializers.accounts import serialize_app, serialize_user
from goesred_bot.sandbox.serializers.repositories import get_api_url, get_html_url
from goesred_bot.sandbox.state.pull_request import PullRequest
from goesred_bot.sandbox.state.records import Comment, Review, ReviewComment


def serialize_review(pull: PullRequest, review: Review) -> Json:
    submission = {} if review.state == "PENDING" else {"submitted_at": review.submitted_at}
    return _serialize_review_fields(pull, review, "pullrequestreview-") | {"state": review.state} | submission


def serialize_review_comment(pull: PullRequest, comment: ReviewComment) -> Json:
    return {
        **_serialize_review_fields(pull, comment, "discussion_r"),
        **_serialize_timestamps(comment),
        **({"line": comment.line} if comment.line else {}),
        "url": f"{get_api_url(pull.repository)}/pulls/comments/{comment.id}",
        "pull_request_review_id": comment.review.id if comment.review else None,
        "path": comment.path,
        "diff_hunk": "",
        "original_commit_id": comment.commit_id,
        "original_line": comment.original_line,
        "original_start_line": comment.original_start_line,
        "start_line": comment.start_line,
        "side": comment.side,
    }


def serialize_issue_comment(pull: PullRequest, comment: Comment) -> Json:
    github, repository_url = pull.repository.github, get_api_url(pull.repository)
    return {
        **_serialize_common_fields(pull, comment, "issuecomment-"),
        **_serialize_timestamps(comment),
        "url": f"{repository_url}/issues/comments/{comment.id}",
        "issue_url": f"{repository_url}/issues/{pull.number}",
        "performed_via_github_app": serialize_app(github) if comment.author == github.app.login else None,
    }


def _serialize_common_fields(pull: PullRequest, record: Review | Comment, fragment_prefix: str) -> Json:
    return {
        "id": record.id,
        "node_id": f"N_{record.id}",
        "user": serialize_user(pull.repository.github, record.author),
        "author_association": "NONE",
        "body": record.body,
        "html_url": f"{get_html_url(pull.repository)}/pull/{pull.number}#{fragment_prefix}{record.id}",
    }


def _serialize_review_fields(pull: PullRequest, record: Review | ReviewComment, fragment_prefix: str) -> Json:
    fields = _serialize_common_fields(pull, record, fragment_prefix)
    pull_url, html_link = f"{get_api_url(pull.repository)}/pulls/{pull.number}", {"href": fields["html_url"]}
    return fields | {
        "commit_id": record.commit_id,
        "pull_request_url": pull_url,
        "_links": {"html": html_link, "pull_request": {"href": pull_url}, "self": html_link},
    }


def _serialize_timestamps(comment: Comment) -> Json:
    return {"created_at": comment.created_at, "updated_at": comment.edited_at or comment.created_at}
