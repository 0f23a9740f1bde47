"""The `value` of an assertion in each row of a case, with templates rendered and files substituted."""

from collections.abc import Sequence
from typing import Any

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.assertion_types import TypeFamily, get_assertion_type
from goesred.frameworks.promptfoo.grading.context import GradingContext
from goesred.frameworks.promptfoo.grading.inputs import create_script
from goesred.frameworks.promptfoo.linked_files import REFERENCE_PREFIXES, InvalidValue, ScriptFile
from goesred.languages.script.syntax_errors import ScriptDiagnostic
from goesred.languages.template.parser import Interpolation, UnsupportedTag, parse_template
from goesred.languages.template.renderer import UNKNOWN, is_template, render_template
from goesred.messages import Message
lazy from goesred.frameworks.promptfoo.scripts.supplied_values import evaluate_value_script

_JOIN_FIX = Message("Set `options.disableVarExpansion: true`, so that the list stays one value.")


def resolve_values(assertion: MappingNode, context: GradingContext) -> list[Any]:
    """Each value is data, UNKNOWN, an InvalidValue, or a ScriptFile whose result is not known."""
    value = assertion.get("value")
    if type(value) is str and value.startswith(REFERENCE_PREFIXES):
        return [resolve_file_value(assertion, context)]
    templates = find_templates(value)
    rows: Sequence[dict[str, Any] | None] = (context.expand_rows(templates) if templates else None) or (None,)
    if not isinstance(value, list):
        return [_resolve_item(value, row, context) for row in rows]
    lists = ([_resolve_item(item, row, context) for item in value] for row in rows)
    return [next((item for item in items if type(item) is InvalidValue), items) for items in lists]


def resolve_file_value(assertion: MappingNode, context: GradingContext) -> Any:
    value = context.suite.linked_files.get(assertion["value"], UNKNOWN)
    assertion_type = get_assertion_type(assertion)[1]
    if type(value) is not ScriptFile or not assertion_type or assertion_type.family is TypeFamily.SCRIPT:
        return value
    assertion_input = context.transform_input(assertion.get("transform"))
    supplied = evaluate_value_script(create_script(value), (assertion_input.text, assertion_input.blank))
    if isinstance(supplied, ScriptDiagnostic):
        return InvalidValue(supplied.reason, supplied.fix)
    return value if supplied is None else supplied


def find_templates(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if type(item) is str and is_template(item) and not item.startswith("file://")]


def find_blank_template(assertion: MappingNode, context: GradingContext) -> str | None:
    """Return a template of the value in which an interpolation renders as nothing in some row."""
    templates = find_templates(assertion.get("value"))
    rows = (context.expand_rows(templates) if templates else None) or ()
    for template in templates:
        interpolations = ["{{" + part.partition("}}")[0] + "}}" for part in template.split("{{")[1:9]]
        if any(render_template(interpolation, row) == "" for interpolation in interpolations for row in rows):
            return template
    return None


def has_throwing_variable(context: GradingContext) -> bool:
    """promptfoo renders each variable that is itself a template. An exception there is an error row."""
    templates = [value for value in context.case.variables.values() if type(value) is str and "join" in value]
    rows = (context.expand_rows(templates) if templates else None) or ()
    return any(_find_joined_string(template, row) for template in templates for row in rows)


def _resolve_item(item: Any, row: dict[str, Any] | None, context: GradingContext) -> Any:
    if type(item) is not str:
        return item
    if item.startswith("file://"):
        content = context.suite.linked_files.get(item, UNKNOWN)
        return (
            InvalidValue(Message(t"promptfoo does not run {item} in a list"))
            if type(content) is ScriptFile
            else content
        )
    if not is_template(item):
        return item
    text = None if row is None else render_template(item, row)
    if text is None and row is not None and (name := _find_joined_string(item, row)):
        return InvalidValue(Message(t"`join` is applied to {name}, which is one text in each row"), _JOIN_FIX)
    return UNKNOWN if text is None else text


def _find_joined_string(template: str, row: dict[str, Any]) -> str | None:
    """Return a string variable to which `template` always applies `join`, which throws."""
    for part in parse_template(template) or ():
        if isinstance(part, UnsupportedTag):
            return None
        if not isinstance(part, Interpolation) or part.keys or not part.filters:
            continue
        if part.filters[0].name == "join" and isinstance(row.get(part.name or ""), str):
            return part.name
    return None
