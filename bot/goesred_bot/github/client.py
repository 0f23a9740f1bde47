"""The retry policy of all GitHub requests. Subclasses differ only in how they authenticate and send a request."""

import asyncio
import random
import ssl
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any, Literal, TypedDict, Unpack
from urllib.parse import urlencode

import httpx

from goesred_bot.github.errors import CertificateError, GitHubError, ObjectNotFoundError, RateLimitError
from goesred_bot.github.rate_limits import RateLimitScope, RateLimitState
from goesred_bot.telemetry import metrics

type SendFunction = Callable[[httpx.URL], Awaitable[httpx.Response]]

_RETRY_DELAYS = (0.2, 0.5, 1, 2)
_REPLICATION_DELAYS = (1, 2, 4)
_WRITE_VISIBILITY_DELAY = 1  # seconds until a write shows up in a listing
_MAX_WRITE_ATTEMPTS = 4
_MAX_RATE_LIMIT_RESPONSES = 8
_MAX_REDIRECTS = 3


class RetryOptions(TypedDict, total=False):
    scope: RateLimitScope  # default: core
    is_idempotent: Literal[False]  # do not resend a request that GitHub may have received
    expects_git_object: bool  # a 404 is replication lag: retry it, then raise ObjectNotFoundError


class _AmbiguousWriteError(GitHubError):
    """GitHub may have applied the write."""


class Client(ABC):
    """Paths are relative to `api_url`. Methods raise GitHubError or RateLimitError unless the response is 2xx."""

    def __init__(self, api_url: str, rate_limits: RateLimitState) -> None:
        self.api_url = api_url
        self.rate_limits = rate_limits
        self._origin = httpx.URL(api_url).scheme, httpx.URL(api_url).netloc

    @abstractmethod
    async def send_request(self, method: str, url: httpx.URL, *, body: Any, accept: str) -> httpx.Response:
        """Send one request, without retries. Raise httpx.RequestError if there is no response."""

    def should_retry_auth_error(self, response: httpx.Response) -> bool:
        """Return whether a retry can resolve this 401 or 403 response."""
        return False

    async def get_json(self, path: str, *, expects_git_object: bool = False, **query: str | int) -> Any:
        return (await self.request("GET", path, query=query, expects_git_object=expects_git_object)).json()

    async def iter_pages(
        self, path: str, items_key: str | None = None, *, expects_git_object: bool = False, **query: str | int
    ) -> AsyncIterator[list[Any]]:
        """Yield the items of each page: the response body, or its member `items_key`."""
        query = {"per_page": 100, **query}
        response = await self.request("GET", path, query=query, expects_git_object=expects_git_object)
        while True:
            yield response.json()[items_key] if items_key else response.json()
            if "next" not in response.links:
                return
            response = await self.request("GET", response.links["next"]["url"])

    async def list_items(
        self, path: str, items_key: str | None = None, *, expects_git_object: bool = False, **query: str | int
    ) -> list[Any]:
        pages = self.iter_pages(path, items_key, expects_git_object=expects_git_object, **query)
        return [item async for page in pages for item in page]

    async def write_once(
        self,
        method: str,
        path: str,
        body: Any,
        find_result: Callable[[], Awaitable[Any]],
        scope: RateLimitScope = "core",
    ) -> Any:
        """Send a non-idempotent write. After a 5xx or a timeout, resend it only if `find_result` returns nothing."""
        attempt_count = 0
        while True:
            attempt_count += 1
            try:
                return (await self.request(method, path, body, scope=scope, is_idempotent=False)).json()
            except _AmbiguousWriteError:
                await asyncio.sleep(_WRITE_VISIBILITY_DELAY)
                if result := await find_result():
                    return result
                if attempt_count == _MAX_WRITE_ATTEMPTS:
                    raise

    async def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: dict[str, str | int] | None = None,
        accept: str = "application/vnd.github+json",
        **options: Unpack[RetryOptions],
    ) -> httpx.Response:
        send = partial(self.send_request, method, body=body, accept=accept)
        return await self._send_with_retries(method, f"{path}?{urlencode(query)}" if query else path, send, **options)

    async def _send_with_retries(
        self, method: str, path: str, send: SendFunction, **options: Unpack[RetryOptions]
    ) -> httpx.Response:
        url, scope = httpx.URL(self.api_url + path if path.startswith("/") else path), options.get("scope", "core")
        retry_delays, replication_delays = iter(_RETRY_DELAYS), iter(_REPLICATION_DELAYS)
        redirect_count = rate_limit_count = 0
        while True:
            if (url.scheme, url.netloc) != self._origin:  # never send a token to another host
                raise GitHubError(method, url, httpx.Response(421))
            await self.rate_limits.wait_until_resumed(scope)
            response, was_sent = await _try_send(method, url, send)
            delay: float | None = None
            if response is None or response.status_code >= 500:
                if was_sent and not options.get("is_idempotent", True):
                    raise _AmbiguousWriteError(method, url, response)
                delay = next(retry_delays, None)
            elif (pause := self.rate_limits.record_response(scope, response)) is not None:
                if (rate_limit_count := rate_limit_count + 1) == _MAX_RATE_LIMIT_RESPONSES:
                    raise RateLimitError(pause)
                continue
            elif response.is_success:
                return response
            elif response.has_redirect_location and (redirect_count := redirect_count + 1) <= _MAX_REDIRECTS:
                url = url.join(response.headers["location"])
                continue
            elif response.status_code in (401, 403) and self.should_retry_auth_error(response):
                delay = next(retry_delays, None)
            elif options.get("expects_git_object") and _is_not_found(response):
                delay = next(replication_delays, None)
                if delay is None:
                    raise ObjectNotFoundError(method, url, response)
            if delay is None:
                raise GitHubError(method, url, response)
            await asyncio.sleep(delay * random.uniform(1, 1.25))


async def _try_send(method: str, url: httpx.URL, send: SendFunction) -> tuple[httpx.Response | None, bool]:
    """Return the response, if any, and whether the request may have reached GitHub."""
    try:
        response = await send(url)
    except httpx.RequestError as error:
        metrics.GITHUB_REQUESTS.labels(method, "none").inc()
        if _is_certificate_error(error):
            raise CertificateError(method, url, None) from None
        return None, not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout)
    metrics.GITHUB_REQUESTS.labels(method, response.status_code).inc()
    return response, True


def _is_not_found(response: httpx.Response) -> bool:
    return response.status_code == 404 or "no commit found" in response.text.lower()


def _is_certificate_error(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
