"""The sections that describe the change: policy edits, added ignores, gates and the table of edits."""

from collections.abc import Iterator
from functools import partial

from goesred.messages import format_count
from goesred.model.results import AddedIgnore, GateChange, PolicyEdit
from goesred.policy.document import POLICY_PATH
from goesred.report.diffs import diff_policy
from goesred.report.escaping import format_code_block, quote_markdown, render_markdown, truncate_text
from goesred.report.markdown.edits import build_edit_sections
from goesred.report.markdown.locations import LocationFormatter
from goesred.report.outcome import ReviewOutcome
from goesred.report.sections import ExpandedSection, Section
from goesred.report.suite_details import list_stock_regressions


def build_change_sections(outcome: ReviewOutcome, locations: LocationFormatter) -> Iterator[Section]:
    report = outcome.report
    if report.policy_edit:
        yield ExpandedSection("### Policy edited", [report.policy_edit], partial(_format_policy_edit, locations))
    if ignores := report.added_ignores:
        heading = f"### {format_count(len(ignores), 'ignore')} added"
        yield ExpandedSection(heading, ignores, partial(_format_ignore, locations))
    if report.gate_changes:
        yield Section("### CI gates weakened", report.gate_changes, partial(_format_gate_change, locations))
    yield from build_edit_sections(outcome, locations)
    if regressions := list_stock_regressions(outcome.suites):
        yield Section(
            "### Wrong answers that pass",
            regressions,
            lambda item: f"- {locations.format_location(item[0])}: {render_markdown(item[1])}",
        )


def _format_policy_edit(locations: LocationFormatter, edit: PolicyEdit) -> str:
    action = "adds" if edit.before is None else "deletes" if edit.after is None else "edits"
    location = locations.format_location(POLICY_PATH, in_base=edit.after is None)
    text = f"This change {action} {location}. That takes effect once it is merged."
    diff = "".join(f"{line}\n" for line in diff_policy(edit))
    return f"{text}\n\n{format_code_block(diff, 'diff')}" if diff else text


def _format_ignore(locations: LocationFormatter, ignore: AddedIgnore) -> str:
    reason = quote_markdown(truncate_text(ignore.reason)) if ignore.reason else "no reason"
    location = locations.format_location(ignore.file, ignore.line)
    return f"- {location} ignores {quote_markdown(truncate_text(ignore.rule))}: {reason}"


def _format_gate_change(locations: LocationFormatter, change: GateChange) -> str:
    location = locations.format_location(change.file, change.line, change.in_base, short=True)
    return f"- {locations.format_location(change.config)}: {render_markdown(change.summary)} ({location})"
