"""Values that an assertion's type rejects. That is an error, and so red under any weight or threshold."""

from datetime import date
from typing import Any

from goesred.frameworks.promptfoo.assertion_types import AssertionType, TypeFamily, ValueForm
from goesred.languages.template.parser import parse_template
from goesred.languages.template.renderer import UNKNOWN, is_template
from goesred.messages import Message
from goesred.model.outcomes import ERRORS, FAILS, Grade, create_error_grade, create_uniform_outcomes

MISSING_VALUE_FIX = Message("Set `value` to the expected text.")
_SCHEMA_KEYWORDS = frozenset(
    ("type", "required", "enum", "const", "description", "title", "minimum", "maximum", "minLength", "maxLength",
     "minItems", "maxItems", "additionalProperties", "properties", "items")
)  # fmt: skip


def grade_invalid_text(value: Any) -> Grade:
    """Grade a `value` that is not a non-empty string, for a type that requires one."""
    if value is None or value == "":
        return create_error_grade(
            Message("its `value` is empty, which promptfoo treats as an error"), MISSING_VALUE_FIX
        )
    if isinstance(value, list):
        return create_error_grade(
            Message("its `value` is a list, where it takes one text"), Message("Use an `-all` or `-any` type.")
        )
    description = (
        "a date" if isinstance(value, date) else "a mapping" if isinstance(value, dict) else "a number or boolean"
    )
    return create_error_grade(
        Message(f"YAML reads its `value` as {description}, which promptfoo treats as an error"), Message("Quote it.")
    )


def grade_rejected_value(name: str, assertion_type: AssertionType, value: Any) -> Grade | None:
    """Return the grade if `value` is certainly rejected, else None."""
    if value is UNKNOWN or (form := _get_value_form(value)) in assertion_type.accepted_forms:
        return None
    if form == "empty-list":
        reason, fix = Message("its list is empty"), Message("Add items, or remove `value`.")
        return Grade(create_uniform_outcomes(FAILS if name == "g-eval" else ERRORS), reason, fix)
    if form == "text":
        expected = "a mapping" if "mapping" in assertion_type.accepted_forms else "a list"
    elif form in ("texts", "list"):
        expected = "a list of texts" if "texts" in assertion_type.accepted_forms else "one text"
    else:
        return grade_invalid_text("" if form == "blank" else value)
    reason = Message(f"its `value` must be {expected}, or promptfoo errors")
    return create_error_grade(reason, Message(f"Make it {expected}."))


def may_be_rejected(name: str, assertion_type: AssertionType, value: Any, is_negated: bool) -> bool:
    """Whether a `value` that is not certainly rejected may still cause an error."""
    if value is UNKNOWN:
        return "blank" not in assertion_type.accepted_forms
    if isinstance(value, str) and is_template(value) and parse_template(value) is None:
        return True
    if assertion_type.family is TypeFamily.RUBRIC:
        return False
    if name.endswith("-json"):
        return bool(value) and not _is_plain_schema(value)
    if name == "skill-used" and isinstance(value, dict):
        return is_negated or not value.keys() & {"name", "pattern"}
    if name == "tool-call-f1":
        return not isinstance(value, str | list) or not str(value).strip(", \t\n[]'")
    if name.endswith("-sql"):
        return bool(value) and not isinstance(value, dict)
    if name == "moderation":
        return bool(value) and _get_value_form(value) != "texts"
    return name.endswith("-xml") and isinstance(value, dict) and bool(value)


def _get_value_form(value: Any) -> ValueForm:
    if isinstance(value, str):
        return "text" if value.strip() else "blank"
    if isinstance(value, list):
        are_texts = all(isinstance(item, str) or item is UNKNOWN for item in value)
        return "empty-list" if not value else "texts" if are_texts else "list"
    return "missing" if value is None else "mapping" if isinstance(value, dict | date) else "number"


def _is_plain_schema(schema: Any) -> bool:
    """promptfoo errors on a keyword that it does not know."""
    if not isinstance(schema, dict):
        return isinstance(schema, bool)
    properties = schema.get("properties", {})
    if not (schema.keys() <= _SCHEMA_KEYWORDS and isinstance(properties, dict)):
        return False
    subschemas = [*properties.values(), schema.get("items", True), schema.get("additionalProperties", True)]
    return all(map(_is_plain_schema, subschemas))
