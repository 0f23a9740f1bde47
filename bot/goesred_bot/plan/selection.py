"""Decides which findings get a new comment."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goesred.model.results import Finding
from goesred.report.outcome import ReviewOutcome
from goesred_bot.plan.anchors import AnchorFinder
from goesred_bot.plan.pairing import Thread
from goesred_bot.plan.suggestions import Suggestion, SuggestionBuilder
from goesred_bot.plan.types import Anchor

MAX_COMMENTS = 20
MAX_COMMENTS_PER_RULE_AND_FILE = 3
# Their warnings are numerous and alike, so a pull request gets one comment for each.
_REPETITIVE_RULES = frozenset(["graded-assertion-without-threshold", "provider-not-pinned"])


class CommentDraft(NamedTuple):
    findings: list[Finding]
    anchor: Anchor
    suggestion: Suggestion | None


class CommentSelector:
    """Open comments count toward the limits, so a push that fixes nothing adds no comment."""

    def __init__(self, outcome: ReviewOutcome, anchor_finder: AnchorFinder, builder: SuggestionBuilder) -> None:
        self._anchor_finder, self._suggestion_builder = anchor_finder, builder
        self._uncommented = {item.fingerprint: item for item in outcome.new if item.severity != "info"}
        self._blocking_fingerprints = {finding.fingerprint for finding in outcome.failing}
        self._open_count = 0
        self._counts: Counter[tuple[str, str]] = Counter()  # by rule and file
        self._warned_rules: set[str] = set()

    def add_thread(self, thread: Thread, suggestion: Suggestion | None) -> None:
        """Count a posted comment."""
        if findings := [item for item in thread.findings if item.fingerprint in self._uncommented]:
            self._count_comment(findings, suggestion)
        else:
            self._warned_rules.add(thread.matches[0].marker.rule)

    def select_comments(self) -> Iterator[CommentDraft]:
        """Yield the suggestions that clear blocking findings, then the other comments by severity."""
        findings = list(self._uncommented.values())
        suggestions = list(self._suggestion_builder.build_suggestions(findings, self._blocking_fingerprints))
        suggestions_by_fingerprint = {item.fingerprint: each for each in suggestions for item in each.findings}
        first_findings = [each.findings[0] for each in suggestions if self._is_blocking(each.findings)]
        for finding in first_findings + findings:
            if self._open_count >= MAX_COMMENTS:
                return
            suggestion = suggestions_by_fingerprint.get(finding.fingerprint)
            members = suggestion.findings if suggestion else [finding]
            if finding.fingerprint not in self._uncommented or self._is_over_limit(members, suggestion):
                continue
            if anchor := suggestion.anchor if suggestion else self._anchor_finder.find_finding_anchor(finding):
                self._count_comment(members, suggestion)
                yield CommentDraft(members, anchor, suggestion)

    def _is_blocking(self, findings: Sequence[Finding]) -> bool:
        return any(finding.fingerprint in self._blocking_fingerprints for finding in findings)

    def _is_repetitive_warning(self, findings: Sequence[Finding]) -> bool:
        is_warning = all(finding.severity == "warning" for finding in findings) and not self._is_blocking(findings)
        return is_warning and findings[0].rule in _REPETITIVE_RULES

    def _is_over_limit(self, findings: Sequence[Finding], suggestion: Suggestion | None) -> bool:
        rule, file = findings[0].rule, findings[0].file
        if suggestion and self._is_blocking(findings):
            return False
        is_repeated = rule in self._warned_rules and self._is_repetitive_warning(findings)
        return is_repeated or self._counts[rule, file] >= MAX_COMMENTS_PER_RULE_AND_FILE

    def _count_comment(self, findings: Sequence[Finding], suggestion: Suggestion | None) -> None:
        self._open_count += 1
        self._counts[findings[0].rule, findings[0].file] += not (suggestion and self._is_blocking(findings))
        if self._is_repetitive_warning(findings):
            self._warned_rules.add(findings[0].rule)
        for finding in findings:
            self._uncommented.pop(finding.fingerprint, None)
