"""JavaScript's conversions of values to strings.

Each function returns None if the result cannot be determined: a date's string depends on the time zone, for example.
"""

import json
import math
from collections.abc import Iterable, Iterator
lazy from decimal import Decimal

_MAX_TEXT_LENGTH = 1 << 20

# The whitespace of `trim()` and `\s`, which differs from Python's.
JS_WHITESPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))


class UnknownTextError(Exception):
    """The string form of a value cannot be determined statically."""


def to_js_string(value: object) -> str | None:
    """Return `String(value)`."""
    return value if isinstance(value, str) else join_bounded(_iterate_string_chunks(value))


def to_js_json(value: object) -> str | None:
    """Return `JSON.stringify(value)`."""
    return join_bounded(_iterate_json_chunks(value))


def join_js_values(items: Iterable[object], separator: str) -> str | None:
    return join_bounded(_iterate_joined_chunks(items, separator))


def join_bounded(chunks: Iterable[str]) -> str | None:
    """Concatenate `chunks`, or return None above `_MAX_TEXT_LENGTH`: YAML aliases can expand to gigabytes."""
    collected_chunks, total_length = [], 0
    try:
        for chunk in chunks:
            collected_chunks.append(chunk)
            total_length += len(chunk) or 1
            if total_length > _MAX_TEXT_LENGTH:
                return None
    except UnknownTextError, RecursionError, OverflowError:
        return None
    return "".join(collected_chunks)


def _iterate_string_chunks(value: object) -> Iterator[str]:
    match value:
        case str():
            yield value
        case None | bool():
            yield json.dumps(value)
        case int() | float():
            yield _format_number(float(value))
        case list():
            yield from _iterate_joined_chunks(value, ",")
        case dict() if "toString" not in value:
            yield "[object Object]"
        case _:
            raise UnknownTextError


def _iterate_joined_chunks(items: Iterable[object], separator: str) -> Iterator[str]:
    for index, item in enumerate(items):
        yield separator if index else ""
        if item is not None:
            yield from _iterate_string_chunks(item)


def _iterate_json_chunks(value: object) -> Iterator[str]:
    match value:
        case str():
            yield json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()
        case float() if not math.isfinite(value):
            yield "null"
        case list():
            yield "["
            for index, item in enumerate(value):
                yield "," if index else ""
                yield from _iterate_json_chunks(item)
            yield "]"
        case dict():
            yield "{"
            for index, key in enumerate(sorted(value, key=_get_property_order)):
                yield from ("," if index else "", *_iterate_json_chunks(key), ":")
                yield from _iterate_json_chunks(value[key])
            yield "}"
        case _:
            yield from _iterate_string_chunks(value)


def _get_property_order(key: str) -> int:
    """Return a sort key that puts array indexes first, in numeric order."""
    non_index_order = 2**32 - 1
    is_index = key.isdecimal() and len(key) <= 10 and key == str(int(key))
    return min(int(key), non_index_order) if is_index else non_index_order


def _format_number(number: float) -> str:
    if not math.isfinite(number):
        return json.dumps(number)
    if number == 0:
        return "0"
    shortest = Decimal(repr(number)).normalize()
    return format(shortest, "f" if 1e-6 <= abs(number) < 1e21 else "e")
