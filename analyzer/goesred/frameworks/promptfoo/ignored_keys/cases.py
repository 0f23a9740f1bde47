"""Ignored keys of tests, `defaultTest` and assertions."""

from collections.abc import Iterator

from msgspec.structs import replace

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.assertion import flatten_assertions
from goesred.frameworks.promptfoo.assertion_types import TypeFamily, get_assertion_type
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.ignored_keys.diagnostics import (
    contains_assertions,
    contains_test_cases,
    find_intended_key,
    report_misplaced_key,
    report_misspelled_key,
)
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic, IgnoredKey, Repair
from goesred.spelling import find_closest_name

_PLAIN_TEST_KEYS = frozenset(("description", "vars", "assert", "metadata", "provider", "providers", "prompts"))
_TEST_KEYS = ("assert", "threshold", "vars", "options", "providerOutput", "assertScoringFunction")
_OPTION_KEYS = ("transform", "transformVars", "disableDefaultAsserts", "rubricPrompt")
_PLAIN_ASSERTION_KEYS = frozenset(("type", "value", "threshold", "weight", "metric", "provider", "description"))
_ASSERTION_KEYS = ("threshold", "weight", "value", "transform", "rubricPrompt", "contextTransform")
_EXPECTED_VALUE_KEYS = ("expected", "__expected", "expectedOutput", "expectedAnswer", "ideal")
_ASSERTION_KEYS_IN_VARS = frozenset(("assert", "asserts", "assertions", "__expected"))
_NEGATION_KEYS = ("not", "negate", "invert", "inverse")


def find_default_ignored_keys(suite: PromptfooSuite) -> Iterator[IgnoredKey]:
    for default in suite.defaults:
        yield from _find_in_test(default, suite.has_hooks or any(map(_runs_code, suite.cases)), is_default=True)


def find_case_ignored_keys(case: PromptfooCase) -> list[IgnoredKey]:
    keys: list[IgnoredKey] = []
    for layer in case.layers[: case.own_layer_count]:
        if not _is_plain_test(layer):
            keys += _find_in_test(layer, _runs_code(case))
    for assertion in flatten_assertions(case.assertions):
        if not assertion.is_plain:
            keys += _find_in_assertion(assertion.node)
    return keys


def _runs_code(case: PromptfooCase) -> bool:
    """Whether a script or hook can read the case's extra keys from `context.test`."""
    if case.has_hidden_assertions or (case.assertions and case.has_scoring_function):
        return True
    assertion_types = (assertion.definition for assertion in flatten_assertions(case.assertions))
    return any(assertion_type and assertion_type.family is TypeFamily.SCRIPT for assertion_type in assertion_types)


def _is_plain_test(test: MappingNode) -> bool:
    variables = test.get("vars")
    return _PLAIN_TEST_KEYS.issuperset(test) and (
        not isinstance(variables, dict) or _ASSERTION_KEYS_IN_VARS.isdisjoint(variables)
    )


def _find_in_test(test: MappingNode, is_read_by_code: bool, *, is_default: bool = False) -> Iterator[IgnoredKey]:
    scope = None if is_default else test
    for key, value in test.items():
        if key == "threshold" and isinstance(value, str):
            yield _report_quoted_threshold(test, scope)
        elif key in ("vars", "options") and isinstance(value, MappingNode):
            yield from _find_in_nested_mapping(value, key, is_read_by_code, scope)
        if key in _PLAIN_TEST_KEYS or key in _TEST_KEYS or value is None:
            continue
        intended = find_intended_key(key, _TEST_KEYS)
        if key == "type" and contains_assertions(test):
            ignored_key = report_misplaced_key(
                test, key, "directly on a test", "Put it in a list under `assert:`.", scope
            )
            yield replace(ignored_key, contains_tests=True)
        elif key == "defaultTest" and is_default:
            ignored_key = report_misplaced_key(
                test, key, "inside the `defaultTest` file", "Remove this line, and unindent.", scope
            )
            yield replace(ignored_key, contains_tests=contains_test_cases(value))
        elif contains_assertions(value) and (intended == "assert" or (isinstance(value, list) and not is_read_by_code)):
            yield report_misspelled_key(test, key, "assert", scope, True)
        elif is_read_by_code and not (intended == "threshold" and find_closest_name(key, [intended])):
            continue
        elif find_closest_name(key, _EXPECTED_VALUE_KEYS) or intended == "assert":
            yield report_misplaced_key(test, key, "on a test", "Write it as an assertion, under `assert:`.", scope)
        elif intended:
            yield report_misspelled_key(test, key, intended, scope)
        elif key in _OPTION_KEYS:
            yield report_misplaced_key(test, key, "directly on a test", "Move it under `options`.", scope, key)


def _report_quoted_threshold(test: MappingNode, scope: MappingNode | None) -> IgnoredKey:
    text = test["threshold"]
    message = Message(t"promptfoo ignores this `threshold`, because {text} is text and not a number.")
    diagnostic = Diagnostic(
        test.get_location("threshold"), "threshold", message, Message("Write a number, without quotes.")
    )
    is_decimal = text.isascii() and text.replace(".", "", 1).isdigit()
    return IgnoredKey(
        diagnostic, False, scope, "threshold", Repair(test, "threshold", float(text)) if is_decimal else None
    )


def _find_in_nested_mapping(
    node: MappingNode, name: str, is_read_by_code: bool, scope: MappingNode | None
) -> Iterator[IgnoredKey]:
    position, fix = f"under `{name}`", f"Unindent it, to the level of `{name}`."
    for key, value in node.items():
        if key in _ASSERTION_KEYS_IN_VARS and contains_assertions(value):
            yield report_misplaced_key(node, key, position, fix, scope)
        elif key == "__expected" and not is_read_by_code:
            yield report_misplaced_key(
                node, key, "outside a CSV file", "Write it as an assertion, under `assert:`.", scope
            )
        elif key == "threshold" and name == "options" and not is_read_by_code:
            yield report_misplaced_key(node, key, position, "Put it on the assertion that it is for.", scope, key)


def _find_in_assertion(assertion: MappingNode) -> Iterator[IgnoredKey]:
    assertion_type = get_assertion_type(assertion)[1]
    is_script = assertion_type is not None and assertion_type.family is TypeFamily.SCRIPT
    for key, value in assertion.items():
        if key in ("config", "options") and isinstance(value, MappingNode):
            if "threshold" in value and "threshold" not in assertion and not is_script:
                fix = "Move it up, beside `type`."
                yield report_misplaced_key(value, "threshold", f"under `{key}`", fix, assertion, "threshold")
        elif key in _NEGATION_KEYS and value is True:
            yield report_misplaced_key(assertion, key, "on an assertion", "Start the type with `not-`.", assertion, "")
        elif key not in _PLAIN_ASSERTION_KEYS and key not in _ASSERTION_KEYS:
            intended = find_intended_key(key, _ASSERTION_KEYS)
            if intended and (intended not in assertion or (intended != "value" and find_closest_name(key, [intended]))):
                yield report_misspelled_key(assertion, key, intended, assertion)
