"""The check run's title and summary."""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.policy.document import POLICY_PATH, Policy
from goesred.report.conclusion import Conclusion, get_unfinished_conclusion
from goesred.report.escaping import render_markdown
from goesred.report.markdown_report import render_summary
from goesred.report.outcome import ReviewOutcome, format_severity_counts
from goesred.report.sections import join_paragraphs
from goesred_bot.plan.acceptance import AcceptanceResult
from goesred_bot.plan.types import Change, Plan
from goesred_bot.plan.wording import describe_acceptors

_RERUN_HINT = "To run the review again, choose **Re-run** on this check, or push a commit."


def plan_check(result: AcceptanceResult, change: Change) -> Plan:
    outcome = result.outcome
    headline = outcome.headline + ("; acceptance refused" if result.refusal else "")
    arguments = ["--base", f"origin/{change.base_ref}"]
    if outcome.policy.organization_layer:
        arguments += ["--policy", f"../.github/{POLICY_PATH}"]
    sentences = [*_describe_findings(result), *_describe_unanalyzed_parts(outcome)]
    summary = render_summary(outcome, arguments, change.locations, join_paragraphs(result.refusal, " ".join(sentences)))
    return Plan(
        outcome.conclusion,
        format_title(outcome.conclusion, headline),
        summary,
        has_blocking_findings=bool(outcome.failing),
        offer_id=result.offer_id,
        accepted_by=outcome.accepted_by,
        acceptance_record=result.record,
    )


def plan_failure(cause: Message, policy: Policy) -> Plan:
    """Return the plan for a review that could not finish."""
    conclusion = get_unfinished_conclusion(policy)
    reason = render_markdown(cause).rstrip(".")
    text = f"**The review could not finish**, so this change has not been checked. Cause: {reason}."
    return Plan(conclusion, format_title(conclusion, "the review could not finish"), f"{text}\n\n{_RERUN_HINT}")


def format_title(conclusion: Conclusion, headline: str) -> str:
    return f"{'Blocked' if conclusion == 'failure' else 'Not blocked'}: {headline}"


def _describe_findings(result: AcceptanceResult) -> Iterator[str]:
    """Yield the sentences that say whether the author has to act, and why."""
    outcome, policy = result.outcome, result.outcome.policy
    if outcome.failing and outcome.conclusion == "failure":
        blocking = [item for item in outcome.failing if policy.mode == "block" or item.rule == "invalid-policy"]
        yield f"**This change is blocked by {format_severity_counts(blocking, 'new ')}.**"
        if len(blocking) < len(outcome.listed):
            yield "The other findings do not block."
        if result.has_earlier_acceptance:
            yield "What blocks was added or changed after the earlier acceptance."
        if result.offer_id:
            yield f"If that is intended, {describe_acceptors(policy).lower()} can press **Accept** on this check."
    elif outcome.failing:
        counts = format_severity_counts(outcome.failing, "new ")
        yield f"**Nothing blocks in `{policy.mode}` mode.** In `block` mode, {counts} would."
    elif outcome.accepted:
        logins = ", ".join(f"`{login}`" for login in sorted(set(outcome.accepted_by.values())))
        yield f"**{logins} accepted {format_severity_counts(outcome.accepted, 'new ')}** that would otherwise block."
    elif outcome.listed:
        yield "The findings below do not block."
    elif outcome.is_untouched:
        yield "This change touches no eval suite."
    elif not outcome.incomplete:
        yield "This change adds no finding."


def _describe_unanalyzed_parts(outcome: ReviewOutcome) -> Iterator[str]:
    if outcome.refused:
        effect = ", and that blocks" if get_unfinished_conclusion(outcome.policy) == "failure" else ""
        yield f"**The review of a suite could not finish{effect}.** *Not analysed* gives the cause."
        yield f"If the suite exceeds a limit, make it smaller or `exclude` it in the policy. {_RERUN_HINT}"
    elif outcome.list_unanalyzed_parts():
        yield "What is listed under *Not analysed* has not been checked."
