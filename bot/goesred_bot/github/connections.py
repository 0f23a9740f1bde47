"""HTTP connections to GitHub, and the trust store that verifies them."""

import asyncio
import ssl

import httpx

API_VERSION = "2022-11-28"
USER_AGENT = "goesred"
REQUEST_TIMEOUT = 15  # GitHub ends a request after 10 s

_MAX_CONNECTIONS = 64


def get_ca_bundle_path() -> str | None:
    """Return SSL_CERT_FILE, else the system's bundle. Without either, httpx and PyGithub both use certifi's."""
    return ssl.get_default_verify_paths().cafile


class ConnectionPool:
    """One httpx client for each connection: a single client's cost per request is quadratic in its pool size."""

    def __init__(self) -> None:
        ca_bundle_path = get_ca_bundle_path()
        self._ssl_context = (
            ssl.create_default_context(cafile=ca_bundle_path) if ca_bundle_path else httpx.create_ssl_context()
        )
        self._idle_clients: list[httpx.AsyncClient] = []
        self._semaphore = asyncio.Semaphore(_MAX_CONNECTIONS)

    async def send_request(
        self, method: str, url: httpx.URL, headers: dict[str, str], content: bytes | None
    ) -> httpx.Response:
        async with self._semaphore:
            # The most recently used client is the most likely to have an open connection.
            client = self._idle_clients.pop() if self._idle_clients else self._create_client()
            try:
                return await client.request(method, url, headers=headers, content=content)
            finally:
                self._idle_clients.append(client)

    async def aclose(self) -> None:
        while self._idle_clients:
            await self._idle_clients.pop().aclose()

    def _create_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            verify=self._ssl_context,
            timeout=REQUEST_TIMEOUT,
            limits=httpx.Limits(keepalive_expiry=30),
            headers={"User-Agent": USER_AGENT, "X-GitHub-Api-Version": API_VERSION},
        )
