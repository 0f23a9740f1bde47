"""Operators on leaves. Numbers are treated as totally ordered: NaN is not modelled."""

import math
import operator
from collections.abc import Callable

from goesred.languages.js_values import to_js_string
from goesred.model.formulas import (
    INTEGER_MINIMUMS,
    STRING_CONVERSIONS,
    Formula,
    Term,
    conjoin,
    create_bound,
    create_count,
    create_term,
    create_text_test,
    disjoin,
    negate,
)
from goesred.verdict.symbolic.state import ExecutionState
from goesred.verdict.symbolic.values import (
    FALSE,
    NULL,
    TRUE,
    UNDEFINED,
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

_STRING_OPERATORS = ("output", "concatenation", "string", *STRING_CONVERSIONS)
_CONSTANTS = (TRUE, FALSE, NULL, UNDEFINED)
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}


def is_string(leaf: Leaf) -> bool:
    return isinstance(leaf, str) or (isinstance(leaf, Term) and leaf.operator in _STRING_OPERATORS)


def is_unknown(leaf: Leaf) -> bool:
    return isinstance(leaf, Term) and leaf not in _CONSTANTS


def quantify_item(item: ListItem, condition: Formula) -> Formula:
    """Return the condition that some element which `item` stands for satisfies `condition`."""
    formula = conjoin((*item.path, condition))
    for collection in reversed(item.collections):
        formula = create_count(1, collection, formula)
    return formula


def build_truth_test(state: ExecutionState, leaf: Leaf) -> Formula:
    if isinstance(leaf, (str, float)):
        return bool(leaf)
    if isinstance(leaf, ListValue) and state.is_python:
        return disjoin([quantify_item(item, True) for item in state.read_items(leaf)])
    if not isinstance(leaf, Term):
        return not (state.is_python and isinstance(leaf, RecordValue) and not leaf.fields and not leaf.remainder)
    if leaf in _CONSTANTS:
        return leaf == TRUE
    if is_string(leaf):
        return negate(create_text_test(leaf, "equals", ""))
    if leaf.operator in INTEGER_MINIMUMS:
        return negate(_build_comparison(state, leaf, 0.0, is_strict=False))
    return leaf.operator in ("match", "regex") or leaf


def build_value_truth_test(state: ExecutionState, value: Value) -> Formula:
    return apply_test(value, lambda leaf: build_truth_test(state, leaf))


def build_nullish_test(leaf: Leaf) -> Formula:
    if not isinstance(leaf, Term) or is_string(leaf) or leaf.operator in ("match", *INTEGER_MINIMUMS):
        return False
    return leaf in (NULL, UNDEFINED) if leaf in _CONSTANTS else conjoin((negate(leaf), create_term("nullish", leaf)))


def count_items(state: ExecutionState, items: list[ListItem]) -> Value:
    total = wrap_leaf(0.0)
    for item in items:
        if not item.collections:
            addend = select_value(conjoin(item.path), wrap_leaf(1.0), wrap_leaf(0.0))
            total = evaluate_binary(state, "+", total, addend)
    parts = [(item.collections, conjoin(item.path)) for item in items if item.collections]
    return evaluate_binary(state, "+", total, wrap_leaf(create_term("count", *parts))) if parts else total


def evaluate_binary(state: ExecutionState, symbol: str, left: Value, right: Value) -> Value:
    return state.apply_operation(lambda *leaves: _evaluate_leaves(state, symbol, *leaves), (left, right))


def _evaluate_leaves(state: ExecutionState, symbol: str, left: Leaf, right: Leaf) -> Value:
    if symbol in ("<", ">", "<=", ">="):
        smaller, larger = (left, right) if symbol[0] == "<" else (right, left)
        return wrap_formula(_build_comparison(state, smaller, larger, is_strict=len(symbol) == 1))
    if symbol in ("==", "===", "is"):
        return wrap_formula(build_equality_test(state, left, right, is_loose=symbol == "==" and not state.is_python))
    if symbol == "+" and (is_string(left) or is_string(right)):
        left, right = to_string(state, left), to_string(state, right)
        if left == "" or right == "":
            return wrap_leaf(left or right)
        if isinstance(left, str) and isinstance(right, str):
            state.budget.consume(len(left) // 16)
            return wrap_leaf(left + right)
        return wrap_leaf(create_term("concatenation", left, right))
    if symbol == "+" and state.is_python and isinstance(left, ListValue) and isinstance(right, ListValue):
        return state.create_list(state.read_items(left) + state.read_items(right))
    left, right = _to_number(left), _to_number(right)
    if symbol in _ARITHMETIC and isinstance(left, float) and isinstance(right, float) and (symbol != "/" or right):
        return wrap_leaf(_ARITHMETIC[symbol](left, right))
    if symbol in ("+", "-") and isinstance(right, float):
        return wrap_leaf(_add_offset(state, left, right if symbol == "+" else -right))
    if symbol == "+" and isinstance(left, float):
        return wrap_leaf(_add_offset(state, right, left))
    return wrap_leaf(state.create_opaque("operator", symbol, left, right))


def _to_number(leaf: Leaf) -> Leaf:
    return float(leaf == TRUE) if leaf in (TRUE, FALSE) else leaf


def _split_offset(leaf: Leaf) -> tuple[Leaf | None, float]:
    """Return the unknown and the constant summand of a number."""
    if isinstance(leaf, float):
        return None, leaf
    return (leaf.operands[0], leaf.operands[1]) if isinstance(leaf, Term) and leaf.operator == "offset" else (leaf, 0.0)


def _add_offset(state: ExecutionState, leaf: Leaf, offset: float) -> Leaf:
    base, base_offset = _split_offset(leaf)
    assert base is not None
    return create_term("offset", state.freeze_leaf(base), base_offset + offset) if base_offset + offset else base


def _build_comparison(state: ExecutionState, smaller: Leaf, larger: Leaf, *, is_strict: bool) -> Formula:
    (left, left_offset), (right, right_offset) = _split_offset(_to_number(smaller)), _split_offset(_to_number(larger))
    limit = right_offset - left_offset
    if left is None and right is None:
        return left_offset < right_offset if is_strict else left_offset <= right_offset
    if left is None:
        return negate(_build_comparison(state, larger, smaller, is_strict=not is_strict))
    if right is not None or not isinstance(left, Term):
        left = state.create_opaque("operator", "-", left, right or 0.0)
    if left.operator == "count" and math.isfinite(limit):
        min_count = math.ceil(limit) if is_strict else math.floor(limit) + 1
        items = [ListItem((condition,), (), collections) for collections, condition in left.operands]
        if min_count == 1:
            return negate(disjoin([quantify_item(item, True) for item in items]))
        if len(items) == len(items[0].collections) == 1:
            return negate(create_count(min_count, items[0].collections[0], items[0].path[0]))
    return create_bound(left, limit, is_strict=is_strict)


def build_equality_test(state: ExecutionState, left: Leaf, right: Leaf, *, is_loose: bool = False) -> Formula:
    if not is_unknown(left) and is_unknown(right):
        left, right = right, left
    if right in (NULL, UNDEFINED):
        is_exact = is_loose or state.is_python or (left == right if left in _CONSTANTS else None)
        return conjoin(
            (build_nullish_test(left), state.create_opaque("is", left, right) if is_exact is None else is_exact)
        )
    if isinstance(left, Term) and is_unknown(left):
        if isinstance(right, str):
            return create_text_test(left, "equals", right)
        if isinstance(right, float) and not is_string(left):
            is_at_most = _build_comparison(state, left, right, is_strict=False)
            return conjoin((is_at_most, negate(_build_comparison(state, left, right, is_strict=True))))
        if right in (TRUE, FALSE):
            truth = build_truth_test(state, left)
            return conjoin((truth if right == TRUE else negate(truth), state.create_opaque("is", left, right)))
    elif type(left) is type(right) and isinstance(left, (str, float, Term)):
        return left == right
    return state.create_opaque("loosely-equal" if is_loose else "equal", left, right)


def to_string(state: ExecutionState, leaf: Leaf) -> str | Term:
    if isinstance(leaf, str) or (isinstance(leaf, Term) and is_string(leaf)):
        return leaf
    if isinstance(leaf, float) and not state.is_python and (text := to_js_string(leaf)):
        return text
    return create_term("string", state.freeze_leaf(leaf))


def read_member(state: ExecutionState, receiver: Leaf, key: Leaf) -> Value:
    if isinstance(receiver, RecordValue) and isinstance(key, str):
        if key in receiver.fields:
            return state.read_cell(receiver.fields[key])
        if receiver.remainder is None and not state.is_python:
            return wrap_leaf(UNDEFINED)
        receiver = receiver.remainder or receiver
    if (value := state.indexed_values.get((receiver, key))) is not None:
        return value
    if (
        isinstance(receiver, ListValue)
        and isinstance(key, float)
        and key.is_integer()
        and 0 <= key < len(receiver.items)
    ):
        items = state.read_items(receiver)[: int(key) + 1]
        if all(not item.collections and conjoin(item.path) is True for item in items):
            return items[-1].value
    if key == "length" and not state.is_python:
        return get_length(state, receiver)
    return wrap_leaf(state.create_opaque("member", receiver, key))


def get_length(state: ExecutionState, leaf: Leaf) -> Value:
    if isinstance(leaf, ListValue):
        items = state.read_items(leaf)
        if len(items) != 1 or len(items[0].collections) != 1 or conjoin(items[0].path) is not True:
            return count_items(state, items)
        leaf = items[0].collections[0]
    if isinstance(leaf, str) and leaf.isascii():
        return wrap_leaf(float(len(leaf)))
    if isinstance(leaf, Term) and leaf.operator == "words":
        return wrap_leaf(create_term("word-count", *leaf.operands))
    if isinstance(leaf, Term) and is_string(leaf):
        return wrap_leaf(create_term("length", leaf))
    frozen = state.freeze_leaf(leaf)
    return wrap_leaf(state.create_opaque("length", frozen if isinstance(frozen, Term) else Term("constant", (frozen,))))
