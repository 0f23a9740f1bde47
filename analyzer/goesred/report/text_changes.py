"""The part of the text report that describes the change: policy edits, added ignores, gates and the table of edits."""

from collections.abc import Iterator

from goesred.model.changes import WEAKENING_KINDS
from goesred.policy.document import POLICY_PATH
from goesred.report.diffs import diff_policy, diff_words
from goesred.report.edit_table import EditRow, build_edit_rows, describe_counted_edits
from goesred.report.escaping import escape_control_characters, quote_plain, render_plain, truncate_text
from goesred.report.outcome import ReviewOutcome
from goesred.report.suite_details import list_stock_regressions
from goesred.report.terminal import CYAN, DIM, YELLOW, Terminal

_MAX_ROWS = 20  # without --verbose
_SEGMENT_FORMATS = {"equal": "{}", "omit": "{}", "delete": "[-{}-]", "insert": "{{+{}+}}"}


def format_change_blocks(outcome: ReviewOutcome, terminal: Terminal, verbose: bool) -> Iterator[str]:
    report = outcome.report
    if report.policy_edit:
        heading = _format_heading("policy edited", YELLOW, POLICY_PATH, terminal) + "  applies once merged"
        yield "\n".join([heading, *(f"    | {line}" for line in diff_policy(report.policy_edit))])
    for ignore in report.added_ignores:
        heading = _format_heading("ignore added", YELLOW, f"{ignore.file}:{ignore.line}", terminal)
        yield f"{heading}  {quote_plain(truncate_text(ignore.rule))}: {quote_plain(truncate_text(ignore.reason))}"
    for change in report.gate_changes:
        heading = _format_heading("gate weakened", YELLOW, change.config, terminal)
        yield f"{heading}\n{terminal.indent(render_plain(change.summary))}"
    rows = build_edit_rows(report)
    lines = [*_format_row(row, terminal, verbose) for row in (rows if verbose else rows[:_MAX_ROWS])]
    if not verbose and len(rows) > _MAX_ROWS:
        lines.append(f"and {len(rows) - _MAX_ROWS:,} more edits (--verbose lists them)")
    if counted := describe_counted_edits(report):
        lines.append(terminal.colorize(f"{'Other edits' if rows else 'Edits'}: {counted}", DIM))
    yield "\n".join(lines)
    for config, description in list_stock_regressions(outcome.suites):
        yield f"{_format_heading('stock answer', YELLOW, config, terminal)}: {render_plain(description)}"


def _format_heading(label: str, color: str, location: str, terminal: Terminal) -> str:
    return f"{terminal.colorize_bold(label, color)} {escape_control_characters(location)}"


def _format_row(row: EditRow, terminal: Terminal, verbose: bool) -> Iterator[str]:
    change = row.change
    color = YELLOW if change.kind in WEAKENING_KINDS else CYAN
    heading = _format_heading(change.kind, color, f"{change.file}:{change.line}", terminal)
    yield f"{heading}  {render_plain(subject)}" if (subject := row.subject) else heading
    values = dict(zip(("before", "after"), row.short_values, strict=True))
    if row.needs_word_diff:
        segments = diff_words(change.before or "", change.after or "")
        values = {"diff": " ".join(_SEGMENT_FORMATS[operation].format(text) for operation, text in segments)}
    for label, value in values.items():
        if value is not None:
            yield terminal.indent(escape_control_characters(value), f"    {label:<12}")
    if change.witness is not None:
        yield terminal.indent(quote_plain(truncate_text(change.witness)), "    now passes  ")
    if change.remark:
        yield terminal.indent(render_plain(change.remark))
    if verbose and (len(row.members) > 1 or change != row.members[0]):
        for member in row.members:
            name = f"  {quote_plain(truncate_text(member.case))}" if member.case else ""
            yield f"    - {escape_control_characters(member.file)}:{member.line}{name}"
    elif len(row.members) > 1:
        yield terminal.colorize("    (--verbose lists the cases)", DIM)
