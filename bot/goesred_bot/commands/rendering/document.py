"""A format-neutral document. A `str` in a cell is untrusted text; our own wording is a `Message`."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from goesred.messages import Message
from goesred_bot.commands.rendering.categories import Category

_BAR_WIDTH = 20


class Link(NamedTuple):
    text: str
    url: str


class Percentage(NamedTuple):
    part: int
    total: int

    def __str__(self) -> str:
        """Never rounds to 0% or 100%."""
        if not self.total:
            return "-"
        text = f"{self.part / self.total:.0%}"
        return "<1%" if text == "0%" and self.part else ">99%" if text == "100%" and self.part < self.total else text


class Bar(NamedTuple):
    counts: frozendict[Category, int]
    scale: int = 0  # the count that fills the whole width; by default, the sum of `counts`

    def list_segments(self) -> list[tuple[Category, int]]:
        """Return the width of each segment in characters. However small a count is, it has a segment."""
        total = sum(self.counts.values())
        scale = self.scale or total
        widths = {key: max(1, round(_BAR_WIDTH * count / scale)) for key, count in self.counts.items() if count}
        if widths:
            target_width = max(len(widths), round(_BAR_WIDTH * total / scale))
            widths[max(widths, key=widths.__getitem__)] += target_width - sum(widths.values())
        return list(widths.items())


type Cell = str | Message | int | Percentage | Link | Bar


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]  # not empty; the cells of a column are all numbers or all not

    def list_numeric_flags(self) -> list[bool]:
        return [isinstance(cell, int | Percentage) for cell in self.rows[0]]

    def list_categories(self) -> list[Category]:
        """Return the categories that the legend must explain."""
        bars = [row[-1] for row in self.rows if isinstance(row[-1], Bar)]
        categories = dict.fromkeys(category for bar in bars for category in bar.counts)
        return [category for category in categories if any(bar.counts.get(category) for bar in bars)]


class Chart(NamedTuple):
    """Only HTML shows charts, so a table must contain the same data."""

    kind: Literal["stacked-bars", "lines"]
    description: str
    x_labels: Sequence[str]
    series: Mapping[Category, Sequence[int | None]]


class Section(NamedTuple):
    title: str
    note: Message | None = None
    table: Table | None = None
    items: Sequence[Message] = ()
    chart: Chart | None = None
    bar: Bar | None = None  # shown at full width, with its counts


class Metric(NamedTuple):
    """A key figure, which HTML shows as a tile."""

    value: int | Percentage
    label: str
    category: Category | None = None


def create_count_metric(count: int, noun: str, suffix: str, category: Category | None = None) -> Metric:
    return Metric(count, f"{noun}{'' if count == 1 else 's'} {suffix}", category)


class Document(NamedTuple):
    title: str
    headline: str
    summary: str
    metrics: Sequence[Metric]
    sections: Sequence[Section]
