"""Follows the findings of a pull request from one review to the next."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from goesred_bot.plan.review_record import FindingRecord, ReviewRecord
from goesred_bot.store.history.schema import OUTCOMES, Outcome

UNRESOLVED_OUTCOMES: Mapping[str, Outcome] = {"open": "open", "merged": "merged", "closed": "abandoned"}  # by state


class FindingRow(NamedTuple):
    fingerprint: str
    rule: str
    severity: str
    match_keys: str
    file_digest: str
    is_blocking: bool
    outcome: Outcome
    accepted_by: str | None

    @property
    def is_unresolved(self) -> bool:
        return self.outcome in UNRESOLVED_OUTCOMES.values()


def apply_review(rows: Iterable[FindingRow], review: ReviewRecord, *, is_same_head: bool) -> list[FindingRow]:
    """Return the rows of a pull request after `review`. `is_same_head` means that there was no push in between."""
    unmatched = {row.fingerprint: row for row in rows}
    earlier_rows = _match_findings(review.findings, unmatched)
    updated = []
    for finding in review.findings:
        earlier = earlier_rows.get(finding.fingerprint)
        if earlier or finding.state != "ignored":
            is_blocking = finding.is_blocking or bool(earlier and earlier.is_blocking)
            identity = finding.fingerprint, finding.rule, finding.severity, " ".join(finding.match_keys)
            updated.append(FindingRow(*identity, finding.file_digest, is_blocking, finding.state, finding.accepted_by))
    for row in unmatched.values():
        if row.outcome in ("fixed", "ignored") or row.file_digest in review.unreadable_file_digests:
            updated.append(row)
            continue
        is_silenced = row.rule in review.disabled_rules or row.file_digest in review.excluded_file_digests
        updated.append(row._replace(outcome="ignored" if is_same_head or is_silenced else "fixed", accepted_by=None))
    return updated


def apply_pull_state(rows: Iterable[FindingRow], state: str) -> list[FindingRow]:
    return [row._replace(outcome=UNRESOLVED_OUTCOMES[state]) if row.is_unresolved else row for row in rows]


def get_pull_outcome(rows: Iterable[FindingRow]) -> Outcome | None:
    return max((row.outcome for row in rows if row.is_blocking), key=OUTCOMES.index, default=None)


def _match_findings(findings: Iterable[FindingRecord], unmatched: dict[str, FindingRow]) -> dict[str, FindingRow]:
    """Return the earlier row for each fingerprint in `findings` that has one, and remove it from `unmatched`.

    An edit to a case changes the fingerprint but keeps a match key, and must not count as a fix.
    """
    matches = {item.fingerprint: unmatched.pop(item.fingerprint) for item in findings if item.fingerprint in unmatched}
    candidates: dict[str, list[str]] = {}
    for row in unmatched.values():
        for key in row.match_keys.split() if row.outcome != "fixed" else ():
            candidates.setdefault(key, []).append(row.fingerprint)
    for finding in findings:
        for key in finding.match_keys:
            while candidates.get(key) and finding.fingerprint not in matches:
                if earlier := unmatched.pop(candidates[key].pop(), None):
                    matches[finding.fingerprint] = earlier
    return matches
