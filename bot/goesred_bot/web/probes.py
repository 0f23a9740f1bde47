"""The health probes, the metrics and the status page."""

import asyncio
import hmac
import time

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from goesred import VERSION
from goesred_bot.jobs.service import Service
from goesred_bot.store.errors import DatabaseError
from goesred_bot.telemetry import metrics
from goesred_bot.web.rendering import render_page

DATABASE_UNAVAILABLE = "the job database is unreachable or rejects writes: the log names the cause"

_DATABASE_TIMEOUT = 3


class Probes:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._write_task: asyncio.Task[bool] | None = None

    async def get_liveness(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def get_readiness(self, request: Request) -> Response:
        if not await self._is_database_writable():
            return JSONResponse({"status": DATABASE_UNAVAILABLE}, 503)
        # Also ready without credentials, or a load balancer would make /setup unreachable.
        return JSONResponse({"status": "ok", "configured": self._service.credentials is not None})

    async def get_status_page(self, request: Request) -> Response:
        """This page is public, so it shows no account, repository, count or error detail."""
        is_writable, is_configured = await self._is_database_writable(), self._service.credentials is not None
        status = 200 if is_writable else 503
        return render_page("status.html", status, is_writable=is_writable, is_configured=is_configured, version=VERSION)

    async def get_metrics(self, request: Request) -> Response:
        token = self._service.settings.metrics_token
        if token is None:
            return JSONResponse({"error": "metrics are disabled: set GOESRED_METRICS_TOKEN"}, 404)
        if not is_same_secret(request.headers.get("authorization", ""), f"Bearer {token}"):
            error = "send GOESRED_METRICS_TOKEN as a bearer token"
            return JSONResponse({"error": error}, 401, {"WWW-Authenticate": "Bearer"})
        is_writable, is_readable = await asyncio.gather(self._is_database_writable(), self._update_queue_metrics())
        metrics.DATABASE_UP.set(is_writable and is_readable)
        return Response(generate_latest(metrics.REGISTRY), media_type=CONTENT_TYPE_LATEST)

    async def _update_queue_metrics(self) -> bool:
        try:
            statistics = await asyncio.wait_for(self._service.queue.get_statistics(), _DATABASE_TIMEOUT)
        except DatabaseError, TimeoutError:
            return False
        metrics.QUEUE_AGE.set(statistics.oldest_job_age)
        for state, count in statistics.job_counts.items():
            metrics.QUEUE_JOBS.labels(state).set(count)
        return True

    async def _is_database_writable(self) -> bool:
        """Concurrent requests share one write, so unauthenticated clients cannot queue up database work."""
        if self._write_task is None or self._write_task.done():
            self._write_task = asyncio.create_task(self._try_write())
        write_task = self._write_task
        await asyncio.wait([write_task], timeout=_DATABASE_TIMEOUT)
        return write_task.done() and write_task.result()

    async def _try_write(self) -> bool:
        """A database on a full disk, or a read-only replica, still serves reads."""
        try:
            await self._service.store.set_value("0:readiness-probe", str(time.time()))
        except DatabaseError:
            return False
        return True


def is_same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))
