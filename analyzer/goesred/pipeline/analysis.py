"""Computes verdicts and runs the rules."""

from collections.abc import Mapping

from goesred.limits import LimitExceededError
from goesred.model.revision import SuiteAnalysis
from goesred.model.suite import Suite
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.isolation import create_refused_suite, isolate_step
from goesred.rules.contexts import SuiteContext
from goesred.rules.registry import apply_rules
from goesred.rules.symptoms import mark_symptoms


def analyze_suites(context: ReviewContext, suites: Mapping[str, Suite]) -> dict[str, SuiteAnalysis]:
    return {path: _analyze_suite(context, suites[path]) for path in sorted(suites)}


def _analyze_suite(context: ReviewContext, suite: Suite) -> SuiteAnalysis:
    if suite.refusal:
        return SuiteAnalysis(create_refused_suite(suite.path, suite.dependencies, suite.refusal))
    try:
        with isolate_step(context.get_step_timeout()):
            cases = context.get_framework(suite.path).analyze_cases(suite)
            violations = mark_symptoms(apply_rules(SuiteContext(suite, cases)))
    except LimitExceededError as error:
        return SuiteAnalysis(create_refused_suite(suite.path, suite.dependencies, error))
    for violation in violations:
        violation.suite_path = suite.path
    return SuiteAnalysis(suite, cases, violations)
