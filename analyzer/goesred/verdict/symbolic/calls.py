"""Calls, and the effects of code that is not modelled."""

from collections.abc import Sequence

from goesred.model.formulas import Term, create_term, negate
from goesred.patterns import compile_lazily
from goesred.verdict.symbolic import library
from goesred.verdict.symbolic.operators import build_truth_test, is_string
from goesred.verdict.symbolic.state import ExecutionState
from goesred.verdict.symbolic.values import UNDEFINED, Closure, Leaf, ListValue, RecordValue, Value, wrap_leaf

MUTATING_METHODS = frozenset(
    "add append clear delete discard extend fill insert pop push remove reverse set setdefault shift sort splice "  # noqa: SIM905
    "unshift update".split()
)
_LOGGING_FUNCTION = compile_lazily(r"(console|logging|sys\.std(err|out)|process\.std(err|out))\.\w+")
_NUMBER_PARSERS = ("float", "int")
_STRING_METHODS = ("replace", "replaceAll", "join", "substring", "trimStart", "trimEnd", "strip", "lstrip", "rstrip")


def call_global(state: ExecutionState, path: str, arguments: Sequence[Leaf]) -> Value:
    if _LOGGING_FUNCTION.fullmatch(path):
        return wrap_leaf(UNDEFINED)
    if path in ("assert", "assert.ok") and arguments:
        return state.add_exit("throw", condition=negate(build_truth_test(state, arguments[0])))
    if path == "require" and len(arguments) == 1 and isinstance(arguments[0], str):
        return wrap_leaf(Term("global", (arguments[0].removeprefix("node:"),)))
    result = library.call_function(state, path, arguments)
    if result is not None:
        return result
    term = state.create_opaque("call", path, *arguments)
    if state.is_python and path in _NUMBER_PARSERS and any(map(is_string, arguments)):
        state.add_exit("throw", condition=create_term("is-invalid", term))
    return wrap_leaf(term)


def call_method(state: ExecutionState, receiver: Leaf, name: str, arguments: Sequence[Leaf]) -> Value:
    if isinstance(receiver, Term) and receiver.operator == "global":
        return call_global(state, f"{receiver.operands[0]}.{name}", arguments)
    if isinstance(receiver, RecordValue) and name in receiver.fields and not state.is_python:
        values = [wrap_leaf(argument) for argument in arguments]
        callees = state.read_cell(receiver.fields[name])
        return state.apply_operation(lambda callee: state.call_value(callee, values), [callees])
    result = library.call_method(state, receiver, name, arguments)
    if result is not None:
        return result
    term = state.create_opaque("method", receiver, name, *arguments)
    if name in MUTATING_METHODS:
        invalidate_object(state, receiver, term)
    return wrap_leaf(create_term("string", term) if name in _STRING_METHODS else term)


def call_with_keywords(state: ExecutionState, arguments: Sequence[Value], callee: Leaf, keywords: Leaf) -> Value:
    """Model a Python call with positional `arguments` and a record of `keywords`."""
    if isinstance(callee, Closure) and isinstance(keywords, RecordValue):
        names = [parameter.name for parameter in callee.function.parameters[len(arguments) :]]
        values = callee.defaults | {name: state.read_cell(cell) for name, cell in keywords.fields.items()}
        if keywords.fields.keys() <= set(names) <= values.keys():
            return state.call_value(callee, [*arguments, *(values[name] for name in names)])
    return wrap_leaf(state.create_opaque("keyword-call", callee, keywords, *map(state.freeze_value, arguments)))


def invalidate_object(state: ExecutionState, leaf: Leaf, cause: Term) -> None:
    """Replace the content of a list or record with an unknown function of its old content and of `cause`."""
    if isinstance(leaf, (ListValue, RecordValue)):
        content = create_term("modified", state.freeze_leaf(leaf), cause, state.path)
        if isinstance(leaf, ListValue):
            leaf.items = state.read_items(content)
        else:
            leaf.fields, leaf.remainder = {}, content


def assign_member(state: ExecutionState, receiver: Leaf, key: Leaf, value: Value) -> Value:
    if isinstance(receiver, RecordValue) and isinstance(key, str) and receiver.loop_depth >= len(state.loops):
        default = create_term("member", receiver.remainder, key) if receiver.remainder else UNDEFINED
        receiver.has_added_fields |= key not in receiver.fields
        receiver.fields.setdefault(key, [((), wrap_leaf(default))]).append((state.path, value))
    else:
        invalidate_object(state, receiver, state.create_opaque("assignment", receiver, key, state.freeze_value(value)))
    return value
