"""Builds the plan for one review."""

from collections.abc import Sequence
from dataclasses import replace

from goesred.messages import format_count
from goesred.model.results import Report
from goesred.policy.document import Policy
from goesred.report.outcome import ReviewOutcome, format_severity_counts
from goesred_bot.plan.acceptance import AcceptRequest, apply_acceptances
from goesred_bot.plan.acceptance_record import Acceptance
from goesred_bot.plan.anchors import AnchorFinder
from goesred_bot.plan.bodies import CommentBodyBuilder, list_open_findings
from goesred_bot.plan.check import plan_check
from goesred_bot.plan.conversation import plan_conversation
from goesred_bot.plan.pairing import pair_comments
from goesred_bot.plan.selection import CommentDraft, CommentSelector
from goesred_bot.plan.suggestions import SuggestionBuilder
from goesred_bot.plan.types import Change, NewComment, Plan, PostedComment
from goesred_bot.plan.wording import build_annotation

MAX_ANNOTATIONS = 1_000  # every 50 cost one request, and GitHub allows 80 writes a minute


def plan_review(
    report: Report,
    policy: Policy,
    change: Change,
    posted_comments: Sequence[PostedComment],
    acceptances: Sequence[Acceptance] = (),
    accept_request: AcceptRequest | None = None,
    *,
    may_comment: bool,
) -> Plan:
    """If `may_comment` is false, annotations replace new review comments. Posted comments are still updated."""
    result = apply_acceptances(report, policy, change, acceptances, accept_request)
    outcome, plan = result.outcome, plan_check(result, change)
    if policy.mode == "observe":
        return plan
    anchor_finder = AnchorFinder(change.patches)
    suggestion_builder = SuggestionBuilder(change.head_files, anchor_finder)
    selector = CommentSelector(outcome, anchor_finder, suggestion_builder)
    threads = []
    for thread in pair_comments(posted_comments, report):
        lines_digest = thread.matches[0].marker.lines_digest
        suggestion = suggestion_builder.rebuild_suggestion(list_open_findings(thread, outcome), lines_digest)
        selector.add_thread(thread, suggestion)
        threads.append((thread, suggestion))
    drafts = list(selector.select_comments()) if may_comment else []

    commented = [*thread.findings for thread, _ in threads] + [*draft.findings for draft in drafts]
    commented_fingerprints = {finding.fingerprint for finding in commented}
    uncommented = [finding for finding in outcome.new if finding.fingerprint not in commented_fingerprints]
    builder = CommentBodyBuilder(outcome, change.head_sha, commented_fingerprints)
    return replace(
        plan,
        annotations=list(map(build_annotation, uncommented[:MAX_ANNOTATIONS])),
        review_body=_format_review_body(outcome, change, drafts) if drafts else "",
        comments=[NewComment(item.anchor, builder.build_new_body(item.findings, item.suggestion)) for item in drafts],
        edits=[edit for thread, suggestion in threads if (edit := builder.build_edit(thread, suggestion))],
        conversation=None if change.is_merge_group else plan_conversation(outcome, change),
    )


def _format_review_body(outcome: ReviewOutcome, change: Change, drafts: Sequence[CommentDraft]) -> str:
    """A submitted review cannot be deleted, so it names its commit and stays true after later pushes."""
    sentences = [f"Eval tests at `{change.head_sha[:7]}`: {format_severity_counts(outcome.listed, 'new ')}."]
    if len(suggested := [draft for draft in drafts if draft.suggestion]) > 1:
        fixed = format_severity_counts([*draft.findings for draft in suggested])
        sentences.append(
            f"The {format_count(len(suggested), 'suggestion')} below fix {fixed}; to apply them in one commit, choose"
            " **Add suggestion to batch** under *Files changed*."
        )
    return " ".join([*sentences, "The `goesred` check has the full report."])
