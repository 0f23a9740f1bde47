"""Builds the current body of each review comment, including its markers."""

from collections import Counter
from collections.abc import Sequence

from goesred.model.results import Finding
from goesred.report.escaping import quote_markdown, truncate_text
from goesred.report.outcome import ReviewOutcome
from goesred_bot.plan.marker import Marker, compute_digest
from goesred_bot.plan.pairing import MarkerMatch, Thread
from goesred_bot.plan.suggestions import Suggestion
from goesred_bot.plan.types import CommentEdit
from goesred_bot.plan.wording import format_closed_comment, format_open_comment

_CLOSED_STATES = ("accepted", "ignored", "off", "fixed")  # a comment shows the first that any of its findings has


def list_open_findings(thread: Thread, outcome: ReviewOutcome) -> list[Finding]:
    return [item for item in thread.findings if not item.ignored and item.fingerprint not in outcome.accepted_by]


class CommentBodyBuilder:
    def __init__(self, outcome: ReviewOutcome, head_sha: str, commented_fingerprints: set[str]) -> None:
        """`commented_fingerprints` includes the findings that this plan comments on."""
        self._outcome, self._short_sha = outcome, head_sha[:7]
        self._sibling_counts = Counter(
            (finding.rule, key)
            for finding in outcome.report.findings
            if finding.status != "fixed" and finding.fingerprint not in commented_fingerprints
            for key in finding.match_keys
        )

    def build_new_body(self, findings: Sequence[Finding], suggestion: Suggestion | None) -> str:
        text = format_open_comment(findings, suggestion, self._outcome)
        digests = suggestion.lines_digest if suggestion else "", compute_digest(text)
        return _join_body([self._build_marker("open", finding, *digests) for finding in findings], text)

    def build_edit(self, thread: Thread, suggestion: Suggestion | None) -> CommentEdit | None:
        """Compare markers, not bodies: GitHub may normalize a body, and "Fixed in" must keep its first commit."""
        comment, old_markers = thread.comment, [match.marker for match in thread.matches]
        if len(thread.findings) < len(old_markers) and comment.path in self._outcome.report.unreadable:
            return None
        open_findings = list_open_findings(thread, self._outcome)
        text = format_open_comment(open_findings, suggestion, self._outcome) if open_findings else ""
        markers, resolutions = [], {}
        for match in thread.matches:
            state, resolution = self._resolve_state(match)
            resolutions[state] = resolution
            lines_digest, text_digest = match.marker.lines_digest, match.marker.text_digest
            if match.finding:
                text_digest = compute_digest(text) if state == "open" else text_digest
                markers.append(self._build_marker(state, match.finding, lines_digest, text_digest))
            else:
                markers.append(match.marker._replace(state=state))
        if markers == old_markers:
            return None
        if not open_findings:
            text = format_closed_comment(resolutions[min(resolutions, key=_CLOSED_STATES.index)], comment.body)
        return CommentEdit(comment.id, _join_body(markers, text))

    def _resolve_state(self, match: MarkerMatch) -> tuple[str, str]:
        """Return the marker's new state, and the sentence that a closed comment shows for it."""
        finding, policy = match.finding, self._outcome.policy
        if finding is None:
            is_excluded = policy.rules.get(match.marker.rule) == "off" or policy.excludes(match.path)
            if is_excluded and match.marker.state != "fixed":
                return "off", "**No longer checked:** the policy excludes this."
            return "fixed", f"✅ Fixed in `{self._short_sha}`."
        if login := self._outcome.accepted_by.get(finding.fingerprint):
            return "accepted", f"**Accepted** by {quote_markdown(login)}."
        if finding.ignored:
            source = "inline" if finding.ignored.inline else "by the policy"
            reason = quote_markdown(truncate_text(finding.ignored.reason))
            return "ignored", f"**Ignored** {source} as of `{self._short_sha}`: {reason}"
        return "open", ""

    def _build_marker(self, state: str, finding: Finding, lines_digest: str, text_digest: str) -> Marker:
        counts = {compute_digest(key): self._sibling_counts[finding.rule, key] for key in finding.match_keys}
        return Marker(state, finding.rule, compute_digest(finding.fingerprint), counts, lines_digest, text_digest)


def _join_body(markers: Sequence[Marker], text: str) -> str:
    return "\n".join([*map(str, markers), text])
