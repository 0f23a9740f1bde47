"""The sections about whole suites: what was not analysed, and the case counts and gate of each."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from goesred.model.results import Verdict
from goesred.report.escaping import render_markdown
from goesred.report.markdown.locations import LocationFormatter
from goesred.report.outcome import ReviewOutcome
from goesred.report.sections import Section, format_table_row
from goesred.report.suite_details import describe_gate

_COLUMN_LABELS: dict[Verdict, str] = {
    "can-fail": "Can fail",
    "grader-flag-only": "Grader flag only",
    "cannot-fail": "Cannot fail",
    "cannot-pass": "Cannot pass",
}


class _SuiteRow(Struct, frozen=True):
    name: str
    before: Counter[Verdict]
    after: Counter[Verdict]
    gate: str


def build_suite_sections(outcome: ReviewOutcome, locations: LocationFormatter) -> Iterator[Section]:
    if parts := [(path, part) for path, messages in outcome.list_unanalyzed_parts() for part in messages]:
        yield Section(
            "### Not analysed",
            parts,
            lambda item: f"- {locations.format_location(item[0])}: {render_markdown(item[1])}",
        )
    if rows := list(_generate_rows(outcome, locations)):
        present = {"can-fail", "cannot-fail"} | {*(row.before + row.after) for row in rows}
        verdicts = [verdict for verdict in _COLUMN_LABELS if verdict in present]

        def format_row(row: _SuiteRow) -> str:
            counts = [_format_count_change(row.before[verdict], row.after[verdict]) for verdict in verdicts]
            return format_table_row(
                row.name, _format_count_change(row.before.total(), row.after.total()), *counts, row.gate
            )

        labels = format_table_row("Suite", "Cases", *(_COLUMN_LABELS[verdict] for verdict in verdicts), "CI")
        yield Section("### Suites", rows, format_row, f"{labels}\n|---|{'--:|' * (len(verdicts) + 1)}---|")


def _generate_rows(outcome: ReviewOutcome, locations: LocationFormatter) -> Iterator[_SuiteRow]:
    for config, before in outcome.report.removed.items():
        label = "moved" if config in outcome.report.renamed else "deleted"
        yield _SuiteRow(f"{locations.format_location(config, in_base=True)} ({label})", before, Counter(), "")
    for suite in outcome.suites:
        if not (suite.fatal or suite.refused):
            name = locations.format_location(suite.config) + (" (partly read)" if suite.unread else "")
            after = suite.verdicts
            gate = render_markdown(describe_gate(suite.gate))
            yield _SuiteRow(name, after if suite.before is None else suite.before, after, gate)


def _format_count_change(before: int, after: int) -> str:
    return f"{after:,}" if before == after else f"{before:,}&nbsp;→&nbsp;**{after:,}**"
