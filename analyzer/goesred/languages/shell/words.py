"""Converts tree-sitter's nodes for words, quotes and expansions."""

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from goesred.languages.partial_text import UNKNOWN_TEXT
from goesred.languages.shell.syntax import Arithmetic, Parameter, Statement, Substitution, Text, Word
from goesred.patterns import compile_lazily

_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "process_substitution", "arithmetic_expansion")
_QUOTES = ("string", "raw_string", "ansi_c_string")
_PARAMETER = compile_lazily(rb"\$\{(#(?=\w))?(\w+|[@*#?!$-])(?:\[([^\]]*)\])?(:?[-=+?]|##?|%%?|//?|\}$)?")
_ESCAPE = compile_lazily(r"\\(.)", re.DOTALL)
_QUOTED_ESCAPE = compile_lazily(r'\\([$`"\\])|\\\n')


class WordConverter:
    def __init__(self, source: bytes, convert_block: Callable[[Node], Statement]) -> None:
        self._source, self._convert_block = source, convert_block

    def get_text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode()

    def convert(self, node: Node, *, is_quoted: bool = False) -> Word:
        if node.type in _EXPANSIONS or node.type in _QUOTES:
            return tuple(self._convert_part(node, is_quoted))
        return self.convert_range(node, node.start_byte, node.end_byte, is_quoted=is_quoted)

    def convert_range(self, node: Node, start: int, end: int, *, is_quoted: bool) -> Word:
        """Convert the bytes of `node` from `start` to `end`. Whatever is no quote or expansion is literal text."""
        parts: list[Text | Parameter | Substitution | Arithmetic] = []
        for child in _find_special_nodes(node):
            if start <= child.start_byte < end:
                parts += (
                    *self._convert_literal(start, child.start_byte, is_quoted),
                    *self._convert_part(child, is_quoted),
                )
                start = child.end_byte
        return (*parts, *self._convert_literal(start, end, is_quoted))

    def _convert_literal(self, start: int, end: int, is_quoted: bool) -> Iterator[Text]:
        text = self._source[start:end].decode()
        if is_quoted and text:
            yield Text(_QUOTED_ESCAPE.sub(r"\1", text), True)
        elif text:
            for index, piece in enumerate(_ESCAPE.split(text)):
                if piece and piece != "\n":
                    yield Text(piece, index % 2 == 1)

    def _convert_part(self, node: Node, is_quoted: bool) -> Iterator[Text | Parameter | Substitution | Arithmetic]:
        # Inside quotes, the grammar includes preceding whitespace in the node.
        source = self._source[node.start_byte : node.end_byte].lstrip()
        start, end = node.end_byte - len(source), node.end_byte
        yield from self._convert_literal(node.start_byte, start, is_quoted)
        match node.type:
            case "raw_string" | "ansi_c_string":
                yield Text(source.removeprefix(b"$")[1:-1].decode(), True)
            case "string":
                yield from self.convert_range(node, start + 1, end - 1, is_quoted=True) or (Text("", True),)
            case "simple_expansion":
                name = source[1:].decode()
                if name[:1].isdigit():  # `$10` is `${1}0`
                    yield from (Parameter(name[0], is_quoted), Text(name[1:], is_quoted))
                else:
                    yield Parameter(name, is_quoted)
            case "arithmetic_expansion":
                yield Arithmetic(self.convert_range(node, start + 3, end - 2, is_quoted=True))
            case "command_substitution":
                yield Substitution(self._convert_block(node), is_quoted, node.start_point.row)
            case "process_substitution":
                yield from (
                    Text(UNKNOWN_TEXT, True),
                    Substitution(self._convert_block(node), True, node.start_point.row),
                )
            case _ if match := _PARAMETER.match(source):
                operator = "length" if match[1] else (match[4] or b"unsupported").decode().removesuffix("}")
                operand = self.convert_range(node, start + match.end(), end - 1, is_quoted=is_quoted)
                yield Parameter(
                    match[2].decode(), is_quoted, match[3].decode() if match[3] else None, operator, operand
                )
            case _:
                yield Text(UNKNOWN_TEXT, is_quoted)


def _find_special_nodes(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type in _EXPANSIONS or child.type in _QUOTES:
            yield child
        else:
            yield from _find_special_nodes(child)
