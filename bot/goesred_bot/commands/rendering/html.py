"""Renders a document as one HTML page that runs no script and makes no request."""

from functools import cache
from html import escape

import jinja2
from markupsafe import Markup

from goesred import VERSION
from goesred.messages import Message
from goesred.report.escaping import escape_control_characters
from goesred_bot.commands.rendering.document import Bar, Cell, Document, Link, Percentage, Table
lazy from goesred_bot.commands.rendering.charts import render_chart


def render_html(document: Document) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "cell": lambda cell: Markup(_format_cell(cell)),
        "rows": _format_rows,
        "chart": lambda chart: Markup(render_chart(chart)),
    }
    return environment.get_template("document.html").render(document=document, version=VERSION)


def _format_rows(table: Table) -> Markup:
    """A template loop takes several times as long, and a table can have tens of thousands of rows."""
    format_cell = cache(lambda cell: f"<td{_get_cell_attribute(cell)}>{_format_cell(cell)}</td>")
    return Markup("".join(f"<tr>{''.join(map(format_cell, row))}</tr>\n" for row in table.rows))


def _get_cell_attribute(cell: Cell) -> str:
    if isinstance(cell, int | Percentage):
        return ' class="number zero"' if cell == 0 else ' class="number"'
    return ' class="bar-cell"' if isinstance(cell, Bar) else ""


def _format_cell(cell: Cell) -> str:
    match cell:
        case Link():
            return f'<a href="{escape(cell.url)}">{_escape_text(cell.text)}</a>'
        case Message():
            return _format_message(cell)
        case Bar():
            scale = cell.scale or sum(cell.counts.values())
            segments = (
                f'<i style="width:{count / scale:.1%};background:{key.html_color}"'
                f' title="{count:,} {escape(key.label)}"></i>'
                for key, count in cell.counts.items()
                if count
            )
            return f'<span class="bar">{"".join(segments)}</span>'
        case str():
            return _escape_text(cell)
        case Percentage():
            return escape(str(cell))
        case int():
            return f"{cell:,}"


def _format_message(message: Message) -> str:
    """Our wording marks code with backticks. Untrusted text is set aside first, so that its own are not interpreted."""
    values: list[str] = []

    def extract_value(value: str) -> str:
        values.append(_escape_text(value))
        return "`\0`"

    parts = escape(message.render(extract_value)).split("`")
    text = "".join(f"<code>{part}</code>" if index % 2 else part for index, part in enumerate(parts))
    return "".join(before + value for before, value in zip(text.split("\0"), [*values, ""], strict=True))


def _escape_text(text: str) -> str:
    return escape(escape_control_characters(text))
