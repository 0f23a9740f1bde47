"""The base or the head of a change, after analysis."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from goesred.model.analysis import CaseAnalysis
from goesred.model.runs import Run
from goesred.model.suite import Suite
from goesred.model.violations import Violation
from goesred.repository.tree import Tree


class SuiteAnalysis(NamedTuple):
    suite: Suite
    cases: Sequence[CaseAnalysis] = ()
    violations: Sequence[Violation] = ()


class Revision(Struct, frozen=True):
    tree: Tree
    runs: Sequence[Run]
    suites: Mapping[str, SuiteAnalysis]  # by path
    repository_violations: Sequence[Violation] = ()  # those that belong to no suite

    def get_suite(self, path: str) -> Suite | None:
        return self.suites[path].suite if path in self.suites else None

    def iterate_cases(self) -> Iterator[CaseAnalysis]:
        return (*analysis.cases for analysis in self.suites.values())

    def list_violations(self) -> list[Violation]:
        return [*analysis.violations for analysis in self.suites.values()] + [*self.repository_violations]
