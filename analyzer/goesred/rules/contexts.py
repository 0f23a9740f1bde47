"""The inputs of rules. A rule's `scope` names the ones that it accepts."""

from collections.abc import Sequence, Set

from msgspec import Struct

from goesred.model.analysis import CaseAnalysis
from goesred.model.changes import SuiteChange
from goesred.model.runs import Run
from goesred.model.suite import Suite
from goesred.policy.document import Policy
from goesred.policy.ignores import Ignore


class SuiteContext:
    def __init__(self, suite: Suite, cases: Sequence[CaseAnalysis]) -> None:
        self.suite, self.cases = suite, [analysis for analysis in cases if analysis.case.is_counted]
        self.running_cases = [analysis for analysis in self.cases if not analysis.case.skipped_by]


class RepositoryContext(Struct, frozen=True):
    runs: Sequence[Run]
    suites: Sequence[tuple[Suite, Suite | None]]  # each with its version in the base, if this is the head
    policy: Policy  # the revision's own file, which need not be the one in force


class IgnoreContext(Struct, frozen=True):
    ignores: Sequence[Ignore]
    unused: Set[Ignore]  # those known to match nothing


class ChangeContext(Struct, frozen=True):
    changes: Sequence[SuiteChange]
