"""Failed GitHub requests."""

from collections.abc import Awaitable

import httpx


class GitHubError(Exception):
    """The message contains a method, a path and a status, but no repository text. `body` may contain some."""

    def __init__(self, method: str, url: httpx.URL, response: httpx.Response | None) -> None:
        self.status = 0 if response is None else response.status_code
        self.body = "" if response is None else response.text
        self.is_transient = self.status in (0, 401, 408) or self.status >= 500
        super().__init__(self._format_message(f"{method} {url.path}"))

    def _format_message(self, request_line: str) -> str:
        outcome = f"returned {self.status} for" if self.status else "did not respond to"
        return f"GitHub {outcome} {request_line}"


class CertificateError(GitHubError):
    def _format_message(self, request_line: str) -> str:
        return "GitHub's TLS certificate failed verification: for a private CA, set SSL_CERT_FILE to its PEM bundle"


class ObjectNotFoundError(GitHubError):
    """A commit, tree or blob is not readable yet. GitHub can send a webhook before it has replicated the objects."""

    def __init__(self, method: str, url: httpx.URL, response: httpx.Response | None) -> None:
        super().__init__(method, url, response)
        self.is_transient = True


class RateLimitError(Exception):
    """The request may be sent after `retry_after` seconds, which is longer than the client waits."""

    def __init__(self, retry_after: float) -> None:
        super().__init__(f"GitHub's rate limit resets in {retry_after:.0f} s")
        self.retry_after = retry_after


async def await_optional[T](request: Awaitable[T], *other_missing_statuses: int) -> T | None:
    """Return None if `request` fails with 404 or one of `other_missing_statuses`."""
    try:
        return await request
    except GitHubError as error:
        if error.status not in (404, *other_missing_statuses):
            raise
        return None
