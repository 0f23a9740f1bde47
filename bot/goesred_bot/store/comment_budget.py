"""Limits the comment writes of an installation, across processes and restarts."""

import time

from goesred_bot.github.errors import RateLimitError
from goesred_bot.store.key_value import KeyValueStore

# (writes, seconds). GitHub allows 80 content-creating requests a minute and 500 an hour; the margin covers retries.
_LIMITS = ((20, 20), (480, 3600))


class CommentBudget:
    """A sliding window over the stored times of the recent writes. Methods raise RateLimitError if it is full."""

    def __init__(self, store: KeyValueStore, installation_id: int) -> None:
        self._store, self._key = store, f"{installation_id}:comment-writes"

    async def check_capacity(self) -> None:
        _append_write_time(await self._store.get_value(self._key))

    async def reserve_write(self) -> None:
        await self._store.update_value(self._key, _append_write_time)


def _append_write_time(stored_times: str) -> str:
    now, write_times = time.time(), stored_times.split()
    delays = [float(write_times[-count]) + window - now for count, window in _LIMITS if len(write_times) >= count]
    if (delay := max(delays, default=0)) > 0:
        raise RateLimitError(delay)
    return " ".join([*write_times, f"{now:.1f}"][-_LIMITS[-1][0] :])
