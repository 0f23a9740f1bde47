"""Transfer functions for built-in functions. None means that the call is not modelled."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from goesred.languages.script import domain
from goesred.languages.script.domain import (
    AbstractString,
    Atom,
    Builtin,
    ListObject,
    NumberRange,
    RecordObject,
    Value,
    create_value,
    get_type_name,
    to_number,
)
from goesred.languages.script.operators import to_string
from goesred.languages.script.state import InterpreterState
from goesred.patterns import compile_lazily


def _create_operation_table(**names_by_operation: str) -> dict[str, str]:
    return {name: operation for operation, names in names_by_operation.items() for name in names.split()}


# Maps each language's names to the operations below. The key is `is_python`.
FUNCTIONS = {
    False: _create_operation_table(
        log="console.log console.error console.warn console.info console.debug",
        min="Math.min", max="Math.max", abs="Math.abs", round="Math.round Math.floor Math.ceil Math.trunc",
        bool="Boolean", text="String", number="Number", parse="parseInt parseFloat", serialize="JSON.stringify",
        is_list="Array.isArray",
    ),
    True: _create_operation_table(
        log="print", min="min", max="max", abs="abs", round="round int math.floor math.ceil", bool="bool", text="str",
        number="float", serialize="json.dumps", length="len", isinstance="isinstance", any="any", all="all", sum="sum",
        search="re.search re.match re.fullmatch", findall="re.findall",
    ),
}  # fmt: skip
METHODS = {
    False: _create_operation_table(
        contains="includes", starts="startsWith", ends="endsWith", find="indexOf lastIndexOf", lower="toLowerCase",
        upper="toUpperCase", trim="trim", trim_side="trimStart trimEnd", split="split", match="match",
        replace="replace replaceAll", slice="slice substring substr", text="toString", fixed="toFixed", test="test",
        join="join", push="push", any="some", all="every", filter="filter", map="map", for_each="forEach",
    ),
    True: _create_operation_table(
        starts="startswith", ends="endswith", find="find rfind", count="count", lower="lower", upper="upper",
        trim="strip", trim_side="lstrip rstrip", split="split", lines="splitlines", replace="replace", join="join",
        classify="isdigit isalpha isalnum isupper islower isspace", push="append", get="get",
        filter="<filter>", map="<map>",
    ),
}  # fmt: skip
# Patterns that are always valid for Python's `re`: no groups, classes or counted repetitions.
_SIMPLE_PATTERN = compile_lazily(r"(?:(?:[^\\\[\](){}*+?|^$]|\\[\Wdswn])[*+?]?|[|^$]|\\b)*+")


def get_length(state: InterpreterState, atom: Atom) -> Value | None:
    if isinstance(atom, str):
        return domain.create_number(
            len(atom) if state.is_python else len(atom.encode("utf-16-le", "surrogatepass")) // 2
        )
    if isinstance(atom, AbstractString):
        return domain.create_integer_range(atom.min_length)
    return (
        domain.create_integer_range(atom.min_length, state.get_max_length(atom))
        if isinstance(atom, ListObject)
        else None
    )


def _is_printable(state: InterpreterState, atom: Atom) -> bool:
    if isinstance(atom, RecordObject):
        return all(domain.is_primitive(member) for field in atom.fields.values() for member in field)
    return to_string(state, atom) is not None


def _call_numeric_function(is_python: bool, operation: str, numbers: list[NumberRange]) -> Value | None:
    first, union = numbers[0], domain.join_ranges(numbers)
    if operation in ("min", "max") and len(numbers) > 1:
        select = min if operation == "min" else max
        if is_python and union.may_be_nan:
            return create_value(union)
        return create_value(
            replace(union, low=select(number.low for number in numbers), high=select(number.high for number in numbers))
        )
    if len(numbers) > 1:
        return None
    if operation == "abs":
        return create_value(replace(first, low=max(first.low, -first.high, 0), high=max(-first.low, first.high)))
    if operation == "round" and first.is_finite:
        return domain.create_integer_range(float(math.floor(first.low)), float(math.ceil(first.high)))
    return create_value(replace(first, is_integer=False)) if operation == "number" else None


def call_function(state: InterpreterState, path: str, arguments: Sequence[Atom]) -> Value | None:
    is_python = state.is_python
    match FUNCTIONS[is_python].get(path), arguments:
        case "log", _ if all(_is_printable(state, atom) for atom in arguments):
            return domain.NULL_VALUE if is_python else domain.UNDEFINED_VALUE
        case "bool", [atom]:
            return state.get_truthiness(atom)
        case "length", [atom]:
            return get_length(state, atom)
        case "text", [atom] if (text := to_string(state, atom)) is not None:
            return create_value(text)
        case "serialize", [atom] if atom is not domain.ERROR and _is_printable(state, atom):
            return (
                domain.NON_BLANK_STRING | domain.UNDEFINED_VALUE
                if atom in (domain.UNDEFINED, domain.DATA) and not is_python
                else domain.NON_BLANK_STRING
            )
        case "parse" | "number", [str() | AbstractString()] if not is_python:
            return domain.ANY_NUMBER
        case "is_list", [atom]:
            state.record_type_inspection(atom)
            return create_value(isinstance(atom, ListObject)) if get_type_name(atom) else domain.BOOLEAN
        case "isinstance", [atom, Builtin("str" | "dict" | "list" as name)]:
            state.record_type_inspection(atom)
            return create_value(name == "str") if get_type_name(atom) == "string" else domain.BOOLEAN
        case "any" | "all" as operation, [ListObject() as items]:
            return evaluate_quantifier(state, operation, items, state.get_elements(items))
        case "sum", [ListObject() as items]:
            terms = [to_number(atom) for atom in state.get_elements(items)]
            if None not in terms:
                element, max_length = (
                    domain.join_ranges([NumberRange(0, 0, is_integer=True), *filter(None, terms)]),
                    state.get_max_length(items),
                )
                # Sums of floats accumulate rounding errors, so their bounds are widened.
                max_length *= 1 if element.is_integer else 2
                if element.is_finite and max(-element.low, element.high) * max_length < domain.MAX_EXACT_INTEGER:
                    return create_value(replace(element, low=element.low * max_length, high=element.high * max_length))
        case "search" | "findall" as operation, [str(pattern), str() | AbstractString()] if _SIMPLE_PATTERN.fullmatch(
            pattern
        ):
            return (
                frozenset((domain.NULL, domain.REGEX))
                if operation == "search"
                else create_value(ListObject(state.epoch, domain.ANY_STRING))
            )
        case "round", [NumberRange() as number, NumberRange(is_integer=True) as digits] if (
            path == "round" and digits.low >= 0
        ):
            if number.is_finite:
                return create_value(NumberRange(float(math.floor(number.low)), float(math.ceil(number.high))))
        case str(operation), [_, *_] if not (
            is_python and operation in ("min", "max") and bool in map(type, arguments)
        ):
            numbers = list(filter(None, map(to_number, arguments)))
            return _call_numeric_function(is_python, operation, numbers) if len(numbers) == len(arguments) else None
    return None


def evaluate_quantifier(state: InterpreterState, operation: str, items: ListObject, results: Value) -> Value:
    truth_values = frozenset(result for atom in results for result in state.get_truthiness(atom))
    short_circuit_value = operation == "any"
    is_decided = items.min_length > 0 and truth_values == create_value(short_circuit_value)
    return (
        create_value(short_circuit_value)
        if is_decided
        else domain.BOOLEAN
        if short_circuit_value in truth_values
        else create_value(not short_circuit_value)
    )


def is_library_name(name: str) -> bool:
    """Return whether assigning to a member called `name` could replace a modelled function or method."""
    return any(
        name in METHODS[is_python] or any(path.endswith(f".{name}") for path in FUNCTIONS[is_python])
        for is_python in (False, True)
    )
