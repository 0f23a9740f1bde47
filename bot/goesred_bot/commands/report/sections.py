"""The report as a document."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

from goesred.messages import Message, format_count, join_items
from goesred_bot.commands.rendering.categories import OUTCOMES, RESULTS
from goesred_bot.commands.rendering.document import (
    Bar,
    Cell,
    Chart,
    Document,
    Link,
    Metric,
    Percentage,
    Section,
    Table,
    create_count_metric,
)
from goesred_bot.commands.rendering.formatting import convert_to_date, format_date, format_repository_count
from goesred_bot.commands.rendering.glossary import build_rule_glossary
from goesred_bot.commands.report.statistics import PullCounts, PullEntry, Statistics, count_decided_findings
from goesred_bot.commands.report.trend import build_trend_sections

_OUTCOME_COLUMNS = [outcome.capitalize() for outcome in OUTCOMES]


def build_document(statistics: Statistics) -> Document:
    results = statistics.total.results
    accounts = sorted({name.partition("/")[0] for name in statistics.repositories} or statistics.audits)
    title = " · ".join(filter(None, ["goesred report", ", ".join(accounts)]))
    period = f"{format_date(convert_to_date(statistics.since))} to {format_date(convert_to_date(statistics.until))}"
    sections = [*build_trend_sections(statistics.audits)]
    if not results:
        summary = f"{period}. The server records each review in its database; --since selects a longer period."
        return Document(title, "No pull request was reviewed in this period", summary, [], sections)

    repositories = format_repository_count(len(statistics.repositories))
    summary = f"{period}: {format_count(statistics.review_count, 'review')} in {repositories}."
    if statistics.unfinished_review_count:
        summary += f" {statistics.unfinished_review_count:,} could not finish."
    findings = sum(statistics.finding_outcomes.values(), Counter[str]())
    metrics = [
        create_count_metric(results.total(), "pull request", "reviewed"),
        *(Metric(results[key], RESULTS[key].label, RESULTS[key]) for key in ("blocked", "would-block") if results[key]),
        create_count_metric(findings["fixed"], "finding", "fixed in review", OUTCOMES["fixed"]),
        create_count_metric(findings["accepted"], "finding", "accepted", OUTCOMES["accepted"]),
        create_count_metric(findings["merged"], "finding", "merged unfixed", OUTCOMES["merged"]),
    ]
    sections = [*_build_overview_sections(statistics), *sections, *_build_detail_sections(statistics)]
    if findings:
        sections.append(build_rule_glossary(statistics.finding_outcomes))
    return Document(title, _format_headline(results), summary, metrics, sections)


def _format_headline(results: Counter[str]) -> str:
    blocked, would_block, total = (
        results["blocked"],
        results["would-block"],
        format_count(results.total(), "pull request"),
    )
    if blocked:
        suffix = f", and would have blocked {would_block:,} more" if would_block else ""
        return f"goesred blocked {blocked:,} of {total}{suffix}"
    return (
        f"goesred would have blocked {would_block:,} of {total}" if would_block else f"goesred blocked none of {total}"
    )


def _build_overview_sections(statistics: Statistics) -> Iterator[Section]:
    if outcomes := statistics.total.outcomes:
        note = Message("A pull request counts as fixed only if every finding that blocked it was fixed.")
        yield Section("How the blocked pull requests ended", note, bar=_create_outcome_bar(outcomes))
    weeks = statistics.weeks
    series = {
        category: [counts.results[result] for counts in weeks.values()]
        for result, category in RESULTS.items()
        if statistics.total.results[result]
    }
    chart = Chart("stacked-bars", "Pull requests by week", [f"{week.day} {week:%b}" for week in weeks], series)
    table = _create_pull_table("Week of", [(Message(str(week)), weeks[week]) for week in reversed(weeks)], statistics)
    yield Section("Pull requests by week", _describe_pull_columns(statistics), table, chart=chart)


def _build_detail_sections(statistics: Statistics) -> Iterator[Section]:
    if statistics.finding_outcomes:
        rows: list[list[Cell]] = [
            [
                rule,
                outcomes.total(),
                *(outcomes[outcome] for outcome in OUTCOMES),
                Percentage(outcomes["fixed"], count_decided_findings(outcomes)),
                _create_outcome_bar(outcomes),
            ]
            for rule, outcomes in sorted(
                statistics.finding_outcomes.items(), key=lambda item: (-item[1].total(), item[0])
            )
        ]
        note = Message(
            "The fix rate shows which rules authors agree with. It leaves out findings that are open or abandoned."
        )
        yield Section("Fix rate by rule", note, Table(["Rule", "Findings", *_OUTCOME_COLUMNS, "Fix rate", ""], rows))
    if rules := [item for item in _sort_by_blocks(statistics.rules) if set(item[1].results) != {"passed"}]:
        note = Message("A pull request counts under every rule of which it had a finding.")
        yield Section("Pull requests by rule", note, _create_pull_table("Rule", rules, statistics, "Found in"))
    repositories = _sort_by_blocks(statistics.repositories)
    yield Section("Pull requests by repository", None, _create_pull_table("Repository", repositories, statistics))
    if entries := statistics.acceptances:
        note = Message("Someone with write access let these findings through on purpose.")
        yield Section("Accepted findings", note, _create_entry_table(entries, "Accepted by", str))
    if entries := statistics.merged:
        note = Message(
            "Neither fixed, accepted nor ignored: they did not block, or the check was bypassed or optional."
        )
        yield Section("Findings merged unfixed", note, _create_entry_table(entries, "Severity", Message))
    if entries := statistics.would_block:
        note = Message(
            "In `observe` or `comment` mode, these pull requests had findings that fail the check in `block`."
        )
        table = _create_entry_table(entries, "Outcome", lambda outcome: Message(OUTCOMES[outcome].label))
        yield Section("Would have been blocked", note, table)


def _describe_pull_columns(statistics: Statistics) -> Message | None:
    note = Message("The columns from Fixed to Open say how the blocked pull requests ended.")
    return note if statistics.total.outcomes else None


def _sort_by_blocks(counts: Mapping[str, PullCounts]) -> list[tuple[str, PullCounts]]:
    return sorted(counts.items(), key=lambda item: (*(-item[1].results[result] for result in RESULTS), item[0]))


def _create_pull_table(
    label: str, items: Sequence[tuple[Cell, PullCounts]], statistics: Statistics, total_label: str = "Reviewed"
) -> Table:
    """Columns that are zero throughout the report are left out."""
    labels = {"would-block": "Would block", "blocked": "Blocked"}
    results = [result for result in labels if statistics.total.results[result]]
    outcomes = list(OUTCOMES) if statistics.total.outcomes else []
    scale = max(counts.results.total() for _, counts in items)
    rows: list[list[Cell]] = [
        [
            name,
            counts.results.total(),
            *(counts.results[result] for result in results),
            *(counts.outcomes[outcome] for outcome in outcomes),
            Bar(frozendict({category: counts.results[result] for result, category in RESULTS.items()}), scale),
        ]
        for name, counts in items
    ]
    return Table([label, total_label, *map(labels.__getitem__, results), *map(str.capitalize, outcomes), ""], rows)


def _create_entry_table(entries: Sequence[PullEntry], label: str, create_cell: Callable[[str], Cell]) -> Table:
    @cache
    def format_rules(rules: tuple[str, ...]) -> Message:
        counts = Counter(rules).items()
        return join_items((Message(t"{rule} ({count})") if count > 1 else rule for rule, count in counts), max_count=20)

    format_day, create_cell = cache(lambda day: Message(str(convert_to_date(day * 86400)))), cache(create_cell)
    rows: list[list[Cell]] = [
        [Link(f"{repository}#{number}", url), format_day(time // 86400), create_cell(detail), format_rules(rules)]
        for time, repository, number, url, rules, detail in entries
    ]
    return Table(["Pull request", "Date", label, "Findings"], rows)


def _create_outcome_bar(outcomes: Counter[str]) -> Bar:
    return Bar(frozendict({category: outcomes[outcome] for outcome, category in OUTCOMES.items()}))
