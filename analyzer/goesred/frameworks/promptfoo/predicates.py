"""Translates an assertion's type and value into a framework-neutral predicate."""

from typing import Any

from goesred.frameworks.promptfoo.assertion_strings import split_list
from goesred.frameworks.promptfoo.assertion_types import ASSERT_SET, AssertionType, TypeFamily
from goesred.languages.js_values import to_js_string
from goesred.languages.template.renderer import is_template
from goesred.model.canonical import encode_canonical
from goesred.model.predicates import (
    AssertionGroup,
    JsonMatch,
    Predicate,
    RegexMatch,
    Rubric,
    ScoreBound,
    Script,
    TextMatch,
    UnknownPredicate,
)


def build_predicate(name: str, assertion_type: AssertionType | None, value: Any, threshold: float | None) -> Predicate:
    family = assertion_type.family if assertion_type else None
    if name == "contains" or name == "icontains":
        return TextMatch("contains", (_get_literal(value),), True, name == "icontains")
    if name == "equals" or name == "starts-with":
        return TextMatch("equals" if name == "equals" else "starts-with", (_get_literal(value),))
    if name == ASSERT_SET:
        return AssertionGroup(threshold)
    if name == "regex":
        if pattern := _get_literal(value):
            return RegexMatch(pattern)
    elif family is TypeFamily.TEXT and name != "word-count":
        texts = (parse_text_list(value) or ()) if isinstance(value, list) or _get_literal(value) else [value]
        return TextMatch("contains", tuple(map(_get_literal, texts)), not name.endswith("-any"), name[0] == "i")
    elif name in ("is-json", "contains-json"):
        return JsonMatch(name == "is-json", None if value is None else encode_canonical(value))
    elif family is TypeFamily.SCRIPT:
        return Script(name, _get_literal(value))
    elif family is TypeFamily.RUBRIC:
        return Rubric(_get_literal(value), threshold)
    elif assertion_type and family in (TypeFamily.MINIMUM, TypeFamily.MAXIMUM):
        limit = assertion_type.default_threshold if threshold is None else threshold
        return ScoreBound(name, limit, family is TypeFamily.MAXIMUM)
    return UnknownPredicate(encode_canonical([name, value]))


def parse_text_list(value: Any) -> list[str | None] | None:
    """Return the items of an `-all` or `-any` value, each None if unknown, or None if promptfoo throws."""
    if isinstance(value, list):
        return [to_js_string(item) for item in value]
    try:
        return [*split_list(value)] if isinstance(value, str) and value else None
    except ValueError:
        return None


def _get_literal(value: Any) -> str | None:
    return value if isinstance(value, str) and not value.startswith("file://") and not is_template(value) else None
