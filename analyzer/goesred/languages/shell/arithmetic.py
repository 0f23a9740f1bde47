"""Evaluates `$(( ))`, as far as Python's expression grammar reads it the same way."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from goesred.languages.partial_text import derive_unknown
from goesred.patterns import compile_lazily

_MAX_LENGTH = 500
_ASSIGNMENT = compile_lazily(r"([a-zA-Z_]\w*)\s*([-+*|]?)=(?!=)(.*)", re.DOTALL)
_INCREMENT = compile_lazily(r"(\+\+|--)?\s*([a-zA-Z_]\w*)\s*(\+\+|--)?")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.BitOr: operator.or_,
    ast.Div: lambda left, right: int(left / right), ast.USub: operator.neg, ast.Invert: operator.not_,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}  # fmt: skip


def evaluate_arithmetic(expression: str, get_variable: Callable[[str], str]) -> tuple[str, dict[str, str]]:
    """Return the value of `expression`, which may be unknown, and the variables that it assigns."""
    expression = expression.strip()
    if (match := _INCREMENT.fullmatch(expression)) and (increment := match[1] or match[3]):
        value = _evaluate_text(f"{match[2]} {increment[0]} 1", get_variable)
        return value if match[1] else _evaluate_text(match[2], get_variable), {match[2]: value}
    if match := _ASSIGNMENT.fullmatch(expression):
        value = _evaluate_text(f"{match[1]} {match[2]} ({match[3]})" if match[2] else match[3], get_variable)
        return value, {match[1]: value}
    return _evaluate_text(expression, get_variable), {}


def _evaluate_text(expression: str, get_variable: Callable[[str], str]) -> str:
    expression = re.sub(r"[a-zA-Z_]\w*", lambda name: get_variable(name[0]) or "0", expression).strip()
    if len(expression) > _MAX_LENGTH or not re.fullmatch(r"[-+*/|&!<>=()\s0-9]+", expression):
        return derive_unknown(expression)
    # `~` replaces `!` because it has the same precedence, which `not` lacks.
    source = re.sub("!(?!=)", "~", expression).replace("&&", " and ").replace("||", " or ")
    try:
        return str(int(_evaluate_node(ast.parse(source, mode="eval").body)))
    except SyntaxError, KeyError, ArithmeticError:
        return derive_unknown()


def _evaluate_node(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(unary, operand):
            return _OPERATORS[type(unary)](_evaluate_node(operand))
        case ast.BinOp(left, binary, right):
            return _OPERATORS[type(binary)](_evaluate_node(left), _evaluate_node(right))
        case ast.Compare(left, [comparison], [right]):
            return _OPERATORS[type(comparison)](_evaluate_node(left), _evaluate_node(right))
        case ast.BoolOp(connective, operands):
            return (all if isinstance(connective, ast.And) else any)(map(_evaluate_node, operands))
    raise SyntaxError
