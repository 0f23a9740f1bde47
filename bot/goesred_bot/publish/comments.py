"""The app's review comments on one pull request."""

from typing import Any

from goesred_bot.github.errors import GitHubError
from goesred_bot.github.repository import Repository
from goesred_bot.plan import CommentEdit, NewComment, Plan, PostedComment
from goesred_bot.telemetry.logs import log


class ReviewComments:
    """A caller that writes must hold the pull request's lock from before `refresh`, and reserve each write."""

    def __init__(self, repository: Repository, app_login: str, pull_number: int) -> None:
        self._api, self._app_login = repository.api, app_login
        self._pulls_path = f"{repository.api_path}/pulls"
        self._pull_path = f"{self._pulls_path}/{pull_number}"
        self.posted: list[PostedComment] = []

    async def refresh(self) -> None:
        items = await self._api.list_items(f"{self._pull_path}/comments")
        own_items = filter_by_author(items, self._app_login)
        self.posted = [PostedComment(item["id"], item["body"], item["path"]) for item in own_items]

    async def post_review(self, plan: Plan, commit_sha: str) -> bool:
        """Return False if GitHub rejects the review, as for a locked conversation or a line outside the diff."""
        known_ids = {comment.id for comment in self.posted}

        async def has_new_comments() -> bool:
            await self.refresh()
            return any(comment.id not in known_ids for comment in self.posted)

        comments = list(map(_serialize_comment, plan.comments))
        review = {"commit_id": commit_sha, "event": "COMMENT", "body": plan.review_body, "comments": comments}
        for may_retry in (True, False):
            try:
                await self._api.write_once("POST", f"{self._pull_path}/reviews", review, has_new_comments, "comments")
            except GitHubError as error:
                if error.is_transient:
                    raise
                if may_retry and "pending review" in error.body.lower() and await self._delete_pending_reviews():
                    continue
                log.warning("review refused", status=error.status)
                break
            return True
        return False

    async def edit_comment(self, edit: CommentEdit) -> None:
        path = f"{self._pulls_path}/comments/{edit.comment_id}"
        try:
            await self._api.request("PATCH", path, {"body": edit.body}, scope="comments")
        except GitHubError as error:
            if error.is_transient:
                raise
            log.warning("edit refused", status=error.status)  # for example, the comment was deleted

    async def _delete_pending_reviews(self) -> bool:
        """GitHub rejects every review by the app while it has a pending one. Return whether there was any."""
        reviews = filter_by_author(await self._api.list_items(f"{self._pull_path}/reviews"), self._app_login)
        pending_ids = [review["id"] for review in reviews if review["state"] == "PENDING"]
        for review_id in pending_ids:
            await self._api.request("DELETE", f"{self._pull_path}/reviews/{review_id}", scope="comments")
        return bool(pending_ids)


def filter_by_author(items: list[Any], login: str) -> list[Any]:
    """`items` are comments or reviews. `user` is null for a deleted account."""
    return [item for item in items if item["user"] and item["user"]["login"] == login]


def _serialize_comment(comment: NewComment) -> dict[str, Any]:
    anchor = comment.anchor
    start = {} if anchor.start_line is None else {"start_line": anchor.start_line, "start_side": anchor.side}
    return {"path": anchor.path, **start, "line": anchor.line, "side": anchor.side, "body": comment.body}
