"""Requests authenticated as the app itself, through PyGithub."""

import asyncio
import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from json import JSONDecodeError
from typing import Any, NamedTuple

import httpx
import jwt
from github import Auth, GithubException, GithubIntegration

from goesred_bot.github.client import Client
from goesred_bot.github.connections import API_VERSION, REQUEST_TIMEOUT, USER_AGENT, ConnectionPool, get_ca_bundle_path
from goesred_bot.github.errors import GitHubError
from goesred_bot.github.installation import InstallationClient
from goesred_bot.github.rate_limits import RateLimitState
from goesred_bot.settings.credentials import Credentials

# A subset of the app's permissions: `statuses` is granted only so that a ruleset can pin the check to the app.
_REQUIRED_PERMISSIONS = {"metadata": "read", "contents": "read", "checks": "write", "pull_requests": "write"}
_OPTIONAL_PERMISSIONS = {"merge_queues": "read"}


class AppIdentity(NamedTuple):
    id: int
    login: str  # the author of the app's comments


class AppClient(Client):
    """Requests wait up to `max_rate_limit_wait` seconds for a rate limit, then raise RateLimitError."""

    def __init__(self, credentials: Credentials, max_rate_limit_wait: float = math.inf) -> None:
        super().__init__(credentials.api_url, RateLimitState(max_rate_limit_wait))
        self.credentials = credentials
        key = jwt.Key.load(credentials.signing_key, "RS256")
        self._auth = Auth.AppAuth(credentials.app_id, sign_func=lambda claims: jwt.encode(claims, key, "RS256"))
        self._executor = ThreadPoolExecutor(4, "github-app")
        self._thread_state = threading.local()  # a PyGithub client is not thread-safe
        self._connections = ConnectionPool()
        self._installation_clients: dict[int, InstallationClient] = {}
        self._identity: AppIdentity | None = None
        self._identity_lock = asyncio.Lock()

    def get_installation_client(self, installation_id: int) -> InstallationClient:
        if installation_id not in self._installation_clients:
            self._installation_clients[installation_id] = InstallationClient(
                installation_id, self, self._create_access_token, self._connections
            )
        return self._installation_clients[installation_id]

    async def get_identity(self) -> AppIdentity:
        async with self._identity_lock:
            if self._identity is None:
                app = await self.fetch_app()
                self._identity = AppIdentity(app["id"], f"{app['slug']}[bot]")
            return self._identity

    async def fetch_app(self) -> Any:
        """Raise JSONDecodeError if `api_url` serves a web page."""
        app = await self._call_pygithub("GET", "/app", lambda github: github.get_app().raw_data)
        if "slug" not in app:  # PyGithub wraps a body that is not JSON
            raise JSONDecodeError("GET /app did not return an app", "", 0)
        return app

    async def list_installations(self) -> Any:
        return await self._call_pygithub(
            "GET", "/app/installations", lambda github: [item.raw_data for item in github.get_installations()]
        )

    async def send_request(self, method: str, url: httpx.URL, *, body: Any, accept: str) -> httpx.Response:
        """For the endpoints that PyGithub has no method for."""

        def send(github: GithubIntegration) -> httpx.Response:
            status, headers, text = github.requester.requestJson(
                method, str(url), headers={"Accept": accept}, input=body
            )
            return httpx.Response(status, headers=_drop_body_headers(headers), text=text)

        return await self._run_in_thread(send)

    async def aclose(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        await self._connections.aclose()

    async def _create_access_token(self, installation_id: int) -> Any:
        async def request_token(permissions: dict[str, str]) -> Any:
            path = f"/app/installations/{installation_id}/access_tokens"
            return await self._call_pygithub(
                "POST", path, lambda github: github.get_access_token(installation_id, permissions).raw_data
            )

        try:
            return await request_token(_REQUIRED_PERMISSIONS | _OPTIONAL_PERMISSIONS)
        except GitHubError as error:
            if error.status != 422:  # the installation has not granted one of the permissions
                raise
            return await request_token(_REQUIRED_PERMISSIONS)

    async def _call_pygithub(self, method: str, path: str, operation: Callable[[GithubIntegration], Any]) -> Any:
        """Run `operation` under the shared retry policy. `method` and `path` name it in errors and metrics."""

        def send(github: GithubIntegration) -> httpx.Response:
            try:
                return httpx.Response(201 if method == "POST" else 200, json=operation(github))
            except GithubException as error:
                return httpx.Response(error.status, headers=_drop_body_headers(error.headers or {}), json=error.data)

        return (await self._send_with_retries(method, path, lambda _: self._run_in_thread(send))).json()

    async def _run_in_thread(self, send: Callable[[GithubIntegration], httpx.Response]) -> httpx.Response:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._executor, lambda: send(self._get_pygithub()))
        except OSError as error:
            raise httpx.NetworkError(type(error).__name__) from error

    def _get_pygithub(self) -> GithubIntegration:
        if not hasattr(self._thread_state, "github"):
            self._thread_state.github = GithubIntegration(
                auth=self._auth,
                base_url=self.api_url,
                timeout=REQUEST_TIMEOUT,
                user_agent=USER_AGENT,
                api_version=API_VERSION,
                verify=get_ca_bundle_path() or True,
                per_page=100,
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
            )
        github: GithubIntegration = self._thread_state.github
        return github


def _drop_body_headers(headers: dict[str, Any]) -> dict[str, Any]:
    """PyGithub has already decoded the body."""
    return {name: value for name, value in headers.items() if not name.startswith("content-")}
