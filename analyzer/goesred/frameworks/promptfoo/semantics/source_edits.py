"""Finds the line at which an assertion's value was edited, and the text before and after."""

import posixpath
from typing import Any
lazy import difflib

from msgspec import Struct
from msgspec.structs import replace

from goesred.formats import MappingNode, SequenceNode
from goesred.formats.values import is_number
from goesred.frameworks.promptfoo.assertion_types import ASSERT_SET, TypeFamily, get_assertion_type, look_up_type
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.linked_files import InvalidValue, ScriptFile
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.languages.js_values import to_js_json
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.model.semantics import SourceEdit

_MAX_DIFF_LINES = 3_000
_MAX_SHARED_LENGTH = 50
_COMMENT_PREFIXES = ("//", "#", "/*", "*")
_OPTION_KEYS = ("transform", "postprocess", "provider", "rubricPrompt", "factuality")
_MISSING = sentinel("_MISSING")


class AssertionVersion(Struct, frozen=True):
    suite: PromptfooSuite
    case: PromptfooCase
    node: MappingNode
    value: Any  # with templates rendered and files substituted


def format_value(value: Any) -> str:
    if isinstance(value, str):
        return f'"{value.strip(chr(10))}"'
    return f"{value:.15g}" if is_number(value) and abs(value) < 1e15 else to_js_json(value) or "…"


def describe_node(node: MappingNode, value: Any) -> str:
    """Return an assertion with the resolved `value`, such as `equals "30 days"`."""
    text: str = node["type"]
    name, assertion_type, _ = look_up_type(text)
    if value is UNKNOWN or type(value) in (ScriptFile, InvalidValue) or (isinstance(value, list) and UNKNOWN in value):
        value = node.get("value")
    if name == ASSERT_SET:
        text += f" [{'; '.join(describe_node(member, member.get('value')) for member in node['assert'])}]"
    elif value is not None:
        is_code = assertion_type is not None and assertion_type.family is TypeFamily.SCRIPT and isinstance(value, str)
        text += f" {value.strip() if is_code else format_value(value)}"
    for key in ("threshold", "transform"):
        if key in node:
            text += f", {key} {format_value(node[key])}"
    return f"{text}, grader {node['provider']}" if isinstance(node.get("provider"), str) else text


def locate_difference(node: MappingNode | SequenceNode, base_node: Any) -> Location:
    """Return the innermost key or item of `node` that differs from `base_node`, or else `node` itself."""
    if isinstance(node, MappingNode) and isinstance(base_node, dict):
        for key, value in node.items():
            if value != (base_value := base_node.get(key, _MISSING)):
                return _locate_nested_difference(value, base_value) or node.get_location(key)
    elif isinstance(node, SequenceNode) and isinstance(base_node, list):
        for index, value in enumerate(node):
            if value != (base_value := base_node[index] if index < len(base_node) else _MISSING):
                return _locate_nested_difference(value, base_value) or node.get_location(index)
    return node.location


def _locate_nested_difference(value: Any, base_value: Any) -> Location | None:
    is_nested = type(value) is type(base_value) and isinstance(value, (MappingNode, SequenceNode))
    return locate_difference(value, base_value) if is_nested else None


def diff_source(before: str, after: str) -> tuple[int, str, str]:
    """Return the index of the first edited line of `after`, and the edited lines of both, without comments."""
    before_lines, after_lines = (
        [
            (index, line)
            for index, line in enumerate(map(str.strip, text.split("\n")))
            if line and not line.startswith(_COMMENT_PREFIXES)
        ]
        for text in (before, after)
    )
    old, new = ([line for _, line in lines[:_MAX_DIFF_LINES]] for lines in (before_lines, after_lines))
    hunks = [hunk for hunk in difflib.SequenceMatcher(None, old, new).get_opcodes() if hunk[0] != "equal"]
    if not hunks or not new:
        return 0, before.strip(), after.strip()
    removed = [*old[start:end] for _, start, end, _, _ in hunks]
    added = [*new[start:end] for _, _, _, start, end in hunks]
    return after_lines[min(hunks[0][3], len(new) - 1)][0], "\n".join(removed), "\n".join(added)


def locate_assertion_edit(base: AssertionVersion, head: AssertionVersion) -> SourceEdit:
    """The edit is in the assertion, or else in a file, a variable or an option that it uses."""
    node, value, base_node, base_value = head.node, head.value, base.node, base.value
    before, after = _describe_pair(base_node, base_value, node, value)
    if type(value) is ScriptFile and type(base_value) is ScriptFile and value.source != base_value.source:
        return _locate_script_edit(base_value, value)
    if node != base_node:
        location = locate_difference(node, base_node)
        if (
            _is_multiline_script(node)
            and _is_multiline_script(base_node)
            and node["type"] == base_node["type"]
            and value != base_value
        ):
            index, removed, added = diff_source(base_node["value"], node["value"])
            location = node.get_location("value")
            location = replace(location, line=min(location.line + 1 + index, location.span[1]))
            return SourceEdit(location, removed or None, added or None)
        is_inside = location.file == node.source.path and node.line <= location.line <= node.end_line
        return SourceEdit(replace(location, span=node.location.span) if is_inside else location, before, after)
    if isinstance(value, (MappingNode, SequenceNode)) and value != base_value:
        return SourceEdit(locate_difference(value, base_value), before, after)
    return _locate_setting_edit(base, head) or SourceEdit(_locate_value_file(head.suite, node), before, after)


def _locate_script_edit(base_script: ScriptFile, script: ScriptFile) -> SourceEdit:
    index, removed, added = diff_source(base_script.source, script.source)
    return SourceEdit(Location.at(script.path, index + 1), removed or None, added or None)


def _describe_pair(base_node: MappingNode, base_value: Any, node: MappingNode, value: Any) -> tuple[str, str]:
    """Describe both versions of an assertion, without the long parts of its value that they share."""
    if isinstance(value, str) and value == base_value:
        if node["type"] == base_node["type"] and node.get("threshold") != base_node.get("threshold"):
            base_value = value = None
        elif len(value) > _MAX_SHARED_LENGTH:
            base_value = value = value[:_MAX_SHARED_LENGTH] + "…"
    if node["type"] == base_node["type"]:
        base_value, value = _drop_shared_keys(base_value, value)
    return describe_node(base_node, base_value), describe_node(node, value)


def _drop_shared_keys(base_value: Any, value: Any) -> tuple[Any, Any]:
    if not isinstance(base_value, dict) or not isinstance(value, dict) or base_value == value:
        return base_value, value
    pairs = {
        key: _drop_shared_keys(base_value.get(key, _MISSING), value.get(key, _MISSING))
        for key in base_value | value
        if base_value.get(key, _MISSING) != value.get(key, _MISSING)
    }
    before, after = ({key: pair[side] for key, pair in pairs.items() if pair[side] is not _MISSING} for side in (0, 1))
    return before, after


def _is_multiline_script(node: MappingNode) -> bool:
    value = node.get("value")
    assertion_type = get_assertion_type(node)[1] if isinstance(value, str) and "\n" in value.strip() else None
    return assertion_type is not None and assertion_type.family is TypeFamily.SCRIPT


def _locate_value_file(suite: PromptfooSuite, node: MappingNode) -> Location:
    reference = str(node.get("value")).removeprefix("file://")
    path = posixpath.normpath(posixpath.join(posixpath.dirname(suite.path), reference))
    return Location.at(path) if path in suite.dependencies.paths else node.location


def _locate_setting_edit(base: AssertionVersion, head: AssertionVersion) -> SourceEdit | None:
    case, base_case, value = head.case, base.case, head.value
    source = value.source if isinstance(value, ScriptFile) else str(head.node.get("value"))
    variables = [
        name
        for name in {**case.variables, **base_case.variables}
        if name in source and ("{{" in source or "vars" in source)
    ]
    sections = (
        ("vars", variables, case.variables, base_case.variables),
        ("options", _OPTION_KEYS, case.options, base_case.options),
    )
    for section, keys, values, base_values in sections:
        for key in keys:
            if values.get(key) != base_values.get(key):
                owners = (layer.get(section) for layer in case.layers)
                owner = next((item for item in owners if isinstance(item, MappingNode) and key in item), None)
                before, after = (
                    f"{key}: {format_value(side[key])}" if key in side else None for side in (base_values, values)
                )
                return SourceEdit(owner.get_location(key) if owner else case.location, before, after)
    for transform in (head.node.get("transform"), case.options.get("transform")):
        script, base_script = (side.suite.linked_files.get(str(transform)) for side in (head, base))
        if isinstance(script, ScriptFile) and isinstance(base_script, ScriptFile) and script != base_script:
            return _locate_script_edit(base_script, script)
    return None
