"""Lists every edit that a change makes to the suites."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from goesred.compare.changes.comparer import CaseComparer
from goesred.compare.changes.descriptions import describe_case
from goesred.compare.changes.removals import describe_deleted_suite, describe_removed_case, find_dropped_sources
from goesred.compare.matching import Matching
from goesred.messages import Message
from goesred.model.analysis import WORKING_VERDICTS, CaseAnalysis
from goesred.model.changes import SuiteChange
from goesred.model.revision import Revision
from goesred.model.suite import Suite
from goesred.model.violations import Violation
from goesred.verdict.requirements import CaseRequirements


def find_changes(
    base: Revision,
    head: Revision,
    matching: Matching[CaseAnalysis],
    successors: Mapping[str, Suite],
    introduced: list[Violation],
    requirements: dict[CaseAnalysis, CaseRequirements],
) -> Iterator[SuiteChange]:
    """`introduced` are the new violations, which may already report a weakening. See `CaseComparer`."""
    pairs, dropped, added = matching
    predecessors = {suite.path: base.suites[path].suite for path, suite in successors.items()}
    # A suite with a new load error is read only in part, so its missing cases are not reported as removed.
    unloadable_paths = {
        path for path, (suite, _, _) in head.suites.items() if suite.has_new_load_error(predecessors.get(path))
    }
    emptied_paths = {
        violation.suite_path
        for violation in introduced
        if "cases" in violation.rule.supersedes and violation.severity == "error" and not violation.analysis
    }
    comparer = CaseComparer(head, {new: old for old, new in pairs}, introduced, requirements)
    for change in comparer.compare_pairs(
        (old, new)
        for old, new in pairs
        if old is not new and old.case.is_counted and new.suite.path not in unloadable_paths
    ):
        yield replace(change, is_explained=True) if change.suite_path in emptied_paths else change
    for old in dropped:
        successor = successors.get(old.suite.path)
        is_working = old.verdict in WORKING_VERDICTS and old.case.is_counted and not old.case.is_implicit
        if is_working and (
            successor is None or not (successor.path in unloadable_paths or successor.may_compute(old.case))
        ):
            old_requirements = CaseRequirements(old)
            merge_changes = comparer.compare_merged_case(old_requirements, successor.path) if successor else None
            if merge_changes is None:
                is_explained = successor is not None and successor.path in emptied_paths
                yield replace(describe_removed_case(old_requirements, successor, head), is_explained=is_explained)
            yield from merge_changes or ()
    for new in added:
        if new.case.is_counted and not new.case.is_implicit:
            after = describe_case(CaseRequirements(new))
            yield SuiteChange(
                new.case.location, Message("added"), new.case, kind="added", suite_path=new.suite.path, after=after
            )
    for path, (suite, _, _) in base.suites.items():
        if path not in successors:
            if suite.problems.unread and all(case.is_implicit for case in suite.cases):
                yield describe_deleted_suite(path, head)
        elif successors[path].path not in unloadable_paths | emptied_paths:
            yield from find_dropped_sources(suite, successors[path])
