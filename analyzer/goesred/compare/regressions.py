"""Finds the cases that a change makes unable to fail. No old finding or old ignore covers these."""

from collections.abc import Sequence
from enum import IntEnum

from goesred.compare.pairing import Pairing
from goesred.model.analysis import CaseAnalysis
from goesred.model.violations import Violation


class _Strictness(IntEnum):
    NEVER_FAILS = 0
    ACCEPTS_ANY_TEXT = 1
    CAN_FAIL = 2


def find_regressed_cases(base: Sequence[Violation], head: Sequence[Violation], pairing: Pairing) -> set[CaseAnalysis]:
    """Return the head's cases that cannot fail or accept any text, and that were stricter or absent in the base."""
    head_cases = {violation.analysis for violation in head}
    lenient = {violation.analysis for violation in (*base, *head) if violation.rule.is_fallback}

    def get_strictness(analysis: CaseAnalysis) -> _Strictness:
        if analysis.verdict == "cannot-fail" and (analysis.outcomes.always_passes or analysis.case.skipped_by):
            return _Strictness.NEVER_FAILS
        is_lenient = analysis.verdict == "cannot-fail" or analysis in lenient
        return _Strictness.ACCEPTS_ANY_TEXT if is_lenient else _Strictness.CAN_FAIL

    return {
        analysis
        for analysis in head_cases
        if analysis
        and not analysis.case.is_implicit
        and (strictness := get_strictness(analysis)) < _Strictness.CAN_FAIL
        and all(strictness < get_strictness(old) for old in pairing.get_base_analyses(analysis))
    }
