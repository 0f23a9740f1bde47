"""Splits files into batches that fit in one request, or in memory."""

from collections.abc import Callable, Iterable, Iterator
from math import inf


def split_into_batches[T](
    items: Iterable[T], get_size: Callable[[T], int], max_bytes: int, max_count: float = inf
) -> Iterator[list[T]]:
    """Keep the order of `items`. An item that exceeds `max_bytes` gets a batch of its own."""
    batch: list[T] = []
    total_bytes = 0
    for item in items:
        size = get_size(item)
        if batch and (total_bytes + size > max_bytes or len(batch) >= max_count):
            yield batch
            batch, total_bytes = [], 0
        batch.append(item)
        total_bytes += size
    if batch:
        yield batch
