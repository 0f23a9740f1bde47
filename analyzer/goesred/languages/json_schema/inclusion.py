"""Proves that every instance of one schema is an instance of another."""

import math
from typing import Any

from goesred.languages.budget import StepBudget
from goesred.languages.json_schema.parser import TYPE_NAMES, Schema, get_property_schema
from goesred.languages.json_schema.validation import LIMIT_KEYWORDS, validate_instance
from goesred.languages.regex.inclusion import find_shortest_text
from goesred.languages.regex.parser import UnsupportedPatternError, parse_pattern

_CONSTRAINED_TYPES = {keyword: type_name for keyword, (type_name, _) in LIMIT_KEYWORDS.items()} | {
    "required": "object",
    "properties": "object",
    "additionalProperties": "object",
    "items": "array",
    "uniqueItems": "array",
    "pattern": "string",
    "format": "string",
}


def is_subschema(narrow: Schema, wide: Schema, budget: StepBudget) -> bool:
    """Return True if the inclusion is proved. False proves nothing."""
    budget.consume(1 + len(wide))
    if not wide or repr(narrow) == repr(wide):
        return True
    if "enum" in narrow:
        budget.consume(len(narrow["enum"]))
        members = (member for member in narrow["enum"] if validate_instance(member, narrow) is not False)
        return all(validate_instance(member, wide) for member in members)
    for keyword in ("anyOf", "oneOf"):
        if keyword in narrow and all(is_subschema(child, wide, budget) for child in narrow[keyword]):
            return True
    return all(_implies_keyword(narrow, wide, keyword, budget) for keyword in wide) or any(
        is_subschema(child, wide, budget) for child in narrow.get("allOf", ())
    )


def _implies_keyword(narrow: Schema, wide: Schema, keyword: str, budget: StepBudget) -> bool:
    value = wide[keyword]
    type_names = narrow.get("type", TYPE_NAMES)
    widened_type_names = {"number" if name == "integer" else name for name in type_names}
    if keyword in _CONSTRAINED_TYPES and _CONSTRAINED_TYPES[keyword] not in widened_type_names:
        return True
    match keyword:
        case "type":
            return all(name in value or (name == "integer" and "number" in value) for name in type_names)
        case "required":
            return set(value) <= set(narrow.get("required", ()))
        case "properties" | "additionalProperties":
            names = {*narrow.get("properties", ()), *wide.get("properties", ())}
            pairs = [(get_property_schema(narrow, name), get_property_schema(wide, name)) for name in sorted(names)]
            pairs.append((narrow.get("additionalProperties", {}), wide.get("additionalProperties", {})))
            return all(is_subschema(*pair, budget) for pair in pairs)
        case "items":
            return is_subschema(narrow.get("items", {}), value, budget)
        case "pattern" if "pattern" in narrow:
            return _is_subpattern(narrow["pattern"], value, budget)
        case "allOf":
            return all(is_subschema(narrow, child, budget) for child in value)
        case "anyOf":
            alternatives = narrow.get("anyOf", ())
            return any(is_subschema(narrow, child, budget) for child in value) or (
                bool(alternatives) and all(is_subschema(child, {"anyOf": value}, budget) for child in alternatives)
            )
        case "not" if "not" in narrow:
            return is_subschema(value, narrow["not"], budget)
        case "minimum" | "exclusiveMinimum":
            return _get_lower_bound(narrow, 1) >= (value, keyword != "minimum")
        case "maximum" | "exclusiveMaximum":
            return _get_lower_bound(narrow, -1) >= (-value, keyword != "maximum")
        case _ if keyword in LIMIT_KEYWORDS:
            return LIMIT_KEYWORDS[keyword][1](narrow.get(keyword, 0 if keyword.startswith("min") else math.inf), value)
    return value is False or repr(narrow.get(keyword)) == repr(value)


def _get_lower_bound(schema: Schema, sign: int) -> tuple[Any, bool]:
    """Return the lower bound of `sign * instance`, and whether it is exclusive."""
    keywords = ("minimum", "exclusiveMinimum") if sign > 0 else ("maximum", "exclusiveMaximum")
    bounds = [(sign * schema[keyword], keyword == keywords[1]) for keyword in keywords if keyword in schema]
    limit, is_exclusive = max(bounds, default=(-math.inf, False))
    if "number" not in schema.get("type", TYPE_NAMES) and math.isfinite(limit):
        return math.floor(limit) + 1 if is_exclusive else math.ceil(limit), False
    return limit, is_exclusive


def _is_subpattern(narrow: str, wide: str, budget: StepBudget) -> bool:
    try:
        return narrow == wide or find_shortest_text([parse_pattern(narrow)], [parse_pattern(wide)], budget) is None
    except UnsupportedPatternError:
        return False
