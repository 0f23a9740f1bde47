"""Requests authenticated with an installation token, through httpx."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any

import httpx

from goesred_bot.github.client import Client
from goesred_bot.github.connections import ConnectionPool
from goesred_bot.github.quota import Quota
from goesred_bot.github.rate_limits import RateLimitState
from goesred_bot.telemetry import metrics

_MAX_CONCURRENT_REQUESTS, _MAX_CONCURRENT_REQUESTS_PER_REPOSITORY = 16, 8
_TOKEN_RENEWAL_MARGIN = 300  # seconds before expiry
_TOKEN_PROPAGATION_SECONDS = 10  # GitHub may reject a token that is younger


class InstallationClient(Client):
    def __init__(
        self,
        installation_id: int,
        app: Client,
        create_access_token: Callable[[int], Awaitable[Any]],
        connections: ConnectionPool,
    ) -> None:
        super().__init__(app.api_url, RateLimitState(app.rate_limits.max_wait))
        self.id = installation_id
        self.quota = Quota()
        self._create_access_token, self._connections = create_access_token, connections
        self._semaphore = asyncio.Semaphore(_MAX_CONCURRENT_REQUESTS)
        self._repository_clients: dict[int, RepositoryClient] = {}
        self._token_lock = asyncio.Lock()
        self._token = ""
        self._token_creation_time = self._token_renewal_time = 0.0

    def get_repository_client(self, repository_id: int) -> RepositoryClient:
        if repository_id not in self._repository_clients:
            self._repository_clients[repository_id] = RepositoryClient(self, repository_id)
        return self._repository_clients[repository_id]

    def invalidate_token(self) -> None:
        self._token_renewal_time = 0

    async def send_request(self, method: str, url: httpx.URL, *, body: Any, accept: str) -> httpx.Response:
        headers = {"Authorization": f"Bearer {await self._get_token()}", "Accept": accept}
        content = None
        if body is not None:
            headers["Content-Type"] = "application/json"
            content = json.dumps(body, ensure_ascii=False).encode(errors="replace")  # YAML allows lone surrogates
        async with self._semaphore:
            response = await self._connections.send_request(method, url, headers, content)
        self._record_quota(response.headers)
        return response

    def should_retry_auth_error(self, response: httpx.Response) -> bool:
        if time.time() - self._token_creation_time < _TOKEN_PROPAGATION_SECONDS:
            return True
        if response.status_code == 401:
            self.invalidate_token()
        return response.status_code == 401

    async def _get_token(self) -> str:
        async with self._token_lock:
            if time.time() >= self._token_renewal_time:
                access_token = await self._create_access_token(self.id)
                self._token, self._token_creation_time = access_token["token"], time.time()
                expiry_time = datetime.fromisoformat(access_token["expires_at"]).timestamp()
                self._token_renewal_time = max(
                    expiry_time - _TOKEN_RENEWAL_MARGIN, self._token_creation_time + _TOKEN_PROPAGATION_SECONDS
                )
            return self._token

    def _record_quota(self, headers: httpx.Headers) -> None:
        if "x-ratelimit-remaining" in headers:
            resource = headers.get("x-ratelimit-resource", "core")
            metrics.QUOTA_REMAINING.labels(self.id, resource).set(float(headers["x-ratelimit-remaining"]))
            if resource == "core":
                self.quota.update_from_headers(headers)


class RepositoryClient(Client):
    """Limits one repository to a share of its installation's concurrent requests, and counts its requests."""

    def __init__(self, installation: InstallationClient, repository_id: int) -> None:
        super().__init__(installation.api_url, installation.rate_limits)
        self._installation, self._repository_id = installation, repository_id
        self._semaphore = asyncio.Semaphore(_MAX_CONCURRENT_REQUESTS_PER_REPOSITORY)

    async def query_graphql(self, query: str, variables: dict[str, str]) -> Any:
        """Return the response's `data`, which is partial or None if the query had errors."""
        url, body = self.api_url.removesuffix("/v3") + "/graphql", {"query": query, "variables": variables}
        return (await self.request("POST", url, body, scope="graphql")).json().get("data")

    async def send_request(self, method: str, url: httpx.URL, *, body: Any, accept: str) -> httpx.Response:
        self._installation.quota.count_request(self._repository_id)
        async with self._semaphore:
            return await self._installation.send_request(method, url, body=body, accept=accept)

    def should_retry_auth_error(self, response: httpx.Response) -> bool:
        return self._installation.should_retry_auth_error(response)
