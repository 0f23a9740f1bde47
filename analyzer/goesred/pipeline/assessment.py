"""The status of each violation of the head."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from goesred.model.changes import SuiteChange
from goesred.model.results import GateChange, Status
from goesred.model.revision import Revision
from goesred.model.violations import Violation, group_by_cause
from goesred.pipeline.suppression import Suppressor
from goesred.policy.document import Policy
from goesred.policy.ignores import Ignore


class Assessment(Struct, frozen=True):
    # The violations of each finding. Existing ones come first, so that a new copy does not take their fingerprint.
    groups: dict[Status, list[list[Violation]]]
    added_ignores: Sequence[Ignore] = ()
    unreadable_paths: frozenset[str] = frozenset()
    gate_changes: Sequence[GateChange] = ()
    changes: Sequence[SuiteChange] = ()
    renamed_paths: frozenset[str] = frozenset()  # of the base's suites


def assess_without_base(head: Revision, inline_ignores: Sequence[Ignore], policy: Policy) -> Assessment:
    violations = head.list_violations()
    Suppressor(policy, inline_ignores).apply_ignores(violations)
    new = group_by_cause(item for item in violations if not item.is_symptom and not item.suppression)
    return Assessment({"new": list(new.values()), "ignored": group_ignored(violations)})


def group_ignored(violations: Iterable[Violation]) -> list[list[Violation]]:
    """Split the violations of one cause by whether the change added their ignore."""
    groups: dict[object, list[Violation]] = {}
    for violation in violations:
        if violation.suppression and not violation.is_symptom:
            groups.setdefault((violation.cause, violation.suppression.added), []).append(violation)
    return list(groups.values())
