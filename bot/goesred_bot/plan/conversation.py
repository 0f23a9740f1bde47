"""The one comment in a pull request's conversation, for a change that weakens the evals or their enforcement."""

import re

from goesred.messages import format_count
from goesred.model.changes import WEAKENING_KINDS
from goesred.report.markdown.changes import build_change_sections
from goesred.report.outcome import ReviewOutcome
from goesred.report.sections import join_paragraphs, render_sections
from goesred.report.weakenings import count_weakenings
from goesred_bot.plan.types import Change, ConversationUpdate

_MARKER_PATTERN = re.compile(r"<!-- goesred-conversation v1 state=(open|resolved) -->")
_VERBS = {"deleted": "deletes", "removed": "removes", "weakened": "weakens"}
_MAX_SECTIONS_BYTES = 58_000


def plan_conversation(outcome: ReviewOutcome, change: Change) -> ConversationUpdate | None:
    short_sha = change.head_sha[:7]
    if headline := _format_headline(outcome):
        sections = render_sections(list(build_change_sections(outcome, change.locations)), _MAX_SECTIONS_BYTES)
        footer = f"<sub>As of `{short_sha}`; updated on every push. The `goesred` check has the full report.</sub>"
        return ConversationUpdate(_add_marker("open", join_paragraphs(headline, sections, footer)), is_resolved=False)
    if any(suite.refused or suite.fatal or suite.base_refused for suite in outcome.suites):
        return None  # the weakening may still be there
    text = f"✅ As of `{short_sha}`, this pull request no longer weakens an eval, edits the policy or adds an ignore."
    return ConversationUpdate(_add_marker("resolved", text), is_resolved=True)


def parse_conversation_state(body: str) -> str | None:
    """Return "open" or "resolved" for the conversation comment, and None for any other."""
    match = _MARKER_PATTERN.match(body)
    return match and match[1]


def _add_marker(state: str, text: str) -> str:
    return f"<!-- goesred-conversation v1 state={state} -->\n{text}"


def _format_headline(outcome: ReviewOutcome) -> str:
    """Return "" if the change does nothing that warrants the comment."""
    report, is_rule_off = outcome.report, outcome.policy.rules.get("suite-weakened") == "off"
    # Deleting a suite weakens nothing if its cases have moved to another, or could not fail.
    shows_suites = not is_rule_off and any(change.kind in WEAKENING_KINDS for change in report.changes)
    actions = [
        f"{_VERBS[verb]} {format_count(count, f'eval {noun}')}"
        for noun, verb, count in count_weakenings(report)
        if noun == "gate" or shows_suites
    ]
    if report.policy_edit:
        actions.append("edits the policy")
    if report.added_ignores:
        actions.append(f"adds {format_count(len(report.added_ignores), 'ignore')}")
    if len(actions) > 1:
        actions[-2:] = [" and ".join(actions[-2:])]
    return f"**This pull request {', '.join(actions)}.**" if actions else ""
