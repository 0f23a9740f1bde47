"""Applies the recorded acceptances and a press of the Accept button to a report."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from goesred.messages import format_count
from goesred.model.results import Finding, Report
from goesred.policy.document import POLICY_PATH, Policy
from goesred.report.escaping import quote_markdown
from goesred.report.markdown.findings import format_finding_item
from goesred.report.outcome import ReviewOutcome
from goesred.report.sections import Section, render_sections
from goesred_bot.plan.acceptance_keys import AcceptanceKeys
from goesred_bot.plan.acceptance_record import Acceptance, format_record
from goesred_bot.plan.types import Change

_MAX_RECORD_TEXT_BYTES = 20_000


class AcceptRequest(NamedTuple):
    """A press of the button, with what GitHub reports about its sender."""

    head_sha: str  # of the check run that showed the button
    offer_id: str
    user_id: int
    login: str
    is_author: bool
    has_write_access: bool
    is_record_rejected: bool = False  # GitHub rejected the comment that would record it


class AcceptanceResult(NamedTuple):
    outcome: ReviewOutcome
    offer_id: str = ""  # empty if the check has no button
    record: str = ""  # of the new acceptance that `outcome` includes
    refusal: str = ""  # a paragraph that says why the request had no effect
    has_earlier_acceptance: bool = False


def apply_acceptances(
    report: Report, policy: Policy, change: Change, acceptances: Sequence[Acceptance], request: AcceptRequest | None
) -> AcceptanceResult:
    outcome = ReviewOutcome(report, policy)
    keys = AcceptanceKeys(outcome.failing)
    # The current policy decides, so tightening `accept_by` revokes the acceptances that it would not allow.
    valid = [item for item in acceptances if _is_allowed(policy, item.is_author)]
    if valid:
        outcome = ReviewOutcome(report, policy, keys.find_acceptors(valid))
    offer_id = keys.compute_offer_id(outcome.failing, change.base_ref) if _is_acceptable(outcome, change) else ""
    result = AcceptanceResult(outcome, offer_id, has_earlier_acceptance=bool(valid))
    if request is None or _is_fulfilled(request, outcome, change, valid):
        return result
    if reason := _find_refusal_reason(request, outcome, change, offer_id):
        return result._replace(
            refusal=f"**Not accepted:** {quote_markdown(request.login)} pressed Accept, but {reason}"
        )
    record_keys = keys.select_record_keys(outcome.failing)
    acceptance = Acceptance(request.user_id, request.login, request.is_author, change.head_sha, record_keys)
    record = format_record(acceptance, _format_record_text(request.login, outcome.failing, change))
    return AcceptanceResult(ReviewOutcome(report, policy, keys.find_acceptors([*valid, acceptance])), record=record)


def _is_allowed(policy: Policy, is_author: bool) -> bool:
    return policy.accept_by == "anyone" or (policy.accept_by == "reviewer" and not is_author)


def _is_acceptable(outcome: ReviewOutcome, change: Change) -> bool:
    if change.is_merge_group or outcome.refused or outcome.policy.accept_by == "nobody":
        return False
    return outcome.conclusion == "failure" and all(finding.content_keys for finding in outcome.failing)


def _is_fulfilled(
    request: AcceptRequest, outcome: ReviewOutcome, change: Change, acceptances: Sequence[Acceptance]
) -> bool:
    """Whether the request needs no response, as after a repeated delivery or a second person's press."""
    if request.head_sha == change.head_sha:
        return outcome.conclusion != "failure"
    return any((item.user_id, item.head_sha) == (request.user_id, request.head_sha) for item in acceptances)


def _find_refusal_reason(request: AcceptRequest, outcome: ReviewOutcome, change: Change, offer_id: str) -> str:
    policy = outcome.policy
    if policy.accept_by == "nobody":
        return "the policy sets `accept_by: nobody`."
    if not request.has_write_access:
        return "has no write access to this repository."
    if not _is_allowed(policy, request.is_author):
        is_locked = "accept_by" in policy.locked
        location = "the organisation's policy, which locks it" if is_locked else f"`{POLICY_PATH}` on the base branch"
        return (
            "is the author of this pull request, and the policy requires a second person with write access."
            f" If there is none, set `accept_by: anyone` in {location}."
        )
    if request.head_sha != change.head_sha:
        return f"on `{request.head_sha[:7]}`, which is no longer the head. This is the review of the current head."
    if outcome.refused or not request.offer_id:
        return "a review that could not finish cannot be accepted."
    if request.offer_id != offer_id:
        return "the blocking findings have changed since that check ran. Read them below, then press it again."
    if request.is_record_rejected:
        return "GitHub rejected the comment that records it. If the conversation is locked, unlock it and press again."
    return ""


def _format_record_text(login: str, findings: list[Finding], change: Change) -> str:
    heading = f"**@{login} accepted {format_count(len(findings), 'finding')}** at `{change.head_sha[:7]}`."
    section = Section(heading, findings, partial(format_finding_item, change.locations))
    footer = (
        "<sub>This signed record covers only these findings, as they are now. To revoke it, delete this comment and"
        " re-run the `goesred` check.</sub>"
    )
    return f"{render_sections([section], _MAX_RECORD_TEXT_BYTES)}\n\n{footer}"
