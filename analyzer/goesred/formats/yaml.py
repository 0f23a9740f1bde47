"""Parses YAML as js-yaml 5 does. The document is built from parser events, so that collections keep their lines."""

from collections.abc import Iterator
from typing import Any

from yaml.events import (
    AliasEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)

from goesred.formats.values import (
    MappingNode,
    ParseError,
    SequenceNode,
    Source,
    close_partial_document,
    decode_text,
)
from goesred.formats.yaml_events import read_events
from goesred.formats.yaml_nodes import MERGE_KEY, NodeResolver
from goesred.formats.yaml_scalars import FIRST_PLAIN_STRING, KEYWORD_VALUES, parse_plain_scalar
from goesred.limits import MAX_NESTING


def parse_yaml(path: str, data: bytes) -> Any:
    """Raise ParseError if promptfoo would reject `data`, and LimitExceededError if it exceeds a limit."""
    builder = _DocumentBuilder(Source(path, decode_text(data)))
    try:
        return read_events(builder.source, builder.build)
    except ParseError as error:
        error.partial_result = close_partial_document(builder.open_nodes, error.line)
        raise


class _DocumentBuilder:
    """Its loops run for every scalar of every file, so they inline the plain ones. `depth` counts the parents."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.open_nodes: list[tuple[Any, str | None]] = []  # set when `build` fails: see `close_partial_document`
        self._has_tabs = "\t" in source.text
        self._keys: dict[str, str] = {}  # by plain text. Interning them saves a third of the memory
        self._last_event: Any = None  # the one at which the last value ends

    def build(self, events: Iterator[Any]) -> Any:
        self._events, self._resolver, self.open_nodes = events, NodeResolver(self.source), []
        documents: list[Any] = []
        try:
            for event in events:
                if type(event) is DocumentStartEvent:
                    if documents:
                        self._resolver.reject(event, "promptfoo reads one YAML document, and `---` starts a second")
                    documents.append(self._read_node(next(events), 0, False))
        finally:
            self.open_nodes.insert(0, (documents, None))
        return documents[0] if documents else None

    def _read_node(self, event: Any, depth: int, is_in_flow: bool) -> Any:
        kind, resolver = type(event), self._resolver
        if kind is ScalarEvent:
            self._last_event = event
            return resolver.resolve_scalar(event, depth > 0 and not is_in_flow)
        if kind is AliasEvent:
            self._last_event = event
            return resolver.resolve_alias(event)
        if event.anchor or event.tag or depth >= MAX_NESTING:
            resolver.start_collection(event, depth)
        mark, is_flow, expanded_size = event.start_mark, is_in_flow or event.flow_style, resolver.expanded_size
        node: MappingNode | SequenceNode
        if kind is MappingStartEvent:
            node = self._read_mapping(mark, depth + 1, is_flow)
        else:
            node = self._read_sequence(mark, depth + 1, is_flow)
        if is_flow and not is_in_flow and depth and (self._has_tabs or node.end_line != node.line):
            resolver.check_indentation(event, self._last_event.end_mark.index)
        if event.anchor:
            size = self._last_event.end_mark.index - node.offset + resolver.expanded_size - expanded_size
            resolver.define_anchor(event.anchor, node, size)
        return node

    def _read_mapping(self, mark: Any, depth: int, is_flow: bool) -> MappingNode:
        events, keys = self._events, self._keys
        node = MappingNode()
        node.source, node.offset, node.line = self.source, mark.index, mark.line + 1
        node.origins = None
        lines = node.lines = []
        merges: tuple[Any, ...] = ()
        key = None
        try:
            for event in events:
                if type(event) is MappingEndEvent:
                    break
                is_plain = type(event) is ScalarEvent and not (event.style or event.tag or event.anchor)
                key = keys.get(event.value) if is_plain else None
                if key is None:
                    key = self._read_key(event, depth, is_flow)
                    if key is MERGE_KEY:
                        key = None
                        value = self._read_node(next(events), depth, is_flow)
                        merges += tuple(value) if isinstance(value, SequenceNode) else (value,)
                        continue
                    if is_plain:
                        keys[event.value] = key
                if key in node:
                    self._resolver.reject(event, t"the key {key} appears twice in one mapping")
                lines.append(event.start_mark.line + 1)
                event = next(events)
                if type(event) is ScalarEvent and not (event.style or event.tag or event.anchor):
                    self._last_event, value = event, event.value
                    node[key] = (
                        parse_plain_scalar(value) if value < FIRST_PLAIN_STRING or value in KEYWORD_VALUES else value
                    )
                else:
                    node[key] = self._read_node(event, depth, is_flow)
            if merges:
                self._resolver.apply_merges(node, merges)
        except Exception:
            self.open_nodes.insert(0, (node, key if self.open_nodes else None))
            raise
        node.end_line = self._find_end_line(event, is_flow)
        return node

    def _read_key(self, event: Any, depth: int, is_flow: bool) -> str:
        if type(event) is not ScalarEvent and type(event) is not AliasEvent:
            self._resolver.reject(
                event, "an unquoted `{{ }}` is read as a mapping used as a key; put the value in quotes"
            )
        key = self._read_node(event, depth, is_flow)
        is_plain = type(event) is ScalarEvent and not (event.style or event.tag or event.anchor)
        return key if type(key) is str and not is_plain else self._resolver.convert_key(event, key)

    def _read_sequence(self, mark: Any, depth: int, is_flow: bool) -> SequenceNode:
        text = self.source.text
        node = SequenceNode()
        node.source, node.offset, node.line = self.source, mark.index, mark.line + 1
        lines = node.lines = []
        try:
            for event in self._events:
                if type(event) is SequenceEndEvent:
                    break
                node.append(self._read_node(event, depth, is_flow))
                mark = event.start_mark
                is_on_dash_line = is_flow or text.startswith("- ", mark.index - 2)
                lines.append(mark.line + 1 if is_on_dash_line else _find_dash_line(text, mark))
        except Exception:
            self.open_nodes.insert(0, (node, None))
            raise
        node.end_line = self._find_end_line(event, is_flow)
        return node

    def _find_end_line(self, end_event: Any, is_flow: bool) -> int:
        """The end event of a block collection is at the next item, past any comments."""
        if is_flow:
            self._last_event = end_event
        mark = self._last_event.end_mark
        line: int = mark.line + 1 if mark.column else mark.line
        return line


def _find_dash_line(text: str, mark: Any) -> int:
    """Return the line of the `-` that introduces the item at `mark`."""
    end = mark.index
    for line in range(mark.line + 1, 0, -1):
        start = text.rfind("\n", 0, end) + 1
        if text[start:end].lstrip().startswith("-") or not start:
            return line
        end = start - 1
    return 1
