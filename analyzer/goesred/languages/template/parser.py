"""Splits a Nunjucks template into literal text, simple interpolations and unsupported tags."""

import json
import re
from functools import lru_cache

from msgspec import Struct

from goesred.languages.js_values import JS_WHITESPACE
from goesred.patterns import compile_lazily

Literal = str | int | bool


class Filter(Struct, frozen=True):
    name: str
    arguments: tuple[Literal, ...]


class Interpolation(Struct, frozen=True):
    """`{{ name.key[0] | filter }}`, or `{{ "text" | filter }}` with no name."""

    name: str | None
    constant: Literal
    keys: tuple[Literal, ...]
    filters: tuple[Filter, ...]


class UnsupportedTag(Struct, frozen=True):
    tag: str | None  # None for an expression


TemplatePart = str | Interpolation | UnsupportedTag

DELIMITER = compile_lazily(r"\{[{%#]|#\}")

_WHITESPACE = r"[ \n\t\r\xa0]*+"
_NAME = r"[^\W\d]\w*+"
_LITERAL = r"""(?:"[^"\\]*+"|'[^'\\]*+'|0|[1-9][0-9]{0,8}|true|false)(?![\w.])"""
_KEY = compile_lazily(rf"\.({_NAME})|\[{_WHITESPACE}({_LITERAL}){_WHITESPACE}\]")
_FILTER = compile_lazily(
    rf"{_WHITESPACE}\|{_WHITESPACE}({_NAME})(?:\({_WHITESPACE}(?:({_LITERAL}){_WHITESPACE}(?:,{_WHITESPACE}({_LITERAL}){_WHITESPACE})?)?\))?"
)
_INTERPOLATION = compile_lazily(
    rf"{_WHITESPACE}(?:(?P<constant>{_LITERAL})|(?P<name>{_NAME}))"
    rf"(?P<keys>(?:{_KEY.pattern})*)(?P<filters>(?:{_FILTER.pattern})*){_WHITESPACE}"
)
_KEYWORDS = frozenset({"true", "false", "none", "null", "not", "and", "or", "in", "is", "if", "else"})
_CODE = r"""(?:"(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|(?!-?[}%]\})[^"'])*+"""
_TAG_BODIES = {
    "{{": compile_lazily(rf"({_CODE})(-?)\}}\}}", re.DOTALL),
    "{%": compile_lazily(rf"{_WHITESPACE}(\w+){_CODE}(-?)%\}}", re.DOTALL),
    "{#": compile_lazily(r"(.*?)(-?)#\}", re.DOTALL),
}
_RAW_BODY = compile_lazily(r"raw *%\}((?:(?!\{%\s*+(?:end)?raw).)*+)\{% *endraw *%\}", re.DOTALL)


@lru_cache(maxsize=1 << 16)
def parse_template(text: str) -> tuple[TemplatePart, ...] | None:
    """Return the parts of `text`, or None if its delimiters are unbalanced."""
    parts: list[TemplatePart] = []
    position, strip_next = 0, False
    while True:
        opening = DELIMITER.search(text, position)
        literal_text = text[position : opening.start() if opening else None]
        literal_text = literal_text.lstrip(JS_WHITESPACE) if strip_next else literal_text
        if not opening:
            return (*parts, literal_text)
        strip_previous = text.startswith("-", opening.end())
        parts.append(literal_text.rstrip(JS_WHITESPACE) if strip_previous else literal_text)
        start = opening.end() + (strip_previous and opening[0] != "{#")
        tag_body = _TAG_BODIES[opening[0]].match(text, start) if opening[0] in _TAG_BODIES else None
        if not tag_body:
            return None
        position, strip_next = tag_body.end(), bool(tag_body[2])
        if opening[0] == "{{":
            parts.append(_parse_expression(tag_body[1]))
        elif opening[0] == "{%" and tag_body[1] == "raw":
            if not (raw_body := _RAW_BODY.match(text, tag_body.start(1))):
                return None
            parts.append(raw_body[1])
            position = raw_body.end()
        elif opening[0] == "{%":
            parts.append(UnsupportedTag(tag_body[1]))


def _parse_expression(code: str) -> Interpolation | UnsupportedTag:
    match = _INTERPOLATION.fullmatch(code)
    if not match or match["name"] in _KEYWORDS:
        return UnsupportedTag(None)
    keys = tuple(name or _parse_literal(index) for name, index in _KEY.findall(match["keys"]))
    filters = tuple(
        Filter(name, tuple(_parse_literal(argument) for argument in arguments if argument))
        for name, *arguments in _FILTER.findall(match["filters"])
    )
    if any(key in _KEYWORDS for key in keys):
        return UnsupportedTag(None)
    return Interpolation(match["name"], _parse_literal(match["constant"] or "''"), keys, filters)


def _parse_literal(code: str) -> Literal:
    return code[1:-1] if code[0] in "'\"" else json.loads(code)
