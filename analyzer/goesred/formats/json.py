"""Strict JSON and JSON Lines. The json module validates the text; a scan of its tokens adds the positions."""

import json
from typing import Any, NoReturn

from goesred.formats.values import (
    ParseError,
    Source,
    close_partial_document,
    create_mapping,
    create_sequence,
    decode_text,
)
from goesred.limits import MAX_NESTING, NESTING_REASON, LimitExceededError
from goesred.messages import Message
from goesred.patterns import compile_lazily

_TOKEN = compile_lazily(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[\[\]{}\n]|[\w.+-]+')


def parse_json(path: str, data: bytes) -> Any:
    return parse_json_source(Source(path, decode_text(data, keep_bom=True)))


def parse_json_source(source: Source) -> Any:
    return _parse_range(source, 0, len(source.text), 1)


def parse_jsonl(path: str, data: bytes) -> Any:
    """Return a sequence with one item for each non-blank line."""
    source = Source(path, decode_text(data, keep_bom=True))
    records = create_sequence(source, -1, 1, 1, [])
    start = 0
    for line, text in enumerate(source.text.split("\n"), 1):
        if text.strip():
            try:
                records.append(_parse_range(source, start, start + len(text), line))
            except ParseError as error:
                error.partial_result = records
                raise
            records.lines.append(line)
            records.end_line = line
        start += len(text) + 1
    return records


def _reject_constant(name: str) -> NoReturn:
    raise json.JSONDecodeError(f"{name} is not a JSON value", "", 0)


def _parse_integer(digits: str) -> float:
    return int(digits) if len(digits) < 16 else float(digits)  # JavaScript numbers are doubles


_decode_json = json.JSONDecoder(parse_constant=_reject_constant, parse_int=_parse_integer).decode


def _parse_range(source: Source, start: int, end: int, line: int) -> Any:
    text = source.text[start:end]
    try:
        _decode_json(text)
    except json.JSONDecodeError as syntax_error:
        problem = "it starts with a byte order mark" if text[:1] == "\ufeff" else syntax_error.msg.removesuffix(" at")
        error = ParseError(Message(t"invalid JSON: {problem:literal}"), source.path, line + syntax_error.lineno - 1)
        # Strings cannot span lines, so the lines before the error consist of whole tokens.
        open_nodes = _build_nodes(source, start, start + text.rfind("\n", 0, syntax_error.pos) + 1, line)
        error.partial_result = close_partial_document(open_nodes, error.line)
        raise error from None
    except RecursionError:
        raise LimitExceededError(NESTING_REASON, source.path, line) from None
    return _build_nodes(source, start, end, line)[0][0][0]


def _build_nodes(source: Source, start: int, end: int, line: int) -> list[tuple[Any, str | None]]:
    """Build the nodes of a valid range, and return those still open, as `close_partial_document` expects them."""
    root = create_sequence(source, start, line, line, [])
    parent: Any = root
    stack: list[Any] = []
    key: str | None = None
    value: Any
    for match in _TOKEN.finditer(source.text, start, end):
        token = match[0]
        first_character = token[0]
        if first_character == '"':
            value = _decode_json(token) if "\\" in token else token[1:-1]
            if key is None and isinstance(parent, dict):
                key = value
                if key not in parent:
                    parent.lines.append(line)  # type: ignore[attr-defined]
                continue
        elif first_character == "\n":
            line += 1
            continue
        elif first_character in "}]":
            parent.end_line = line
            value = parent
            parent, key = stack.pop()
        elif first_character in "{[":
            if len(stack) >= MAX_NESTING:
                raise LimitExceededError(NESTING_REASON, source.path, line)
            if key is None:
                parent.lines.append(line)
            stack.append((parent, key))
            create_node = create_mapping if first_character == "{" else create_sequence
            parent, key = create_node(source, match.start(), line, line, []), None
            continue
        else:
            value = _decode_json(token)
        if key is None:
            parent.append(value)
            if first_character not in "}]":
                parent.lines.append(line)
        else:
            parent[key] = value
            key = None
    return [*stack, (parent, None)]
