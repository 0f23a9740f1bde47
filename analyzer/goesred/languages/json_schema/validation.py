"""Validates a JSON value against a normalized schema. None means that the result is unknown."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from goesred.languages.json_schema.parser import FORMAT_EXAMPLES, Schema, get_property_schema
from goesred.languages.regex import search_pattern
from goesred.languages.ternary import evaluate_all, evaluate_any, evaluate_not

_TYPE_NAMES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}
# For each keyword: the type that it constrains, and how a valid value or length compares with its limit.
LIMIT_KEYWORDS: dict[str, tuple[str, Callable[[float, float], bool]]] = {
    "minimum": ("number", operator.ge),
    "maximum": ("number", operator.le),
    "exclusiveMinimum": ("number", operator.gt),
    "exclusiveMaximum": ("number", operator.lt),
    "minLength": ("string", operator.ge),
    "maxLength": ("string", operator.le),
    "minItems": ("array", operator.ge),
    "maxItems": ("array", operator.le),
    "minProperties": ("object", operator.ge),
    "maxProperties": ("object", operator.le),
}


def validate_instance(instance: Any, schema: Schema) -> bool | None:
    return evaluate_all(_validate_keywords(instance, schema))


def _validate_keywords(instance: Any, schema: Schema) -> Iterator[bool | None]:
    type_name = _TYPE_NAMES.get(type(instance), "null")
    type_names = {type_name, "number", "integer"} if type_name in ("integer", "number") else {type_name}
    if type_name == "number" and not instance.is_integer():
        type_names.remove("integer")
    for keyword, value in schema.items():
        match keyword, instance:
            case "type", _:
                yield not type_names.isdisjoint(value)
            case "enum", _:
                yield any(_is_equal(instance, member) for member in value)
            case "required", dict():
                yield all(name in instance for name in value)
            case "items", list():
                yield from (validate_instance(item, value) for item in instance)
            case "uniqueItems", list() if value:
                yield not any(_is_equal(item, other) for end, item in enumerate(instance) for other in instance[:end])
            case "pattern", str():
                yield search_pattern(value, instance)
            case "format", str():
                yield True if instance == FORMAT_EXAMPLES[value] else False if instance == "" else None
            case "allOf", _:
                yield from (validate_instance(instance, child) for child in value)
            case "anyOf", _:
                yield evaluate_any(validate_instance(instance, child) for child in value)
            case "oneOf", _:
                results = [validate_instance(instance, child) for child in value]
                yield None if None in results else results.count(True) == 1
            case "not", _:
                yield evaluate_not(validate_instance(instance, value))
            case _ if keyword in LIMIT_KEYWORDS and LIMIT_KEYWORDS[keyword][0] in type_names:
                yield LIMIT_KEYWORDS[keyword][1](instance if "number" in type_names else len(instance), value)
    if isinstance(instance, dict):
        yield from (validate_instance(value, get_property_schema(schema, name)) for name, value in instance.items())


def _is_equal(left: Any, right: Any) -> bool:
    """Compare as JSON does: unlike in Python, `true` is not 1."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(_is_equal(value, right[name]) for name, value in left.items())
    if isinstance(left, list):
        return all(map(_is_equal, left, right, strict=True))
    return isinstance(left, bool) == isinstance(right, bool)
