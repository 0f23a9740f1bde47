"""The assertions that a grader, a measurement or the provider decides. Any value on their scale is possible."""

from collections.abc import Mapping
from functools import lru_cache
from math import inf
from typing import Any

from msgspec.structs import replace

from goesred.formats import MappingNode, ParseError, Source
from goesred.formats.json import parse_json_source
from goesred.formats.values import is_number
from goesred.frameworks.promptfoo.assertion import PromptfooAssertion
from goesred.frameworks.promptfoo.assertion_types import AssertionType, TypeFamily
from goesred.limits import LimitExceededError
from goesred.messages import Message
from goesred.model.outcomes import (
    FAILS,
    ORDINARY,
    PASSES,
    PASSES_OR_FAILS,
    Grade,
    OutcomeRange,
    create_error_grade,
    create_uniform_outcomes,
    intern_outcomes,
)

_FLAG_ONLY = Grade(intern_outcomes(OutcomeRange(True, False), PASSES_OR_FAILS, PASSES_OR_FAILS, PASSES_OR_FAILS))
_UNSCALED = OutcomeRange(True, True, 0, inf)
_FLAG_ONLY_UNSCALED = Grade(intern_outcomes(replace(_UNSCALED, fails=False), _UNSCALED, _UNSCALED, _UNSCALED))
_FACTUALITY_SCORES = {"subset": 1, "superset": 1, "agree": 1, "disagree": 0, "differButFactual": 1}
_IGNORES_NEGATION = ("pi", "trace-span-count", "trace-span-duration", "trace-error-spans")
_THRESHOLD_FIX = Message("Set `threshold` to the worst value that you accept.")


def grade_rubric(assertion: PromptfooAssertion, options: Mapping[str, Any]) -> Grade:
    threshold, is_negated = assertion.threshold, assertion.is_negated
    if (not assertion.is_plain and "rubricPrompt" in assertion.node) or "rubricPrompt" in options:
        # A custom prompt may ask for scores up to 10.
        return (
            _FLAG_ONLY_UNSCALED
            if not is_negated and (threshold or 0) <= 0
            else Grade(create_uniform_outcomes(_UNSCALED))
        )
    if threshold is not None and threshold > 1:
        return Grade(
            create_uniform_outcomes(OutcomeRange(is_negated, not is_negated)), *_describe_out_of_scale(threshold, 1)
        )
    return ORDINARY if is_negated or (threshold or 0) > 0 else _FLAG_ONLY


def grade_score_bound(
    name: str, assertion_type: AssertionType, assertion: MappingNode, value: Any, is_negated: bool, is_recorded: bool
) -> Grade:
    """`is_recorded`: a `providerOutput` replaces the call that the assertion would measure."""
    threshold = assertion.get("threshold", assertion_type.default_threshold)
    if is_recorded and name.startswith("perplexity"):
        return create_error_grade(
            Message("a `providerOutput` has no log probabilities"), Message("Remove one of the two.")
        )
    if is_recorded:
        assertion_type = replace(assertion_type, scale=(0, 0 if name == "cost" else inf))
    if threshold is None:
        if name.startswith("perplexity"):
            scores = PASSES if name == "perplexity" else OutcomeRange(True, False)
            return Grade(create_uniform_outcomes(scores), Message("it has no `threshold`"), _THRESHOLD_FIX)
        if name == "cost" and assertion.get("metric") and assertion.get("weight") == 0 and not is_negated:
            return Grade(create_uniform_outcomes(_UNSCALED))
        fix = Message("Put the limit under `threshold`, not `value`.") if value is not None else _THRESHOLD_FIX
        return create_error_grade(Message("it has no `threshold`, which promptfoo treats as an error"), fix)
    if value == "" and name.startswith(("rouge", "bleu", "gleu")):
        assertion_type = replace(assertion_type, scale=(0, 0))
    return _grade_threshold(name, assertion_type, threshold, is_negated and name not in _IGNORES_NEGATION)


@lru_cache(maxsize=1024)
def _grade_threshold(name: str, assertion_type: AssertionType, threshold: float, is_negated: bool) -> Grade:
    low, high = assertion_type.scale
    if assertion_type.family is TypeFamily.MAXIMUM:
        can_meet, can_miss = low <= threshold, high > threshold
        reason = Message(
            t"no measurement is as low as `threshold` {threshold}" if can_miss else t"its limit is {threshold}"
        )
        fix = Message("In a CSV cell, write the limit as `latency(1000)`.") if threshold == 0.75 else _THRESHOLD_FIX
        low, high = 0, 1
    else:
        is_equal_a_miss = name == "pi" or (is_negated and name.startswith("similar"))
        can_meet, can_miss = high >= threshold, low < threshold or (is_equal_a_miss and low == threshold)
        reason, fix = Message(t"every score reaches `threshold` {threshold}"), _THRESHOLD_FIX
        if not can_meet:
            reason, fix = (
                _describe_out_of_scale(threshold, high)
                if high
                else (Message("its `value` is empty"), Message("Set `value`."))
            )
        if is_negated:
            low, high = min(low, 1 - high), max(high, 1 - low)
    outcome = OutcomeRange(can_miss, can_meet, low, high) if is_negated else OutcomeRange(can_meet, can_miss, low, high)
    if can_meet and can_miss:
        return Grade(create_uniform_outcomes(outcome), ignores_output=name in ("cost", "latency"))
    return Grade(create_uniform_outcomes(outcome), reason, fix)


def _describe_out_of_scale(threshold: float, maximum: float) -> tuple[Message, Message]:
    return Message(t"scores go up to {maximum}, and its `threshold` is {threshold}"), Message(
        "Use a fraction, such as `0.8`."
    )


def grade_verdict(
    name: str,
    assertion_type: AssertionType,
    value: Any,
    is_negated: bool,
    options: Mapping[str, Any],
    constant: str | None,
) -> Grade:
    """`constant` is the assertion's input, if that does not depend on the model's output."""
    is_negated = is_negated and name not in _IGNORES_NEGATION
    if constant is not None and value is None and (is_match := _matches_json(name, constant)) is not None:
        return Grade(create_uniform_outcomes(FAILS if is_match == is_negated else PASSES))
    if name.endswith("factuality") and isinstance(options.get("factuality"), dict):
        scores = [options["factuality"].get(category, default) for category, default in _FACTUALITY_SCORES.items()]
        if not all(map(is_number, scores)):
            return Grade(create_uniform_outcomes(OutcomeRange(True, True, -inf, inf)))
        passes, fails = max(scores) > 0, min(scores) <= 0
        outcome = OutcomeRange(fails, passes) if is_negated else OutcomeRange(passes, fails, min(scores), max(scores))
        reason = Message("`options.factuality` gives every category, disagreement included, the same verdict")
        return Grade(
            create_uniform_outcomes(outcome), None if passes and fails else reason, Message("Leave `disagree` at 0.")
        )
    if isinstance(value, dict) and "max" not in value and _has_no_lower_bound(name, value):
        outcome = OutcomeRange(not is_negated, is_negated)
        return Grade(
            create_uniform_outcomes(outcome),
            Message("it sets no bound that a count can miss"),
            Message("Set `min` or `max`."),
        )
    return (
        ORDINARY
        if assertion_type.scale == (0, 1)
        else Grade(create_uniform_outcomes(OutcomeRange(True, True, *assertion_type.scale)))
    )


def _matches_json(name: str, text: str) -> bool | None:
    if name not in ("is-json", "contains-json"):
        return None
    try:
        parsed = parse_json_source(Source("", text))
    except (ParseError, LimitExceededError) as error:
        return False if isinstance(error, ParseError) and (name == "is-json" or "{" not in text) else None
    return name == "is-json" or isinstance(parsed, dict) or None


def _has_no_lower_bound(name: str, bounds: dict[str, Any]) -> bool:
    if name == "trace-span-count":
        return "pattern" in bounds and bounds.get("min", 0) == 0
    return name in ("skill-used", "trajectory:tool-used", "trajectory:step-count") and bounds.get("min") == 0
