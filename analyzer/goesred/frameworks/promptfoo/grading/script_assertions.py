"""The assertions that a script decides."""

from functools import lru_cache, reduce
from typing import Any

from goesred.frameworks.promptfoo.grading.inputs import AssertionInput, create_script
from goesred.frameworks.promptfoo.linked_files import ScriptFile
from goesred.frameworks.promptfoo.scripts.analysis import analyze_assertion_script, has_valid_syntax
from goesred.frameworks.promptfoo.scripts.types import Script, ScriptAnalysis
from goesred.messages import Message
from goesred.model.outcomes import (
    ERRORS,
    FAILS,
    Grade,
    OutcomeRange,
    add_possible_error,
    create_uniform_outcomes,
    intern_outcomes,
)


def grade_script(
    language: Any, value: Any, threshold: float | None, is_negated: bool, assertion_input: AssertionInput
) -> Grade:
    if isinstance(value, ScriptFile):
        script = create_script(value)
        result = _grade_script(script, threshold, is_negated, assertion_input)
        # A JavaScript file that does not load is an error, whereas an exception is only a failure.
        return (
            add_possible_error(result) if script.language == "javascript" and not has_valid_syntax(script) else result
        )
    if isinstance(value, str):
        return _grade_script(Script(language, value), threshold, is_negated, assertion_input)
    outcome = create_uniform_outcomes(FAILS if language == "javascript" else ERRORS)
    return Grade(outcome, Message("its `value` is not text, so it is not code"), Message("Put the code in quotes."))


@lru_cache(maxsize=4096)
def _grade_script(script: Script, threshold: float | None, is_negated: bool, assertion_input: AssertionInput) -> Grade:
    analysis = analyze_assertion_script(script, assertion_input.text, threshold=threshold, is_negated=is_negated)
    if ordinary := _get_ordinary_grade(analysis):
        return ordinary
    text = _get_outcome_range(analysis)
    blank = analyze_assertion_script(script, assertion_input.blank, threshold=threshold, is_negated=is_negated)
    outcome = intern_outcomes(text, text, text, _get_outcome_range(blank))
    if diagnostic := analysis.diagnostic:
        return Grade(outcome, diagnostic.reason, diagnostic.fix, diagnostic.corrected_source)
    if text.fails:
        return Grade(
            outcome, Message("no result of the script counts as a pass"), Message("Return `true` for a right answer.")
        )
    if analysis.is_measurement:
        reason, fix = "the script's `pass` is always true, whatever its score", "Derive `pass` from the score."
    elif analysis.may_be_numeric and text.low != text.high:
        reason = "every score that the script returns counts as a pass"
        fix = "Set a `threshold` above the score of a wrong answer, or return a boolean."
    else:
        reason, fix = "every result of the script counts as a pass", "Return `false` for a wrong answer."
    return Grade(outcome, Message(reason), Message(fix), is_measurement=analysis.is_measurement)


@lru_cache(maxsize=256)
def _get_ordinary_grade(result: ScriptAnalysis) -> Grade | None:
    """Return the grade of a script that can both pass and fail on text. Its result on blank output does not matter."""
    text = _get_outcome_range(result)
    return Grade(create_uniform_outcomes(text)) if text.passes and text.fails else None


def _get_outcome_range(result: ScriptAnalysis) -> OutcomeRange:
    return reduce(
        OutcomeRange.union,
        (OutcomeRange(item.passed, not item.passed, item.low, item.high) for item in result.outcomes),
    )
