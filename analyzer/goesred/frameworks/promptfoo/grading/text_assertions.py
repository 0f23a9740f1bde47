"""The assertions that compare the output with their value."""

from collections.abc import Callable
from functools import lru_cache, partial
from math import inf
from typing import Any

from msgspec import Struct

from goesred.formats.values import is_number
from goesred.frameworks.promptfoo.assertion_strings import parse_number
from goesred.frameworks.promptfoo.grading.inputs import AssertionInput
from goesred.frameworks.promptfoo.grading.invalid_values import MISSING_VALUE_FIX, grade_invalid_text
from goesred.frameworks.promptfoo.predicates import parse_text_list
from goesred.frameworks.promptfoo.scripts.types import OutputClass
from goesred.languages import regex
from goesred.languages.js_values import to_js_string
from goesred.languages.ternary import evaluate_all, evaluate_any
from goesred.messages import Message
from goesred.model.outcomes import (
    FAILS,
    ORDINARY,
    PASSES,
    PASSES_OR_FAILS,
    UNKNOWN_VALUE,
    Grade,
    create_error_grade,
    create_uniform_outcomes,
    intern_outcomes,
)
from goesred.patterns import compile_lazily

_MAY_BE_A_NUMBER = compile_lazily(r"[\s\da-fA-FxXoO.+-]*|\s*[+-]?Infinity\s*")
_SPECIAL_SYNTAX = compile_lazily(r"[\\\[{/]|\(\?")
_WORD = compile_lazily(r"[A-Za-z0-9]{2,}")


class _TextCondition(Struct, frozen=True):
    """A condition on text. Each result is True or False if it is the same for that whole class of text, else None."""

    evaluate: Callable[[str], bool | None]
    non_blank: bool | None = None
    blank: bool | None = None
    one_line: bool | None = None
    reason: Message | None = None
    fix: Message | None = None
    is_false_in_practice: bool = False  # it is false for every realistic output


def grade_text(name: str, value: Any, is_negated: bool, assertion_input: AssertionInput) -> Grade:
    if assertion_input.is_unchanged and type(value) is str and value:
        if name not in _PARSERS:
            return ORDINARY  # some text contains a non-empty substring, and some does not
        if name == "regex" and _is_ordinary_pattern(value):
            return ORDINARY
    condition = _PARSERS.get(name, _parse_substring)(name, value)
    if isinstance(condition, Grade):
        return condition
    if condition.reason is None and assertion_input.is_unchanged:
        return ORDINARY
    text = _evaluate_condition(condition, assertion_input.text)
    one_line = condition.one_line if assertion_input.is_unchanged and text is None else text
    blank = _evaluate_condition(condition, assertion_input.blank)
    on_text, on_line, on_blank = (
        PASSES_OR_FAILS if result is None else FAILS if result == is_negated else PASSES
        for result in (text, one_line, blank)
    )
    in_practice: Any = ("always" if is_negated else "never") if condition.is_false_in_practice else None
    return Grade(
        intern_outcomes(on_text, on_text, on_line, on_blank), condition.reason, condition.fix, in_practice=in_practice
    )


def _evaluate_condition(condition: _TextCondition, output: OutputClass | str) -> bool | None:
    if isinstance(output, str):
        return condition.evaluate(output)
    if output is OutputClass.ANY_VALUE:
        return condition.blank if condition.blank == condition.non_blank else None
    return condition.blank if output is OutputClass.BLANK else condition.non_blank


def _create_constant(result: bool, reason: Message, fix: Message) -> _TextCondition:
    return _TextCondition(lambda _: result, result, result, result, reason, fix)


def _create_matcher(name: str, substring: str) -> Callable[[str], bool]:
    if name == "starts-with":
        return lambda text: text.startswith(substring)
    return (lambda text: substring.lower() in text.lower()) if name[0] == "i" else (lambda text: substring in text)


def _parse_substring(name: str, value: Any) -> _TextCondition | Grade:
    if type(value) is str and value:
        return _TextCondition(_create_matcher(name, value))
    if is_number(value) and name != "starts-with":
        return _TextCondition(_create_matcher(name, to_js_string(value) or str(value)))
    return grade_invalid_text(value)


def _parse_substring_list(name: str, value: Any) -> _TextCondition | Grade:
    substrings = parse_text_list(value)
    if substrings is None:
        is_text = isinstance(value, str) and value
        return (
            create_error_grade(Message("a quote in its list is not closed"), Message("Close it."))
            if is_text
            else grade_invalid_text(value)
        )
    requires_all = name.endswith("all")
    if not substrings:
        return _create_constant(requires_all, Message("its list is empty"), Message("List the expected texts."))
    if all(substring == "" for substring in substrings) or ("" in substrings and not requires_all):
        reason = Message("its list contains an empty text, which is found in every output")
        return _create_constant(True, reason, Message("Remove the empty item."))

    def evaluate(text: str) -> bool | None:
        matches = [None if substring is None else _create_matcher(name, substring)(text) for substring in substrings]
        return evaluate_all(matches) if requires_all else evaluate_any(matches)

    return _TextCondition(evaluate)


def _parse_equals(name: str, value: Any) -> _TextCondition | Grade:
    if value == "":
        return _TextCondition(
            lambda text: text == "", False, None, False, Message("its `value` is empty"), MISSING_VALUE_FIX
        )
    if value is None:
        return _TextCondition(
            lambda _: None,
            reason=Message("it has no `value` to compare with"),
            fix=MISSING_VALUE_FIX,
            is_false_in_practice=True,
        )
    expected = None if isinstance(value, list | dict) else to_js_string(value)
    return _TextCondition(lambda text: None if expected is None else text == expected)


def _is_ordinary_pattern(pattern: str) -> bool:
    """Generated suites have thousands of patterns that differ only in their words, so the words are normalized.

    Without escapes, classes, counts and lookarounds, what is proved about a pattern does not depend on its letters.
    """
    condition = _analyze_pattern(pattern if _SPECIAL_SYNTAX.search(pattern) else _WORD.sub("aa", pattern))
    return isinstance(condition, _TextCondition) and condition.reason is None


def _parse_regex(name: str, value: Any) -> _TextCondition | Grade:
    return _analyze_pattern(value) if type(value) is str and value else grade_invalid_text(value)


@lru_cache(maxsize=1024)
def _analyze_pattern(pattern: str) -> _TextCondition | Grade:
    analysis = regex.analyze_pattern(pattern)
    syntax_fix = Message("Write it as a JavaScript pattern with no slashes or flags; for any letter case, use `[Aa]`.")
    if analysis.syntax_error:
        return Grade(create_uniform_outcomes(FAILS), analysis.syntax_error, syntax_fix)
    if analysis.matches_all or analysis.matches_nothing:
        reason = Message(t"{pattern} matches every text" if analysis.matches_all else t"{pattern} matches no text")
        return _create_constant(
            analysis.matches_all, reason, Message("Make the pattern require something that only a right answer has.")
        )
    evaluate = partial(regex.search_pattern, pattern)
    if analysis.matches_only_blank:
        return _TextCondition(evaluate, False, None, False, Message(t"{pattern} matches only blank text"))
    return _TextCondition(
        evaluate,
        analysis.matches_all_non_blank or None,
        None,
        analysis.matches_all_single_line or None,
        analysis.dialect_mismatch
        or (Message(t"{pattern} matches almost any text") if analysis.matches_all_single_line else None),
        syntax_fix if analysis.dialect_mismatch else None,
        analysis.dialect_mismatch is not None,
    )


def _parse_word_count(name: str, value: Any) -> _TextCondition | Grade:
    fix = Message("Set `value` to a number, or a `min` and a `max`.")
    if isinstance(value, dict):
        min_count, max_count = value.get("min", 0), value.get("max", inf)
        if not (is_number(min_count) and is_number(max_count)):
            return UNKNOWN_VALUE
    else:
        min_count = max_count = (parse_number(value) if value.strip() else 0) if isinstance(value, str) else value
        if isinstance(value, str) and min_count is None and _MAY_BE_A_NUMBER.fullmatch(value):
            return UNKNOWN_VALUE
    if (
        not is_number(min_count)
        or min_count > max_count
        or (isinstance(value, dict) and not value.keys() & {"min", "max"})
    ):
        return create_error_grade(Message("its `value` is not a range of word counts"), fix)
    non_blank = False if max_count < 1 else True if min_count <= 1 and max_count == inf else None
    reason = (
        None if non_blank is None else Message("every text has that many words" if non_blank else "it allows no words")
    )
    return _TextCondition(
        lambda text: min_count <= len(text.split()) <= max_count,
        non_blank,
        min_count <= 0 <= max_count,
        non_blank,
        reason,
        fix,
    )


_PARSERS: dict[str, Callable[[str, Any], _TextCondition | Grade]] = {
    **dict.fromkeys(("contains-any", "icontains-any", "contains-all", "icontains-all"), _parse_substring_list),
    "equals": _parse_equals,
    "regex": _parse_regex,
    "word-count": _parse_word_count,
}
