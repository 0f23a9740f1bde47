"""Normalizes a schema: annotations are dropped, local references are inlined and `const` becomes `enum`."""

from typing import Any

from goesred.languages.budget import BudgetExceededError, StepBudget
from goesred.languages.regex import analyze_pattern

type Schema = dict[str, Any]

TYPE_NAMES = ("object", "array", "string", "integer", "number", "boolean", "null")
FORMAT_EXAMPLES = {
    "date": "2020-01-01",
    "date-time": "2020-01-01T00:00:00Z",
    "time": "00:00:00Z",
    "email": "a@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "uri": "https://example.com",
    "url": "https://example.com",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_MAX_SUBSCHEMAS = 2_000
_ANNOTATIONS = {"title", "description", "default", "examples", "$comment", "$id", "definitions", "$defs"}
_NUMBER_KEYWORDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_COUNT_KEYWORDS = {"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}


class _UnsupportedSchemaError(Exception):
    pass


def parse_schema(document: object) -> Schema | None:
    """Return the normalized schema, or None if `document` is invalid, recursive or uses an unsupported keyword."""
    try:
        return _normalize_schema(document, document, StepBudget(_MAX_SUBSCHEMAS))
    except _UnsupportedSchemaError, BudgetExceededError, RecursionError:
        return None


def _normalize_schema(node: object, root: object, budget: StepBudget) -> Schema:
    budget.consume(1)
    if isinstance(node, bool):
        return {} if node else {"enum": []}
    if not isinstance(node, dict):
        raise _UnsupportedSchemaError
    schema: Schema = {}
    conjuncts: list[Schema] = []
    for keyword, value in node.items():
        match keyword, value:
            case "type", str() | [_, *_]:
                names = [value] if isinstance(value, str) else list(value)
                if not all(name in TYPE_NAMES for name in names):
                    raise _UnsupportedSchemaError
                schema["type"] = names + ["null"] * (node.get("nullable") is True)
            case "const", _ if "enum" not in node:
                schema["enum"] = [value]
            case ("enum", [_, *_]) | ("uniqueItems", bool()):
                schema[keyword] = value
            case "required", [*names] if all(isinstance(name, str) for name in names):
                schema[keyword] = value
            case "pattern", str() if "\\p" not in value.lower() and not analyze_pattern(value).syntax_error:
                schema[keyword] = value
            case "format", str() if value in FORMAT_EXAMPLES:
                schema[keyword] = value
            case "properties", dict():
                schema[keyword] = {name: _normalize_schema(child, root, budget) for name, child in value.items()}
            case "additionalProperties" | "items" | "not", _:
                schema[keyword] = _normalize_schema(value, root, budget)
            case "anyOf" | "oneOf", [_, *_]:
                schema[keyword] = [_normalize_schema(child, root, budget) for child in value]
            case "allOf", [_, *_]:
                conjuncts += [_normalize_schema(child, root, budget) for child in value]
            case "$ref", str() if value.startswith("#/"):
                conjuncts.append(_normalize_schema(_resolve_pointer(root, value), root, budget))
            case _, int() | float() if keyword in _NUMBER_KEYWORDS and not isinstance(value, bool):
                schema[keyword] = value
            case _, int() if keyword in _COUNT_KEYWORDS and not isinstance(value, bool) and value >= 0:
                schema[keyword] = value
            case "$schema", str() if "draft-07" in value:
                pass
            case "nullable", bool() if "type" in node:
                pass
            case _ if keyword not in _ANNOTATIONS:
                raise _UnsupportedSchemaError
    if len(conjuncts) == 1 and not schema:
        return conjuncts[0]
    return schema | {"allOf": conjuncts} if conjuncts else schema


def _resolve_pointer(document: object, pointer: str) -> object:
    for key in pointer.split("/")[1:]:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def get_property_schema(schema: Schema, name: str) -> Schema:
    property_schema: Schema = schema.get("properties", {}).get(name, schema.get("additionalProperties", {}))
    return property_schema
