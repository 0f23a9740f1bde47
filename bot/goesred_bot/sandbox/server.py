"""Serves the state over HTTP from a background thread."""

import asyncio
import socket
import tempfile
import threading
from pathlib import Path
from typing import Self, override

import uvicorn

from goesred_bot.resources import load_app_manifest
from goesred_bot.sandbox.api.faults import FaultInjector
from goesred_bot.sandbox.api.request import ApiRequest
from goesred_bot.sandbox.common import Json, SandboxError, wait_until
from goesred_bot.sandbox.gateway import GHES_PREFIX, Gateway
from goesred_bot.sandbox.serializers.events import serialize_event
from goesred_bot.sandbox.state.github import GitHub
from goesred_bot.sandbox.webhooks import Webhooks


class Sandbox(GitHub):
    def __init__(self, *, app_registered: bool = True, certificate_path: Path | None = None) -> None:
        """With `certificate_path`, a PEM file with a private key and its chain for 127.0.0.1, serve HTTPS."""
        super().__init__()
        self._certificate_path = certificate_path
        self._loop = asyncio.new_event_loop()
        self.faults = FaultInjector()
        self.webhooks = Webhooks(self, self._loop)
        self.requests: list[ApiRequest] = []
        self._gateway = Gateway(self, self.webhooks, self.faults, self.requests)
        if app_registered:
            self.register_app(load_app_manifest(), "acme")

    @property
    def ghes_api_url(self) -> str:
        return self.url + GHES_PREFIX

    def get_environment(self, *, ghes: bool = False) -> dict[str, str]:
        """Return the settings that connect `goesred-bot` to this sandbox."""
        return {
            "GOESRED_APP_ID": str(self.app.id),
            "GOESRED_PRIVATE_KEY": self.app.pem,
            "GOESRED_WEBHOOK_SECRET": self.app.webhook_secret,
            "GOESRED_GITHUB_API_URL": self.ghes_api_url if ghes else self.url,
        }

    @override
    def emit_event(self, event: str, fields: Json) -> None:
        self.webhooks.send_event(event, serialize_event(self, fields))

    def __enter__(self) -> Self:
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="goesred-sandbox-")
        self.directory = Path(self._temporary_directory.name)
        listener = socket.socket(proto=socket.IPPROTO_TCP)  # asyncio sets TCP_NODELAY only if `proto` is explicit
        listener.bind(("127.0.0.1", 0))
        self.url = f"{'https' if self._certificate_path else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            self._gateway.create_router(),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_keep_alive=120,
            ssl_certfile=self._certificate_path,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._run_server, args=[listener], name="sandbox", daemon=True)
        self._thread.start()
        wait_until(lambda: self._server.started, "the sandbox to start")
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._loop.call_soon_threadsafe(self._gateway.shutdown_event.set)
        self._server.should_exit = True
        self._thread.join()
        for repository in [*installation.repositories for installation in self.all_installations]:
            repository.git.close()
        self._temporary_directory.cleanup()
        if self.errors:
            raise SandboxError("\n".join(dict.fromkeys(self.errors)))

    def _run_server(self, listener: socket.socket) -> None:
        asyncio.run(self._server.serve([listener]), loop_factory=lambda: self._loop)
