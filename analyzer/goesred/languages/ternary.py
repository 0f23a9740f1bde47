"""Three-valued logic, in which None means unknown."""

from collections.abc import Iterable


def evaluate_all(values: Iterable[bool | None]) -> bool | None:
    result: bool | None = True
    for value in values:
        if value is False:
            return False
        if value is None:
            result = None
    return result


def evaluate_any(values: Iterable[bool | None]) -> bool | None:
    return evaluate_not(evaluate_all(map(evaluate_not, values)))


def evaluate_not(value: bool | None) -> bool | None:
    return None if value is None else not value
