"""Transfer functions for the methods of built-in types. None means that the call is not modelled."""

from collections.abc import Sequence

from goesred.languages.script import domain
from goesred.languages.script.domain import (
    AbstractString,
    Atom,
    Builtin,
    Closure,
    ListObject,
    NumberRange,
    RecordObject,
    Value,
    create_value,
    get_type_name,
)
from goesred.languages.script.operators import evaluate_contains, to_string
from goesred.languages.script.standard_library import METHODS, call_function, evaluate_quantifier
from goesred.languages.script.state import InterpreterState

# A script may be written for an output that is a list or a mapping.
_PYTHON_MEMBERS = {*dir(str), *dir(list), *dir(dict)}


def _call_string_method(
    state: InterpreterState, text: str | AbstractString, operation: str, arguments: Sequence[Atom]
) -> Value | None:
    is_python, abstract_text = state.is_python, domain.abstract_string(text)
    match operation, arguments:
        case "contains" | "starts" | "ends" | "find" | "count", [atom]:
            substring = None if is_python and get_type_name(atom) != "string" else to_string(state, atom)
            if substring is None:
                return None
            is_present = evaluate_contains(text, substring)
            if operation in ("find", "count"):
                absent_result = (
                    domain.create_number(-1 if operation == "find" else 0) if False in is_present else domain.BOTTOM
                )
                return absent_result | (
                    domain.create_integer_range(0 if operation == "find" else 1)
                    if True in is_present
                    else domain.BOTTOM
                )
            if operation != "contains" and isinstance(text, str) and isinstance(substring, str):
                return create_value(text.startswith(substring) if operation == "starts" else text.endswith(substring))
            return is_present
        case "lower" | "upper", []:
            if isinstance(text, str) and text.isascii():
                return create_value(text.lower() if operation == "lower" else text.upper())
            return create_value(AbstractString(min(abstract_text.min_length, 1), abstract_text.is_blank))
        case "trim" | "trim_side", []:
            if operation == "trim" and isinstance(text, str) and text.strip(domain.COMMON_WHITESPACE).isprintable():
                return create_value(text.strip(domain.COMMON_WHITESPACE))
            return (
                create_value("")
                if abstract_text.is_blank
                else domain.ANY_STRING
                if abstract_text.is_blank is None
                else domain.NON_BLANK_STRING
            )
        case "split", [] if is_python:
            return create_value(
                ListObject(
                    state.epoch,
                    domain.NON_BLANK_STRING,
                    abstract_text.is_blank is False,
                    0 if abstract_text.is_blank else domain.MAX_LENGTH,
                )
            )
        case "lines", []:
            return create_value(ListObject(state.epoch, domain.ANY_STRING, abstract_text.min_length > 0))
        case "split", [str() | AbstractString() as separator] if (
            domain.abstract_string(separator).min_length or not is_python
        ):
            return create_value(
                ListObject(
                    state.epoch,
                    domain.ANY_STRING,
                    domain.abstract_string(separator).min_length > 0 or abstract_text.min_length > 0,
                )
            )
        case "split", [domain.REGEX] if not is_python:
            return create_value(
                ListObject(state.epoch, domain.ANY_STRING | domain.UNDEFINED_VALUE, abstract_text.min_length > 0)
            )
        case "match", [domain.REGEX]:
            return frozenset((domain.NULL, ListObject(state.epoch, domain.ANY_STRING | domain.UNDEFINED_VALUE, 1)))
        case "replace", [str() | AbstractString(), str() | AbstractString()]:
            return domain.ANY_STRING
        case "slice", [NumberRange()] | [NumberRange(), NumberRange()]:
            return domain.ANY_STRING
        case "join", [ListObject() as items] if is_python and all(
            get_type_name(atom) == "string" for atom in state.get_elements(items)
        ):
            return domain.ANY_STRING
        case "classify", []:
            return domain.BOOLEAN
        case "text", []:
            return create_value(text)
    return None


def _call_list_method(
    state: InterpreterState, items: ListObject, operation: str, arguments: Sequence[Atom]
) -> Value | None:
    match operation, arguments:
        case "push", [atom] if items.is_mutable and domain.is_primitive(atom):
            state.appended_elements = domain.join_values(state.appended_elements, create_value(atom))
            return domain.NULL_VALUE if state.is_python else domain.create_integer_range(1)
        case "contains", [_]:
            return domain.BOOLEAN
        case "join", [] | [str()] if not state.is_python and to_string(state, items):
            return domain.ANY_STRING
        case "any" | "all" | "filter" | "map" | "for_each", [Closure() as callback]:
            epoch, results = state.epoch, state.call_for_each(items, callback)
            if epoch != state.epoch:
                return domain.BOOLEAN if operation in ("any", "all") else domain.ANY_VALUE
            if operation == "filter":
                for atom in results:
                    state.get_truthiness(atom)
                return create_value(ListObject(epoch, state.get_elements(items), 0, state.get_max_length(items)))
            if operation == "map":
                return create_value(ListObject(epoch, results, items.min_length, state.get_max_length(items)))
            return (
                domain.UNDEFINED_VALUE
                if operation == "for_each"
                else evaluate_quantifier(state, operation, items, results)
            )
    return None


def call_method(state: InterpreterState, receiver: Atom, name: str, arguments: Sequence[Atom]) -> Value | None:
    if isinstance(receiver, Builtin):
        return call_function(state, f"{receiver.path}.{name}", arguments)
    if name.endswith(("<always>", "<non-blank>")):
        return _call_matching_regex(state, receiver, name, arguments)
    operation = METHODS[state.is_python].get(name, "")
    if isinstance(receiver, (str, AbstractString)):
        if state.is_python and not operation:
            return read_python_attribute(state, receiver, name)
        if name == "replace" and not state.is_python and arguments and arguments[0] is domain.REGEX:
            arguments = ["", *arguments[1:]]
        return _call_string_method(state, receiver, operation, arguments)
    if isinstance(receiver, ListObject):
        return _call_list_method(state, receiver, operation, arguments)
    match receiver, operation, arguments:
        case domain.REGEX, "test", [atom] if to_string(state, atom) is not None:
            return domain.BOOLEAN
        case NumberRange(), "fixed", [NumberRange(low, high, False)] if low >= 0 and high <= 100:
            return domain.NON_BLANK_STRING
        case RecordObject(), "get", [str(key), *default] if len(default) <= 1:
            absent_result = frozenset(default or [domain.NULL])
            return receiver.fields.get(
                key, absent_result | create_value(domain.DATA) if receiver.is_open else absent_result
            )
    return None


def _call_matching_regex(state: InterpreterState, receiver: Atom, name: str, arguments: Sequence[Atom]) -> Value | None:
    name, _, matched_class = name.partition("<")
    result = call_method(state, receiver, name, arguments)
    text = result and to_string(state, arguments[0] if name == "test" else receiver)
    if (
        result
        and isinstance(text, (str, AbstractString))
        and (matched_class == "always>" or domain.abstract_string(text).is_blank is False)
    ):
        return result - {False, domain.NULL}
    return result


def read_python_attribute(state: InterpreterState, receiver: Atom, name: str) -> Value | None:
    """Record an error for a string attribute that Python does not have, such as `length`."""
    is_missing = isinstance(receiver, (str, AbstractString)) and name not in _PYTHON_MEMBERS
    return state.record_name_error(f"str.{name}") if is_missing else None
