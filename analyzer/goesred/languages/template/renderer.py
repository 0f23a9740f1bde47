"""Static rendering of Nunjucks templates, without autoescaping. None means that the result is unknown."""

from collections.abc import Mapping
from functools import lru_cache

from goesred.languages.js_values import (
    JS_WHITESPACE,
    UnknownTextError,
    join_bounded,
    join_js_values,
    to_js_json,
    to_js_string,
)
from goesred.languages.template.parser import (
    DELIMITER,
    Filter,
    Interpolation,
    Literal,
    TemplatePart,
    UnsupportedTag,
    parse_template,
)

UNKNOWN = object()  # a variable whose value is only known at run time
_UNDEFINED = sentinel("_UNDEFINED")

_GLOBALS = frozenset({"env", "range", "cycler", "joiner"})
_PROTOTYPE_PROPERTIES = frozenset(
    {"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf"}
)
_DEPTH_CHANGE_BY_TAG = {"if": 1, "for": 1, "elif": 0, "else": 0, "endif": -1, "endfor": -1, None: 0}
_MAX_FILTERS = 8


def is_template(text: str) -> bool:
    """Return whether rendering may change or reject `text`."""
    return ("{" in text or "}" in text) and DELIMITER.search(text) is not None


def render_template(text: str, variables: Mapping[str, object]) -> str | None:
    if not is_template(text):
        return text
    parts = parse_template(text)
    return None if parts is None else join_bounded(_render_part(part, variables) for part in parts)


@lru_cache(maxsize=1 << 10)
def find_rendered_variables(text: str) -> frozenset[str]:
    """Return the variables whose value the prompt `text` always prints unchanged."""
    names, depth = set(), 0
    for part in () if _has_unclosed_delimiter(text) else parse_template(text) or ():
        if isinstance(part, UnsupportedTag):
            if part.tag not in _DEPTH_CHANGE_BY_TAG:
                return frozenset()
            depth += _DEPTH_CHANGE_BY_TAG[part.tag]
        elif isinstance(part, Interpolation) and part.name and not depth and _preserves_value(part):
            names.add(part.name)
    return frozenset(() if depth else names)


def _preserves_value(part: Interpolation) -> bool:
    return not part.keys and all(template_filter.name in ("safe", "default", "d") for template_filter in part.filters)


def _has_unclosed_delimiter(prompt: str) -> bool:
    """Return whether a delimiter is still open at the end of a line. Such a prompt is sent unrendered."""
    return any(
        opening in line and closing not in line.rpartition(opening)[2]
        for line in prompt.splitlines()
        for opening, closing in (("{{", "}"), ("{%", "%"), ("{#", "#"))
    )


def _render_part(part: TemplatePart, variables: Mapping[str, object]) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, UnsupportedTag) or len(part.filters) > _MAX_FILTERS:
        raise UnknownTextError
    value = part.constant if part.name is None else _get_variable(part.name, variables)
    for key in part.keys:
        value = _get_member(value, key)
    # `safe` returns a wrapper that other filters do not treat as a string. As the last filter it has no effect.
    for template_filter in part.filters[:-1] if part.filters[-1:] == (Filter("safe", ()),) else part.filters:
        value = _apply_filter(value, template_filter)
    return "" if value is None or value is _UNDEFINED else _require_text(to_js_string(value))


def _get_variable(name: str, variables: Mapping[str, object]) -> object:
    if name in _GLOBALS and name not in variables:
        raise UnknownTextError
    # The caller of Nunjucks sets `_conversation` and `__`-prefixed variables at run time.
    if name == "_conversation" or name.startswith("__") or name in _PROTOTYPE_PROPERTIES:
        raise UnknownTextError
    return variables.get(name, _UNDEFINED)


def _get_member(value: object, key: Literal) -> object:
    match value, key:
        case _, bool():
            raise UnknownTextError
        case dict(), _ if key not in _PROTOTYPE_PROPERTIES and not str(key).startswith("__"):
            return value.get(str(key), _UNDEFINED)
        case list(), "length":
            return len(value)
        case list(), int():
            return value[key] if key < len(value) else _UNDEFINED
    if value is None or value is _UNDEFINED:
        return _UNDEFINED
    raise UnknownTextError


def _apply_filter(value: object, template_filter: Filter) -> object:
    is_absent = value is None or value is _UNDEFINED or value is False
    match template_filter, value:
        case Filter("lower" | "upper", ()), _ if is_absent:
            return ""
        case Filter("lower", ()), str():
            return value.lower()
        case Filter("upper", ()), str():
            return value.upper()
        case Filter("trim", ()), str():
            return value.strip(JS_WHITESPACE)
        case Filter("default" | "d", (fallback,)), _:
            return fallback if value is _UNDEFINED else value
        case Filter("default" | "d", (fallback, True)), _ if value is not UNKNOWN:
            return fallback if is_absent or value in ("", 0) or value != value else value
        case Filter("dump", ()), _:
            return value if value is _UNDEFINED else _require_text(to_js_json(value))
        case Filter("join", ()), list():
            return _require_text(join_js_values(value, ""))
        case Filter("join", (str(separator),)), list():
            return _require_text(join_js_values(value, separator))
    raise UnknownTextError


def _require_text(text: str | None) -> str:
    if text is None:
        raise UnknownTextError
    return text
