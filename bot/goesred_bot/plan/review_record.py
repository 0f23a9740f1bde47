"""What the history records about one review. It contains digests, rule ids and logins, but no repository text."""

import hashlib
from collections.abc import Container
from typing import Literal, NamedTuple

from goesred.model.results import Finding, Severity
from goesred.policy.document import POLICY_PATH
from goesred.report.outcome import ReviewOutcome

type FindingState = Literal["open", "accepted", "ignored"]


class FindingRecord(NamedTuple):
    fingerprint: str
    rule: str
    severity: Severity
    match_keys: tuple[str, ...]
    file_digest: str
    state: FindingState
    is_blocking: bool  # in `block` mode, it fails the check unless it is accepted
    accepted_by: str | None


class ReviewRecord(NamedTuple):
    findings: tuple[FindingRecord, ...]
    # Why an earlier finding can be absent from `findings` without having been fixed:
    unreadable_file_digests: frozenset[str] = frozenset()
    excluded_file_digests: frozenset[str] = frozenset()
    disabled_rules: frozenset[str] = frozenset()
    edits_policy: bool = False


def create_review_record(outcome: ReviewOutcome, changed_paths: set[str]) -> ReviewRecord:
    report, policy = outcome.report, outcome.policy
    failing = {finding.fingerprint for finding in outcome.failing}
    findings = (finding for finding in report.findings if finding.status in ("new", "ignored"))
    return ReviewRecord(
        tuple(_create_finding_record(finding, failing, outcome) for finding in findings),
        frozenset(map(_hash_path, report.unreadable)),
        frozenset(map(_hash_path, filter(policy.excludes, changed_paths))),
        frozenset(rule for rule, level in policy.rules.items() if level == "off"),
        POLICY_PATH in changed_paths,
    )


def _create_finding_record(finding: Finding, failing: Container[str], outcome: ReviewOutcome) -> FindingRecord:
    accepted_by = outcome.accepted_by.get(finding.fingerprint)
    return FindingRecord(
        finding.fingerprint,
        finding.rule,
        finding.severity,
        finding.match_keys,
        _hash_path(finding.file),
        "ignored" if finding.status == "ignored" else "accepted" if accepted_by else "open",
        accepted_by is not None or finding.fingerprint in failing,
        accepted_by,
    )


def _hash_path(path: str) -> str:
    return hashlib.blake2b(path.encode(errors="surrogatepass"), digest_size=4).hexdigest()
