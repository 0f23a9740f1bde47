"""Tables of text cells, and a CSV parser that matches csv-parse 7."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from goesred.formats.values import ParseError, Source, decode_text
from goesred.messages import Message
from goesred.patterns import compile_lazily

_QUOTED = r'"([^"]*+(?:""[^"]*+)*+)"'
_FIRST_LINE_ENDING = compile_lazily(rf"(?:(?<![^,;\t]){_QUOTED}|[^\r\n])*+(\r\n|\r|\n)")


class Row(Struct, frozen=True):
    cells: list[str]
    offsets: Sequence[int]  # the start offset of each cell; in a sheet, a unique number
    line: int
    end_line: int


class Table(Struct, frozen=True):
    source: Source
    rows: list[Row]  # the header first
    other_headers: tuple[tuple[str, list[str]], ...] = ()  # name and header of each sheet skipped by default


def parse_csv(path: str, data: bytes, delimiter: str = ",", strict: bool = False) -> Table:
    source = Source(path, decode_text(data))
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise ParseError(Message("the file is UTF-16; save it as CSV UTF-8"), path, 1)
    rows: list[Row] = []
    try:
        for row in _read_records(source, delimiter, strict):
            if rows and len(row.cells) != len(rows[0].cells):
                raise ParseError(_describe_column_mismatch(rows[0], row), path, row.line)
            rows.append(row)
    except ParseError as error:
        error.partial_result = Table(source, rows)
        raise
    return Table(source, rows)


def _describe_column_mismatch(header: Row, row: Row) -> Message:
    counts = Message(t"(columns in the first row: {len(header.cells)}, in this one: {len(row.cells)})")
    if len(row.cells) == 1 and not row.cells[0].strip():
        return Message(t"a blank line is a row with too few cells {counts}")
    if header.cells[0].startswith("sep="):
        return Message(t"the `sep=` line is taken as the header {counts}")
    if len(header.cells) > 1:
        return Message(
            t"the row's cells do not match the header; is a comma unquoted, or are line endings mixed? {counts}"
        )
    if re.search("[;\t]", header.cells[0]):
        return Message(t"cells are separated by semicolons or tabs, and promptfoo splits on commas {counts}")
    return Message(t"the first line is taken as the header; is it a title or blank? {counts}")


def _read_records(source: Source, delimiter: str, strict: bool) -> Iterator[Row]:
    text = source.text
    first_line = _FIRST_LINE_ENDING.match(text)
    line_ending = first_line[2] if first_line else "\n"  # csv-parse detects the record separator once
    terminator = f"{re.escape(delimiter)}|{line_ending}"
    unquoted = rf"(?:[^{re.escape(delimiter[0])}{line_ending[0]}]++|(?!{terminator}).)*+"
    cells: list[str] = []
    offsets: list[int] = []
    line = 1
    for match in re.finditer(rf"(?:{_QUOTED})?({unquoted})({terminator}|\Z)", text, re.DOTALL):
        quoted, cell, separator = match.groups()
        if not cells and match.start() == len(text):
            return
        if (quoted is None and cell.startswith('"')) or (strict and ('"' in cell or (quoted is not None and cell))):
            line = text.count("\n", 0, match.start()) + 1
            if cell.startswith('"'):
                raise ParseError(Message("a quote is never closed"), source.path, line)
            raise ParseError(
                Message("a cell has an unescaped quote"), source.path, line, "a quote stands inside a cell"
            )
        if quoted is not None:
            quoted = quoted.replace('""', '"')
            cell = f'"{quoted}"{cell}' if cell else quoted
        cells.append(cell)
        offsets.append(match.start())
        if separator != delimiter:
            end_line = line + text.count(line_ending[-1], offsets[0], match.start(3))
            yield Row(cells, offsets, line, end_line)
            cells, offsets, line = [], [], end_line + 1


def find_csv_cell_end(text: str, offset: int, cell: str) -> int:
    quoted = re.compile(_QUOTED).match(text, offset)
    return quoted.end() if quoted else offset + len(cell)
