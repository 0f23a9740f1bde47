"""The verdict of each case."""

from collections.abc import Iterable, Mapping, Sequence
from math import isnan
from typing import Any, cast

from msgspec.structs import replace

from goesred.formats import MappingNode
from goesred.formats.values import is_number, is_truthy
from goesred.frameworks.promptfoo.assertion import PromptfooAssertion
from goesred.frameworks.promptfoo.assertion_types import ASSERTION_TYPES, TypeFamily
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.grading.context import GradingContext
from goesred.frameworks.promptfoo.grading.contradictions import find_contradiction
from goesred.frameworks.promptfoo.grading.groups import grade_group
from goesred.frameworks.promptfoo.grading.inputs import (
    ANY_VALUE,
    MODEL_OUTPUT,
    UNKNOWN_INPUT,
    AssertionInput,
    apply_transform,
)
from goesred.frameworks.promptfoo.grading.values import has_throwing_variable
from goesred.frameworks.promptfoo.ignored_keys.cases import find_case_ignored_keys
from goesred.frameworks.promptfoo.models import find_case_models
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.languages.template.renderer import find_rendered_variables, render_template
from goesred.messages import Message
from goesred.model.analysis import WORKING_VERDICTS, AssertionAnalysis, CaseAnalysis, OutputOverride
from goesred.model.assertion import Assertion
from goesred.model.diagnostics import Diagnostic, IgnoredKey
from goesred.model.outcomes import (
    PASSES,
    OutcomeRange,
    add_errors,
    create_uniform_outcomes,
)
from goesred.model.suite import ModelReference
from goesred.verdict.aggregation import find_masked
lazy from goesred.frameworks.promptfoo.semantics.case import PromptfooSemantics

_TEXT_TYPES = {
    prefix + name
    for name, definition in ASSERTION_TYPES.items()
    if definition.family is TypeFamily.TEXT
    for prefix in ("", "not-")
}


class PromptfooCaseAnalysis(CaseAnalysis, eq=False):
    suite: PromptfooSuite
    case: PromptfooCase

    @property
    def has_unknown_threshold(self) -> bool:
        return self.case.is_incomplete

    @property
    def grades_text(self) -> bool:
        return True

    def create_context(self) -> GradingContext:
        return GradingContext(self.suite, self.case, _get_response(self.case, _get_provider_response(self.suite)))

    def create_semantics(self) -> PromptfooSemantics:
        return PromptfooSemantics(self.suite, self.case, self.create_context)

    def grade_output(self, output: str, assertions: Sequence[Assertion] | None = None) -> OutcomeRange:
        response = _get_provider_response(self.suite, AssertionInput(output, output, is_unchanged=True))
        context = GradingContext(self.suite, self.case, replace(_get_response(self.case, response), is_unchanged=False))
        selected = self.case.assertions if assertions is None else cast(Sequence[PromptfooAssertion], assertions)
        outcomes = grade_group(selected, self.threshold if assertions is None else None, context, [], None)
        outcome = outcomes.flagged.union(outcomes.blank)
        return replace(outcome, errors=outcome.errors or context.assertion_input.may_throw)

    def resolve_variables(self) -> Mapping[str, Any]:
        files = self.suite.variable_files
        variables = self.case.variables
        if not files:
            return variables
        return {name: files.get(value, value) if type(value) is str else value for name, value in variables.items()}

    def list_text_assertions(self) -> Sequence[AssertionAnalysis]:
        return [item for item in self.assertions if item.assertion.type_name in _TEXT_TYPES]

    def render_prompts(self, variable: str) -> Iterable[str | None]:
        templates = {prompt.text for prompt in self.suite.prompts if prompt.text}
        for template in filter(lambda text: variable in find_rendered_variables(text), templates):
            rows = self.create_context().expand_rows([template]) or [dict(self.resolve_variables())]
            yield from (render_template(template, row) for row in rows)

    def find_ignored_keys(self) -> Iterable[IgnoredKey]:
        return find_case_ignored_keys(self.case)

    def find_models(self) -> Iterable[ModelReference]:
        return find_case_models(self.suite, self.case)


def analyze_cases(suite: PromptfooSuite) -> list[PromptfooCaseAnalysis]:
    provider_response = _get_provider_response(suite)
    return [_analyze_case(suite, case, provider_response) for case in suite.cases]


def _analyze_case(
    suite: PromptfooSuite, case: PromptfooCase, provider_response: AssertionInput
) -> PromptfooCaseAnalysis:
    context = GradingContext(suite, case, _get_response(case, provider_response))
    assertion_input = context.assertion_input
    threshold = _get_threshold(case)
    analyses: list[AssertionAnalysis] = []
    outcomes = grade_group(case.assertions, threshold, context, analyses, None)
    if not analyses:
        outcomes = create_uniform_outcomes(PASSES)
    if assertion_input.may_throw or assertion_input.may_throw_on_blank:
        outcomes = add_errors(outcomes, assertion_input.may_throw, assertion_input.may_throw_on_blank)
    is_scored = bool(analyses) and case.has_scoring_function
    is_undecidable = case.has_hidden_assertions or is_scored
    analysis = PromptfooCaseAnalysis(suite, case, "can-fail", outcomes, analyses, threshold, (), is_undecidable)
    if case.skipped_by:
        analysis.verdict = "cannot-fail"
    elif assertion_input.error and not suite.has_hooks:
        analysis.verdict, analysis.failing_setting = "cannot-pass", _report_transform_error(context, provider_response)
    elif is_undecidable:
        pass
    elif outcomes.never_passes:
        analysis.verdict = "cannot-pass"
    elif not outcomes.text.can_go_red and has_throwing_variable(context):
        analysis.is_undecidable = True
    elif not outcomes.text.can_go_red:
        analysis.verdict = "grader-flag-only" if outcomes.flagged.can_go_red else "cannot-fail"
    elif threshold is None and len(analyses) > 1 and assertion_input.is_unchanged:
        analysis.contradiction = find_contradiction(case.assertions)
        analysis.verdict = "cannot-pass" if analysis.contradiction else "can-fail"
    if analysis.verdict in WORKING_VERDICTS and not is_scored:
        analysis.masked = find_masked(case.assertions, threshold)
    if assertion_input is not MODEL_OUTPUT and assertion_input.constant is not None:
        analysis.output_override = _find_output_override(case)
    return analysis


def _get_provider_response(suite: PromptfooSuite, output: AssertionInput = MODEL_OUTPUT) -> AssertionInput:
    """Return `output` after the transform of any of the suite's providers."""
    transforms = (provider.options.get("transform") for provider in suite.providers)
    responses = {apply_transform(output, transform, suite.linked_files) for transform in transforms}
    if len(responses) <= 1:
        return next(iter(responses), output)
    return UNKNOWN_INPUT if any(item.may_throw or item.may_throw_on_blank for item in responses) else ANY_VALUE


def _get_response(case: PromptfooCase, provider_response: AssertionInput) -> AssertionInput:
    provider, provider_output = case.get_setting("provider"), case.get_setting("providerOutput")
    if provider and (provider_response.error or (isinstance(provider, dict) and provider.get("transform"))):
        return UNKNOWN_INPUT
    if provider_output is None or not is_truthy(provider_output):
        return provider_response
    is_known = isinstance(provider_output, str) and provider_response.is_unchanged
    return AssertionInput(provider_output, provider_output) if is_known else UNKNOWN_INPUT


def _report_transform_error(context: GradingContext, provider_response: AssertionInput) -> Diagnostic:
    error = context.assertion_input.error
    assert error
    if error is provider_response.error:
        owner = cast(MappingNode, context.suite.providers[0].options)
    else:
        owner = _find_transform_owner(context.case)
    location = owner.get_location("transform" if "transform" in owner else "postprocess")
    return Diagnostic(
        location, "transform", Message(t"This `transform` errors on every output: {error.reason}."), error.fix
    )


def _find_transform_owner(case: PromptfooCase) -> MappingNode:
    options = [node for layer in case.layers if isinstance(node := layer.get("options"), MappingNode)]
    return next((node for node in options if node.get("transform") or node.get("postprocess")), case.node)


def _get_threshold(case: PromptfooCase) -> float | None:
    value = case.get_setting("threshold")
    return value if is_number(value) and not isnan(value) else None


def _find_output_override(case: PromptfooCase) -> OutputOverride:
    if layer := case.find_layer("providerOutput"):
        return OutputOverride("providerOutput", layer.get_location("providerOutput"))
    return OutputOverride("transform", _find_transform_owner(case).get_location("transform"))
