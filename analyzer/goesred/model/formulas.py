"""Boolean formulas about an answer: the common form in which all kinds of assertion are compared.

Equal nodes have equal meaning. The `create_*` functions simplify and intern their results, which keeps comparisons of
large formulas shallow.
"""

import math
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from goesred.languages.js_values import JS_WHITESPACE
from goesred.languages.regex import search_pattern

type TextOperator = Literal["contains", "starts-with", "ends-with", "equals", "regex", "regex-ignore-case"]


class Term(Struct, frozen=True, cache_hash=True):
    """A value, such as the answer, its length or a grader's score. As a formula, it means that the value is truthy."""

    operator: str
    operands: tuple[Any, ...] = ()


class TextAtom(Struct, frozen=True, cache_hash=True):
    subject: Term
    operator: TextOperator
    text: str


class JsonAtom(Struct, frozen=True, cache_hash=True):
    subject: Term
    is_whole_text: bool  # otherwise the text contains a matching JSON object
    schema: str  # JSON


class BoundAtom(Struct, frozen=True, cache_hash=True):
    """`measure < limit` if `is_strict`, otherwise `measure <= limit`."""

    measure: Term
    limit: float
    is_strict: bool


class CountAtom(Struct, frozen=True, cache_hash=True):
    """At least `min_count` elements of `collection` satisfy `condition`."""

    min_count: int
    collection: Term
    condition: Formula


class Negation(Struct, frozen=True, cache_hash=True):
    operand: Formula


class Junction(Struct, frozen=True, cache_hash=True):
    is_conjunction: bool
    operands: tuple[Formula, ...]


type Atom = Term | TextAtom | JsonAtom | BoundAtom | CountAtom
type Formula = bool | Atom | Negation | Junction

OUTPUT = Term("output")
STRING_CONVERSIONS = ("lowercase", "uppercase", "trim")
INTEGER_MINIMUMS = {"length": 0, "word-count": 0, "edit-distance": 0, "count": 0, "positive-integer": 1}
_MAX_SPLIT_LENGTH = 500
_MAX_INTERNED_NODES = 200_000
_interned_nodes: dict[Any, Any] = {}


def _intern_node[T: Hashable](node: T) -> T:
    if len(_interned_nodes) > _MAX_INTERNED_NODES:
        _interned_nodes.clear()
    interned: T = _interned_nodes.setdefault(node, node)
    return interned


def create_term(operator: str, *operands: Hashable) -> Term:
    return _intern_node(Term(operator, operands))


def negate(formula: Formula) -> Formula:
    if type(formula) is bool:
        return not formula
    return formula.operand if type(formula) is Negation else Negation(formula)


def conjoin(formulas: Iterable[Formula]) -> Formula:
    return _create_junction(True, formulas)


def disjoin(formulas: Iterable[Formula]) -> Formula:
    return _create_junction(False, formulas)


def _create_junction(is_conjunction: bool, formulas: Iterable[Formula]) -> Formula:
    operands: dict[Formula, None] = {}
    for formula in formulas:
        if formula is is_conjunction:
            continue
        if type(formula) is bool:
            return formula
        if type(formula) is Junction and formula.is_conjunction is is_conjunction:
            for operand in formula.operands:
                operands[operand] = None
        else:
            operands[formula] = None
    if len(operands) < 2:
        return next(iter(operands), is_conjunction)
    for operand in operands:
        if type(operand) is Negation and operand.operand in operands:
            return not is_conjunction
    return _intern_node(Junction(is_conjunction, tuple(operands)))


def substitute_atoms(formula: Formula, values: Mapping[Any, Formula]) -> Formula:
    """Return `formula` with each subformula in `values` replaced, outside the conditions of `CountAtom`s."""
    return _substitute_node(formula, dict(values))


def _substitute_node(node: Formula, results: dict[Any, Formula]) -> Formula:
    result = results.get(node)
    if result is not None:
        return result
    if type(node) is Negation:
        return negate(_substitute_node(node.operand, results))
    if type(node) is not Junction:
        return node
    operands = [_substitute_node(operand, results) for operand in node.operands]
    result = results[node] = _create_junction(node.is_conjunction, operands)
    return result


def create_bound(measure: Term, limit: float, *, is_strict: bool = False) -> Formula:
    """Return `measure < limit` if `is_strict`, otherwise `measure <= limit`."""
    if not math.isfinite(limit):
        return limit > 0
    if measure.operator not in INTEGER_MINIMUMS:
        return BoundAtom(measure, limit, is_strict)
    maximum = math.ceil(limit) - 1 if is_strict else math.floor(limit)
    return maximum >= INTEGER_MINIMUMS[measure.operator] and BoundAtom(measure, maximum, False)


def create_minimum(measure: Term, limit: float) -> Formula:
    return negate(create_bound(measure, limit, is_strict=True))


def create_count(min_count: int, collection: Term, condition: Formula) -> Formula:
    return min_count <= 0 or (condition is not False and _intern_node(CountAtom(min_count, collection, condition)))


def convert_text(conversion: str, text: str) -> str:
    """Apply one of `STRING_CONVERSIONS`."""
    if conversion == "trim":
        return text.strip(JS_WHITESPACE)
    return text.lower() if conversion == "lowercase" else text.upper()


@lru_cache(maxsize=256)
def convert_string(conversion: str, subject: Term | str) -> Term | str:
    if isinstance(subject, str):
        return convert_text(conversion, subject)
    if subject.operator == "concatenation" and conversion != "trim":
        return create_term("concatenation", *(convert_string(conversion, part) for part in subject.operands))
    return subject if subject.operator == conversion else create_term(conversion, subject)


def create_text_test(subject: Term | str, operator: TextOperator, text: str) -> Formula:
    if isinstance(subject, str):
        result = evaluate_text_test(subject, operator, text)
        return create_term(operator, subject, text) if result is None else result
    if not text and operator != "equals":
        return True
    if subject.operator == "concatenation" and operator == "contains" and len(text) <= _MAX_SPLIT_LENGTH:
        left, right = subject.operands
        tests = [create_text_test(left, operator, text), create_text_test(right, operator, text)]
        for index in range(1, len(text)):
            prefix_test = create_text_test(left, "ends-with", text[:index])
            tests.append(conjoin((prefix_test, create_text_test(right, "starts-with", text[index:]))))
        return disjoin(tests)
    return TextAtom(subject, operator, text)


def evaluate_text_test(subject: str, operator: TextOperator, text: str) -> bool | None:
    match operator:
        case "contains":
            return text in subject
        case "starts-with":
            return subject.startswith(text)
        case "ends-with":
            return subject.endswith(text)
        case "equals":
            return subject == text
    return search_pattern(text, subject, ignores_case=operator == "regex-ignore-case")
