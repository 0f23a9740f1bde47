"""Scans the app's webhook deliveries and requests the failed ones again. GitHub does not retry them itself."""

import asyncio
import json
import math
import time
from datetime import datetime
from itertools import takewhile
from typing import Any, NamedTuple

from goesred_bot.github.app import AppClient
from goesred_bot.github.errors import GitHubError
from goesred_bot.jobs.context import JobContext, JobDeferred
from goesred_bot.jobs.events import is_handled_event
from goesred_bot.telemetry.logs import log

type _Attempt = dict[str, Any]

_FIRST_PAGE_PATH = "/app/hook/deliveries?per_page=100"
_SCAN_TIME_KEY, _CURSORS_KEY = "0:deliveries-scanned-at", "0:delivery-cursors"
_RETENTION_SECONDS = 3 * 86400  # GitHub redelivers nothing older
_OVERLAP_SECONDS = 900  # a delivery can be listed late
_MAX_PAGES_PER_SCAN = 40
_MAX_CURSORS = 100
_REDELIVERY_INTERVAL = 0.4  # GitHub allows 180 writes a minute to one endpoint


class _Cursor(NamedTuple):
    """An unscanned part of the list, which is sorted newest first. Stored as a JSON array."""

    page_url: str
    min_time: float


async def redeliver_failed_webhooks(context: JobContext, *, is_startup: bool) -> None:
    """Scan the deliveries since the last scan, then what earlier scans did not reach, within a page limit."""
    async with context.leases.try_acquire_lock("delivery-scan", timeout=math.inf if is_startup else 0) as is_locked:
        if not is_locked:
            return
        store, start_time = context.store, time.time()
        last_scan_time = float(await store.get_value(_SCAN_TIME_KEY) or 0)
        cursors = [_Cursor(_FIRST_PAGE_PATH, last_scan_time - _OVERLAP_SECONDS)]
        cursors += map(_Cursor._make, json.loads(await store.get_value(_CURSORS_KEY) or "[]"))
        handled_guids: set[str] = set()
        for page_index in range(_MAX_PAGES_PER_SCAN):
            attempts, next_cursor = await _fetch_page(context.app, cursors[0])
            handled_guids.update(attempt["guid"] for attempt in attempts if is_successful_attempt(attempt))
            failed_ids = {
                attempt["guid"]: attempt["id"]
                for attempt in reversed(attempts)
                if attempt["guid"] not in handled_guids and is_handled_event(attempt["event"], attempt["action"])
            }
            if failed_ids and page_index == 0 and not is_startup and _are_redeliveries_failing(attempts):
                await _request_redelivery(context.app, *next(iter(failed_ids.items())))  # one is enough as a probe
                return
            for guid, attempt_id in failed_ids.items():
                await _request_redelivery(context.app, guid, attempt_id)
                await asyncio.sleep(_REDELIVERY_INTERVAL)
            handled_guids.update(failed_ids)
            cursors[:1] = [next_cursor] if next_cursor else []
            await store.set_value(_CURSORS_KEY, json.dumps(cursors[:_MAX_CURSORS]))
            if page_index == 0:
                await store.set_value(_SCAN_TIME_KEY, f"{start_time:.0f}")
            if not cursors:
                return
            if time.time() - start_time > context.settings.job_timeout / 2:
                raise JobDeferred(1)
        log.info("delivery scan paused", cursors=len(cursors))


def is_successful_attempt(attempt: _Attempt) -> bool:
    return bool(200 <= attempt["status_code"] < 300)


async def _fetch_page(app: AppClient, cursor: _Cursor) -> tuple[list[_Attempt], _Cursor | None]:
    """Return the attempts that are within the cursor's time range, and the cursor for the rest of that range."""
    try:
        response = await app.request("GET", cursor.page_url, scope="deliveries")
    except GitHubError as error:
        if error.is_transient or cursor.page_url == _FIRST_PAGE_PATH:
            raise
        return [], None  # GitHub no longer accepts the cursor
    page, min_time = response.json(), max(cursor.min_time, time.time() - _RETENTION_SECONDS)
    attempts = [item for item in page if datetime.fromisoformat(item["delivered_at"]).timestamp() >= min_time]
    has_more = len(attempts) == len(page) and "next" in response.links
    return attempts, cursor._replace(page_url=response.links["next"]["url"]) if has_more else None


def _are_redeliveries_failing(attempts: list[_Attempt]) -> bool:
    """Return whether a redelivery has failed since the last successful attempt: GitHub cannot reach the server."""
    return any(attempt["redelivery"] for attempt in takewhile(lambda a: not is_successful_attempt(a), attempts))


async def _request_redelivery(app: AppClient, guid: str, attempt_id: int) -> None:
    try:
        await app.request("POST", f"/app/hook/deliveries/{attempt_id}/attempts", scope="deliveries")
        log.info("redelivery requested", missed=guid)
    except GitHubError as error:
        if error.is_transient:
            raise
        log.warning("redelivery refused", missed=guid, status=error.status)
