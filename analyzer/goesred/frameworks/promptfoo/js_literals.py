"""Converts JavaScript literals to the nodes that the YAML parser produces. Any other expression becomes UNKNOWN."""

import re
from typing import Any

from tree_sitter import Node

from goesred.formats import SequenceNode, Source
from goesred.formats.values import create_mapping, create_sequence
from goesred.formats.yaml_scalars import format_key
from goesred.languages.template.renderer import UNKNOWN
from goesred.limits import MAX_NESTING, NESTING_REASON, LimitExceededError
from goesred.patterns import compile_lazily

# The keys that become UNKNOWN in a config or test with a spread. Any other object with one is UNKNOWN as a whole.
_TEST_KEYS = ("assert", "vars", "threshold")
_SPREAD_KEYS_BY_PARENT_KEY = {
    None: ("tests", "defaultTest", "providers", "prompts"),
    "tests": _TEST_KEYS,
    "defaultTest": _TEST_KEYS,
}
_KEYWORD_VALUES = {"true": True, "false": False, "null": None, "undefined": None}
_TRANSPARENT_TYPES = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_ESCAPE = compile_lazily(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED_CHARACTERS = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | dict.fromkeys("\n\u2028\u2029", "")


def get_operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def unwrap_expression(node: Node) -> Node:
    """Remove parentheses and type assertions."""
    while node.type in _TRANSPARENT_TYPES or node.type == "type_assertion":
        node = get_operands(node)[-1 if node.type == "type_assertion" else 0]
    return node


class LiteralConverter:
    """Nodes must be converted in source order."""

    def __init__(self, source: Source) -> None:
        self._source, self._data = source, source.text.encode()
        self._byte_offset = self._character_offset = 0

    def convert(self, node: Node, parent_key: str | None = None, depth: int = 0) -> Any:
        node = unwrap_expression(node)
        match node.type:
            case "object":
                return self._convert_object(node, parent_key, depth + 1)
            case "array":
                return self._convert_array(node, parent_key, depth + 1)
            case "string" | "template_string" if all(part.type != "template_substitution" for part in node.children):
                return _decode_string(self._get_text(node)[1:-1])
            case "number":
                return _parse_number(self._get_text(node))
            case "unary_expression" if node.children[0].type in "+-" and node.children[-1].type == "number":
                number = self.convert(node.children[-1])
                return -number if node.children[0].type == "-" and number is not UNKNOWN else number
        return _KEYWORD_VALUES.get(node.type, UNKNOWN)

    def _convert_object(self, node: Node, parent_key: str | None, depth: int) -> Any:
        mapping = create_mapping(self._source, *self._get_position(node, depth), [])
        spread_line = 0
        for member in get_operands(node):
            key_node = member.child_by_field_name("key") or member.child_by_field_name("name") or member
            key, value_node = self._convert_key(key_node, depth), member.child_by_field_name("value")
            if key is None:
                spread_line = member.start_point.row + 1
            elif key in mapping or not (value_node and value_node.type == "undefined"):
                if key not in mapping:
                    mapping.lines.append(member.start_point.row + 1)
                mapping[key] = self.convert(value_node, key, depth) if value_node else UNKNOWN
        if spread_line and parent_key not in _SPREAD_KEYS_BY_PARENT_KEY:
            return UNKNOWN
        for key in _SPREAD_KEYS_BY_PARENT_KEY[parent_key] if spread_line else ():
            if key not in mapping:
                mapping[key] = UNKNOWN
                mapping.lines.append(spread_line)
        return mapping

    def _convert_array(self, node: Node, parent_key: str | None, depth: int) -> SequenceNode:
        items = get_operands(node)
        lines = [item.start_point.row + 1 for item in items]
        sequence = create_sequence(self._source, *self._get_position(node, depth), lines)
        sequence.extend(self.convert(item, parent_key, depth) for item in items)
        return sequence

    def _convert_key(self, node: Node, depth: int) -> str | None:
        """Return None for a spread or a computed key."""
        if node.type in ("property_identifier", "shorthand_property_identifier"):
            return self._get_text(node)
        key = self.convert(get_operands(node)[0] if node.type == "computed_property_name" else node, "", depth)
        return format_key(key) if isinstance(key, str | int | float) else None

    def _get_position(self, node: Node, depth: int) -> tuple[int, int, int]:
        """Return the character offset, the first line and the last line of a collection."""
        if depth > MAX_NESTING:
            raise LimitExceededError(NESTING_REASON, self._source.path, node.start_point.row + 1)
        self._character_offset += len(self._data[self._byte_offset : node.start_byte].decode())
        self._byte_offset = node.start_byte
        return self._character_offset, node.start_point.row + 1, node.end_point.row + 1

    def _get_text(self, node: Node) -> str:
        return self._data[node.start_byte : node.end_byte].decode()


def _decode_string(text: str) -> str:
    def decode_escape(match: re.Match[str]) -> str:
        if match[4]:
            return _ESCAPED_CHARACTERS.get(match[4], match[4])
        return chr(min(int(match[1] or match[2] or match[3], 16), 0x10FFFF))

    text = text.replace("\r\n", "\n")
    if "\\" not in text:
        return text
    return _ESCAPE.sub(decode_escape, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _parse_number(text: str) -> object:
    if len(text) > 64 or text.endswith("n") or re.match("0[0-9]", text):  # a BigInt, or a legacy octal
        return UNKNOWN
    try:
        return int(text, 0)
    except ValueError:
        return float(text)
