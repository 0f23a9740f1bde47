"""Resolves YAML scalars as js-yaml does: the 1.2 core schema, plus timestamps."""

from datetime import date
from functools import lru_cache
from math import isfinite

from goesred.patterns import compile_lazily

KEYWORD_VALUES: dict[str, object] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_TYPED_SCALAR = compile_lazily(
    r"(?P<integer>[-+]?[0-9]{1,15})"
    r"|(?P<prefixed>0o[0-7]{1,64}|0x[0-9a-fA-F]{1,64})"
    r"|(?P<real>[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<special>[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))"
    r"|(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2})(?:(?:[Tt]|[ \t]+)[0-9]{1,2}:[0-9]{2}:[0-9]{2}[0-9.:Z+ \t-]*)?"
)

FIRST_PLAIN_STRING = ":"  # numbers and dates start with a character that sorts before it


@lru_cache(maxsize=1024)
def parse_plain_scalar(text: str) -> object:
    if text in KEYWORD_VALUES:
        return KEYWORD_VALUES[text]
    match = _TYPED_SCALAR.fullmatch(text) if text < FIRST_PLAIN_STRING else None
    if match is None:
        return text
    if match["date"]:
        try:
            return date.fromisoformat(match["date"])
        except ValueError:
            return text
    if match["integer"] or match["prefixed"]:
        return int(text, 0 if match["prefixed"] else 10)
    if match["special"]:
        return float(text.replace(".", ""))
    return float(text) if isfinite(float(text)) else text


def format_key(value: object) -> str:
    """Convert `value` to a JavaScript property name, so that `1` and `'1'` are the same key."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
