"""The table of edits, and the list of removed cases."""

from collections.abc import Callable, Iterator
from functools import partial

from goesred.messages import format_count
from goesred.model.changes import WEAKENING_KINDS, ChangeResult
from goesred.report.diffs import diff_words
from goesred.report.edit_table import EditRow, build_edit_rows, describe_counted_edits
from goesred.report.escaping import quote_markdown, render_markdown, truncate_text
from goesred.report.markdown.locations import LocationFormatter
from goesred.report.outcome import ReviewOutcome
from goesred.report.sections import CollapsedSection, Section, format_table_row

_MAX_MIXED_ROWS = 6
_MAX_ONE_LINE_LENGTH = 30
_SEGMENT_FORMATS = {"equal": "{}", "delete": "<del>{}</del>", "insert": "<ins>**{}**</ins>"}


def build_edit_sections(outcome: ReviewOutcome, locations: LocationFormatter) -> Iterator[Section]:
    rows = build_edit_rows(outcome.report)
    weakenings = [row for row in rows if row.change.kind in WEAKENING_KINDS]
    # Many rewrites would distract from the weakenings and from what blocks.
    expanded = weakenings if len(rows) > _MAX_MIXED_ROWS and (weakenings or outcome.failing) else rows
    if expanded:
        section = _build_table(Section, "### Edits to the evals", expanded, locations)
        if counted := describe_counted_edits(outcome.report):
            section.footer = f"Other edits: {counted}."
        yield section
    if removed := [*row.members for row in rows if row.change.removes_case and row.members != [row.change]]:
        yield CollapsedSection(format_count(len(removed), "removed case"), removed, partial(_format_removal, locations))
    if collapsed := rows[len(expanded) :]:
        label = f"{format_count(len(collapsed), 'rewrite')}, not shown to be weaker or stronger"
        yield _build_table(CollapsedSection, label, collapsed, locations)


def _build_table(
    create_section: Callable[..., Section], heading: str, rows: list[EditRow], locations: LocationFormatter
) -> Section:
    has_witness = any(row.change.witness is not None for row in rows)
    columns = ["Edit", "Case", "Before → after", *(["Answer that now passes"] if has_witness else [])]
    header = f"{format_table_row(*columns)}\n{'|---' * len(columns)}|"
    return create_section(heading, rows, partial(_format_row, locations, has_witness), header)


def _format_row(locations: LocationFormatter, has_witness: bool, row: EditRow) -> str:
    change = row.change
    location = locations.format_location(change.file, change.line, change.in_base, short=True)
    label = f"**{change.kind}**" if change.kind in WEAKENING_KINDS else change.kind
    cells = [
        f"{label}<br><sub>whole case</sub>" if change.removes_case and change.before is not None else label,
        f"{render_markdown(subject)}<br><sub>{location}</sub>" if (subject := row.subject) else location,
        "<br>".join(filter(None, [_format_values(row), render_markdown(change.remark) if change.remark else ""])),
    ]
    if has_witness:
        cells.append("" if change.witness is None else quote_markdown(truncate_text(change.witness)))
    return format_table_row(*cells)


def _format_values(row: EditRow) -> str:
    before, after = row.change.before, row.change.after
    if row.needs_word_diff:
        return " ".join(
            text if operation == "omit" else _SEGMENT_FORMATS[operation].format(quote_markdown(text))
            for operation, text in diff_words(before or "", after or "")
        )
    if before is None and after is None:
        return ""
    old, new = ("*none*" if value is None else quote_markdown(value) for value in row.short_values)
    separator = " " if len(before or "") + len(after or "") <= _MAX_ONE_LINE_LENGTH else "<br>"
    return f"{old}{separator}→ {new}"


def _format_removal(locations: LocationFormatter, change: ChangeResult) -> str:
    name = f" {quote_markdown(truncate_text(change.case))}" if change.case else ""
    return f"- {locations.format_location(change.file, change.line, change.in_base, short=True)}{name}"
