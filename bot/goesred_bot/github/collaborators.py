"""Reads a user's permission on a repository."""

from urllib.parse import quote

from goesred_bot.github.errors import await_optional
from goesred_bot.github.repository import Repository


async def has_write_access(repository: Repository, login: str, user_id: int) -> bool:
    """The endpoint takes a login, which can pass to another account, so the response must also have `user_id`."""
    path = f"{repository.api_path}/collaborators/{quote(login, safe='')}/permission"
    if (data := await await_optional(repository.api.get_json(path))) is None:
        return False
    return data["permission"] in ("admin", "write") and bool(data["user"]) and data["user"]["id"] == user_id
