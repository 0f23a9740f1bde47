"""Splits the condition of a check into the independent requirements that must all hold."""

from collections.abc import Iterator

from msgspec import Struct

from goesred.frameworks.python.abstract.values import (
    Choice,
    Condition,
    Constant,
    ListValue,
    Operation,
    Value,
    get_number,
)

_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_SWAPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Bound(Struct, frozen=True):
    subject: Value
    operator: str  # one of `<`, `<=`, `>` and `>=`
    limit: float
    source: Constant


def split_condition(condition: Condition) -> Iterator[Condition]:
    """Yield the conjuncts of `condition` that are not constant."""
    stack, seen = [condition], set()
    while stack:
        condition = stack.pop()
        if condition not in seen and not isinstance(condition.value, Constant):
            seen.add(condition)
            if parts := _list_conjuncts(*condition):
                stack += reversed(parts)
            else:
                yield condition


def _list_conjuncts(value: Value, truth: bool) -> list[Condition]:
    match value, truth:
        case Operation("not", [operand]), _:
            return [Condition(operand, not truth)]
        case (Operation("bool", [operand]), _) | (Operation("is" | "==", [operand, Constant(value=True)]), True):
            return [Condition(operand, truth)]
        case (Operation("and", operands), True) | (Operation("or", operands), False):
            return [Condition(operand, truth) for operand in operands]
        case (
            Operation("and", [Operation("not", [Operation("is", [_, Constant(value=None)])]), operand]),
            False,
        ):  # `score is not None and score < 0.5`
            return [Condition(operand, False)]
        case (Operation("all", [ListValue() as items]), True) | (Operation("any", [ListValue() as items]), False):
            return [Condition(item, truth) for item in items.items]
        case (
            (Operation("len" | "int", [operand]), False)
            | (Operation("==", [Operation("len", [operand]), Constant(value=0)]), True)
            | (Operation(">", [Operation("len", [operand]), Constant(value=0)]), False)
            | (Operation("==", [operand, ListValue(items=[])]), True)
        ):
            return [Condition(operand, False)]
        case (Operation("len", [operand]), True) | (
            Operation("==", [Operation("len", [operand]), Constant(value=0)]),
            False,
        ):
            return [Condition(operand)]
        case ListValue(guards=guards), False:  # a list of failures must be empty
            return [guard.negate() for guard in guards]
        case Choice(guard, Constant(value=constant), other), _ if bool(constant) != truth:
            return [guard.negate(), Condition(other, truth)]
        case Choice(guard, other, Constant(value=constant)), _ if bool(constant) != truth:
            return [guard, Condition(other, truth)]
    return []


def find_comparison(condition: Condition) -> tuple[Value, str, Value] | None:
    """Return the inequality that `condition` requires, with any constant on the right."""
    match condition.value:
        case Operation(operator, [left, right]) if operator in _NEGATED:
            operator = operator if condition.truth else _NEGATED[operator]
            return (right, _SWAPPED[operator], left) if isinstance(left, Constant) else (left, operator, right)
    return None


def find_bound(condition: Condition) -> Bound | None:
    """Return the comparison with a numeric constant that `condition` requires, if it is one."""
    match find_comparison(condition):
        case subject, operator, Constant() as source if (limit := get_number(source)) is not None:
            return Bound(subject, operator, limit, source)
    return None
