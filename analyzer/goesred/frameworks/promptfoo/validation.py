"""Validates tests and assertions as promptfoo does, and links the files that their values reference."""

from contextlib import suppress
from math import isfinite

from goesred.formats import MappingNode, SequenceNode
from goesred.formats.values import is_number, is_truthy
from goesred.frameworks.promptfoo.assertion_types import ASSERT_SET
from goesred.frameworks.promptfoo.linked_files import link_file
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE, Reader, SkippedReferenceError
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.messages import Message

_TEST_CONTENT_KEYS = ("assert", "vars", "options", "metadata", "provider", "providerOutput")
_MAX_ASSERTIONS = 10_000  # promptfoo's own limit
_NUMBER, _TEXT = ((int, float), "a number"), ((str,), "text")
_KEY_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "threshold": _NUMBER,
    "weight": _NUMBER,
    "metric": _TEXT,
    "transform": _TEXT,
    "contextTransform": _TEXT,
    "config": ((MappingNode,), "a mapping"),
}


def validate_test(reader: Reader, test: MappingNode, row_number: int) -> bool:
    """Return whether promptfoo accepts `test`. A numbered row has a description even when it is empty."""
    for key in _TEST_CONTENT_KEYS:
        if is_truthy(test.get(key)):
            return True
    if is_number(test.get("threshold")) or (test.keys() <= {"description"} and (row_number or test.get("description"))):
        return True
    if "tests" in test:
        reason, fix = (
            Message("a test file is wrapped in a `tests:` key"),
            Message("Make the list the top level of the file."),
        )
    else:
        reason = Message("a test needs `vars`, `assert` or `options`, or nothing but a `description`")
        fix = Message("Put its inputs under `vars` and its checks under `assert`.")
    reader.report_load_error(test.location, reason, fix)
    return False


def validate_assertions(
    reader: Reader, owner: MappingNode, strict: bool, *, is_in_set: bool = False
) -> tuple[list[MappingNode], bool]:
    """Return the valid assertions of a test or a set, and whether all of them are valid.

    In a scenario promptfoo is not `strict`: it accepts a key of the wrong type, with unknown effect.
    """
    items = owner.get("assert")
    if not isinstance(items, list):
        if items is not UNKNOWN and (is_in_set or is_truthy(items)):
            fix = Message("Start each assertion with a dash. `assert: file://…` works only in a test file.")
            reader.report_load_error(owner.get_location("assert"), Message("`assert` is not a list"), fix)
        return [], not is_in_set and not is_truthy(items)
    if len(items) > _MAX_ASSERTIONS:
        reader.report_load_error(owner.get_location("assert"), Message(t"a test has over {_MAX_ASSERTIONS} assertions"))
        return [], False
    valid_items = []
    for index, item in enumerate(items):
        if type(item) is MappingNode and "type" in item:
            if _validate_assertion(reader, item, strict, is_in_set):
                valid_items.append(item)
        elif item is not UNKNOWN and isinstance(items, SequenceNode):
            fix = Message("Each item is one mapping; only its first key, such as `type`, has a dash.")
            reader.report_load_error(items.get_location(index), Message("an assertion has no `type`"), fix)
    return (items, True) if len(valid_items) == len(items) else (valid_items, False)


def _validate_assertion(reader: Reader, assertion: MappingNode, strict: bool, is_in_set: bool) -> bool:
    for key, value in assertion.items():
        if key == "type":
            continue
        if key == "value" or key == "transform":
            if type(value) is str:
                if value.startswith("file://"):
                    link_file(reader, value, assertion.get_location(key))
            elif isinstance(value, list) and key == "value":
                for item in value:
                    if type(item) is str and item.startswith("file://"):
                        link_file(reader, item, assertion.get_location(key))
        if key in _KEY_TYPES and (
            type(value) not in _KEY_TYPES[key][0] or (type(value) is float and not isfinite(value))
        ):
            if strict and value is not UNKNOWN:
                fix = Message("Remove its quotes.") if isinstance(value, str) else None
                reader.report_load_error(
                    assertion.get_location(key), Message(f"an assertion's `{key}` must be {_KEY_TYPES[key][1]}"), fix
                )
            return False
    type_name = assertion["type"]
    if type_name != ASSERT_SET:
        if type(type_name) is not str and type_name is not UNKNOWN:
            reader.report_load_error(assertion.get_location("type"), Message("an assertion's `type` must be text"))
        return type(type_name) is str
    if is_in_set:
        reader.report_load_error(
            assertion.location,
            Message("an `assert-set` cannot contain another"),
            Message("Flatten the sets."),
            "an `assert-set` cannot hold another",
        )
        return False
    return validate_assertions(reader, assertion, strict, is_in_set=True)[1]


def validate_scoring_function(reader: Reader, test: MappingNode) -> MappingNode:
    """Return `test`, without its `assertScoringFunction` if that names a missing file."""
    key = "assertScoringFunction"
    reference, location = test[key], test.get_location(key)
    if not isinstance(reference, str) or not reference:
        return test
    if not reference.startswith("file://"):
        fix = Message("Write `file://score.js:name`. Without a function's name, a test file inlines the script's text.")
        reader.report_load_error(location, Message("`assertScoringFunction` is not a reference"), fix)
    elif is_missing_script(reader, reference, location):
        return test.with_items({**test, key: None}.items())
    return test


def is_missing_script(reader: Reader, reference: str, location: Location) -> bool:
    """Report a load error if the file of a hook or scoring function is missing and is not generated."""
    script = SCRIPT_REFERENCE.fullmatch(reference)
    error_count = len(reader.suite.problems.load_errors)
    if script and reference.startswith("file://"):
        with suppress(SkippedReferenceError):
            reader.require_file(reader.resolve_path(script[1], location), reference, location)
    return len(reader.suite.problems.load_errors) > error_count
