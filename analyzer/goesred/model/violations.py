"""Rules and what they report. The violations that share a cause become one finding."""

from collections.abc import Callable, Iterable, Sequence
from types import UnionType
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from goesred.location import Location
from goesred.messages import Message
from goesred.model.analysis import CaseAnalysis
from goesred.model.assertion import Assertion
from goesred.model.changes import SuiteChange
from goesred.model.diagnostics import IgnoredKey, Repair
from goesred.model.results import SEVERITY_RANK, Severity, Suppression
from goesred.model.rule_ids import RuleId

type Cause = tuple[object, ...]
type Weakening = Literal["assertions", "thresholds", "cases"]


class Rule[Context](Struct, eq=False):
    id: RuleId
    scope: type[Context] | UnionType  # the context that `find_violations` accepts
    find_violations: Callable[[Context], Iterable[Violation]]
    supersedes: tuple[Weakening, ...] = ()  # the weakenings that a new violation explains, so they are not reported
    missing_keys: tuple[str, ...] = ()  # a violation is a symptom if the case lost one of these to an ignored key
    missing_assertion_keys: tuple[str, ...] = ()  # likewise, for a key inside the offending assertion
    is_fallback: bool = False  # not reported for a case that has an error
    is_about_change: bool = False  # an inline ignore covers its whole file, and only in the change that adds it
    reports_fixed: bool = True  # a violation that only the base has is listed as fixed


class Violation(Struct, eq=False):
    rule: Rule[Any]
    severity: Severity
    location: Location
    subject: str  # identifies the problem regardless of its location; part of the stored fingerprint
    message: Message
    fix: Message
    analysis: CaseAnalysis | None = None  # the affected case
    assertion: Assertion | None = None
    witness: Message | None = None
    repair: Repair | None = None
    case_count: int = 0  # affected cases, if `analysis` is None
    is_per_file: bool = False  # one finding covers all such violations in the file
    details: tuple[Message, ...] = ()
    ignored_key: IgnoredKey | None = None
    is_symptom: bool = False  # of another violation: not reported, and not new once that one is fixed
    suppression: Suppression | None = None
    suite_path: str = ""
    in_base: bool = False  # `location` refers to the base revision
    changes: Sequence[SuiteChange] = ()  # the edits that it reports

    @property
    def cause(self) -> Cause:
        location = self.location
        if self.is_per_file:
            return self.rule, location.file
        return self.rule, location.file, location.line, location.column, self.subject

    @property
    def is_shared(self) -> bool:
        """Whether the cause is outside the case: in `defaultTest`, an anchor, a provider list or a header."""
        if self.analysis is None or self.analysis.case.is_implicit:
            return True
        case_location = self.analysis.case.location
        first, last = case_location.span
        return self.location.file != case_location.file or not first <= self.location.line <= last

    @property
    def explains_verdict(self) -> bool:
        """Whether it can be the reason that its case cannot fail, or accepts any text."""
        cannot_fail = self.analysis is not None and self.analysis.verdict == "cannot-fail"
        return self.rule.is_fallback or (cannot_fail and self.severity == "error")

    def move_to_case(self) -> Violation:
        """Return a copy that is located at the affected case."""
        if self.analysis is None or not self.is_shared:
            return replace(self, is_per_file=False)
        file, line = self.location.file, self.location.line
        effect = "cannot fail" if self.analysis.verdict == "cannot-fail" else "accepts any text"
        message = Message(t"This test {effect:literal}, because of line {line} of {file}. {self.message}")
        return replace(self, location=self.analysis.case.location, message=message, repair=None)


def get_highest_rank(violations: Iterable[Violation]) -> int:
    return max((SEVERITY_RANK[violation.severity] for violation in violations), default=-1)


def group_by_cause(violations: Iterable[Violation]) -> dict[Cause, list[Violation]]:
    groups: dict[Cause, list[Violation]] = {}
    for violation in violations:
        groups.setdefault(violation.cause, []).append(violation)
    return groups
