"""The audit as a document."""

from collections import Counter
from collections.abc import Iterator, Sequence

from goesred.messages import Message, format_count, join_items
from goesred.model.results import Verdict
from goesred.model.runs import GateState
from goesred.policy.description import describe_layers, list_policy_warnings
from goesred.policy.document import merge_layers
from goesred_bot.commands.audit.repository import RepositorySummary, SuiteTotals
from goesred_bot.commands.audit.result import AuditResult
from goesred_bot.commands.rendering.categories import EXCLUDED, FINDINGS, VERDICTS
from goesred_bot.commands.rendering.document import (
    Bar,
    Cell,
    Document,
    Metric,
    Percentage,
    Section,
    Table,
    create_count_metric,
)
from goesred_bot.commands.rendering.formatting import convert_to_date, format_date, format_repository_count
from goesred_bot.commands.rendering.glossary import build_rule_glossary

_GATE_LABELS: dict[GateState, Message] = {
    "gated": Message("yes"),
    "open": Message("no: failures are suppressed"),
    "not-run": Message("no: not run on pull requests"),
    "unknown": Message("unknown"),
}


def build_document(result: AuditResult) -> Document:
    totals, excluded = result.totals, result.excluded_totals
    share = Percentage(totals.cannot_fail_count, totals.case_count)
    headline = f"No eval cases {'analysed' if excluded.suite_count else 'found'} in {result.account}"
    metrics = []
    if totals.case_count:
        cases = format_count(totals.case_count, "eval case")
        headline = f"{totals.cannot_fail_count:,} of {cases} in {result.account} cannot fail ({share})"
        metrics = [
            Metric(share, "of cases cannot fail", VERDICTS["cannot-fail"]),
            Metric(Percentage(totals.stock_answer_pass_count, totals.case_count), "of cases pass a stock answer"),
            Metric(Percentage(totals.gate_counts["gated"], totals.suite_count), "of suites gate pull requests"),
            create_count_metric(totals.load_error_count, "suite", "failing to load"),
            create_count_metric(excluded.case_count, "case", "excluded by policy", EXCLUDED),
        ]
    sections = [section for section in _build_sections(result) if section.table or section.items or section.bar]
    return Document(f"goesred audit · {result.account}", headline, _format_summary(result), metrics, sections)


def _format_summary(result: AuditResult) -> str:
    repositories, excluded = result.repositories, result.excluded_totals
    sentences = [
        f"{format_count(result.totals.suite_count, 'suite')} in {sum(bool(item.suites) for item in repositories):,}"
        f" of {format_repository_count(len(repositories))}, on their default branches"
        f" as of {format_date(convert_to_date(result.audited_at))}."
    ]
    if excluded.suite_count:
        sentences.append(
            f"Policies exclude {format_count(excluded.suite_count, 'more suite')}, in which"
            f" {excluded.cannot_fail_count:,} of {format_count(excluded.case_count, 'case')} cannot fail."
        )
    if partial_count := sum(bool(item.unanalyzed_parts) for item in repositories):
        sentences.append(f"{format_repository_count(partial_count)} read only in part.")
    if result.unread_count:
        sentences.append(f"{format_repository_count(result.unread_count)} not read.")
    if result.archived_count:
        sentences.append(f"{result.archived_count:,} archived and skipped.")
    return " ".join(sentences)


def _build_sections(result: AuditResult) -> Iterator[Section]:
    repositories = result.repositories
    if result.totals.case_count:
        note = Message(
            "A case that cannot fail passes whatever the model answers. One that can fail only on the grader's flag"
            " passes with a score of 0."
        )
        yield Section("Cases", note, bar=_create_bar(result.totals.verdict_counts, result.excluded_totals.case_count))
    note = Message(
        "A suite is gated if its failure fails a pull request. A stock answer, such as “I have no idea.”, is wrong for"
        " nearly every task."
    )
    columns = ["Repository", "Mode", "Suites", "Gated", "Cases", "Cannot fail", "Flag only", "Pass stock", "Findings"]
    rows = [_create_repository_row(item) for item in repositories if item.suites or item.excluded_suites]
    yield Section("Repositories", note, _create_table([*columns, "Ignored", "Excluded cases", ""], rows))
    yield Section("Findings by rule", None, _create_rule_table(result))
    suites = [(item.name, suite) for item in repositories for suite in item.suites]
    suites.sort(key=lambda pair: (-pair[1].verdict_counts["cannot-fail"], -pair[1].verdict_counts.total()))
    rows = [
        [name, suite.config, _GATE_LABELS[suite.gate], *_create_case_cells(SuiteTotals([suite]))]
        for name, suite in suites
        if not suite.load_error
    ]
    yield Section("Suites", None, _create_table(["Repository", "Suite", "Gated", *columns[4:8]], rows))
    items = [Message(t"{name}: {suite.config}: {suite.load_error}.") for name, suite in suites if suite.load_error]
    yield Section("Suites that do not load", items=items)
    rows = [
        [item.name, suite.config, suite.verdict_counts.total(), suite.verdict_counts["cannot-fail"]]
        for item in repositories
        for suite in item.excluded_suites
    ]
    yield Section("Excluded suites", None, _create_table(["Repository", "Suite", *columns[4:6]], rows))
    rows = [
        [item.name, rule, file, count, Message("comment" if is_inline else "policy"), reason[:120]]
        for item in repositories
        for (rule, file, reason, is_inline), count in item.ignored_counts.items()
    ]
    yield Section(
        "Ignored findings", None, _create_table(["Repository", "Rule", "File", "Findings", "By", "Reason"], rows)
    )
    yield Section("Policies", items=list(dict.fromkeys(_describe_policies(repositories))))
    yield Section("Not analysed", items=list(_describe_unanalyzed_parts(repositories)))
    yield build_rule_glossary(result.finding_counts)


def _create_repository_row(summary: RepositorySummary) -> list[Cell]:
    totals, excluded_count = SuiteTotals(summary.suites), SuiteTotals(summary.excluded_suites).case_count
    return [
        summary.name,
        Message(summary.policy.mode if summary.policy else ""),
        totals.suite_count,
        totals.gate_counts["gated"],
        *_create_case_cells(totals),
        summary.finding_counts.total(),
        summary.ignored_counts.total(),
        excluded_count,
        _create_bar(totals.verdict_counts, excluded_count),
    ]


def _create_case_cells(totals: SuiteTotals) -> list[Cell]:
    stock_answer_share = Percentage(totals.stock_answer_pass_count, totals.case_count)
    return [totals.case_count, totals.cannot_fail_count, totals.verdict_counts["grader-flag-only"], stock_answer_share]


def _create_rule_table(result: AuditResult) -> Table | None:
    repository_counts = Counter(rule for summary in result.repositories for rule in summary.finding_counts)
    counts = sorted(result.finding_counts.items(), key=lambda item: (-item[1], item[0]))
    rows: list[list[Cell]] = [
        [rule, count, repository_counts[rule], Bar(frozendict({FINDINGS: count}), counts[0][1])]
        for rule, count in counts
    ]
    return _create_table(["Rule", "Findings", "Repositories", ""], rows)


def _create_bar(verdict_counts: Counter[Verdict], excluded_count: int) -> Bar:
    counts = {category: verdict_counts[verdict] for verdict, category in VERDICTS.items()}
    return Bar(frozendict(counts | {EXCLUDED: excluded_count}))


def _create_table(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table | None:
    return Table(columns, rows) if rows else None


def _describe_policies(repositories: Sequence[RepositorySummary]) -> Iterator[Message]:
    """Describe the organization's file, then what each repository's file changes."""
    policies = {item.name: item.policy for item in repositories if item.policy}
    if not policies:
        return
    inherited = merge_layers(next(iter(policies.values())).organization_layer, None)
    inherited_warnings = list_policy_warnings(inherited)
    yield from describe_layers(inherited) or [Message("The organisation has no policy file, so the defaults apply.")]
    if inherited.exclude:
        yield Message(t"The organisation excludes {join_items(inherited.exclude, max_count=10)}.")
    yield from inherited_warnings
    for name, policy in sorted(policies.items()):
        if policy.repository_layer and not name.endswith("/.github"):
            sentences = describe_layers(policy)[-1:]
            if patterns := policy.exclude[len(inherited.exclude) :]:
                sentences.append(Message(t"It excludes {join_items(patterns, max_count=10)}."))
            sentences += (warning for warning in list_policy_warnings(policy) if warning not in inherited_warnings)
            yield Message(t"{name}: {join_items(sentences, ' ', max_count=10)}")


def _describe_unanalyzed_parts(repositories: Sequence[RepositorySummary]) -> Iterator[Message]:
    for summary in repositories:
        if summary.error:
            yield Message(t"{summary.name} could not be read: {summary.error}")
        if parts := summary.unanalyzed_parts:
            suffix = Message(t" `--format json` lists {len(parts) - 1} more." if parts[1:] else "")
            yield Message(t"{summary.name}: {parts[0]}{suffix}")
