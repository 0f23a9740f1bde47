"""Transfer functions for operators. None means that the operation is not modelled."""

import operator
from collections.abc import Callable

from msgspec.structs import replace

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
    create_boolean,
    create_value,
    get_type_name,
    is_nullish,
    to_number,
)
from goesred.languages.script.state import InterpreterState

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
# The result of an operator that completes, for any operands. Python's comparisons can be overloaded.
PYTHON_RESULTS = dict.fromkeys(("in", "instanceof"), domain.BOOLEAN) | {
    "text": domain.ANY_STRING,
    "format": domain.ANY_STRING,
}
JAVASCRIPT_RESULTS = PYTHON_RESULTS | dict.fromkeys(("<", "<=", ">", ">=", "=="), domain.BOOLEAN)


def to_string(state: InterpreterState, atom: Atom) -> str | AbstractString | None:
    if isinstance(atom, (str, AbstractString)):
        return atom
    if atom is domain.DATA or atom is domain.ERROR:
        return AbstractString()
    if domain.is_primitive(atom):
        return AbstractString(1, False)
    return (
        AbstractString()
        if isinstance(atom, ListObject) and all(map(domain.is_primitive, state.get_elements(atom)))
        else None
    )


def evaluate_contains(text: str | AbstractString, substring: str | AbstractString) -> Value:
    if isinstance(text, str) and isinstance(substring, str):
        return create_value(substring in text)
    return create_boolean(
        is_true=substring == "",
        is_false=domain.abstract_string(text).is_blank is True and domain.abstract_string(substring).is_blank is False,
    )


def _evaluate_arithmetic(is_python: bool, symbol: str, left: NumberRange, right: NumberRange) -> Value | None:
    if symbol == "/" and right.low <= 0 <= right.high:
        return None if is_python else domain.ANY_NUMBER
    bounds = [
        _ARITHMETIC[symbol](left_bound, right_bound) for left_bound in left.bounds for right_bound in right.bounds
    ]
    if is_python and not max(map(abs, (*left.bounds, *right.bounds, *bounds))) < domain.MAX_EXACT_INTEGER:
        return None
    if not (left.is_finite and right.is_finite):
        return domain.ANY_NUMBER
    return create_value(
        NumberRange(min(bounds), max(bounds), is_integer=left.is_integer and right.is_integer and symbol != "/")
    )


def _evaluate_equality(state: InterpreterState, symbol: str, left: Atom, right: Atom) -> Value | None:
    is_python, is_loose = state.is_python, symbol == "==" and not state.is_python
    if isinstance(left, (str, AbstractString)) and isinstance(right, (str, AbstractString)) and symbol != "is":
        if isinstance(left, str) and isinstance(right, str):
            return create_value(left == right)
        left_string, right_string = domain.abstract_string(left), domain.abstract_string(right)
        differs_in_emptiness = (left == "" and right_string.min_length > 0) or (
            right == "" and left_string.min_length > 0
        )
        return create_boolean(
            is_true=False,
            is_false=differs_in_emptiness or {left_string.is_blank, right_string.is_blank} == {True, False},
        )
    if isinstance(left, bool) and isinstance(right, bool):
        return create_value(left == right)
    left_number, right_number = to_number(left), to_number(right)
    if left_number and right_number and (symbol == "==" or (type(left) is type(right) and symbol != "is")):
        return create_boolean(
            is_true=left_number.low == left_number.high == right_number.low == right_number.high
            and not (left_number.may_be_nan or right_number.may_be_nan),
            is_false=left_number.high < right_number.low or right_number.high < left_number.low,
        )
    if get_type_name(left) is None or get_type_name(right) is None:
        return (
            None
            if symbol == "=="
            and not (is_nullish(left) or is_nullish(right) or domain.is_primitive(left) & domain.is_primitive(right))
            else domain.BOOLEAN
        )
    if is_nullish(left) or is_nullish(right):
        return create_value(left is right or (is_loose and is_nullish(left) and is_nullish(right)))
    if is_loose or (is_python and get_type_name(left) == get_type_name(right) == "object"):
        return domain.BOOLEAN if domain.is_primitive(left) and domain.is_primitive(right) else None
    state.record_type_inspection(left)
    state.record_type_inspection(right)
    return create_boolean(is_true=False, is_false=get_type_name(left) != get_type_name(right))


def _evaluate_ordering(is_python: bool, symbol: str, left: Atom, right: Atom) -> Value | None:
    left_number, right_number = (
        (to_number(left), to_number(right)) if symbol[0] == "<" else (to_number(right), to_number(left))
    )
    if left_number is None or right_number is None:
        is_comparable = (
            get_type_name(left) == get_type_name(right) == "string"
            if is_python
            else domain.is_primitive(left) and domain.is_primitive(right)
        )
        return domain.BOOLEAN if is_comparable else None
    compare = operator.le if symbol.endswith("=") else operator.lt
    return create_boolean(
        is_true=compare(left_number.high, right_number.low) and not (left_number.may_be_nan or right_number.may_be_nan),
        is_false=not compare(left_number.low, right_number.high),
    )


def _evaluate_subscript(state: InterpreterState, receiver: Atom, key: Atom) -> Value | None:
    if isinstance(receiver, RecordObject) and isinstance(key, str):
        return receiver.fields.get(key) if state.is_python else state.read_member(receiver, key)
    if isinstance(receiver, ListObject) and isinstance(key, NumberRange) and key.is_integer and not key.may_be_nan:
        if key.high < receiver.min_length and key.low >= (-receiver.min_length if state.is_python else 0):
            return state.get_elements(receiver)
        return None if state.is_python else state.get_elements(receiver) | domain.UNDEFINED_VALUE
    return None


def evaluate_binary(state: InterpreterState, symbol: str, left: Atom, right: Atom) -> Value | None:
    is_python = state.is_python
    if symbol in ("<", "<=", ">", ">="):
        return _evaluate_ordering(is_python, symbol, left, right)
    if symbol in ("==", "===", "is"):
        return _evaluate_equality(state, symbol, left, right)
    if symbol in _ARITHMETIC:
        left_number, right_number = to_number(left), to_number(right)
        if left_number and right_number:
            return _evaluate_arithmetic(is_python, symbol, left_number, right_number)
        if symbol == "+" and (
            get_type_name(left) == get_type_name(right) == "string"
            if is_python
            else "string" in (get_type_name(left), get_type_name(right))
        ):
            left_string, right_string = to_string(state, left), to_string(state, right)
            return (
                None
                if left_string is None or right_string is None
                else create_value(domain.concatenate_strings(left_string, right_string))
            )
    elif symbol == "in" and is_python:
        if isinstance(left, (str, AbstractString)) and isinstance(right, (str, AbstractString)):
            return evaluate_contains(right, left)
        if (
            isinstance(right, ListObject)
            and domain.is_primitive(left)
            and all(map(domain.is_primitive, state.get_elements(right)))
        ):
            return domain.BOOLEAN
    elif symbol == "index":
        return _evaluate_subscript(state, left, right)
    elif symbol == "format":
        return domain.NON_BLANK_STRING if isinstance(left, NumberRange) else None
    elif (
        symbol == "slice"
        and isinstance(left, (str, AbstractString))
        and (right is domain.NULL or (isinstance(right, NumberRange) and right.is_integer))
    ):
        return domain.ANY_STRING
    return None


def evaluate_unary(state: InterpreterState, symbol: str, atom: Atom) -> Value | None:
    if symbol == "!":
        return frozenset(not result for result in state.get_truthiness(atom))
    if symbol == "typeof":
        state.record_type_inspection(atom)
        name = get_type_name(atom)
        return create_value(name) if name else domain.NON_BLANK_STRING
    if symbol == "text":
        text = to_string(state, atom)
        return None if text is None else create_value(text)
    if symbol == "await":
        return (
            create_value(atom)
            if get_type_name(atom) and not isinstance(atom, (Builtin, Closure)) and not state.is_python
            else None
        )
    number = to_number(atom)
    if number is None or symbol not in ("-", "+"):
        return None
    return create_value(number if symbol == "+" else replace(number, low=-number.high, high=-number.low))
