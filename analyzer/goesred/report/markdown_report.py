"""The report in GitHub Flavored Markdown: the check's summary, and `--format markdown`."""

import shlex
from collections.abc import Sequence

from goesred import PROMPTFOO_VERSION, VERSION
from goesred.messages import format_count
from goesred.policy.description import describe_layers, list_policy_warnings
from goesred.policy.document import Policy
from goesred.report.escaping import escape_control_characters, format_code_block, render_markdown
from goesred.report.markdown.changes import build_change_sections
from goesred.report.markdown.findings import (
    build_accepted_sections,
    build_collapsed_finding_sections,
    build_new_finding_sections,
)
from goesred.report.markdown.locations import LocationFormatter
from goesred.report.markdown.suites import build_suite_sections
from goesred.report.outcome import ReviewOutcome
from goesred.report.sections import count_bytes, format_collapsed, join_paragraphs, render_sections

MAX_SUMMARY_BYTES = 64_000  # GitHub rejects a summary over 65,535 bytes, and the app may prepend a note
_INSTALLATION = (
    "To install the `goesred` command, run `pip install .` (Python 3.15) or `uv tool install .` in a clone of goesred's"
    " source. It is not on PyPI; the app's operator can tell you where to clone it from."
)


def render_markdown_report(outcome: ReviewOutcome, arguments: Sequence[str]) -> str:
    return f"## {outcome.status_line}\n\n{render_summary(outcome, arguments, LocationFormatter())}\n"


def render_summary(
    outcome: ReviewOutcome, arguments: Sequence[str], locations: LocationFormatter, introduction: str = ""
) -> str:
    """`arguments` are the CLI arguments that reproduce the report."""
    builders = (
        build_change_sections,
        build_new_finding_sections,
        build_accepted_sections,
        build_suite_sections,
        build_collapsed_finding_sections,
    )
    sections = [*build_sections(outcome, locations) for build_sections in builders]
    warnings = (f"> {render_markdown(warning)}" for warning in list_policy_warnings(outcome.policy))
    introduction = join_paragraphs(introduction, *warnings)
    footer = join_paragraphs(_format_commands(outcome, arguments), _format_provenance(outcome.policy))
    body = render_sections(sections, MAX_SUMMARY_BYTES - count_bytes(introduction + footer))
    return join_paragraphs(introduction, body, footer)


def _format_commands(outcome: ReviewOutcome, arguments: Sequence[str]) -> str:
    command = shlex.join(["goesred", *map(escape_control_characters, arguments)])
    label, commands = "Reproduce this report locally", f"{command}\n"
    if fixable_count := sum(finding.edit is not None for finding in outcome.new):
        label += f", or fix {format_count(fixable_count, 'finding')} with one command"
        commands += f"{command} --format patch | git apply\n"
    policy_note = "`--policy` names the organisation's policy, in a clone of its `.github` repository."
    notes = [policy_note, _INSTALLATION] if "--policy" in arguments else [_INSTALLATION]
    return format_collapsed(label, join_paragraphs(format_code_block(commands, "sh"), *notes))


def _format_provenance(policy: Policy) -> str:
    layers = " ".join(map(render_markdown, describe_layers(policy))) or "The default policy applies."
    return f"<sub>{layers} goesred {VERSION}, grading as promptfoo {PROMPTFOO_VERSION} does.</sub>"
