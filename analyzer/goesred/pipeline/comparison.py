"""Compares two analysed revisions."""

from collections.abc import Sequence

from msgspec.structs import replace

from goesred.compare.changes.successors import find_successor_suites, pair_cases_per_suite
from goesred.compare.changes.suites import find_changes
from goesred.compare.gates import align_gate_violations, compare_gates
from goesred.compare.pairing import Pairing
from goesred.compare.regressions import find_regressed_cases
from goesred.compare.unknown_base import UnknownBase
from goesred.compare.violations import compare_violations
from goesred.model.revision import Revision
from goesred.model.violations import group_by_cause
from goesred.pipeline.assessment import Assessment, group_ignored
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.suppression import Suppressor, find_added_ignores
from goesred.policy.ignores import Ignore
from goesred.rules.contexts import ChangeContext
from goesred.rules.registry import apply_rules


def compare_revisions(
    context: ReviewContext,
    base: Revision,
    head: Revision,
    base_ignores: Sequence[Ignore],
    head_ignores: Sequence[Ignore],
) -> Assessment:
    pairing = Pairing(base.iterate_cases(), head.iterate_cases(), context.changed_paths)
    base_violations, violations = align_gate_violations(base, head).list_violations(), head.list_violations()
    regressed_cases = find_regressed_cases(base_violations, violations, pairing)
    added_ignores = find_added_ignores(base_ignores, head_ignores, pairing.base_keys)
    suppressor = Suppressor(context.policy, head_ignores, added_ignores)
    suppressor.apply_ignores(violations, regressed_cases)

    diff = compare_violations(base_violations, violations, pairing, regressed_cases)
    assessment = Assessment({"existing": diff.existing, "unknown": [], "new": []}, added_ignores)
    unknown_base = UnknownBase(base, head, pairing, context.changed_paths)
    for group in diff.new:
        assessment.groups[unknown_base.get_status(group)].append(group)

    introduced = [*group for group in assessment.groups["new"]]
    introduced += [item for item in violations if item.suppression and item.suppression.added]
    gate_weakenings, gate_changes = compare_gates(base, head, pairing.base_keys)
    matching = pair_cases_per_suite(pairing)
    successors = find_successor_suites(base, head, matching.pairs)
    changes = list(find_changes(base, head, matching, successors, introduced, context.requirements))
    weakenings = apply_rules(ChangeContext([*changes, *gate_weakenings]))
    suppressor.apply_ignores(weakenings)
    assessment.groups["new"] += group_by_cause(item for item in weakenings if not item.suppression).values()
    assessment.groups["ignored"] = group_ignored(violations + weakenings)

    unreadable = _find_unreadable_paths(base, head, context.changed_paths)
    fixed = (*group for group in diff.fixed.values() if group[0].rule.reports_fixed)
    reported = (item for item in fixed if not item.is_symptom and item.location.file not in unreadable)
    assessment.groups["fixed"] = list(group_by_cause(reported).values())
    renamed = frozenset(successors.keys() - head.suites.keys())
    return replace(
        assessment, unreadable_paths=unreadable, gate_changes=gate_changes, changes=changes, renamed_paths=renamed
    )


def _find_unreadable_paths(base: Revision, head: Revision, changed_paths: set[str]) -> frozenset[str]:
    """Return the files that a suite which is broken at head may use but did not read in full."""
    paths: set[str] = set()
    for path, (suite, _, _) in head.suites.items():
        if suite.refusal or suite.problems.load_errors or suite.problems.unread:
            base_suite = base.get_suite(path)
            used = suite.dependencies.paths | (base_suite.dependencies.paths if base_suite else set())
            paths |= used - suite.dependencies.sources.keys() if suite.is_parsed else used | changed_paths
            paths |= {error.location.file for error in suite.problems.load_errors}
    return frozenset(path for path in paths if path in head.tree.entries)
