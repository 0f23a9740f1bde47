"""Evaluates `test`, `[` and `[[` on partially known arguments. None is an unknown result."""

import operator
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from goesred.languages.partial_text import are_equal, is_constant, is_nonempty
from goesred.languages.ternary import evaluate_all, evaluate_any, evaluate_not
from goesred.patterns import compile_lazily

_INTEGER = compile_lazily(r"\s*[+-]?[0-9]{1,18}\s*")
_COMPARISONS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_MAX_ARGUMENT_COUNT = 100
_MAX_PATTERN_LENGTH = 200


def match_pattern(text: str, pattern: str) -> bool | None:
    if pattern == "*":
        return True
    if not any(character in pattern for character in "*?[("):
        return are_equal(text, pattern)
    is_supported = is_constant(text + pattern) and "(" not in pattern and len(pattern) <= _MAX_PATTERN_LENGTH
    return fnmatchcase(text, pattern) if is_supported else None


def evaluate_test(
    arguments: Sequence[str], test_file: Callable[[str, str], bool | None], *, is_extended: bool
) -> bool | None:
    """`test_file` receives an operator such as `-f` and a path. `is_extended` selects the rules of `[[`."""

    def evaluate(words: Sequence[str]) -> bool | None:
        for connective in ("||", "&&") if is_extended else ("-o", "-a"):
            if len(operands := _split_operands(words, connective)) > 1:
                values = [evaluate(operand) for operand in operands]
                is_disjunction = connective in ("||", "-o")
                return evaluate_any(values) if is_disjunction else evaluate_all(values)
        match words:
            case []:
                return False
            case [text]:
                return is_nonempty(text)
            case [left, "=" | "==" | "!=" as comparison, right]:
                is_equal = match_pattern(left, right) if is_extended else are_equal(left, right)
                return evaluate_not(is_equal) if comparison == "!=" else is_equal
            case [left, comparison, right] if comparison in _COMPARISONS:
                left, right = (left or "0", right or "0") if is_extended else (left, right)
                if _INTEGER.fullmatch(left) and _INTEGER.fullmatch(right):
                    return bool(_COMPARISONS[comparison](int(left), int(right)))
                return False if "" in (left, right) else None
            case ["!", *rest]:
                return evaluate_not(evaluate(rest))
            case ["(", *rest, ")"]:
                return evaluate(rest)
            case ["-n", text]:
                return is_nonempty(text)
            case ["-z", text]:
                return evaluate_not(is_nonempty(text))
            case [comparison, _] if comparison in (*_COMPARISONS, "=", "==", "!="):
                return False  # an unquoted empty operand makes it an error
            case [file_operator, path]:
                return test_file(file_operator, path)
        return None

    return evaluate(arguments) if len(arguments) <= _MAX_ARGUMENT_COUNT else None


def _split_operands(words: Sequence[str], connective: str) -> list[list[str]]:
    operands: list[list[str]] = [[]]
    depth = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if word == connective and depth == 0 and operands[-1]:
            operands.append([])
        else:
            operands[-1].append(word)
    return operands
