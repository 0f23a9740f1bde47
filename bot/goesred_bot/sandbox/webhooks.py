"""Signs webhooks, sends them to loopback URLs, and records each delivery attempt."""

import asyncio
import hmac
import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import SplitResult, urlencode, urlsplit

from goesred_bot.sandbox.common import Json, wait_until
from goesred_bot.sandbox.state.base import BaseGitHub

_RESPONSE_TIMEOUT_SECONDS = 10
_DELIVERY_ID_OFFSET = 2**60  # GitHub's ids also exceed the integer range of a double


@dataclass(eq=False)
class Delivery:
    id: int
    event: str
    payload: Json
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    redelivery: bool = False
    status: int | None = None  # None while in flight; 0 if there was no response
    delivery_time: float = 0  # time.time()
    start_time: float = 0  # time.monotonic()
    duration: float = 0

    @property
    def succeeded(self) -> bool:
        return 200 <= (self.status or 0) < 300


class Webhooks:
    def __init__(self, github: BaseGitHub, loop: asyncio.AbstractEventLoop) -> None:
        self._github = github
        self._loop = loop
        self._targets: list[SplitResult] = []
        self._held_deliveries: list[Delivery] | None = None
        self.deliveries: list[Delivery] = []  # oldest first

    def set_target_urls(self, *urls: str) -> None:
        """Deliver to `urls` round-robin, as a load balancer does. With no URL, every delivery fails."""
        targets = [urlsplit(url) for url in urls]
        if any(target.scheme != "http" or target.hostname not in ("127.0.0.1", "localhost") for target in targets):
            raise ValueError(f"webhook URLs must start with http://127.0.0.1 or http://localhost: {urls}")
        self._targets = targets
        if urls and self._github.apps:
            self._github.app.webhook_url = urls[0]

    def send_event(self, event: str, payload: Json) -> None:
        delivery = self._create_delivery(event, payload)
        if self._held_deliveries is None:
            self.send_delivery(delivery)
        else:
            self._held_deliveries.append(delivery)

    def send_ping(self) -> None:
        self.send_event("ping", {"zen": "Keep it logically awesome.", "hook_id": self._github.app.id})

    @contextmanager
    def hold_deliveries(self) -> Iterator[list[Delivery]]:
        """Collect deliveries instead of sending them. Any not passed to `send_delivery` is lost without a record."""
        self._held_deliveries = []
        try:
            yield self._held_deliveries
        finally:
            self._held_deliveries = None

    def send_delivery(self, delivery: Delivery) -> Delivery:
        """Sending `delivery` again creates and returns a redelivery with the same guid."""
        if delivery.start_time:
            original, delivery = delivery, self._create_delivery(delivery.event, delivery.payload)
            delivery.guid, delivery.redelivery = original.guid, True
        delivery.delivery_time, delivery.start_time = time.time(), time.monotonic()
        targets = self._targets
        target = targets[len(self.deliveries) % len(targets)] if targets else None
        self.deliveries.append(delivery)
        if target:
            asyncio.run_coroutine_threadsafe(self._post_delivery(delivery, target), self._loop)
        else:
            delivery.status = 0
        return delivery

    def add_past_deliveries(self, count: int, *, status: int = 202, age_seconds: float = 0) -> None:
        """Record `count` check_run.completed deliveries of other apps' runs, without sending them."""
        for _ in range(count):
            delivery = self._create_delivery("check_run", {"action": "completed"})
            delivery.status, delivery.start_time = status, time.monotonic()
            delivery.delivery_time = time.time() - age_seconds
            self.deliveries.append(delivery)
        self.deliveries.sort(key=lambda delivery: delivery.delivery_time)

    def wait_for_responses(self) -> None:
        wait_until(lambda: all(delivery.status is not None for delivery in self.deliveries), "webhook responses")

    def encode_request(self, delivery: Delivery) -> tuple[dict[str, str], bytes]:
        """Return the headers and the body."""
        text, content_type = json.dumps(delivery.payload, separators=(",", ":")), "application/json"
        if self._github.options.form_webhooks:
            text, content_type = urlencode({"payload": text}), "application/x-www-form-urlencoded"
        body, app = text.encode(), self._github.app
        headers = {
            "User-Agent": "GitHub-Hookshot/sandbox",
            "Content-Type": content_type,
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-GitHub-Hook-Installation-Target-ID": str(app.id),
            "X-Hub-Signature-256": "sha256=" + hmac.digest(app.webhook_secret.encode(), body, "sha256").hex(),
        }
        return headers, body

    def _create_delivery(self, event: str, payload: Json) -> Delivery:
        return Delivery(_DELIVERY_ID_OFFSET + self._github.generate_id(), event, payload)

    async def _post_delivery(self, delivery: Delivery, target: SplitResult) -> None:
        # One connection per delivery, as on GitHub. A pooling client uses more CPU than the server under test.
        headers, body = self.encode_request(delivery)
        headers |= {"Host": target.netloc, "Content-Length": str(len(body)), "Connection": "close"}
        header_lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        status = 0
        with suppress(OSError, IndexError):
            async with asyncio.timeout(_RESPONSE_TIMEOUT_SECONDS):
                reader, writer = await asyncio.open_connection("127.0.0.1", target.port)
                try:
                    writer.write(f"POST {target.path} HTTP/1.1\r\n{header_lines}\r\n".encode() + body)
                    status = int((await reader.read()).split(maxsplit=2)[1])
                finally:
                    writer.close()
        delivery.duration = time.monotonic() - delivery.start_time
        delivery.status = status
