"""Detects rate limit responses, and pauses the kind of request that was rejected."""

import asyncio
import time
from collections import defaultdict
from typing import Literal

import httpx

from goesred_bot.github.errors import RateLimitError

# A pause of `core` applies to every REST request. A pause of another scope applies to that scope only.
type RateLimitScope = Literal["core", "graphql", "comments", "deliveries"]

_INITIAL_BACKOFF, _MAX_BACKOFF = 60.0, 900.0  # seconds, for a secondary limit without `Retry-After`


class RateLimitState:
    """The pauses of one credential: the app, or one installation."""

    def __init__(self, max_wait: float) -> None:
        self.max_wait = max_wait
        self._resume_times: dict[RateLimitScope, float] = defaultdict(float)
        self._backoffs: dict[RateLimitScope, float] = {}

    async def wait_until_resumed(self, scope: RateLimitScope) -> None:
        """Raise RateLimitError if `scope` is paused for more than `max_wait` seconds."""
        while (delay := self._get_remaining_pause(scope)) > 0:
            if delay > self.max_wait:
                raise RateLimitError(delay)
            await asyncio.sleep(delay)

    def record_response(self, scope: RateLimitScope, response: httpx.Response) -> float | None:
        """If `response` is a rate limit, pause `scope` and return the pause in seconds."""
        pause = self._parse_pause(scope, response)
        if pause is not None:
            self._resume_times[scope] = max(self._resume_times[scope], time.monotonic() + pause)
        elif response.is_success:
            self._backoffs.pop(scope, None)
        return pause

    def _get_remaining_pause(self, scope: RateLimitScope) -> float:
        core_resume_time = 0 if scope == "graphql" else self._resume_times["core"]
        return max(self._resume_times[scope], core_resume_time) - time.monotonic()

    def _parse_pause(self, scope: RateLimitScope, response: httpx.Response) -> float | None:
        headers = response.headers
        if response.status_code not in (403, 429) and not (scope == "graphql" and _has_rate_limit_error(response)):
            return None
        if headers.get("retry-after", "").isdigit():
            return max(float(headers["retry-after"]), 0.5)
        if headers.get("x-ratelimit-remaining") == "0" and "x-ratelimit-reset" in headers:
            return max(float(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
        if response.status_code == 403 and "rate limit" not in response.text.lower():
            return None
        if (pause := self._get_remaining_pause(scope)) > 0:  # concurrent rejections increase the backoff once
            return pause
        pause = self._backoffs.get(scope, _INITIAL_BACKOFF)
        self._backoffs[scope] = min(pause * 2, _MAX_BACKOFF)
        return pause


def _has_rate_limit_error(response: httpx.Response) -> bool:
    """GraphQL reports a rate limit with status 200."""
    if not (response.is_success and b'"errors"' in response.content):
        return False
    return any(
        error.get("type") == "RATE_LIMITED" or "rate limit" in error.get("message", "").lower()
        for error in response.json().get("errors") or ()
    )
