"""Compares what the runs of a suite enforce: the selected cases, the pass rate and the path filters."""

from collections.abc import Iterator, Mapping, Sequence

from goesred.gates.path_filters import is_path_covered
from goesred.location import Location
from goesred.messages import Message, format_count, join_items
from goesred.model.case import Case, CaseKey
from goesred.model.changes import SuiteChange
from goesred.model.revision import Revision
from goesred.model.runs import Coverage, PathFilter
from goesred.model.suite import Suite


def compare_case_coverage(
    old: Suite,
    old_runs: Sequence[Coverage],
    new: Suite,
    new_runs: Sequence[Coverage],
    base_keys: Mapping[CaseKey, CaseKey],
) -> Iterator[SuiteChange]:
    # Each case, or None for all of them, with the strictest run that selects it in the base and in the head.
    rows: list[tuple[Case | None, Coverage | None, Coverage | None]] = []
    if any(coverage.case_indexes is not None for coverage in (*old_runs, *new_runs)):
        before = dict(zip((case.key for case in old.cases), _list_strictest(old_runs, len(old.cases)), strict=True))
        after = zip(new.cases, _list_strictest(new_runs, len(new.cases)), strict=True)
        rows = [(case, before.get(base_keys.get(case.key, ())), coverage) for case, coverage in after]
    elif old_runs and new_runs:
        rows = [(None, _list_strictest(old_runs, 1)[0], _list_strictest(new_runs, 1)[0])]

    dropped = [case for case, earlier, later in rows if earlier and not later]
    location = next(filter(None, (coverage.selection_location for coverage in new_runs)), None)
    if dropped and location:
        summary = Message(t"the run now leaves out {format_count(len(dropped), 'case'):literal} of {new.path}")
        fix = Message("Let a run on pull requests select every case.")
        yield SuiteChange(location, summary, after=identify_cases(dropped), fix=fix)

    lowered: dict[tuple[float, float, Location], list[Case | None]] = {}
    for case, earlier, later in rows:
        # A rate of at most 1% opens the gate, which `gate-cannot-close` reports.
        if earlier and later and later.pass_rate < earlier.pass_rate and not later.suppressions:
            location = later.pass_rate_location or later.selection_location or Location.at(new.path)
            lowered.setdefault((earlier.pass_rate, later.pass_rate, location), []).append(case)
    for (old_rate, new_rate, location), cases in lowered.items():
        summary = Message(t"the pass rate was lowered from {old_rate} to {new_rate}")
        fix = Message(t"Restore the pass rate of {old_rate}.")
        yield SuiteChange(location, summary, after=identify_cases(cases), fix=fix)


def identify_cases(cases: Sequence[Case | None]) -> str:
    """An acceptance is keyed on this, so that it does not carry over to other cases."""
    return ", ".join(sorted(case.title or str(case.own_variables) for case in cases if case))


def _list_strictest(coverages: Sequence[Coverage], case_count: int) -> list[Coverage | None]:
    """Return for each case the run with the highest pass rate that selects it."""
    strictest: list[Coverage | None] = [None] * case_count
    for coverage in sorted(coverages, key=lambda coverage: coverage.pass_rate):
        for index in range(case_count) if coverage.case_indexes is None else coverage.case_indexes:
            strictest[index] = coverage
    return strictest


def compare_path_filters(
    base: Revision, old: Suite, old_runs: Sequence[Coverage], head: Revision, new: Suite, new_runs: Sequence[Coverage]
) -> Iterator[SuiteChange]:
    old_filters, new_filters = _list_path_filters(old_runs), _list_path_filters(new_runs)
    if not new_filters:
        return
    old_files = _list_suite_files(base, old)
    was_complete = all(is_path_covered(old_filters, path) for path in old_files)
    uncovered = [
        path
        for path in sorted(_list_suite_files(head, new))
        if not is_path_covered(new_filters, path)
        and (is_path_covered(old_filters, path) if path in old_files else was_complete)
    ]
    if uncovered:
        yield SuiteChange(
            new_filters[0].location,
            Message(t"a change to {join_items(uncovered)} does not start the run"),
            fix=Message("Let the path filter match every file of the suite."),
        )


def _list_path_filters(coverages: Sequence[Coverage]) -> list[PathFilter]:
    """Return no filter if some run starts for any change."""
    groups = [each.run.command.step.trigger.path_filters for each in coverages if each.run and each.run.command.step]
    return list(dict.fromkeys(path_filter for group in groups for path_filter in group)) if all(groups) else []


def _list_suite_files(revision: Revision, suite: Suite) -> set[str]:
    paths = suite.dependencies.paths
    return {path for path in paths if path in revision.tree.entries and not path.endswith((".gitignore", ".env"))}
