"""Converts suites and cases to the plain data of a report."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set

from goesred.limits import TIMEOUT_REASON
from goesred.messages import Message
from goesred.model.analysis import WRONG_OUTPUT, CaseAnalysis, Verdict
from goesred.model.results import CaseResult, SuiteResult, UnreadSource
from goesred.model.revision import SuiteAnalysis
from goesred.model.suite import Suite
from goesred.pipeline.context import ReviewContext
from goesred.repository.globs import is_glob
lazy from goesred.verdict.requirements import CaseRequirements, grade_stock_answers

_NO_ANSWERS: Mapping[str, str] = frozendict()


def build_suite_result(
    context: ReviewContext,
    head: SuiteAnalysis,
    base: SuiteAnalysis | None,
    is_touched: bool,
    stock_answer_ids: Sequence[str] = (),
) -> SuiteResult:
    suite = head.suite
    result = SuiteResult(
        suite.path,
        [],
        _list_unread_sources(suite, base.suite if base else None, context.changed_paths),
        touched=is_touched,
    )
    result.gate = suite.gate
    if base:
        result.before, result.base_refused = count_verdicts(base), _describe_refusal(base.suite)
        result.base_timed_out = base.suite.refusal is not None and base.suite.refusal.reason == TIMEOUT_REASON
    if suite.refusal:
        result.refused = _describe_refusal(suite)
    else:
        result.fatal = _describe_load_error(suite)
        cases = () if result.fatal else _select_reported_cases(head)
        result.tests = [_build_case_result(case, _grade_case(context, case, stock_answer_ids)) for case in cases]
        result.stock_passes = _count_stock_passes(test.stock_answers for test in result.tests if not test.skipped)
    if stock_answer_ids and base and result.before is not None:
        # Only an increase is reported, so the base is graded only on answers that some case of the head passes.
        answer_ids = list(result.stock_passes)
        cases = [case for case in _select_reported_cases(base) if answer_ids and not case.case.skipped_by]
        result.stock_passes_before = _count_stock_passes(_grade_case(context, case, answer_ids) for case in cases)
    return result


def build_skipped_suite_result(suite: Suite) -> SuiteResult:
    """`suite` is untouched, so only its dependencies were loaded."""
    return SuiteResult(suite.path, [], [], refused=_describe_refusal(suite), touched=False, gate=suite.gate)


def count_verdicts(analysis: SuiteAnalysis) -> Counter[Verdict] | None:
    """Return None for a suite that does not load."""
    if analysis.suite.refusal or _describe_load_error(analysis.suite):
        return None
    return Counter(case.verdict for case in _select_reported_cases(analysis))


def _list_unread_sources(head: Suite, base: Suite | None, changed_paths: Set[str]) -> list[UnreadSource]:
    if not head.problems.unread:
        return []
    old_references = {source.subject for source in base.problems.unread} if base else set()
    dependencies = head.dependencies
    changed_names = {
        posixpath.basename(path) for path in (dependencies.paths & changed_paths) - dependencies.sources.keys()
    }

    def is_touched(reference: str) -> bool:
        is_edited = any(name in reference or is_glob(reference) for name in changed_names)
        return is_edited or reference not in old_references

    return [UnreadSource(source.subject, source.message, is_touched(source.subject)) for source in head.problems.unread]


def _describe_refusal(suite: Suite) -> Message | None:
    if (refusal := suite.refusal) is None:
        return None
    reason = Message(refusal.reason)
    return Message(t"{reason} ({refusal.file}, line {refusal.line})") if refusal.file else reason


def _select_reported_cases(analysis: SuiteAnalysis) -> Sequence[CaseAnalysis]:
    """Omit tests that are no cases, and the implicit test where it is a placeholder for unread ones."""
    has_unread_tests = bool(analysis.suite.problems.unread)
    return [
        item for item in analysis.cases if item.case.is_counted and not (has_unread_tests and item.case.is_implicit)
    ]


def _describe_load_error(suite: Suite) -> Message | None:
    if not suite.problems.load_errors:
        return suite.problems.missing_input
    location, _, message, _ = suite.problems.load_errors[0]
    return Message(t"{message} ({location.file}, line {location.line})")


def _count_stock_passes(results: Iterable[Mapping[str, str]]) -> Counter[str]:
    return Counter(answer_id for answers in results for answer_id, result in answers.items() if result == "passes")


def _grade_case(context: ReviewContext, analysis: CaseAnalysis, answer_ids: Sequence[str]) -> Mapping[str, str]:
    if not answer_ids:
        return _NO_ANSWERS
    return grade_stock_answers(context.requirements.get(analysis) or CaseRequirements(analysis), answer_ids)


def _build_case_result(analysis: CaseAnalysis, stock_answers: Mapping[str, str]) -> CaseResult:
    case, verdict = analysis.case, analysis.verdict
    is_skipped = case.skipped_by is not None
    location = case.location
    file, line = (None, None) if case.is_implicit else (location.file, location.line)
    has_witness = verdict in ("cannot-fail", "grader-flag-only") and not is_skipped and analysis.grades_text
    type_names = tuple([assertion.type_name for assertion in case.assertions])
    witness = WRONG_OUTPUT if has_witness else None
    return CaseResult(
        case.description, file, line, type_names, verdict, analysis.masked, is_skipped, witness, stock_answers
    )
