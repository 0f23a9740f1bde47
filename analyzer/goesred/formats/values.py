"""Parsed values. A scalar is a plain str, number, bool, None or date; its parent collection records its line."""

from collections.abc import Iterable
from typing import Any, TypeGuard

from msgspec import Struct

from goesred.location import Location
from goesred.messages import Message


class Source(Struct, frozen=True):
    path: str
    text: str  # offsets count its characters; it has no BOM


class ParseError(Exception):
    """`key` identifies the error in fingerprints, which are stored: it must not change when `reason` is reworded."""

    def __init__(self, reason: Message, file: str, line: int, key: str | None = None) -> None:
        super().__init__(reason.template)
        self.reason, self.file, self.line = reason, file, line
        self.key = key or reason.render(str)
        self.partial_result: Any = None  # the part of the document that is complete before the error


class _Node:
    """The source position of a collection. Lines are 1-based."""

    __slots__ = ()
    source: Source
    offset: int
    line: int
    end_line: int
    lines: list[int]  # of each key or item, in order

    @property
    def location(self) -> Location:
        return Location(self.source.path, self.line, (self.line, self.end_line), self.offset)

    def _get_item_location(self, index: int, value: object) -> Location:
        line = self.lines[index]
        last_line = self.lines[index + 1] - 1 if index + 1 < len(self.lines) else self.end_line
        if isinstance(value, _Node) and value.source is self.source and line <= value.line <= last_line:
            last_line = value.end_line
        return Location(self.source.path, line, (line, max(line, last_line)), (self.offset, index))


class MappingNode(_Node, dict[str, Any]):
    __slots__ = ("end_line", "line", "lines", "offset", "origins", "source")
    origins: dict[str, MappingNode] | None  # the source mapping of each key merged by `<<` or `$ref`

    def get_owner(self, key: str) -> MappingNode:
        """Return the mapping whose source text defines `key`."""
        return self.origins[key].get_owner(key) if self.origins and key in self.origins else self

    def get_location(self, key: str) -> Location:
        owner = self.get_owner(key)
        return owner._get_item_location(list(owner).index(key), owner[key]) if key in owner else self.location

    def with_items(self, items: Iterable[tuple[str, Any]]) -> MappingNode:
        """Return a mapping of `items` with the source position of this one."""
        copy = create_mapping(self.source, self.offset, self.line, self.end_line, self.lines)
        copy.update(items)
        copy.origins = self.origins and dict(self.origins)
        return copy

    def merge_missing(self, other: MappingNode) -> None:
        """Copy the entries of `other` whose keys are absent from this mapping."""
        for key, value in other.items():
            if key not in self:
                self[key] = value
                if self.origins is None:
                    self.origins = {}
                self.origins[key] = other


class SequenceNode(_Node, list[Any]):
    __slots__ = ("end_line", "line", "lines", "offset", "source")

    def get_location(self, index: int) -> Location:
        return self._get_item_location(index, self[index])

    def with_items(self, items: Iterable[Any]) -> SequenceNode:
        copy = create_sequence(self.source, self.offset, self.line, self.end_line, self.lines)
        copy.extend(items)
        return copy


def create_mapping(source: Source, offset: int, line: int, end_line: int, lines: list[int]) -> MappingNode:
    node = MappingNode()
    node.source, node.offset, node.line, node.end_line, node.lines = source, offset, line, end_line, lines
    node.origins = None
    return node


def create_sequence(source: Source, offset: int, line: int, end_line: int, lines: list[int]) -> SequenceNode:
    node = SequenceNode()
    node.source, node.offset, node.line, node.end_line, node.lines = source, offset, line, end_line, lines
    return node


def close_partial_document(open_nodes: list[tuple[Any, str | None]], end_line: int) -> Any:
    """Return the part of a document that precedes a syntax error. An incomplete item of a sequence is omitted.

    `open_nodes` starts with a sequence that wraps the document, followed by each open collection, outermost first.
    Each is paired with the key under which the next one belongs, or with None.
    """
    if len(open_nodes) < 2:
        return next(iter(open_nodes[0][0]), None) if open_nodes else None
    for depth, (node, key) in enumerate(open_nodes[1:], 1):
        node.end_line = end_line
        if key is not None:
            node[key] = open_nodes[depth + 1][0]
        del node.lines[len(node) :]
        if key is None:
            break
    return open_nodes[1][0]


def is_number(value: object) -> TypeGuard[float]:
    return type(value) is int or type(value) is float


def is_truthy(value: object) -> bool:
    """Return JavaScript's truthiness, under which an empty list or mapping is true."""
    return bool(value) or isinstance(value, list | dict)


def decode_text(data: bytes, *, keep_bom: bool = False) -> str:
    return data.decode("utf-8" if keep_bom else "utf-8-sig", errors="replace")
