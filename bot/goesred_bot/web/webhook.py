"""`POST /webhook`: verify the signature, store the job and respond. It sends no request to GitHub."""

import asyncio
import hmac
import json
import re
from urllib.parse import parse_qs

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from goesred_bot.jobs.events import create_job_for_event
from goesred_bot.jobs.service import Service
from goesred_bot.store.errors import DatabaseError
from goesred_bot.telemetry import metrics
from goesred_bot.telemetry.logs import log
from goesred_bot.web.probes import DATABASE_UNAVAILABLE

_MAX_BODY_BYTES = 25 << 20  # GitHub sends nothing larger
_ENQUEUE_TIMEOUT = 8  # GitHub waits for 10 s


class _WebhookError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.status, self.reason = status, reason


async def handle_webhook(request: Request) -> JSONResponse:
    delivery_id, event = _get_safe_header(request, "x-github-delivery"), _get_safe_header(request, "x-github-event")
    try:
        status, text = await _enqueue_delivery(request, event, delivery_id)
    except _WebhookError as error:
        status, text = error.status, error.reason
        log.warning("delivery refused", delivery=delivery_id, status=status, reason=text)
    metrics.WEBHOOKS.labels(status).inc()
    return JSONResponse({"error" if status >= 400 else "status": text}, status)


def compute_signature(secret: str, body: bytes | bytearray) -> str:
    """Return the value of the X-Hub-Signature-256 header."""
    return "sha256=" + hmac.digest(secret.encode(), body, "sha256").hex()


async def _enqueue_delivery(request: Request, event: str, delivery_id: str) -> tuple[int, str]:
    service: Service = request.app.state.service
    if service.credentials is None:
        raise _WebhookError(503, "the app is not set up yet")
    body = await _read_verified_body(request, service.credentials.webhook_secret)
    if not (event and delivery_id):
        raise _WebhookError(400, "the X-GitHub-Event or X-GitHub-Delivery header is missing or malformed")
    try:
        payload = json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
    except ValueError, KeyError, RecursionError:
        raise _WebhookError(400, "the body is not JSON") from None
    try:
        job = create_job_for_event(event, delivery_id, payload)
    except KeyError as missing_key:
        raise _WebhookError(400, f"the {event} payload lacks {missing_key}") from None
    except TypeError, ValueError, AttributeError:
        raise _WebhookError(400, f"the body is not a {event} payload") from None
    if job is None:
        return 200, "ignored"
    try:
        await asyncio.wait_for(service.queue.enqueue_jobs([job]), _ENQUEUE_TIMEOUT)
    except DatabaseError, TimeoutError:
        raise _WebhookError(503, DATABASE_UNAVAILABLE) from None
    log.info("delivery queued", delivery=delivery_id, github_event=event, action=payload["action"])
    return 202, "queued"


async def _read_verified_body(request: Request, secret: str) -> bytearray:
    size_message = f"the body exceeds the limit of {_MAX_BODY_BYTES >> 20} MB"
    if int(request.headers.get("content-length", 0)) > _MAX_BODY_BYTES:
        raise _WebhookError(413, size_message)
    signature = request.headers.get("x-hub-signature-256")
    if not signature:
        raise _WebhookError(401, "the X-Hub-Signature-256 header is missing: give the app a webhook secret")
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_BODY_BYTES:
                raise _WebhookError(413, size_message)
    except ClientDisconnect:
        raise _WebhookError(400, f"the connection closed after {len(body)} body bytes") from None
    if not hmac.compare_digest(signature.encode(), compute_signature(secret, body).encode()):
        raise _WebhookError(401, "the X-Hub-Signature-256 header does not match the body and the webhook secret")
    return body


def _get_safe_header(request: Request, name: str) -> str:
    """Return "" unless the value is safe to log. The signature does not cover headers."""
    value = request.headers.get(name, "")
    return value if re.fullmatch(r"[\w.:-]{1,100}", value) else ""
