"""Lists, dicts and attributes."""

from collections.abc import Hashable

from goesred.frameworks.python.abstract.trace import Call, Trace
from goesred.frameworks.python.abstract.values import (
    NONE,
    SCORE_ORIGINS,
    Constant,
    Container,
    ListValue,
    Operation,
    Record,
    Value,
    list_elements,
)

_ADDING_METHODS = {"append", "add", "extend"}
_MUTATING_METHODS = {
    "insert",
    "update",
    "setdefault",
    "pop",
    "popitem",
    "remove",
    "discard",
    "clear",
    "sort",
    "reverse",
}
_READING_METHODS = {*dir(str), "get", "items", "keys", "values", "copy", "decode"}
_ACCESS_OPERATORS = ("item", "element", "attribute", "setdefault", "get")


def get_item(trace: Trace, container: Value, index: Value) -> Value:
    if isinstance(container, Container) and container.is_exact and isinstance(index, Constant):
        if isinstance(container, Record) and container.kind == "dict" and index.value in container.fields:
            return trace.resolve_choice(container.fields[index.value])
        items = container.items if isinstance(container, ListValue) else []
        if isinstance(index.value, int) and -len(items) <= index.value < len(items):
            return items[index.value]
    return trace.read_unknown_member("item", container, index)


def store_member(trace: Trace, target: Value, name: Hashable | None, value: Value) -> None:
    """Assign the attribute or item `name` of `target`. `name` is None if it is not constant."""
    if isinstance(target, Record) and name is not None and target.kind != "metric":
        target.fields[name] = trace.merge_assignment(target.fields.get(name), value, target.condition_depth)
        _record_mutation(trace, target, value)
    else:
        _invalidate(trace, target, value)


def call_container_method(call: Call, receiver: Value, name: str) -> Value | None:
    """Return None unless `name` is a method of strings or containers that `receiver` can have."""
    trace, argument = call.trace, call.get(0)
    result = Operation(name, receiver, *call.arguments.values())
    if isinstance(receiver, ListValue) and name in _ADDING_METHODS and argument:
        add_items(trace, receiver, list_elements(argument) if name == "extend" else [argument])
        receiver.is_exact &= name != "extend" or (isinstance(argument, ListValue) and argument.is_exact)
        return NONE
    if name in _ADDING_METHODS or name in _MUTATING_METHODS:
        if not isinstance(_find_root(receiver), Container):
            return None
        _invalidate(trace, receiver, Value(name, call.origins))
        return result if name in ("setdefault", "pop", "popitem") else NONE
    if isinstance(receiver, Record) and receiver.kind == "dict" and receiver.is_exact:
        if name == "get" and isinstance(argument, Constant) and argument.value in receiver.fields:
            return get_item(trace, receiver, argument)
        if name == "values":
            return trace.mark_local(ListValue(receiver.fields.values()))
        if name == "items":
            return trace.mark_local(
                ListValue(ListValue([Constant(key), item]) for key, item in receiver.fields.items())
            )
    if name == "get" and argument and len(call.arguments) == 1:
        return trace.read_unknown_member("item", receiver, argument)
    return result if name in _READING_METHODS else None


def add_items(trace: Trace, target: ListValue, items: list[Value]) -> None:
    added = ListValue(items)
    if conditions := trace.conditions[target.condition_depth :]:
        target.is_exact = False
        target.guards.append(conditions[-1])
    target.items += added.items
    target.key = Operation("+", target, added).key
    _record_mutation(trace, target, added)


def _invalidate(trace: Trace, target: Value, value: Value) -> None:
    """Record an unknown modification of `target`, and so of whatever it may be part of."""
    stack, seen = [root := _find_root(target)], set()
    while stack:
        if isinstance(container := stack.pop(), Container) and container not in seen:
            seen.add(container)
            container.is_exact = False
            if isinstance(container, ListValue):
                stack += container.items if target is not root else ()
                container.items, container.guards = [], []
            elif isinstance(container, Record) and target is not root:
                stack += container.fields.values()
    _record_mutation(trace, root, value)


def _record_mutation(trace: Trace, target: Value, value: Value) -> None:
    trace.record_effect()
    origins = value.origins | trace.get_condition_origins(getattr(target, "condition_depth", 0))
    if isinstance(target, Container):
        target.propagate_origins(value)
        target.propagate_origins(Value("", origins))
    # An object that an eval library passes to a callback, such as Braintrust's `hooks`, is read by that library alone.
    is_local = target.owner is trace if isinstance(target, Container) else target.origins == SCORE_ORIGINS
    if origins and not is_local:
        trace.record_unread_call("shared state", origins)  # a fixture's teardown or another test can check it


def _find_root(value: Value) -> Value:
    while isinstance(value, Operation) and value.operator in _ACCESS_OPERATORS and value.operands:
        value = value.operands[0]
    return value
