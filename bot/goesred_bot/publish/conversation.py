"""The app's comments in the conversation of one pull request."""

from typing import NamedTuple

from goesred_bot.github.errors import GitHubError
from goesred_bot.github.repository import Repository
from goesred_bot.publish.comments import filter_by_author
from goesred_bot.telemetry.logs import log


class IssueComment(NamedTuple):
    id: int
    body: str


class Conversation:
    """A caller that writes must hold a lock from before `refresh`, and reserve each write."""

    def __init__(self, repository: Repository, app_login: str, pull_number: int) -> None:
        self._api, self._app_login = repository.api, app_login
        self._issues_path = f"{repository.api_path}/issues"
        self._comments_path = f"{self._issues_path}/{pull_number}/comments"
        self.comments: list[IssueComment] = []  # oldest first
        self.is_loaded = False

    async def refresh(self) -> None:
        own_items = filter_by_author(await self._api.list_items(self._comments_path), self._app_login)
        self.comments, self.is_loaded = [IssueComment(item["id"], item["body"]) for item in own_items], True

    async def write_comment(self, body: str, comment_id: int | None = None) -> bool:
        """Edit `comment_id`, or post a new comment. Return False if GitHub rejects that, as when it is locked."""

        async def is_posted() -> bool:
            await self.refresh()
            return any(is_same_text(comment.body, body) for comment in self.comments)

        try:
            if comment_id is None:
                await self._api.write_once("POST", self._comments_path, {"body": body}, is_posted, "comments")
            else:
                path = f"{self._issues_path}/comments/{comment_id}"
                await self._api.request("PATCH", path, {"body": body}, scope="comments")
        except GitHubError as error:
            if error.is_transient:
                raise
            log.warning("conversation comment refused", status=error.status)
            return False
        return True


def is_same_text(first: str, second: str) -> bool:
    """GitHub may trim a body or change its line endings."""
    return first.split() == second.split()
