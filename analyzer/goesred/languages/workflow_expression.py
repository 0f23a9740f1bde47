"""Evaluates GitHub Actions expressions on partially known contexts. An unknown value is a partial string."""

import json
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, Self

from goesred.languages.partial_text import (
    NONEMPTY_TEXT,
    UNKNOWN_TEXT,
    are_equal,
    derive_unknown,
    is_constant,
    is_nonempty,
    replace_unknown_parts,
)
from goesred.patterns import compile_lazily

OTHER_KEYS = "*"  # in a context, the key whose value applies to every absent key
_MAX_LENGTH = 21_000  # GitHub's limit for an expression; also bounds the values that one builds
_TEMPLATE = compile_lazily(r"\$\{\{((?:[^'}$]++|'[^']*+')*+)\}\}")
_TOKEN = compile_lazily(r"'(?:[^']|'')*+'|-?\d[\w.]*|[\w-]+|[=!<>]=|&&|\|\||\S")
_PRECEDENCE = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_LITERALS = {"true": True, "false": False, "null": None}


class ConstrainedText(str):
    """A partial string for which `is_equal` decides the comparison with another lowercase string."""

    is_equal: Callable[[str], bool | None]

    def __new__(cls, text: str, is_equal: Callable[[str], bool | None]) -> Self:
        instance = super().__new__(cls, text)
        instance.is_equal = is_equal
        return instance


def evaluate_template(value: object, contexts: Mapping[str, Any]) -> Any:
    """Evaluate a workflow value. A string that is exactly one `${{ }}` keeps the type of its expression."""
    if not isinstance(value, str) or "${{" not in value:
        return value
    if match := _TEMPLATE.fullmatch(value.strip()):
        return evaluate_expression(match[1], contexts)
    return _TEMPLATE.sub(lambda match: format_value(evaluate_expression(match[1], contexts)), value)


def evaluate_expression(expression: str, contexts: Mapping[str, Any]) -> Any:
    """`contexts` also supplies the status functions, under keys such as `success()`."""
    if len(expression) > _MAX_LENGTH:
        return UNKNOWN_TEXT
    evaluator = _Evaluator(expression, contexts)
    try:
        value = evaluator.evaluate_binary()
    except IndexError, ValueError, RecursionError:
        return UNKNOWN_TEXT
    return UNKNOWN_TEXT if evaluator.tokens else value


def is_truthy(value: object) -> bool | None:
    return is_nonempty(value) if isinstance(value, str) else isinstance(value, list | dict) or bool(value)


def format_value(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if value.is_integer():
            return str(int(value))
        case list() | dict():
            return derive_unknown(*map(format_value, value.values() if isinstance(value, dict) else value))
    return str(value)


class _Evaluator:
    def __init__(self, expression: str, contexts: Mapping[str, Any]) -> None:
        self.tokens: list[str] = _TOKEN.findall(expression)[::-1]
        self._contexts = contexts

    def evaluate_binary(self, min_precedence: int = 1) -> Any:
        left = self._evaluate_unary()
        while self.tokens and (precedence := _PRECEDENCE.get(self.tokens[-1], 0)) >= min_precedence:
            left = _apply_operator(self.tokens.pop(), left, self.evaluate_binary(precedence + 1))
        return left

    def _accept(self, token: str) -> bool:
        return self.tokens[-1:] == [token] and bool(self.tokens.pop())

    def _evaluate_unary(self) -> Any:
        if self._accept("!"):
            operand = self._evaluate_unary()
            return operand if (truth := is_truthy(operand)) is None else not truth
        value, is_filtered = self._evaluate_primary(), False
        while self.tokens[-1:] in (["."], ["["]):
            key = self.tokens.pop() if self.tokens.pop() == "." else self._evaluate_until("]")
            if key == "*" and isinstance(value, list | dict):
                value, is_filtered = list(value.values() if isinstance(value, dict) else value), True
            else:
                value = [_get_property(item, key) for item in value] if is_filtered else _get_property(value, key)
        return value

    def _evaluate_until(self, closing_token: str) -> Any:
        value = self.evaluate_binary()
        if not self._accept(closing_token):
            raise ValueError(closing_token)
        return value

    def _evaluate_primary(self) -> Any:
        token = self.tokens.pop()
        if token == "(":
            return self._evaluate_until(")")
        if token[0] == "'":
            return token[1:-1].replace("''", "'")
        if token[0] in "-0123456789":
            return float(token)
        name = token.lower()
        if not self._accept("("):
            return _LITERALS[name] if name in _LITERALS else self._contexts.get(name, UNKNOWN_TEXT)
        arguments = []
        while not self._accept(")"):
            arguments.append(self.evaluate_binary())
            self._accept(",")
        return self._contexts[f"{name}()"] if f"{name}()" in self._contexts else _call_function(name, arguments)


def _get_property(value: Any, key: Any) -> Any:
    name = format_value(key)
    if not is_constant(name) or (isinstance(value, str) and not is_constant(value)):
        return derive_unknown(format_value(value), name)
    if isinstance(value, list):
        return value[int(name)] if name.isdigit() and int(name) < len(value) else None
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    return next((item for other, item in value.items() if other.lower() == name.lower()), value.get(OTHER_KEYS))


def _apply_operator(name: str, left: Any, right: Any) -> Any:
    unknown = derive_unknown(format_value(left), format_value(right))
    if name in ("&&", "||"):
        deciding_truth = name == "||"
        if (truth := is_truthy(left)) is not None:
            return left if truth == deciding_truth else right
        if is_truthy(right) != deciding_truth:
            return unknown
        return unknown + NONEMPTY_TEXT if deciding_truth else False
    if name in _ORDERINGS:
        is_known = is_constant(format_value(left) + format_value(right))
        are_strings = isinstance(left, str) and isinstance(right, str)
        operands = (left.lower(), right.lower()) if are_strings else (_to_number(left), _to_number(right))
        return _ORDERINGS[name](*operands) if is_known else unknown
    is_equal = _compare_values(left, right)
    return unknown if is_equal is None else is_equal == (name == "==")


def _compare_values(left: Any, right: Any) -> bool | None:
    if isinstance(right, ConstrainedText):
        left, right = right, left
    if None in (left, right) and any(isinstance(side, str) and not is_constant(side) for side in (left, right)):
        left, right = left or "", right or ""
    if isinstance(left, str) and isinstance(right, str):
        is_equal = are_equal(left.lower(), right.lower())
        return left.is_equal(right.lower()) if is_equal is None and isinstance(left, ConstrainedText) else is_equal
    if any(isinstance(side, str) and not is_constant(side) for side in (left, right)):
        return None
    return _to_number(left) == _to_number(right)


def _to_number(value: Any) -> float:
    try:
        return math.nan if isinstance(value, list | dict) else float(value or 0)
    except TypeError, ValueError, OverflowError:
        return math.nan


def _call_function(name: str, arguments: list[Any]) -> Any:
    texts = [format_value(argument) for argument in arguments]
    are_constant = all(map(is_constant, texts))
    match name, arguments:
        case "contains", [list() as items, item]:
            matches = [_compare_values(candidate, item) for candidate in items]
            if True in matches or None not in matches:
                return True in matches
        case "contains", [_, _] if are_constant:
            return texts[1].lower() in texts[0].lower()
        case "startswith" | "endswith", [_, _] if is_constant(texts[1]):
            text, affix = (text.lower()[:: 1 if name == "startswith" else -1] for text in texts)
            prefix, unknown, _ = replace_unknown_parts(text).partition(UNKNOWN_TEXT)
            if not unknown or not affix.startswith(prefix) or affix == prefix:
                return prefix.startswith(affix)
        case "format", [_, *_] if sum(map(len, texts)) * texts[0].count("{") <= _MAX_LENGTH:
            return re.sub(r"\{\{|\}\}|\{(\d+)\}", lambda m: texts[int(m[1]) + 1] if m[1] else m[0][0], texts[0])
        case "join", [list() as items, *_] if len(items) * len(texts[-1]) <= _MAX_LENGTH:
            return (texts[1] if texts[1:] else ",").join(map(format_value, items))
        case "fromjson", [_] if are_constant:
            return json.loads(texts[0])
        case "tojson", [value] if len(texts[0]) <= _MAX_LENGTH:
            return json.dumps(value, ensure_ascii=False, default=str)
    return derive_unknown(*texts)
