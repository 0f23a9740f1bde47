"""Cases, suites and unread sources that the head no longer has."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from goesred.compare.changes.descriptions import describe_case
from goesred.location import Location
from goesred.messages import Message
from goesred.model.changes import SuiteChange
from goesred.model.revision import Revision
from goesred.model.suite import Suite
from goesred.verdict.requirements import CaseRequirements

_REMOVED = Message("removed")
_RESTORE_CASE = Message("Restore each removed case, or move its assertions to a case with the same input.")
_RESTORE_SUITE = Message("Restore the suite, or move its cases to another one.")
_HOOK_SUFFIXES = (":beforeEach", ":beforeAll", ":afterEach", ":afterAll")


def describe_removed_case(old: CaseRequirements, successor: Suite | None, head: Revision) -> SuiteChange:
    case, suite = old.analysis.case, old.analysis.suite
    if successor is None:
        change = replace(describe_deleted_suite(suite.path, head), summary=Message("deleted with the whole suite"))
    else:
        change = replace(_locate_removed_case(old, successor), kind="removed", suite_path=successor.path)
    return replace(change, case=case, before=describe_case(old), removes_case=True, base=old.analysis)


def describe_skipped_case(old: CaseRequirements, new: CaseRequirements, location: Location) -> SuiteChange:
    return SuiteChange(
        location,
        Message("skipped"),
        new.analysis.case,
        kind="removed",
        suite_path=new.analysis.suite.path,
        before=describe_case(old),
        fix=Message("Remove what skips it."),
        removes_case=True,
        base=old.analysis,
        head=new.analysis,
    )


def describe_deleted_suite(path: str, head: Revision) -> SuiteChange:
    summary, is_deleted = Message("the whole suite was deleted"), path not in head.tree.entries
    return SuiteChange(
        Location.at(path),
        summary,
        is_exact=False,
        in_base=is_deleted,
        kind="removed",
        suite_path=path,
        before=path,
        fix=_RESTORE_SUITE,
    )


def find_dropped_sources(old: Suite, new: Suite) -> Iterator[SuiteChange]:
    """Yield a change for each generator or remote source that is gone, unless something may have replaced it."""
    before, after = ({source.subject for source in suite.problems.unread} for suite in (old, new))
    is_replaced = bool(after - before) or _count_explicit_cases(new) > _count_explicit_cases(old)
    for subject in sorted(before - after):
        if _is_test_source(old, subject) and not subject.endswith(_HOOK_SUFFIXES):
            yield SuiteChange(
                new.tests_location or Location.at(new.path),
                Message(t"the tests of {subject} were removed"),
                is_exact=False,
                kind="rewritten" if is_replaced else "removed",
                suite_path=new.path,
                before=subject,
                fix=Message(t"Restore {subject}."),
            )


@lru_cache(maxsize=1)
def _count_lines(text: str) -> int:
    return text.rstrip("\n").count("\n") + 1


def _count_explicit_cases(suite: Suite) -> int:
    return sum(not case.is_implicit for case in suite.cases)


def _is_test_source(suite: Suite, subject: str) -> bool:
    tests = suite.tests_location
    locations = (source.location for source in suite.problems.unread if source.subject == subject)
    is_within_case = any(case.has_hidden_assertions for case in suite.cases if not case.is_implicit)
    return (
        not is_within_case
        and tests is not None
        and any(
            location.file == tests.file and tests.span[0] <= location.line <= tests.span[1] for location in locations
        )
    )


def _locate_removed_case(old: CaseRequirements, suite: Suite) -> SuiteChange:
    case = old.analysis.case
    known = {source.subject for source in old.analysis.suite.problems.unread}
    for source in suite.problems.unread:
        if source.subject not in known and not source.subject.endswith(_HOOK_SUFFIXES):
            fix = Message("Keep the cases in a YAML, JSON or CSV file, so that they can be analysed.")
            return SuiteChange(source.location, Message(t"replaced by {source.subject}, which cannot be read"), fix=fix)
    sources = suite.dependencies.sources
    if case.file not in sources:
        return SuiteChange(suite.tests_location or Location.at(suite.path), _REMOVED, is_exact=False, fix=_RESTORE_CASE)
    last_line = _count_lines(sources[case.file].text)
    location = Location(case.file, min(case.location.line, last_line), (1, last_line))
    return SuiteChange(location, _REMOVED, is_exact=False, fix=_RESTORE_CASE)
