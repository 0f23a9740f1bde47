"""From trees to a report. The CLI and the app both call this, so they always agree."""

from collections.abc import Mapping, Sequence
from typing import Any

from goesred.limits import LimitExceededError
from goesred.model.framework import Framework
from goesred.model.results import SEVERITY_RANK, Finding, Report
from goesred.model.revision import Revision
from goesred.pipeline.assessment import Assessment, assess_without_base
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.discovery import Inventory, discover_suites
from goesred.pipeline.findings import FindingBuilder
from goesred.pipeline.frameworks import FRAMEWORKS
from goesred.pipeline.isolation import isolate_step
from goesred.pipeline.reporting import build_report, build_unfinished_report
from goesred.pipeline.revisions import build_revision
from goesred.pipeline.selection import Selection, analyze_touched_suites
from goesred.policy.document import POLICY_PATH, Policy
from goesred.repository.tree import Tree
lazy from goesred.pipeline.comparison import compare_revisions
lazy from goesred.pipeline.content_keys import compute_content_keys
lazy from goesred.pipeline.fix_verification import verify_fixes


def review_trees(
    head: Tree,
    policy: Policy,
    *,
    base: Tree | None = None,
    configs: Sequence[str] = (),
    within: str = "",
    fixes: bool = False,
    non_configs: set[str] | None = None,
    patches: Mapping[str, str] = frozendict(),
    stock_answers: Sequence[str] = (),
    frameworks: Sequence[Framework[Any]] = FRAMEWORKS,
) -> Report:
    """A suite that exceeds a limit is marked `refused`. Raise LimitExceededError only if no suite is touched.

    `base` is the merge base; with it, only the suites that the change touches are analysed. `configs` replaces
    discovery, and `within` narrows it to a directory. `fixes` requests verified edits. `non_configs` contains the keys
    of `NonSuites`, and is extended; `patches` are the change's diffs by path, which can save fetching a file.
    Each case is graded on the `stock_answers`, which are ids.
    """
    context = ReviewContext(frameworks, policy, head, base, configs, within)
    head_inventory, base_inventory = discover_suites(context, set() if non_configs is None else non_configs, patches)
    selection = analyze_touched_suites(context, head_inventory, base_inventory)
    try:
        with isolate_step(context.get_step_timeout()):
            revision, assessment = _assess_selection(context, selection, head_inventory, base_inventory)
    except LimitExceededError as error:
        return build_unfinished_report(context, selection, error)
    findings = _build_findings(context, revision, assessment, fixes)
    report = build_report(context, selection, assessment, findings, stock_answers)
    _defer_deallocation(context, selection, assessment)
    return report


def _assess_selection(
    context: ReviewContext, selection: Selection, head: Inventory, base: Inventory | None
) -> tuple[Revision, Assessment]:
    skipped_paths = {*suite.dependencies.paths for suite in selection.skipped.values()}
    head_suites, base_suites = selection.head | selection.shared, selection.base | selection.shared
    head_revision, head_ignores = build_revision(context, head, head_suites, skipped_paths, base_suites)
    if base is None:
        return head_revision, assess_without_base(head_revision, head_ignores, context.policy)
    if not (
        selection.head or selection.base or POLICY_PATH in context.changed_paths or _has_ci_change(context, head, base)
    ):
        return head_revision, Assessment({})
    base_revision, base_ignores = build_revision(context, base, base_suites, skipped_paths)
    return head_revision, compare_revisions(context, base_revision, head_revision, base_ignores, head_ignores)


def _has_ci_change(context: ReviewContext, head: Inventory, base: Inventory) -> bool:
    runs = head.trace.runs
    return base.trace.runs != runs or any(not run.source_paths.isdisjoint(context.changed_paths) for run in runs)


def _build_findings(context: ReviewContext, head: Revision, assessment: Assessment, with_fixes: bool) -> list[Finding]:
    builder = FindingBuilder(context.policy)
    findings = [
        (finding, group)
        for status, groups in assessment.groups.items()
        for group in groups
        if (finding := builder.add_finding(group, status))
    ]
    if with_fixes and (new := [(finding, group) for finding, group in findings if finding.status == "new"]):
        for index, (edit, replacement) in verify_fixes(context, head, [group for _, group in new]).items():
            new[index][0].edit, new[index][0].replacement = edit, replacement
        for finding, group in new:
            if SEVERITY_RANK[finding.severity] >= SEVERITY_RANK[context.policy.fail_on]:
                finding.content_keys = compute_content_keys(group)
    return builder.list_findings()


def _defer_deallocation(*objects: object) -> None:
    """Put `objects` in a reference cycle, so that the report does not wait while millions of nodes are freed."""
    cycle = list(objects)
    cycle.append(cycle)
