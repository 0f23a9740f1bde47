"""Renders a document for a terminal and as Markdown."""

from collections.abc import Callable, Iterator
from functools import cache

from goesred.messages import Message
from goesred.report.escaping import escape_control_characters, quote_markdown, render_markdown, render_plain
from goesred.report.terminal import BOLD, DIM, Terminal
from goesred_bot.commands.rendering.document import Bar, Cell, Document, Link, Percentage, Section, Table

_PLAIN_TERMINAL = Terminal(color=False, width=None)


def render_text(document: Document, terminal: Terminal) -> str:
    blocks = [f"{terminal.colorize(document.headline, BOLD)}\n{terminal.indent(document.summary, '')}"]
    for section in document.sections:
        lines = [terminal.colorize(section.title, BOLD)]
        if section.note:
            lines.append(terminal.indent(render_plain(section.note), ""))
        if section.bar:
            lines.append(f"{_format_bar(section.bar, terminal)}  {_format_legend(section, terminal)}")
        if section.table:
            lines += filter(None, [*_align_table(section.table, terminal), _format_legend(section, terminal)])
        lines += (terminal.indent(render_plain(item), "  - ") for item in section.items)
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def render_markdown_document(document: Document) -> str:
    blocks = [f"## {document.headline}", document.summary]
    for section in document.sections:
        blocks += [f"### {section.title}", render_markdown(section.note) if section.note else ""]
        if section.bar:
            blocks.append(_format_markdown_cell(section.bar))
        if table := section.table:
            separators = ["--:" if is_numeric else "---" for is_numeric in table.list_numeric_flags()]
            rows = [table.columns, separators, *_format_rows(table, _format_markdown_cell)]
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
        blocks.append(_format_legend(section, _PLAIN_TERMINAL))
        blocks.append("\n".join(f"- {render_markdown(item)}" for item in section.items))
    return "\n\n".join(filter(None, blocks))


def _align_table(table: Table, terminal: Terminal) -> Iterator[str]:
    rows = [table.columns, *_format_rows(table, lambda cell: _format_text_cell(cell, terminal))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [
        f"{{:{'>' if is_numeric else '<'}{width}}}"
        for width, is_numeric in zip(widths, table.list_numeric_flags(), strict=True)
    ]
    header, *lines = ("  ".join(formats).format(*row).rstrip() for row in rows)
    yield terminal.colorize(header, DIM)
    yield from lines


def _format_rows(table: Table, format_cell: Callable[[Cell], str]) -> list[list[str]]:
    format_cell = cache(format_cell)
    return [list(map(format_cell, row)) for row in table.rows]


def _format_text_cell(cell: Cell, terminal: Terminal) -> str:
    match cell:
        case Link():
            return escape_control_characters(cell.url)
        case Message():
            return cell.render(escape_control_characters)
        case Bar():
            return _format_bar(cell, terminal)
        case str():
            return escape_control_characters(cell)
        case Percentage():
            return str(cell)
        case int():
            return f"{cell:,}"


def _format_markdown_cell(cell: Cell) -> str:
    match cell:
        case Link():
            text = f"[{quote_markdown(cell.text)}](<{cell.url}>)"
        case Message():
            text = render_markdown(cell)
        case Bar():
            text = (bar := _format_bar(cell, _PLAIN_TERMINAL)) and f"`{bar}`"
        case str():
            text = cell and quote_markdown(cell)
        case _:
            text = _format_text_cell(cell, _PLAIN_TERMINAL)
    return text.replace("|", r"\|")


def _format_bar(bar: Bar, terminal: Terminal) -> str:
    return "".join(terminal.colorize(key.glyph * width, key.terminal_color) for key, width in bar.list_segments())


def _format_legend(section: Section, terminal: Terminal) -> str:
    if section.bar:
        labels = {category: f"{count:,} {category.label}" for category, count in section.bar.counts.items() if count}
    else:
        labels = {category: category.label for category in section.table.list_categories()} if section.table else {}
    return "   ".join(f"{terminal.colorize(key.glyph, key.terminal_color)} {label}" for key, label in labels.items())
