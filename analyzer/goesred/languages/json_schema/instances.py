"""Small instances of a schema, chosen to fall outside another. The caller must validate them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from goesred.languages.budget import StepBudget
from goesred.languages.json_schema.parser import FORMAT_EXAMPLES, TYPE_NAMES, Schema, get_property_schema
from goesred.languages.json_schema.validation import validate_instance
from goesred.languages.regex.inclusion import find_shortest_text
from goesred.languages.regex.parser import UnsupportedPatternError, parse_pattern
from goesred.languages.regex.samples import create_sample

_MAX_SIZE = 2_000


def iterate_instances(schema: Schema, other: Schema, budget: StepBudget) -> Iterator[Any]:
    """Yield instances of `schema`: a minimal one, then variants at the boundaries of both schemas."""
    for instance in _iterate_candidates(schema, other, budget):
        budget.consume(5)
        if validate_instance(instance, schema):
            yield instance


def _iterate_candidates(schema: Schema, other: Schema, budget: StepBudget) -> Iterator[Any]:
    if "enum" in schema:
        yield from schema["enum"]
        return
    for keyword in ("anyOf", "oneOf", "allOf"):
        for child in schema.get(keyword, ()):
            merged = {name: value for name, value in schema.items() if name != keyword} | child
            yield from _iterate_candidates(merged, other, budget)
    for type_name in schema.get("type") or dict.fromkeys((*other.get("type", ()), *TYPE_NAMES)):
        match type_name:
            case "object":
                yield from _iterate_objects(schema, other, budget)
            case "array":
                yield from _iterate_arrays(schema, other, budget)
            case "string":
                yield from _iterate_strings(schema, other, budget)
            case "integer" | "number":
                limits = _get_limits(schema, other, "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
                yield from (limit + offset for offset in (0, 1, -1, 0.5, -0.5) for limit in (*limits, 0))
            case "boolean":
                yield from (True, False)
            case _:
                yield None


def _get_limits(schema: Schema, other: Schema, *keywords: str) -> list[Any]:
    return [source[keyword] for source in (schema, other) for keyword in keywords if keyword in source]


def _get_sizes(schema: Schema, other: Schema, *keywords: str) -> list[int]:
    sizes = {size + offset for size in (1, *_get_limits(schema, other, *keywords)) for offset in (-1, 0, 1)}
    return sorted(size for size in sizes if 0 <= size <= _MAX_SIZE)


def _iterate_objects(schema: Schema, other: Schema, budget: StepBudget) -> Iterator[Any]:
    def iterate_values(name: str) -> Iterator[Any]:
        return iterate_instances(get_property_schema(schema, name), get_property_schema(other, name), budget)

    def create_value(name: str) -> Any:
        is_unconstrained = not get_property_schema(schema, name) and not get_property_schema(other, name)
        return 1 if is_unconstrained else next(iterate_values(name), None)

    minimal = {name: create_value(name) for name in schema.get("required", ())}
    yield minimal
    for name in dict.fromkeys((*schema.get("properties", ()), *other.get("properties", ()), "extra")):
        if get_property_schema(other, name) not in ({}, get_property_schema(schema, name)):
            yield from (minimal | {name: value} for value in iterate_values(name))
        elif name not in minimal:
            yield minimal | {name: create_value(name)}


def _iterate_arrays(schema: Schema, other: Schema, budget: StepBudget) -> Iterator[Any]:
    items = list(iterate_instances(schema["items"], other.get("items", {}), budget)) if "items" in schema else [0, ""]
    for size in _get_sizes(schema, other, "minItems", "maxItems"):
        budget.consume(size)
        yield items[:1] * size
        yield items[:size]
    yield from ([item] * min(schema.get("minItems") or 1, _MAX_SIZE) for item in items[1:])


def _iterate_strings(schema: Schema, other: Schema, budget: StepBudget) -> Iterator[str]:
    if "format" in schema:
        yield FORMAT_EXAMPLES[schema["format"]]
    yield "x"
    sample = ""
    with suppress(UnsupportedPatternError):
        required = [parse_pattern(schema["pattern"])] if "pattern" in schema else []
        sample = "".join(map(create_sample, required))
        yield sample
        if "pattern" in other and other["pattern"] != schema.get("pattern"):
            yield find_shortest_text(required, [parse_pattern(other["pattern"])], budget) or ""
    yield from (sample.ljust(size, sample[-1:] or "x") for size in _get_sizes(schema, other, "minLength", "maxLength"))
