"""YAML parser events, from libyaml or, if libyaml rejects the text, from ruamel.yaml."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import yaml
from yaml._yaml import CParser

from goesred.formats.values import ParseError, Source
from goesred.formats.yaml_masking import MaskedText
from goesred.messages import Message
from goesred.patterns import compile_lazily
lazy from goesred.formats import yaml_fallback

_PROBE_LENGTH = 1 << 16
_CONTENT_LINE = compile_lazily(r"\n( *)(?:(- |[\w-]+:\s)|[^\s#])")


class LibyamlMismatchError(yaml.YAMLError):
    """Raised by a consumer that finds that libyaml tokenized the text differently from js-yaml."""


def read_events[T](source: Source, consume: Callable[[Iterator[Any]], T]) -> T:
    """Call `consume` with the events of `source`, and again with the fallback parser's if libyaml fails."""
    masked = MaskedText(source)
    if "\0" in source.text:
        raise masked.create_character_error(source.text.count("\n", 0, source.text.index("\0")) + 1)

    libyaml_error = None
    try:
        return consume(masked.unmask_events(iter(CParser(masked.text).get_event, None)))
    except LibyamlMismatchError:
        pass
    except yaml.MarkedYAMLError as error:
        libyaml_error = error
        if _is_confirmed_nearby(masked.text, error):
            raise _convert_error(source, error) from None
    try:
        return consume(masked.unmask_events(yaml_fallback.parse_events(masked.text)))
    except yaml.MarkedYAMLError as error:
        # libyaml's messages contain no repository text, but it may have stopped at something that js-yaml accepts.
        if libyaml_error and _get_error_mark(error).line <= _get_error_mark(libyaml_error).line:
            raise _convert_error(source, libyaml_error) from None
        raise _convert_error(source, error, is_from_libyaml=False) from None


def _get_error_mark(error: yaml.MarkedYAMLError) -> Any:
    return error.problem_mark


def _is_confirmed_nearby(text: str, error: yaml.MarkedYAMLError) -> bool:
    """Return whether the fallback parser also rejects the block entry that contains `error`, in a large `text`.

    This saves parsing megabytes a second time only to reach the same syntax error.
    """
    index = _get_error_mark(error).index
    if index < 4 * _PROBE_LENGTH:
        return False
    lines = list(_CONTENT_LINE.finditer(text, index - _PROBE_LENGTH, text.rfind("\n", 0, index)))
    entry = min(reversed(lines), key=lambda line: len(line[1]), default=None)
    if entry is None or not entry[2]:
        return False
    try:
        deque(yaml_fallback.parse_events(text[entry.start() : index + _PROBE_LENGTH] + "\n"), maxlen=0)
    except yaml.MarkedYAMLError as probe_error:
        return bool(_get_error_mark(probe_error).line <= text.count("\n", entry.start(), index))
    return False


def _convert_error(source: Source, error: Any, *, is_from_libyaml: bool = True) -> ParseError:
    mark = _get_error_mark(error)
    problem, line = error.problem if is_from_libyaml else "invalid syntax", mark.line + 1
    if source.text[mark.index : mark.index + 1] == "\t" or "a tab is" in (error.problem or ""):
        problem = "a tab is used as indentation"
    elif "quoted scalar" in (error.context or "") and "unexpected" in error.problem:
        problem, line = "a quote is never closed", error.context_mark.line + 1
    last_line = source.text.rstrip("\n").count("\n") + 1
    problem = re.sub(r"'(\W)'|<(.+?)>", r"`\1\2`", problem)
    return ParseError(Message(t"the YAML could not be parsed ({problem:literal})"), source.path, min(line, last_line))
