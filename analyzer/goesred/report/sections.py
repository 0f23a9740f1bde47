"""Markdown lists and tables that share a byte budget. Each renders the items that fit and counts the rest."""

from collections.abc import Callable, Iterator, Sequence

_MAX_EXPANDED_ITEMS = 10


def count_bytes(text: str) -> int:
    return len(text.encode())


def join_paragraphs(*paragraphs: str | None) -> str:
    return "\n\n".join(filter(None, paragraphs))


def format_collapsed(label: str, body: str) -> str:
    return f"<details><summary>{label}</summary>\n\n{body}\n\n</details>"


def format_table_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


class Section:
    """A heading and a list of items, which are rendered on demand. Items after the first ten are collapsed."""

    def __init__[Item](
        self, heading: str, items: Sequence[Item], render_item: Callable[[Item], str], table_header: str = ""
    ) -> None:
        """With a `table_header`, the items are the rows of a table."""
        self.heading, self.table_header, self.item_count = heading, table_header, len(items)
        self.pending_items: Iterator[str] = map(render_item, items)
        self.rendered_items: list[str] = []
        self.introduction = self.footer = ""  # apply to all items; rendered only if at least one item is

    def render(self) -> str:
        if not self.rendered_items:
            return join_paragraphs(self.heading, self._describe_omitted())
        expanded, rest = self.rendered_items[:_MAX_EXPANDED_ITEMS], self.rendered_items[_MAX_EXPANDED_ITEMS:]
        collapsed = format_collapsed(f"{len(rest):,} more", self._join_items(rest)) if rest else ""
        body = self._join_items(expanded)
        return join_paragraphs(self.heading, self.introduction, body, collapsed, self._describe_omitted(), self.footer)

    def _join_items(self, items: list[str]) -> str:
        return "\n".join([self.table_header, *items] if self.table_header and items else items)

    def _describe_omitted(self) -> str:
        count = self.item_count - len(self.rendered_items)
        return f"{count:,} more omitted for length; `goesred --base REF --verbose` lists them." if count else ""


class ExpandedSection(Section):
    """Collapses nothing."""

    def render(self) -> str:
        body = self._join_items(self.rendered_items)
        return join_paragraphs(self.heading, body and self.introduction, body, self._describe_omitted())


class CollapsedSection(Section):
    """Collapses everything, with the heading as the label."""

    def render(self) -> str:
        body = join_paragraphs(self._join_items(self.rendered_items), self._describe_omitted())
        return format_collapsed(self.heading, body)


def render_sections(sections: Sequence[Section], max_bytes: int) -> str:
    """Give every section a few items before any gets many. The remaining bytes go to the earliest sections."""
    overhead = count_bytes(format_collapsed("1,000,000 more", "")) + 12
    remaining_bytes = max_bytes - sum(count_bytes(s.render() + 2 * s.table_header) + overhead for s in sections)
    for max_count in (1, 3, _MAX_EXPANDED_ITEMS, max_bytes):
        for section in sections:
            items = section.rendered_items
            while len(items) < max_count and (item := next(section.pending_items, None)) is not None:
                size = 1 + count_bytes(item if items else join_paragraphs(section.introduction, item, section.footer))
                if size > remaining_bytes:
                    section.pending_items = iter(())
                    break
                items.append(item)
                remaining_bytes -= size
    return join_paragraphs(*(section.render() for section in sections))
