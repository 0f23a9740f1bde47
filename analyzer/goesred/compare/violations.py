"""Decides which of the head's violations the change introduced."""

from collections.abc import Hashable, Sequence, Set

from msgspec import Struct

from goesred.compare.matching import KeyFunction, match_by_keys
from goesred.compare.pairing import Pairing
from goesred.model.analysis import CaseAnalysis
from goesred.model.case import CaseKey
from goesred.model.violations import Cause, Violation, get_highest_rank, group_by_cause


class ViolationDiff(Struct, frozen=True):
    """Each inner list contains the violations of one finding."""

    new: list[list[Violation]]
    existing: list[list[Violation]]
    fixed: dict[Cause, list[Violation]]  # the base's


def compare_violations(
    base: Sequence[Violation], head: Sequence[Violation], pairing: Pairing, regressed_cases: Set[CaseAnalysis]
) -> ViolationDiff:
    """A cause is new if the base lacks it or has it at a lower severity. Each of `regressed_cases` is new anyway."""
    base_causes, head_causes = group_by_cause(base), group_by_cause(head)
    ancestors = _match_causes(base_causes, head_causes, pairing)
    base_ranks = {cause: get_highest_rank(base_causes[cause]) for cause in {*causes for causes in ancestors.values()}}
    diff = ViolationDiff([], [], {cause: group for cause, group in base_causes.items() if cause not in base_ranks})
    old_groups: list[list[Violation]] = []
    for cause, group in head_causes.items():
        if violations := [item for item in group if not item.is_symptom and not item.suppression]:
            rank = get_highest_rank(item for item in violations if not _was_constant(item, pairing))
            is_old = cause in ancestors and rank <= max(base_ranks[old] for old in ancestors[cause])
            (old_groups if is_old else diff.new).append(violations)

    unreported = regressed_cases - {item.analysis for group in diff.new for item in group if item.explains_verdict}
    for group in old_groups:
        regressions = {item.analysis: item for item in group if item.analysis in unreported and item.explains_verdict}
        if regressions:
            diff.new.append([item.move_to_case() for item in regressions.values()])
            unreported -= regressions.keys()
        if existing := [item for item in group if item.analysis not in regressions]:
            diff.existing.append(existing)
    return diff


def _match_causes(
    base: dict[Cause, list[Violation]], head: dict[Cause, list[Violation]], pairing: Pairing
) -> dict[Cause, set[Cause]]:
    """Map each head cause to the base causes that it continues: through paired cases, or else by content."""
    ancestors: dict[Cause, set[Cause]] = {}
    base_by_case = _group_by_case(base)
    for (key, rule), violations in _group_by_case(head).items():
        if earlier := base_by_case.get((pairing.base_keys.get(key, ()), rule)):
            is_single = len(earlier) == len(violations) == 1
            pairs = [(earlier[0], violations[0])] if is_single else match_by_keys(earlier, violations, _KEYS_IN_CASE)[0]
            for old, new in pairs:
                ancestors.setdefault(new.cause, set()).add(old.cause)
    base_shared, head_shared = (
        [group[0] for cause, group in causes.items() if cause not in matched and any(item.is_shared for item in group)]
        for causes, matched in ((base, {*causes for causes in ancestors.values()}), (head, ancestors.keys()))
    )
    for old, new in match_by_keys(base_shared, head_shared, _KEYS_OUTSIDE_CASES).pairs:
        ancestors[new.cause] = {old.cause}
    return ancestors


def _get_content(violation: Violation) -> Hashable:
    return violation.subject, violation.assertion and violation.assertion.identity_key


_KEYS_IN_CASE: list[KeyFunction[Violation]] = [
    _get_content,
    lambda violation: violation.subject,
    lambda violation: violation.is_shared,
    lambda _: "",
]
_KEYS_OUTSIDE_CASES: list[KeyFunction[Violation]] = [
    lambda violation: (violation.rule, violation.location.file, _get_content(violation)),
    lambda violation: (violation.rule, _get_content(violation)),
]


def _group_by_case(causes: dict[Cause, list[Violation]]) -> dict[tuple[CaseKey, object], list[Violation]]:
    """Group by case and rule, counting each cause once for each use in the case, however many suites load it."""
    groups: dict[tuple[CaseKey, object], list[Violation]] = {}
    for violations in causes.values():
        first_analyses: dict[CaseKey, CaseAnalysis] = {}
        for violation in violations:
            if analysis := violation.analysis:
                key = analysis.case.key
                if first_analyses.setdefault(key, analysis) is analysis:
                    groups.setdefault((key, violation.rule), []).append(violation)
    return groups


def _was_constant(violation: Violation, pairing: Pairing) -> bool:
    """Fixing a case that was always red or always green reveals its lesser faults; it does not add them."""
    earlier = pairing.get_base_analyses(violation.analysis) if violation.analysis else []
    return any(analysis.verdict in ("cannot-pass", "cannot-fail") for analysis in earlier)
