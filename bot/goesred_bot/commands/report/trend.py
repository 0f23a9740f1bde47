"""The report's section on the totals of past audits."""

from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from operator import attrgetter

from goesred.messages import Message, format_count
from goesred_bot.commands.rendering.categories import EXCLUDED, VERDICTS
from goesred_bot.commands.rendering.document import Cell, Chart, Percentage, Section, Table
from goesred_bot.commands.rendering.formatting import format_date
from goesred_bot.store.history.schema import AuditTotals

_TITLE = "Eval cases that cannot fail"
_SERIES = {
    VERDICTS["cannot-fail"]: attrgetter("cannot_fail_count"),
    VERDICTS["grader-flag-only"]: attrgetter("grader_flag_only_count"),
    EXCLUDED: attrgetter("excluded_case_count"),
}


def build_trend_sections(audits_by_account: Mapping[str, Mapping[date, AuditTotals]]) -> Iterator[Section]:
    if not audits_by_account:
        yield Section(_TITLE, Message("No audit is recorded. Each `goesred-bot audit ORG` adds to this trend."))
    for account, audits in audits_by_account.items():
        first, last = audits[min(audits)], audits[max(audits)]
        note = f"{last.cannot_fail_count:,} of {format_count(last.case_count, 'case')} on the default branches"
        if len(audits) > 1:
            note += f", against {first.cannot_fail_count:,} of {first.case_count:,} on {format_date(min(audits))}"
        title = _TITLE if len(audits_by_account) == 1 else f"{_TITLE} in {account}"
        chart = _create_chart(audits) if len(audits) > 1 else None
        yield Section(title, Message(f"{note}."), _create_table(audits), chart=chart)


def _create_table(audits: Mapping[date, AuditTotals]) -> Table:
    columns = ["Audit", "Cases", "Cannot fail", "Share", "Flag only", "Excluded"]
    if any(audit.unread_repository_count for audit in audits.values()):
        columns.append("Repositories not read")
    rows: list[list[Cell]] = [
        [
            Message(str(day)),
            audit.case_count,
            audit.cannot_fail_count,
            Percentage(audit.cannot_fail_count, audit.case_count),
            audit.grader_flag_only_count,
            audit.excluded_case_count,
            audit.unread_repository_count,
        ]
        for day, audit in sorted(audits.items(), reverse=True)
    ]
    return Table(columns, [row[: len(columns)] for row in rows])


def _create_chart(audits: Mapping[date, AuditTotals]) -> Chart:
    """The axis has every day, so that the distance between two audits is proportional to time."""
    first_day = min(audits)
    days = [first_day + timedelta(index) for index in range((max(audits) - first_day).days + 1)]
    series = {
        category: [get_count(audits[day]) if day in audits else None for day in days]
        for category, get_count in _SERIES.items()
        if category == VERDICTS["cannot-fail"] or any(map(get_count, audits.values()))
    }
    return Chart("lines", _TITLE, [f"{day.day} {day:%b}" for day in days], series)
