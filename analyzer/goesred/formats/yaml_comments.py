"""Distinguishes a YAML comment from a `#` inside a scalar."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from goesred.formats.values import Source
from goesred.formats.yaml_events import read_events


def filter_yaml_comment_offsets(source: Source, offsets: list[int]) -> set[int]:
    """Return the `offsets` of `#` characters that are outside every scalar."""

    def collect_scalar_ranges(events: Iterator[Any]) -> list[tuple[int, int]]:
        scalar_ranges = []
        for event in events:
            if hasattr(event, "value"):
                start = event.start_mark.index
                # The line that opens a block scalar may end in a comment.
                scalar_ranges.append(
                    (source.text.find("\n", start) if event.style in ("|", ">") else start, event.end_mark.index)
                )
        return scalar_ranges

    ranges = [(-1, -1), *read_events(source, collect_scalar_ranges)]
    return {
        offset for offset in offsets if ranges[bisect_right(ranges, (offset, len(source.text) + 1)) - 1][1] <= offset
    }
