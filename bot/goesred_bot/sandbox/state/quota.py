"""Usage counters for rate limits."""

import time
from collections import Counter
from dataclasses import dataclass, field

HOUR_SECONDS = 3600


@dataclass
class Quota:
    used: Counter[str] = field(default_factory=Counter)  # by resource: "core" or "graphql"
    reset_time: float = field(default_factory=lambda: time.time() + HOUR_SECONDS)
    in_flight_count: int = 0
    content_creation_times: list[float] = field(default_factory=list)  # ascending

    def reset_if_expired(self) -> None:
        if time.time() >= self.reset_time:
            self.used.clear()
            self.reset_time = time.time() + HOUR_SECONDS
