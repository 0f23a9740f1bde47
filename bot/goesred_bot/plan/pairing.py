"""Pairs each marker of a posted comment with the current finding that it is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from goesred.model.results import Finding, Report
from goesred_bot.plan.marker import Marker, compute_digest, parse_markers
from goesred_bot.plan.types import PostedComment

_WINDOW_RADIUS = 100


@dataclass(slots=True)
class MarkerMatch:
    path: str
    marker: Marker
    finding: Finding | None = None


class Thread(NamedTuple):
    comment: PostedComment
    matches: list[MarkerMatch]

    @property
    def findings(self) -> list[Finding]:
        return [match.finding for match in self.matches if match.finding]


def pair_comments(posted_comments: Sequence[PostedComment], report: Report) -> list[Thread]:
    """Pair by fingerprint. Editing a case changes its fingerprint, so the rest pair one to one by match keys."""
    threads = [
        Thread(comment, [MarkerMatch(comment.path, marker) for marker in markers])
        for comment in posted_comments
        if (markers := parse_markers(comment.body))
    ]
    if not (matches := [*thread.matches for thread in threads]):
        return []
    unpaired_findings = {compute_digest(f.fingerprint): f for f in report.findings if f.status != "fixed"}
    for match in matches:
        match.finding = unpaired_findings.get(match.marker.fingerprint_digest)
    for match in matches:
        unpaired_findings.pop(match.marker.fingerprint_digest, None)
    unpaired_matches = [match for match in matches if match.finding is None]
    for rule in {match.marker.rule for match in unpaired_matches}:
        findings = [finding for finding in unpaired_findings.values() if finding.rule == rule]
        findings.sort(key=lambda finding: finding.status == "existing")
        _pair_by_match_keys([match for match in unpaired_matches if match.marker.rule == rule], findings)
    return threads


def _pair_by_match_keys(matches: list[MarkerMatch], findings: list[Finding]) -> None:
    """Set `finding` on `matches`, best match first.

    Many cases may share one rubric. When the commented one is fixed, its uncommented siblings must not inherit the
    comment, so a key counts only while more findings have it than the marker's sibling count.
    """
    key_sets = [set(map(compute_digest, finding.match_keys)) for finding in findings]
    indexes_by_key: dict[str, set[int]] = defaultdict(set)
    for index, keys in enumerate(key_sets):
        for key in keys:
            indexes_by_key[key].add(index)
    sorted_indexes = {key: sorted(indexes) for key, indexes in indexes_by_key.items()}
    candidates = []
    for match_index, match in enumerate(matches):
        is_closed = match.marker.state in ("fixed", "off")
        # A new case that only reuses the rubric of a fixed one gets its own comment.
        min_shared_count = min(2, len(match.marker.sibling_counts)) if is_closed else 1
        sibling_counts = match.marker.sibling_counts
        keys = {key for key, count in sibling_counts.items() if len(indexes_by_key[key]) > count}
        for index in {*_slice_window(sorted_indexes[key], match_index) for key in keys}:
            if (shared_count := len(key_sets[index] & sibling_counts.keys())) >= min_shared_count:
                candidates.append((-shared_count, is_closed, findings[index].file != match.path, match_index, index))
    for *_, match_index, index in sorted(candidates):
        match = matches[match_index]
        sibling_counts = match.marker.sibling_counts
        if match.finding is None and any(
            index in indexes_by_key[key] and len(indexes_by_key[key]) > sibling_counts[key]
            for key in key_sets[index] & sibling_counts.keys()
        ):
            match.finding = findings[index]
            for key in key_sets[index]:
                indexes_by_key[key].remove(index)


def _slice_window(indexes: list[int], position: int) -> list[int]:
    """Bound the work for a key that thousands of findings share. Markers and findings are both in file order."""
    end = min(position, len(indexes)) + _WINDOW_RADIUS
    return indexes[max(end - 2 * _WINDOW_RADIUS, 0) : end]
