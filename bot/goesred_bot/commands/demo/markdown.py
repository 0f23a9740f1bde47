"""Renders Markdown for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from goesred.report.escaping import escape_control_characters
from goesred.report.terminal import BOLD, CYAN, DIM, Terminal

type _StyledCharacter = tuple[str, str]  # character, ANSI style

_PARSER = MarkdownIt("commonmark").enable("table")
_TAG_TEXTS = {"<br>": "\n", "<del>": "[-", "</del>": "-]", "<ins>": "{+", "</ins>": "+}"}


def parse_visible_blocks(markdown: str) -> list[SyntaxTreeNode]:
    """Return the top-level blocks, without HTML blocks, collapsed content and `<sub>` footers."""
    blocks, is_collapsed = [], False
    for block in SyntaxTreeNode(_PARSER.parse(markdown)).children:
        if block.type == "html_block":
            is_collapsed = block.content.startswith("<details>")
        elif not is_collapsed and not (block.type == "paragraph" and block.children[0].content.startswith("<sub>")):
            blocks.append(block)
    return blocks


def get_plain_text(node: SyntaxTreeNode) -> str:
    return "".join(character for character, _ in _iter_characters(node, "", keep_backticks=False))


def render_block(block: SyntaxTreeNode, terminal: Terminal, width: int) -> Iterator[str]:
    """Yield lines of at most `width` columns where possible. Without colour, code spans keep their backticks."""
    match block.type:
        case "heading":
            yield from ("", terminal.colorize(get_plain_text(block), BOLD))
        case "paragraph":
            yield from _render_inline(block, terminal, width)
        case "table":
            yield from _render_table(block, terminal, width)
        case "list_item":
            lines = [*render_block(child, terminal, width - 2) for child in block.children]
            yield from (("  " if index else "- ") + line for index, line in enumerate(lines))
        case "fence" | "code_block":
            yield from (terminal.colorize(escape_control_characters(x), CYAN) for x in block.content.splitlines())
        case _:
            yield from (*render_block(child, terminal, width) for child in block.children)


def _render_table(table: SyntaxTreeNode, terminal: Terminal, width: int) -> Iterator[str]:
    """Align a table that fits and has single-line cells. Otherwise, print each row as labelled lines."""
    rows = [row.children for section in table.children for row in section.children]
    texts = [list(map(get_plain_text, row)) for row in rows]
    header, *lines = _align_columns(texts)
    if len(header) <= width and not any("\n" in line for line in lines):
        yield from (terminal.colorize(header, DIM), *lines)
        return
    label_width = max(map(len, texts[0])) + 2
    for index, row in enumerate(rows[1:]):
        yield from [""] * bool(index)
        for label, cell in zip(texts[0], row, strict=True):
            for line_index, line in enumerate(_render_inline(cell, terminal, max(width - label_width, 20))):
                yield terminal.colorize(("" if line_index else label).ljust(label_width), DIM) + line


def _render_inline(node: SyntaxTreeNode, terminal: Terminal, width: int) -> Iterator[str]:
    characters = _iter_characters(node, "", keep_backticks=not terminal.color)
    for is_break, line in groupby(characters, key=lambda item: item[0] == "\n"):
        yield from () if is_break else _wrap_line(list(line), terminal, width)


def _wrap_line(characters: list[_StyledCharacter], terminal: Terminal, width: int) -> Iterator[str]:
    text, end = "".join(map(itemgetter(0), characters)), 0
    for line in textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False):
        start = text.index(line, end)
        end = start + len(line)
        groups = groupby(characters[start:end], key=itemgetter(1))
        spans = ((style, "".join(map(itemgetter(0), group))) for style, group in groups)
        yield "".join(terminal.colorize(span, style) if style else span for style, span in spans)


def _iter_characters(node: SyntaxTreeNode, style: str, *, keep_backticks: bool) -> Iterator[_StyledCharacter]:
    if node.type == "text":
        yield from ((character, style) for character in escape_control_characters(node.content))
    elif node.type == "code_inline":
        code = escape_control_characters(node.content)
        yield from ((character, CYAN) for character in (f"`{code}`" if keep_backticks else code))
    elif node.type == "html_inline":
        yield from ((character, "") for character in _TAG_TEXTS.get(node.content, ""))
    elif node.type in ("softbreak", "hardbreak"):
        yield "\n", ""
    for child in node.children:
        yield from _iter_characters(child, BOLD if node.type == "strong" else style, keep_backticks=keep_backticks)


def _align_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return one line for each row, with the first column aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=False)]) for row in rows]
