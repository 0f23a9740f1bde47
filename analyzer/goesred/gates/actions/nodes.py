"""Accessors for workflow documents, which may have any shape."""

from typing import Any

from msgspec.structs import replace

from goesred.formats import MappingNode
from goesred.location import Location


def get_mapping(node: object, *keys: str) -> MappingNode:
    """Return the mapping at `keys` below `node`, or an empty one."""
    for key in keys:
        node = node.get(key) if isinstance(node, MappingNode) else None
    return node if isinstance(node, MappingNode) else MappingNode()


def get_list(value: object) -> list[Any]:
    """Return a scalar as a list of one item, and None as an empty list."""
    return [] if value is None else value if isinstance(value, list) else [value]


def get_location(node: MappingNode, key: str) -> Location:
    return replace(node.get_location(key), column=None)
