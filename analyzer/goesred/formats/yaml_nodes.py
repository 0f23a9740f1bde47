"""Resolves tags, anchors, aliases and merge keys, and applies the rules in which js-yaml is stricter than libyaml."""

import re
from collections.abc import Iterable
from datetime import date
from string.templatelib import Template
from typing import Any, NoReturn

from yaml import MappingStartEvent

from goesred.formats.values import MappingNode, ParseError, SequenceNode, Source, create_mapping, create_sequence
from goesred.formats.yaml_events import LibyamlMismatchError
from goesred.formats.yaml_scalars import format_key, parse_plain_scalar
from goesred.limits import (
    CYCLE_REASON,
    EXPANSION_REASON,
    MAX_EXPANDED_BYTES,
    MAX_NESTING,
    NESTING_REASON,
    LimitExceededError,
)
from goesred.messages import Message
from goesred.patterns import compile_lazily

MERGE_KEY = "\0<<"  # no YAML key can contain an unescaped NUL
_MAX_MERGED_KEYS = 10_000  # js-yaml's own limit
_BLOCK_PREFIX = compile_lazily(r" *(?:-(?:[ \t]+|$))*")
_CORE_TAG_PREFIX = "tag:yaml.org,2002:"
_TYPES_BY_TAG: dict[str, tuple[type, ...]] = {
    "!": (str, MappingNode, SequenceNode),
    **dict.fromkeys(("str", "binary", "merge"), (str,)),
    **dict.fromkeys(("int", "float"), (int, float)),
    **dict.fromkeys(("map", "set"), (MappingNode,)),
    **dict.fromkeys(("seq", "omap", "pairs"), (SequenceNode,)),
    "bool": (bool,),
    "null": (type(None),),
    "timestamp": (date,),
}


class NodeResolver:
    """The uncommon cases of building a document."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._anchors: dict[str, tuple[Any, int] | None] = {}  # value and expanded size; None while it is open
        self._merged_key_count = 0
        self.expanded_size = 0

    def reject(self, event: Any, reason: Template | str, key: str | None = None) -> NoReturn:
        raise ParseError(Message(reason), self._source.path, event.start_mark.line + 1, key)

    def resolve_scalar(self, event: Any, is_in_block: bool) -> Any:
        """Return the value of a scalar that has a style, a tag or an anchor."""
        value, style = event.value, event.style
        if event.anchor:
            self._check_anchor_name(event)
        if event.tag:
            value = self._resolve_tagged_scalar(event)
        elif not style:
            value = parse_plain_scalar(value)
        if style == '"' or style == "'":
            end = event.end_mark
            if is_in_block and end.line != event.start_mark.line:
                self.check_indentation(event, end.index)
            if self._source.text.startswith("#", end.index):
                self.reject(event, "a comment needs a space before its `#`")
        if event.anchor:
            self.define_anchor(event.anchor, value, len(event.value))
        return value

    def start_collection(self, event: Any, depth: int) -> None:
        if depth >= MAX_NESTING:
            raise LimitExceededError(NESTING_REASON, self._source.path, event.start_mark.line + 1)
        node_type = MappingNode if type(event) is MappingStartEvent else SequenceNode
        if event.tag and node_type not in self._get_tag_types(event):
            self.reject(event, t"a list or mapping cannot have the YAML tag {event.tag}")
        if event.anchor:
            self._check_anchor_name(event)
            self._anchors[event.anchor] = None

    def define_anchor(self, name: str, value: Any, expanded_size: int) -> None:
        self._anchors[name] = value, expanded_size

    def resolve_alias(self, event: Any) -> Any:
        self._check_anchor_name(event)
        if event.anchor not in self._anchors:
            self.reject(event, t"no anchor is named {event.anchor}")
        anchor = self._anchors[event.anchor]
        if anchor is not None:
            self.expanded_size += anchor[1]
        if anchor is None or self.expanded_size > MAX_EXPANDED_BYTES:
            reason = EXPANSION_REASON if anchor else CYCLE_REASON
            raise LimitExceededError(reason, self._source.path, event.start_mark.line + 1)
        return anchor[0]

    def convert_key(self, event: Any, value: Any) -> str:
        if isinstance(value, MappingNode | SequenceNode):
            self.reject(event, "a list or mapping cannot be a key")
        if isinstance(value, date):
            self.reject(event, "a date cannot be a key; put it in quotes")
        return MERGE_KEY if value == "<<" else format_key(value)

    def apply_merges(self, target: MappingNode, merges: Iterable[Any]) -> None:
        for other in merges:
            if not isinstance(other, MappingNode):
                raise ParseError(Message("`<<` takes a mapping or a list of them"), self._source.path, target.line)
            self._merged_key_count += 1 + len(other)
            if self._merged_key_count > _MAX_MERGED_KEYS:
                raise ParseError(Message(t"`<<` merges over {_MAX_MERGED_KEYS} keys"), self._source.path, target.line)
            target.merge_missing(other)

    def check_indentation(self, event: Any, end: int) -> None:
        """Reject a quoted or flow value with a continuation line that is not indented beyond its key or dash."""
        text, start = self._source.text, event.start_mark.index
        line_prefix = text[start - event.start_mark.column : start]
        if line_prefix.strip() and "\t" in line_prefix[len(line_prefix.rstrip()) :] and text[start] in "[{":
            self.reject(event, "promptfoo rejects a tab before a bracketed value; use a space")
        if not line_prefix.strip():  # its key or dash is on the previous line
            previous_line = text[max(start - 1000, 0) : start].rstrip().rpartition("\n")[2]
            line_prefix = previous_line if previous_line.endswith((":", "-")) and "#" not in previous_line else ""
        key = _BLOCK_PREFIX.sub("", line_prefix, count=1)
        indent = len(line_prefix) - len(key) if key else max(line_prefix.rfind("-"), 0)
        underindented = re.compile(rf"\n {{0,{indent}}}(?! )[ \t]*[^\s#]").search(text, start, end)
        if underindented:
            line = event.start_mark.line + text.count("\n", start, underindented.end()) + 1
            reason = Message("a continuation line of a quoted or bracketed value is not indented beyond its key")
            key = "a quoted or bracketed value goes on in a line that is not indented past its key"
            raise ParseError(reason, self._source.path, line, key)

    def _get_tag_types(self, event: Any) -> tuple[type, ...]:
        is_known = event.tag == "!" or event.tag.startswith(_CORE_TAG_PREFIX)
        types = _TYPES_BY_TAG.get(event.tag.removeprefix(_CORE_TAG_PREFIX)) if is_known else None
        return types or self.reject(event, t"promptfoo does not know the YAML tag {event.tag}")

    def _resolve_tagged_scalar(self, event: Any) -> Any:
        types, text, mark = self._get_tag_types(event), event.value, event.start_mark
        if str in types:
            return text
        if not text and types[0] in (MappingNode, SequenceNode):
            create_node = create_mapping if MappingNode in types else create_sequence
            return create_node(self._source, mark.index, mark.line + 1, mark.line + 1, [])
        value = parse_plain_scalar(text)
        if type(value) not in types:
            self.reject(event, t"{text} is not a valid value for its YAML tag", f"{text} does not fit its YAML tag")
        return value

    def _check_anchor_name(self, event: Any) -> None:
        """libyaml ends a name at `:`, `?` and the like, which js-yaml includes in it."""
        text, start = self._source.text, event.start_mark.index
        end = start + 1 + len(event.anchor)
        if text[start] in "&*" and text[end : end + 1] not in " \t\r\n,[]{}":
            raise LibyamlMismatchError
