"""An installation's hourly REST quota, and each repository's share of it."""

import time
from collections import Counter

import httpx

from goesred_bot.github.errors import RateLimitError

_WINDOW_SECONDS = 3600
_RESERVED_FRACTION = 0.2  # of the limit, at the start of a window; it decreases to 0 by the reset
_HEAVY_USE_FRACTION = 0.05


class Quota:
    def __init__(self) -> None:
        self.limit = self.remaining = 5000  # GitHub's minimum, until a response reports the values
        self.reset_time = 0.0
        self._request_counts = Counter[int]()  # by repository id, for this process and window

    def update_from_headers(self, headers: httpx.Headers) -> None:
        reset_time = float(headers.get("x-ratelimit-reset", self.reset_time))
        if reset_time > self.reset_time and time.time() >= self.reset_time > 0:
            self._request_counts.clear()
        self.limit = int(headers.get("x-ratelimit-limit", self.limit))
        self.remaining, self.reset_time = int(headers["x-ratelimit-remaining"]), reset_time

    def count_request(self, repository_id: int) -> None:
        self._request_counts[repository_id] += 1

    def enforce_fair_share(self, repository_id: int) -> None:
        """Raise RateLimitError if a heavy user would spend the quota that is reserved for the other repositories."""
        if self._request_counts[repository_id] < _HEAVY_USE_FRACTION * self.limit:
            return
        reserved_per_second = _RESERVED_FRACTION * self.limit / _WINDOW_SECONDS
        delay = self.reset_time - time.time() - self.remaining / reserved_per_second
        if delay > 0:
            raise RateLimitError(delay + 1)
