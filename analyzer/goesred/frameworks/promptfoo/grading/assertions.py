"""Grades one assertion for one case: resolves its value, then dispatches on its family."""

from functools import reduce
from typing import Any

from msgspec.structs import replace

from goesred.formats.values import is_truthy
from goesred.frameworks.promptfoo.assertion import PromptfooAssertion
from goesred.frameworks.promptfoo.assertion_types import ASSERTION_TYPES, TypeFamily
from goesred.frameworks.promptfoo.grading.context import GradingContext
from goesred.frameworks.promptfoo.grading.inputs import AssertionInput
from goesred.frameworks.promptfoo.grading.invalid_values import grade_rejected_value, may_be_rejected
from goesred.frameworks.promptfoo.grading.retrieval import RETRIEVAL_TYPES, check_retrieval_inputs
from goesred.frameworks.promptfoo.grading.scored_assertions import grade_rubric, grade_score_bound, grade_verdict
from goesred.frameworks.promptfoo.grading.script_assertions import grade_script
from goesred.frameworks.promptfoo.grading.text_assertions import grade_text
from goesred.frameworks.promptfoo.grading.values import (
    find_blank_template,
    find_templates,
    resolve_file_value,
    resolve_values,
)
from goesred.frameworks.promptfoo.linked_files import REFERENCE_PREFIXES, InvalidValue, ScriptFile
from goesred.languages.template.renderer import UNKNOWN
from goesred.messages import Message
from goesred.model.outcomes import (
    ERRORS,
    UNDECIDED,
    UNKNOWN_VALUE,
    Grade,
    OutcomeRange,
    add_possible_error,
    create_error_grade,
    create_uniform_outcomes,
    intern_outcomes,
)
from goesred.spelling import find_closest_name

_PROVIDER_METRIC_TYPES = ("cost", "latency", "perplexity", "perplexity-score")
_COMPARISON_GRADE = create_error_grade(
    Message("it fails every output but the best, so some row is always red"),
    Message("Keep it out of suites that gate a merge."),
)


def grade_assertion(assertion: PromptfooAssertion, context: GradingContext) -> Grade:
    node, assertion_input = assertion.node, context.assertion_input
    if not assertion.is_plain and "transform" in node:
        assertion_input = context.transform_input(node["transform"])
        if (error := assertion_input.error) and not context.assertion_input.error:
            return create_error_grade(Message(t"its `transform` always errors: {error.reason}"), error.fix)
    if assertion.definition is None:
        return _grade_unknown_type(assertion.base_type, assertion.is_negated)
    value: Any = assertion.value
    is_string = type(value) is str
    if is_string and value.startswith(REFERENCE_PREFIXES):
        grade = _grade_value(assertion, resolve_file_value(node, context), context, assertion_input)
    elif (
        (is_string and "{" not in value)
        or assertion.definition.family is TypeFamily.RUBRIC  # it has the same grade whatever it renders as
        or assertion.base_type == "moderation"  # it reads the unrendered value
    ):
        # Rendering and loading the value can still throw.
        if not is_string or "join" in value:
            value = next((item for item in resolve_values(node, context) if type(item) is InvalidValue), value)
        grade = _grade_value(assertion, value, context, assertion_input)
    else:
        grade = _grade_rows(assertion, context, assertion_input)
    if assertion_input.may_throw or assertion_input.may_throw_on_blank:
        return add_possible_error(grade, assertion_input.may_throw, assertion_input.may_throw_on_blank)
    return grade


def _grade_unknown_type(name: str, is_negated: bool) -> Grade:
    negated_names = ["not-" + type_name for type_name in ASSERTION_TYPES]
    intended = find_closest_name(name, ASSERTION_TYPES) or find_closest_name(name, negated_names)
    fix = Message(t"Did you mean {'not-' * is_negated + intended}?" if intended else "Use one of promptfoo's types.")
    return create_error_grade(Message("promptfoo has no such type, and errors on it"), fix)


def _grade_rows(assertion: PromptfooAssertion, context: GradingContext, assertion_input: AssertionInput) -> Grade:
    """A test is red if any of its rows is."""
    grades = [
        _grade_value(assertion, value, context, assertion_input) for value in resolve_values(assertion.node, context)
    ]
    grade = grades[0] if len(grades) == 1 else _combine_rows(grades)
    if grade.corrected_value and find_templates(assertion.node.get("value")):
        grade = replace(grade, corrected_value=None)
    if grade.reason and (template := find_blank_template(assertion.node, context)):
        reason = Message(t"{grade.reason}, because {template} renders as nothing")
        return replace(grade, reason=reason, fix=Message("Define the variable for this test, or correct its name."))
    return grade


def _combine_rows(grades: list[Grade]) -> Grade:
    grade = next((grade for grade in grades if grade.outcomes.never_passes), grades[0])
    text, flagged, one_line, blank = (
        reduce(OutcomeRange.union, ranges) for ranges in zip(*(row.outcomes.ranges for row in grades), strict=True)
    )
    if not grade.outcomes.never_passes:
        in_practice = grade.in_practice if all(row.in_practice == grade.in_practice for row in grades) else None
        return replace(grade, outcomes=intern_outcomes(text, flagged, one_line, blank), in_practice=in_practice)
    if grade.outcomes.flagged == ERRORS:
        return grade
    return replace(grade, outcomes=create_uniform_outcomes(replace(flagged, passes=False, fails=True)))


def _grade_value(
    assertion: PromptfooAssertion, value: Any, context: GradingContext, assertion_input: AssertionInput
) -> Grade:
    name, assertion_type, is_negated = assertion.base_type, assertion.definition, assertion.is_negated
    assert assertion_type is not None
    family = assertion_type.family
    if type(value) is InvalidValue:
        return create_error_grade(value.reason, value.fix)
    if family is TypeFamily.SCRIPT:
        if value is UNKNOWN:
            return UNDECIDED
        return grade_script(name, value, assertion.threshold, is_negated, assertion_input)
    if type(value) is ScriptFile:
        is_rubric = family is TypeFamily.RUBRIC
        return add_possible_error(grade_rubric(assertion, context.case.options)) if is_rubric else UNDECIDED
    if family is TypeFamily.TEXT:
        if value is UNKNOWN or (not assertion_input.is_unchanged and assertion.node.get("normalizeUnicode")):
            return UNKNOWN_VALUE
        return grade_text(name, value, is_negated, assertion_input)
    if family is TypeFamily.COMPARISON:
        return _COMPARISON_GRADE
    if rejection := grade_rejected_value(name, assertion_type, value):
        return rejection
    if family is TypeFamily.RUBRIC:
        result = grade_rubric(assertion, context.case.options)
    elif family is TypeFamily.VERDICT:
        result = grade_verdict(name, assertion_type, value, is_negated, context.case.options, assertion_input.constant)
    else:
        is_recorded = name in _PROVIDER_METRIC_TYPES and is_truthy(context.case.get_setting("providerOutput"))
        result = grade_score_bound(name, assertion_type, assertion.node, value, is_negated, is_recorded)
        if name.startswith(RETRIEVAL_TYPES):
            result = check_retrieval_inputs(result, name, assertion.node, context, assertion_input)
    return add_possible_error(result) if may_be_rejected(name, assertion_type, value, is_negated) else result
