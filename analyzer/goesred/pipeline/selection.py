"""Selects the suites that a change touches, and analyses only those."""

from collections.abc import Mapping, Set
from functools import partial
from typing import NamedTuple

from goesred.model.revision import SuiteAnalysis
from goesred.model.suite import Suite
from goesred.pipeline.analysis import analyze_suites
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.discovery import Inventory
from goesred.pipeline.loading import load_suites
from goesred.pipeline.runs import assign_gates, has_gate_change
from goesred.policy.document import POLICY_PATH


class Selection(NamedTuple):
    """Suites by path."""

    head: dict[str, SuiteAnalysis]  # touched
    base: dict[str, SuiteAnalysis]  # touched or deleted
    shared: dict[str, SuiteAnalysis]  # untouched, but analysed once for both revisions
    skipped: dict[str, Suite]  # untouched; only their dependencies are known


def analyze_touched_suites(context: ReviewContext, head: Inventory, base: Inventory | None) -> Selection:
    is_touched = partial(_is_touched, context, head, base)
    changed_first = sorted(head.suite_paths, key=lambda path: (path not in context.changed_paths, path))
    suites = load_suites(context, head, changed_first, is_touched, base.tree if base else None)
    data_paths = _find_data_files(head, suites)
    suites = {path: suite for path, suite in suites.items() if path not in data_paths}
    head_analyses = analyze_suites(context, {path: suite for path, suite in suites.items() if is_touched(suite)})
    assign_gates(context, head.trace, (analysis.suite for analysis in head_analyses.values()))
    if base is None:
        return Selection(head_analyses, {}, {}, {})

    untouched = {path: suite for path, suite in suites.items() if path not in head_analyses}
    base_suites = load_suites(context, base, sorted(base.suite_paths - untouched.keys()))
    data_paths = (data_paths & base.guessed_paths) | _find_data_files(base, base_suites)
    base_analyses = analyze_suites(
        context, {path: suite for path, suite in base_suites.items() if path not in data_paths}
    )
    # An edit to the policy's ignores can only be validated against every suite.
    newly_used_paths = _find_newly_used_files(head_analyses, base_analyses)
    shared_paths = [
        path
        for path, suite in untouched.items()
        if POLICY_PATH in context.changed_paths or not newly_used_paths.isdisjoint(suite.dependencies.paths)
    ]
    shared = analyze_suites(context, load_suites(context, head, shared_paths))
    assign_gates(context, base.trace, (analysis.suite for analysis in base_analyses.values()))
    assign_gates(context, head.trace, [*untouched.values(), *(analysis.suite for analysis in shared.values())])
    skipped = {path: suite for path, suite in untouched.items() if path not in shared}
    return Selection(head_analyses, base_analyses, shared, skipped)


def _is_touched(context: ReviewContext, head: Inventory, base: Inventory | None, suite: Suite) -> bool:
    if base is None or suite.dependencies.intersects(context.changed_paths) or suite.path not in base.suite_paths:
        return True
    return has_gate_change(context, base.trace, head.trace, suite.path)


def _find_data_files(inventory: Inventory, suites: Mapping[str, Suite]) -> Set[str]:
    """Return the guessed suites that are in fact another suite's prompt or tests."""
    return {*(suite.dependencies.paths & inventory.guessed_paths) - {path} for path, suite in suites.items()}


def _find_newly_used_files(head: Mapping[str, SuiteAnalysis], base: Mapping[str, SuiteAnalysis]) -> set[str]:
    """Return the files with violations that no touched suite used in the base. An untouched one may have."""
    violations = [*analysis.violations for analysis in head.values()]
    files = {item.location.file for item in violations} | {
        item.analysis.case.file for item in violations if item.analysis
    }
    return files.difference(*(analysis.suite.dependencies.paths for analysis in base.values()))
