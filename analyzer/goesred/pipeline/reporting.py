"""Assembles the report from the analysed suites and the assessed violations."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from goesred.formats.values import decode_text
from goesred.limits import LimitExceededError
from goesred.model.results import AddedIgnore, Finding, PolicyEdit, Report, SuiteResult
from goesred.model.revision import SuiteAnalysis
from goesred.pipeline.assessment import Assessment
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.isolation import create_refused_suite, isolate_step
from goesred.pipeline.selection import Selection
from goesred.pipeline.suite_results import build_skipped_suite_result, build_suite_result, count_verdicts
from goesred.policy.document import POLICY_PATH
lazy from goesred.model.changes import build_change_results


def build_report(
    context: ReviewContext,
    selection: Selection,
    assessment: Assessment,
    findings: list[Finding],
    stock_answer_ids: Sequence[str] = (),
) -> Report:
    head, base, shared, skipped = selection
    suites = [_build_touched_result(context, head[path], base.get(path), stock_answer_ids) for path in head]
    suites += [build_suite_result(context, analysis, analysis, False) for analysis in shared.values()]
    suites += map(build_skipped_suite_result, skipped.values())
    return Report(
        sorted(suites, key=lambda suite: suite.config),
        findings,
        context.base is not None,
        removed={path: count_verdicts(base[path]) or Counter() for path in base if path not in head},
        renamed=assessment.renamed_paths,
        unreadable=assessment.unreadable_paths,
        changes=build_change_results(assessment.changes) if assessment.changes else [],
        gate_changes=list(assessment.gate_changes),
        added_ignores=[AddedIgnore(item.file, item.line, item.rule, item.reason) for item in assessment.added_ignores],
        policy_edit=_read_policy_edit(context),
        unclassified=sorted(context.unclassified_paths - head.keys() - base.keys()),
    )


def build_unfinished_report(context: ReviewContext, selection: Selection, error: LimitExceededError) -> Report:
    """Mark every touched or deleted suite as refused. Raise `error` if there is no such suite to carry it."""
    suites = {path: analysis.suite for path, analysis in (selection.base | selection.head).items()}
    if not suites:
        raise error
    refused = {
        path: SuiteAnalysis(replace(create_refused_suite(path, suite.dependencies, error), gate=suite.gate))
        for path, suite in suites.items()
    }
    return build_report(context, selection._replace(head=refused, base={}), Assessment({}), [])


def _read_policy_edit(context: ReviewContext) -> PolicyEdit | None:
    if context.base is None or POLICY_PATH not in context.changed_paths:
        return None
    return PolicyEdit(
        *(
            decode_text(tree.read_or_none(POLICY_PATH) or b"") if POLICY_PATH in tree.entries else None
            for tree in (context.base, context.head)
        )
    )


def _build_touched_result(
    context: ReviewContext, head: SuiteAnalysis, base: SuiteAnalysis | None, stock_answer_ids: Sequence[str]
) -> SuiteResult:
    if stock_answer_ids:
        # Stock answers decide nothing, so a suite whose grading times out is reported without them.
        with suppress(LimitExceededError), isolate_step(context.get_step_timeout()):
            return build_suite_result(context, head, base, True, stock_answer_ids)
    return build_suite_result(context, head, base, True)
