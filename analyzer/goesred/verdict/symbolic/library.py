"""Built-in functions and methods. Each function returns None for a call that is not modelled."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from goesred.languages.script import ir
from goesred.languages.script.standard_library import FUNCTIONS, METHODS
from goesred.model.formulas import (
    Formula,
    JsonAtom,
    Term,
    TextOperator,
    conjoin,
    convert_string,
    create_term,
    create_text_test,
    disjoin,
    negate,
)
from goesred.verdict.symbolic.collections import create_set, list_fields, list_indexes
from goesred.verdict.symbolic.loops import get_items, run_loop
from goesred.verdict.symbolic.operators import (
    build_equality_test,
    build_truth_test,
    build_value_truth_test,
    count_items,
    evaluate_binary,
    get_length,
    is_string,
    is_unknown,
    quantify_item,
    to_string,
)
from goesred.verdict.symbolic.regexes import build_javascript_regex_test, build_python_regex_test
from goesred.verdict.symbolic.state import ExecutionState
from goesred.verdict.symbolic.values import (
    FALSE,
    NULL,
    TRUE,
    UNDEFINED,
    Closure,
    Leaf,
    ListItem,
    ListValue,
    RecordValue,
    Value,
    apply_test,
    select_value,
    wrap_formula,
    wrap_leaf,
)

_TEXT_OPERATORS: dict[str, TextOperator] = {"starts": "starts-with", "ends": "ends-with"}
_CONVERSIONS = {"lower": "lowercase", "upper": "uppercase", "trim": "trim"}
_LIST_OPERATORS = ("words", "split", "keys")


def call_function(state: ExecutionState, path: str, arguments: Sequence[Leaf]) -> Value | None:
    match FUNCTIONS[state.is_python].get(path, path), arguments:
        case "log", _:
            return wrap_leaf(UNDEFINED)
        case "bool", [leaf]:
            return wrap_formula(build_truth_test(state, leaf))
        case "length", [leaf]:
            return get_length(state, leaf)
        case "text", [leaf]:
            return wrap_leaf(to_string(state, leaf))
        case "JSON.parse" | "json.loads", [Term() as text]:
            state.add_exit("throw", condition=negate(JsonAtom(text, True, "{}")))
            return wrap_leaf(create_term("parsed", text))
        case "any" | "all" as operation, [iterable]:
            return _quantify_items(state, operation, get_items(state, iterable))
        case "sum", [ListValue() as collection]:
            return _sum_items(state, state.read_items(collection))
        case "search", [str(pattern), Term() | str() as text, *flags]:
            return _create_match(state, build_python_regex_test(path, pattern, text, flags), pattern, text)
        case "re.compile", [str(), *_]:
            return wrap_leaf(create_term("regex", *map(state.freeze_leaf, arguments)))
        case "isinstance", [leaf, Term("global", ("str",))] if is_string(leaf):
            return wrap_formula(True)
        case "min" | "max" as operation, [_, _, *_] if all(isinstance(leaf, float) for leaf in arguments):
            numbers = [leaf for leaf in arguments if isinstance(leaf, float)]
            return wrap_leaf(min(numbers) if operation == "min" else max(numbers))
        case "Object.keys" | "Object.values" | "Object.entries", [RecordValue() as record]:
            return list_fields(state, record, path.removeprefix("Object."))
        case "Set" | "set" | "frozenset", [ListValue() as collection]:
            return create_set(state, collection)
        case "enumerate", [iterable]:
            return list_indexes(state, iterable, includes_values=True)
        case "RegExp", [str(pattern)] | [str(pattern), str()]:
            return wrap_leaf(state.create_opaque("regex", pattern, arguments[1] if len(arguments) > 1 else ""))
        case "Object.keys" | "Object.values" | "Object.entries", [Term() as receiver]:
            return wrap_leaf(state.create_opaque("keys", path, receiver))
    return None


def call_method(state: ExecutionState, receiver: Leaf, name: str, arguments: Sequence[Leaf]) -> Value | None:
    operation = METHODS[state.is_python].get(name, name)
    if isinstance(receiver, Term) and receiver.operator == "regex":
        if state.is_python:
            pattern, *flags = receiver.operands
            return call_function(state, f"re.{name}", [pattern, *arguments, *flags]) if len(arguments) == 1 else None
        if operation == "test" and len(arguments) == 1 and isinstance(text := arguments[0], (Term, str)):
            test = build_javascript_regex_test(receiver, text)
            return None if test is None else wrap_formula(test)
    match receiver, operation, arguments:
        case ListValue() | Term(), "any" | "all" | "filter" | "map" | "for_each" | "find", [callback] if isinstance(
            callback, Closure
        ) or callback == Term("global", ("Boolean",)):
            return _call_with_callback(state, receiver, operation, callback)
        case ListValue() as collection, "push", _:
            for argument in arguments:
                _append_item(state, collection, argument)
            return wrap_leaf(UNDEFINED)
        case RecordValue() as record, "keys" | "values" | "items", [] if state.is_python:
            return list_fields(state, record, operation)
        case (_, "contains", [leaf]) | (ListValue(), "has", [leaf]):
            return wrap_formula(build_membership_test(state, receiver, leaf))
        case RecordValue(fields), "get", [str(key), *_] if key in fields:
            return state.read_cell(fields[key])
        case Term() | str() as text, _, _ if is_string(text) or is_unknown(text):
            return _call_string_method(state, text, operation, arguments)
    return None


def _append_item(state: ExecutionState, collection: ListValue, leaf: Leaf) -> None:
    loops = state.loops[collection.loop_depth :]
    if loops and collection.reading_loop is loops[0]:
        raise ir.UnsupportedScriptError  # an iteration would see the elements that earlier ones appended
    collection.items.append(ListItem(state.path, wrap_leaf(leaf), tuple(outer for outer, _ in loops)))


def build_membership_test(state: ExecutionState, container: Leaf, member: Leaf) -> Formula:
    """An unknown container is taken to be a string if `member` is one."""
    if isinstance(container, ListValue) or (isinstance(container, Term) and container.operator in _LIST_OPERATORS):
        return disjoin(
            quantify_item(item, apply_test(item.value, lambda leaf: build_equality_test(state, member, leaf)))
            for item in state.read_items(container)
        )
    # Python's `in` is more often a test for a key, in a container of unknown type.
    is_text = is_string(container) or (is_unknown(container) and not state.is_python)
    if isinstance(member, str) and isinstance(container, (Term, str)) and is_text:
        return create_text_test(container, "contains", member)
    return state.create_opaque("contains", container, member)


def _call_string_method(
    state: ExecutionState, text: Term | str, operation: str, arguments: Sequence[Leaf]
) -> Value | None:
    if not is_string(text):
        state.create_opaque("is-string", text)
    match operation, arguments:
        case "lower" | "upper" | "trim", []:
            return wrap_leaf(convert_string(_CONVERSIONS[operation], text))
        case "starts" | "ends", [str(affix)]:
            return wrap_formula(create_text_test(text, _TEXT_OPERATORS[operation], affix))
        case "starts" | "ends", [ListValue() as affixes] if state.is_python:
            test_affix = partial(_test_affix, state, text, operation)
            items = state.read_items(affixes)
            results = [replace(item, value=state.apply_operation(test_affix, [item.value])) for item in items]
            return _quantify_items(state, "any", results)
        case "find" | "count", [str(substring)] if substring:
            # An index is represented as one less than a positive integer.
            number = wrap_leaf(create_term("positive-integer", state.create_opaque(operation, text, substring)))
            result = select_value(create_text_test(text, "contains", substring), number, wrap_leaf(0.0))
            return result if operation == "count" else evaluate_binary(state, "-", result, wrap_leaf(1.0))
        case "match", [Term("regex") as regex]:
            return _create_match(state, build_javascript_regex_test(regex, text), regex, text)
        case "split", [str(separator)] if separator and isinstance(text, str):
            return state.create_list([ListItem((), wrap_leaf(part)) for part in text.split(separator)])
        case "split", [] if state.is_python and isinstance(text, Term):
            return wrap_leaf(create_term("words", text))
        case "split" | "lines", _:
            return wrap_leaf(create_term("split", operation, text, *map(state.freeze_leaf, arguments)))
    return None


def _test_affix(state: ExecutionState, text: Term | str, operation: str, affix: Leaf) -> Value:
    result = _call_string_method(state, text, operation, [affix]) if isinstance(affix, str) else None
    return result or wrap_leaf(state.create_opaque("affix", operation, text, affix))


def _create_match(state: ExecutionState, test: Formula | None, pattern: Term | str, text: Term | str) -> Value | None:
    return None if test is None else select_value(test, wrap_leaf(create_term("match", pattern, text)), wrap_leaf(NULL))


def _call_with_callback(state: ExecutionState, receiver: Leaf, operation: str, callback: Leaf) -> Value:
    results: list[ListItem] = []

    def run_callback(item: ListItem) -> Value:
        # The index and the list are rarely used, and are not modelled.
        has_more_parameters = isinstance(callback, Closure) and len(callback.function.parameters) > 1
        names = ("index", "self") if has_more_parameters else ()
        extra = [wrap_leaf(state.create_opaque(name, receiver, state.freeze_value(item.value))) for name in names]
        result = state.call_value(callback, [item.value, *extra])
        if operation in ("filter", "find"):
            results.append(replace(item, path=(*item.path, build_value_truth_test(state, result))))
        else:
            results.append(replace(item, value=result))
        return result

    body, frames = (callback.function, callback.frames) if isinstance(callback, Closure) else (ir.NO_OP, {})
    run_loop(state, receiver, body, frames, run_callback)
    if operation in ("any", "all"):
        return _quantify_items(state, operation, results)
    collection = ListValue(results, len(state.loops))
    if operation == "find":
        is_found = disjoin([quantify_item(item, True) for item in results])
        return select_value(
            is_found, wrap_leaf(create_term("match", state.freeze_leaf(collection))), wrap_leaf(UNDEFINED)
        )
    return wrap_leaf(UNDEFINED if operation == "for_each" else collection)


def _quantify_items(state: ExecutionState, operation: str, items: list[ListItem]) -> Value:
    tests = [(item, build_value_truth_test(state, item.value)) for item in items]
    if operation == "any":
        return wrap_formula(disjoin([quantify_item(item, test) for item, test in tests]))
    return wrap_formula(conjoin([negate(quantify_item(item, negate(test))) for item, test in tests]))


def _sum_items(state: ExecutionState, items: list[ListItem]) -> Value | None:
    """Model a sum of booleans, zeros and ones as a count."""
    if not all(leaf in (0.0, 1.0, TRUE, FALSE) for item in items for _, leaf in item.value):
        return None
    return count_items(
        state, [replace(item, path=(*item.path, build_value_truth_test(state, item.value))) for item in items]
    )
