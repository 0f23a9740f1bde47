"""Prints a document in the requested format."""

import sys

from goesred_bot.commands.console import Console
from goesred_bot.commands.rendering.document import Document
from goesred_bot.commands.rendering.text import render_markdown_document, render_text
lazy from goesred_bot.commands.rendering.html import render_html


def print_document(document: Document, output_format: str) -> None:
    match output_format:
        case "html":  # the page declares UTF-8, whatever the encoding of stdout is
            sys.stdout.buffer.write(render_html(document).encode())
        case "markdown":
            print(render_markdown_document(document))
        case _:
            print(render_text(document, Console().terminal))
