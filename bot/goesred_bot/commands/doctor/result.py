"""The types and the error handling that the doctor's checks share."""

from collections.abc import Awaitable, Mapping
from typing import Any, Literal, NamedTuple

from goesred_bot.github.errors import GitHubError, RateLimitError

type JsonObject = Mapping[str, Any]
type CheckStatus = Literal["ok", "warning", "failure"]


class CheckResult(NamedTuple):
    status: CheckStatus
    topic: str
    message: str
    fix: str = ""


async def catch_github_errors[T](topic: str, check: Awaitable[T]) -> T | CheckResult:
    """Return a failed request as a result, so that the other checks still run."""
    try:
        return await check
    except (GitHubError, RateLimitError) as error:
        fix = "Fix any failure above, and run this again in a minute."
        return CheckResult("failure", topic, f"Not checked: {error}.", fix)
