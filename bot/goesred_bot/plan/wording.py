"""The text of review comments and annotations."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cache

from goesred.messages import join_items
from goesred.model.results import SEVERITY_RANK, Finding
from goesred.policy.document import POLICY_PATH, Policy
from goesred.policy.ignores import get_comment_marker
from goesred.report.escaping import format_code_block, quote_markdown, render_markdown, render_plain
from goesred.report.markdown.findings import format_detail_items
from goesred.report.outcome import SEVERITY_NOUN, ReviewOutcome, format_case_count, list_finding_lines
from goesred.report.sections import format_collapsed, join_paragraphs
from goesred.rules.registry import RULES, list_rule_documentation
from goesred_bot.plan.suggestions import Suggestion
from goesred_bot.plan.types import Annotation, AnnotationLevel

_MAX_ANNOTATION_CHARACTERS = 15_000  # at 4 bytes each, under GitHub's 64 KB
_MAX_LISTED_LINES = 8
_UNIGNORABLE_RULES = ("invalid-ignore", "invalid-policy", "suite-does-not-load")
_ANNOTATION_LEVELS: dict[str, AnnotationLevel] = {"error": "failure", "warning": "warning", "info": "notice"}
_RELATIVE_LINK = re.compile(r"\[([^]]+)\]\([\w-]+\.md[^)]*\)")  # to another page of the manual
_HEADLINE = re.compile(r"^(?:> )?(\*\*(?:Error|Warning|Note)\b.*?)\r?$", re.MULTILINE)


def format_open_comment(findings: Sequence[Finding], suggestion: Suggestion | None, outcome: ReviewOutcome) -> str:
    findings_by_rule: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: (-SEVERITY_RANK[finding.severity], finding.line)):
        findings_by_rule.setdefault(finding.rule, []).append(finding)
    paragraphs = [*_describe_findings(group, len(findings) > 1) for group in findings_by_rule.values()]
    if suggestion:
        if len(findings) > 1:
            paragraphs.append(f"This suggestion fixes {'both' if len(findings) == 2 else f'all {len(findings)}'}:")
        text = suggestion.replacement
        paragraphs.append(format_code_block(text and text.removesuffix("\n") + "\n", "suggestion"))
    paragraphs += [_format_rule_help(group[0], outcome) for group in findings_by_rule.values()]
    return join_paragraphs(*paragraphs)


def format_closed_comment(resolution: str, old_body: str) -> str:
    """Keep the headline of `old_body` as context for replies, and drop the fix and the suggestion."""
    headline = _HEADLINE.search(old_body)
    return f"{resolution}\n\n> {headline[1]}" if headline else resolution


def build_annotation(finding: Finding) -> Annotation:
    return Annotation(
        path=finding.file,
        line=1 if finding.in_base else finding.line,
        level=_ANNOTATION_LEVELS[finding.severity],
        title=finding.rule,
        message="\n".join(map(render_plain, list_finding_lines(finding)))[:_MAX_ANNOTATION_CHARACTERS],
    )


def _describe_findings(findings: list[Finding], with_lines: bool) -> Iterator[str]:
    """Describe the first of `findings`, which share a rule, and name the lines of the others."""
    first, *others = findings
    label = SEVERITY_NOUN[first.severity].capitalize() + (f" on line {first.line}" if with_lines else "")
    yield f"**{label}{format_case_count(first)}:** {render_markdown(first.message)}"
    yield "\n".join(format_detail_items(first))
    yield render_markdown(first.witness) if first.witness else ""
    yield f"**Fix:** {render_markdown(first.fix)}"
    if lines := [str(line) for line in sorted({finding.line for finding in others})]:
        listed = join_items(lines, max_count=_MAX_LISTED_LINES).render(str)
        yield f"The same rule reports {'line' if len(lines) == 1 else 'lines'} {listed}."


def _format_rule_help(finding: Finding, outcome: ReviewOutcome) -> str:
    policy = outcome.policy
    options = [] if finding.rule in _UNIGNORABLE_RULES else [_format_ignore_hint(finding, policy)]
    is_blocking = policy.mode == "block" and SEVERITY_RANK[finding.severity] >= SEVERITY_RANK[policy.fail_on]
    if is_blocking and policy.accept_by != "nobody":
        options.insert(0, f"{describe_acceptors(policy)} can press **Accept** on the `goesred` check.")
    items = "\n".join(f"- {option}" for option in options if option)
    label = f"About <code>{finding.rule}</code>{', and what to do if this is intended' if items else ''}"
    return format_collapsed(label, join_paragraphs(_explain_rule(finding.rule), items))


def describe_acceptors(policy: Policy) -> str:
    return "Anyone with write access" if policy.accept_by == "anyone" else "A reviewer with write access"


@cache
def _explain_rule(rule_id: str) -> str:
    """Return the summary and first paragraph of the rule's page, on one line: GitHub renders a newline as a break."""
    rule = next(rule for rule in list_rule_documentation() if rule.id == rule_id)
    return _RELATIVE_LINK.sub(r"\1", " ".join([rule.summary, *rule.body.partition("\n\n")[0].split()]))


def _format_ignore_hint(finding: Finding, policy: Policy) -> str:
    marker = get_comment_marker(finding.file)
    if policy.inline_ignores and marker and not finding.in_base:
        position = "anywhere in this file" if RULES[finding.rule].is_about_change else "on the line above"
        return f"To ignore it, add `{marker} goesred: ignore[{finding.rule}] your reason` {position}."
    if "ignore" in policy.locked:
        return ""
    entry = f"{{rule: {finding.rule}, path: {json.dumps(finding.file, ensure_ascii=False)}, reason: your reason}}"
    return (
        f"To ignore it, add {quote_markdown(entry)} under `ignore:` in `{POLICY_PATH}`."
        " The policy is read from the base branch, so this applies once merged."
    )
