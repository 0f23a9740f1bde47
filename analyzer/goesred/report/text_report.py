"""The report for a terminal. No line starts with repository text, which a CI runner could parse as a command."""

from collections import Counter
from typing import NamedTuple

from goesred.messages import Message, format_count
from goesred.model.results import CaseResult, Finding, SuiteResult, Verdict
from goesred.report.escaping import escape_control_characters, quote_plain, render_plain
from goesred.report.outcome import ReviewOutcome, format_case_count
from goesred.report.suite_details import describe_gate, describe_stock_passes
from goesred.report.terminal import BOLD, CYAN, DIM, GREEN, MAGENTA, RED, YELLOW, Terminal
lazy from goesred.policy.description import list_policy_warnings
lazy from goesred.report.text_changes import format_change_blocks

_BAR_WIDTH = 40
_MAX_ITEMS = 10  # of a list, without --verbose
_SEVERITY_COLORS = {"error": RED, "warning": YELLOW, "info": CYAN}


class VerdictStyle(NamedTuple):
    label: str
    color: str
    glyph: str


VERDICT_STYLES: dict[Verdict, VerdictStyle] = {
    "can-fail": VerdictStyle("can fail", GREEN, "█"),
    "grader-flag-only": VerdictStyle("can fail only on the grader's flag", YELLOW, "▒"),
    "cannot-fail": VerdictStyle("cannot fail", RED, "░"),
    "cannot-pass": VerdictStyle("cannot pass", MAGENTA, "▚"),
}


def render_text(outcome: ReviewOutcome, terminal: Terminal, *, verbose: bool) -> str:
    report = outcome.report
    blocks = []
    if outcome.suites:
        blocks += [_format_overview(outcome.suites, terminal), _format_suites(outcome.suites, terminal, verbose)]
    if outcome.policy.organization_layer or outcome.policy.problems:
        blocks += [terminal.indent(render_plain(item), "policy: ") for item in list_policy_warnings(outcome.policy)]
    if report.compared:
        blocks += format_change_blocks(outcome, terminal, verbose)
    findings = report.findings if verbose else outcome.listed + outcome.unknown
    blocks += [_format_finding(finding, terminal, verbose) for finding in findings]
    blocks += [_format_unanalyzed_parts(path, parts, terminal) for path, parts in outcome.list_unanalyzed_parts()]
    color = RED if outcome.exit_code else YELLOW if outcome.incomplete else GREEN
    closing = terminal.colorize_bold(outcome.status_line, color)
    if not verbose and (existing := outcome.select_findings("existing")):
        note = f"Not counted: {format_count(len(existing), 'finding')} that the base has too (--verbose lists them)."
        closing = f"{terminal.colorize(note, DIM)}\n{closing}"
    return "\n\n".join([*filter(None, blocks), closing]) + "\n"


def _format_overview(suites: list[SuiteResult], terminal: Terminal) -> str:
    counts = Counter(case.verdict for suite in suites for case in suite.tests)
    total = counts.total()
    heading = f"{format_count(total, 'test case')} in {format_count(len(suites), 'suite')}"
    if unread_count := sum(bool(suite.fatal or suite.refused) for suite in suites):
        heading += f" ({unread_count:,} not read)"
    heading = terminal.colorize(heading, BOLD)
    if not total:
        return heading
    styles = {verdict: style for verdict, style in VERDICT_STYLES.items() if counts[verdict]}
    # Every verdict gets at least one cell; the most frequent one absorbs the rounding error.
    widths = {verdict: max(1, round(_BAR_WIDTH * counts[verdict] / total)) for verdict in styles}
    widths[counts.most_common(1)[0][0]] += _BAR_WIDTH - sum(widths.values())
    bar = "".join(terminal.colorize(style.glyph * widths[verdict], style.color) for verdict, style in styles.items())
    legend = [
        f"{terminal.colorize(style.glyph, style.color)} {counts[verdict]:>{len(f'{total:,}')},} {style.label}"
        for verdict, style in styles.items()
    ]
    red_count = total - counts["cannot-fail"]
    percentage = "<1" if 0 < 100 * red_count < total else 100 * red_count // total
    return "\n".join([heading, f"{bar}  {percentage}% can go red", *legend])


def _format_suites(suites: list[SuiteResult], terminal: Terminal, verbose: bool) -> str:
    lines = []
    for suite in suites if verbose else suites[:_MAX_ITEMS]:
        counts = suite.verdicts
        state = f"{counts.total() - counts['cannot-fail']:,} of {counts.total():,} can go red"
        if suite.fatal or suite.refused:
            state = "not read"
        name = terminal.colorize(escape_control_characters(suite.config), BOLD)
        lines.append(f"suite {name}: {state}; {render_plain(describe_gate(suite.gate))}")
        if verbose:
            lines += [terminal.indent(f"Gate: {render_plain(reason.message)}") for reason in suite.gate.reasons]
            if stock_passes := describe_stock_passes(suite):
                lines.append(terminal.indent(render_plain(stock_passes)))
            lines += [_format_case(case, terminal) for case in suite.tests if case.verdict != "can-fail"]
    if not verbose and len(suites) > _MAX_ITEMS:
        lines.append(f"and {len(suites) - _MAX_ITEMS:,} more (--verbose lists them)")
    return "\n".join(lines)


def _format_case(case: CaseResult, terminal: Terminal) -> str:
    parts = [terminal.colorize(f"{case.verdict:<16}", VERDICT_STYLES[case.verdict].color)]
    parts.append("the implicit test" if case.file is None else f"{escape_control_characters(case.file)}:{case.line}")
    if case.description:
        parts.append(quote_plain(case.description))
    if case.skipped:
        parts.append("(never run)")
    return "    " + "  ".join(parts)


def _format_finding(finding: Finding, terminal: Terminal, verbose: bool) -> str:
    labels = [finding.rule + format_case_count(finding)]
    if finding.status != "new":
        labels.append("may or may not be new" if finding.status == "unknown" else finding.status)
    if finding.in_base:
        labels.append("line of the base")
    severity = terminal.colorize_bold(finding.severity, _SEVERITY_COLORS[finding.severity])
    location = terminal.colorize(f"{escape_control_characters(finding.file)}:{finding.line}", BOLD)
    lines = [
        f"{severity} {location}  {terminal.colorize(', '.join(labels), DIM)}",
        terminal.indent(render_plain(finding.message)),
    ]
    details = finding.details if verbose else finding.details[:_MAX_ITEMS]
    lines += [terminal.indent(render_plain(detail), "    - ") for detail in details]
    if omitted_count := len(finding.details) - len(details):
        lines.append(f"    - and {omitted_count:,} more (--verbose lists them)")
    if finding.witness:
        lines.append(terminal.indent(render_plain(finding.witness)))
    if finding.ignored:
        lines.append(terminal.indent(f"Ignored: {quote_plain(finding.ignored.reason)}"))
    elif finding.status != "fixed":
        lines.append(terminal.indent(f"Fix: {render_plain(finding.fix)}"))
    return "\n".join(lines)


def _format_unanalyzed_parts(path: str, parts: list[Message], terminal: Terminal) -> str:
    label = terminal.colorize_bold("not analysed", YELLOW)
    heading = f"{label} {terminal.colorize(escape_control_characters(path), BOLD)}"
    return "\n".join([heading, *(terminal.indent(render_plain(part)) for part in parts)])
