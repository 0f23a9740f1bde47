"""Pairs the suites of two revisions, by path or else by the cases that they share."""

from collections import Counter
from collections.abc import Hashable, Mapping

from goesred.model.case import Case
from goesred.model.revision import SuiteAnalysis


def find_base_paths(base: Mapping[str, SuiteAnalysis], head: Mapping[str, SuiteAnalysis]) -> dict[str, str]:
    """Map each head suite to itself in the base, or to the deleted suite with which it shares the most cases."""
    base_paths = {path: path for path in head if path in base}
    deleted = {_get_signature(case): path for path in base if path not in head for case in base[path].suite.cases}
    for path in head.keys() - base.keys() if deleted else ():
        shared = Counter(filter(None, (deleted.get(_get_signature(case)) for case in head[path].suite.cases)))
        if shared:
            base_paths[path] = shared.most_common(1)[0][0]
    return base_paths


def _get_signature(case: Case) -> Hashable:
    return case.title, str(case.own_variables), *(assertion.identity_key for assertion in case.assertions)
