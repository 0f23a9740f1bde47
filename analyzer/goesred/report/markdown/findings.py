"""The sections that list findings."""

from collections.abc import Iterator
from functools import partial

from goesred.messages import format_count
from goesred.model.results import Finding, Severity
from goesred.report.escaping import quote_markdown, render_markdown, truncate_text
from goesred.report.markdown.locations import LocationFormatter
from goesred.report.outcome import SEVERITY_NOUN, ReviewOutcome, format_case_count
from goesred.report.sections import CollapsedSection, Section, count_bytes

_MAX_DETAILS = 10
_MAX_DETAILS_BYTES = 4_000


def build_new_finding_sections(outcome: ReviewOutcome, locations: LocationFormatter) -> Iterator[Section]:
    """Yield a section for each severity and rule. Text that all of its findings share appears once."""
    groups: dict[tuple[Severity, str], list[Finding]] = {}
    for finding in outcome.listed:
        groups.setdefault((finding.severity, finding.rule), []).append(finding)
    for (severity, rule), findings in groups.items():
        first, heading = findings[0], f"{format_count(len(findings), SEVERITY_NOUN[severity])}: "
        if rule == "suite-weakened" and outcome.report.changes and not any(f.rule == rule for f in outcome.failing):
            render_item = partial(_format_new_finding, locations, True, True)
            yield CollapsedSection(f"{heading}<code>{rule}</code>", findings, render_item)  # it repeats the edits
            continue
        shares_advice = all((item.witness, item.fix) == (first.witness, first.fix) for item in findings)
        shares_message = len(findings) > 1 and all(i.message == first.message and not i.details for i in findings)
        render_item = partial(_format_new_finding, locations, not shares_message, not shares_advice)
        section = Section(f"### {heading}`{rule}`", findings, render_item)
        section.introduction = render_markdown(first.message) if shares_message else ""
        section.footer = _format_advice(first) if shares_advice else ""
        yield section
    if outcome.unknown:
        heading = f"### {format_count(len(outcome.unknown), 'finding')} that may or may not be new"
        section = Section(heading, outcome.unknown, partial(format_finding_item, locations))
        section.introduction = "The base was not analysed, so these could not be compared with it."
        yield section


def build_accepted_sections(outcome: ReviewOutcome, locations: LocationFormatter) -> Iterator[Section]:
    findings_by_login: dict[str, list[Finding]] = {}
    for finding in outcome.accepted:
        findings_by_login.setdefault(outcome.accepted_by[finding.fingerprint], []).append(finding)
    for login, findings in findings_by_login.items():
        heading = f"### {format_count(len(findings), 'finding')} accepted by {quote_markdown(login)}"
        yield Section(heading, findings, partial(format_finding_item, locations))


def build_collapsed_finding_sections(outcome: ReviewOutcome, locations: LocationFormatter) -> Iterator[Section]:
    for findings, label in (
        (outcome.ignored, "newly ignored" if outcome.report.compared else "ignored"),
        (outcome.select_findings("fixed"), "fixed or removed by this change"),
        (outcome.select_findings("existing"), "already on the base branch, and not counted"),
    ):
        if findings:
            heading = f"{format_count(len(findings), 'finding')} {label}"
            yield CollapsedSection(heading, findings, partial(format_finding_item, locations))


def format_finding_item(locations: LocationFormatter, finding: Finding) -> str:
    """Return a list item with the location, rule and message, but no fix."""
    reason = f" Reason: {quote_markdown(truncate_text(finding.ignored.reason))}" if finding.ignored else ""
    return f"- {_format_location(locations, finding)} `{finding.rule}`: {render_markdown(finding.message)}{reason}"


def format_detail_items(finding: Finding) -> list[str]:
    items, remaining_bytes = [], _MAX_DETAILS_BYTES
    for detail in finding.details[:_MAX_DETAILS]:
        item = f"- {render_markdown(detail)}"
        if (remaining_bytes := remaining_bytes - count_bytes(item)) < 0:
            break
        items.append(item)
    omitted_count = len(finding.details) - len(items)
    return [*items, f"- and {omitted_count:,} more"] if omitted_count else items


def _format_new_finding(locations: LocationFormatter, with_message: bool, with_advice: bool, finding: Finding) -> str:
    message = f": {render_markdown(finding.message)}" if with_message else ""
    item = "\n  ".join([f"- {_format_location(locations, finding)}{message}", *format_detail_items(finding)])
    separator = "\n\n  " if finding.details else "<br>"
    return f"{item}{separator}{_format_advice(finding)}" if with_advice else item


def _format_location(locations: LocationFormatter, finding: Finding) -> str:
    return locations.format_location(finding.file, finding.line, finding.in_base) + format_case_count(finding)


def _format_advice(finding: Finding) -> str:
    witness = f"{render_markdown(finding.witness)} " if finding.witness else ""
    return f"{witness}**Fix:** {render_markdown(finding.fix)}"
