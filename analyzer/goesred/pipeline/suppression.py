"""Applies ignores to the head's violations."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set

from goesred.model.analysis import CaseAnalysis
from goesred.model.case import CaseKey
from goesred.model.results import Suppression
from goesred.model.violations import Violation
from goesred.policy.document import Policy
from goesred.policy.ignores import Ignore, IgnoreIndex, list_policy_ignores
from goesred.rules.registry import RULES

_CHANGE_RULES = {rule.id for rule in RULES.values() if rule.is_about_change}


def find_added_ignores(
    base: Iterable[Ignore], head: Iterable[Ignore], base_keys: Mapping[CaseKey, CaseKey]
) -> list[Ignore]:
    """An ignore that now belongs to another case counts as added. `base_keys` maps head cases to base cases."""

    def get_identity(ignore: Ignore, case_key: Hashable) -> Hashable:
        return ignore.rule, ignore.reason, None if ignore.rule in _CHANGE_RULES else case_key

    unmatched = Counter(get_identity(ignore, ignore.case and ignore.case.key) for ignore in base)
    added = []
    for ignore in head:
        identity = get_identity(ignore, ignore.case and base_keys.get(ignore.case.key, ()))
        unmatched[identity] -= 1
        if unmatched[identity] < 0:
            added.append(ignore)
    return added


class Suppressor:
    def __init__(self, policy: Policy, inline_ignores: Sequence[Ignore], added_ignores: Iterable[Ignore] = ()) -> None:
        self._added = set(added_ignores)
        honored = [ignore for ignore in inline_ignores if ignore.rule not in _CHANGE_RULES or ignore in self._added]
        self._is_empty = not honored and not policy.ignores
        self._index = IgnoreIndex(honored + list_policy_ignores(policy))

    def apply_ignores(self, violations: Iterable[Violation], regressed_cases: Set[CaseAnalysis] = frozenset()) -> None:
        """Set `suppression` on each covered violation. An old comment does not cover one of `regressed_cases`."""
        for violation in () if self._is_empty else violations:
            for ignore in self._index.find_covering(violation):
                is_added = ignore in self._added
                if (
                    ignore.entry
                    or is_added
                    or not (violation.analysis in regressed_cases and violation.explains_verdict)
                ):
                    violation.suppression = Suppression(ignore.reason, ignore.entry is None, is_added)
                    break
