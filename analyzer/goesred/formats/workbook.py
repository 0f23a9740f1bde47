"""Excel sheets as read-excel-file reads them: rows of trimmed text, up to the last row and column with data."""

import io
import re
import zipfile
import zlib
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import count
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from goesred.formats.table import Row, Table
from goesred.formats.values import ParseError, Source
from goesred.limits import MAX_EXPANDED_BYTES, MAX_SHEET_CELLS, LimitExceededError
from goesred.messages import Message
from goesred.patterns import compile_lazily

_CELL_WITH_CONTENT = compile_lazily(rb'<(?:\w+:)?c\s[^>]*?\br=["\']([A-Z]{1,3})(\d{1,9})[^>]*+(?<!/)>(?!</)')
_MAX_ALLOCATED_CELLS = 4 * MAX_SHEET_CELLS  # calamine allocates a dense grid, which includes cells with blank text
_SHEET_SIZE_REASON = f"a sheet exceeds the limit of {MAX_SHEET_CELLS:,} cells"
_EXCEL_EPOCH = datetime(1899, 12, 30)


def parse_xlsx(path: str, data: bytes, selector: str) -> Table:
    """`selector` is a sheet name, a 1-based sheet number, or empty for the first sheet."""
    try:
        reduced_data = _remove_oversized_sheets(path, data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(reduced_data))
        index = _find_sheet_index(path, workbook.sheet_names, selector)
        try:
            sheet = workbook.get_sheet_by_index(index, load_merged_cells=False)
        except CalamineError:
            if reduced_data is data:
                raise
            raise LimitExceededError(_SHEET_SIZE_REASON, path) from None
        grid = _read_grid(path, sheet)
    except zipfile.BadZipFile, zlib.error, CalamineError, NotImplementedError, EOFError, ValueError, RuntimeError:
        raise ParseError(Message("the file is not an .xlsx workbook"), path, 1) from None
    if not grid or not any(grid[0]):
        reason = Message(t"the first row of sheet {sheet.name} contains no column names")
        raise ParseError(reason, path, 1, f"the first row of sheet {sheet.name} holds no column names")
    if len(grid) == 1:
        raise ParseError(Message(t"sheet {sheet.name} has no rows below its header"), path, 1)
    offsets = count(index * MAX_SHEET_CELLS)
    rows = [Row(cells, [next(offsets) for _ in cells], line, line) for line, cells in enumerate(grid, 1)]
    return Table(Source(path, ""), rows, () if selector else _read_other_headers(workbook))


def _find_sheet_index(path: str, names: list[str], selector: str) -> int:
    if re.fullmatch(r"\s*[+-]?[0-9]{1,9}\s*", selector or "1"):
        if 1 <= int(selector or 1) <= len(names):
            return int(selector or 1) - 1
    elif selector in names:
        return names.index(selector)
    raise ParseError(Message(t"the workbook has no sheet {selector}"), path, 1)


def _remove_oversized_sheets(path: str, data: bytes) -> bytes:
    """Return `data` without the sheets that calamine could not allocate. promptfoo may not need them."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_EXPANDED_BYTES:
            reason = f"the decompressed workbook exceeds the limit of {MAX_EXPANDED_BYTES >> 20} MB"
            raise LimitExceededError(reason, path)
        members = {member.filename: archive.read(member) for member in archive.infolist()}
    oversized = {name for name, xml in members.items() if _count_allocated_cells(xml) > _MAX_ALLOCATED_CELLS}
    if not oversized:
        return data
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in members.keys() - oversized:
            archive.writestr(name, members[name])
    return buffer.getvalue()


def _count_allocated_cells(xml: bytes) -> int:
    references = _CELL_WITH_CONTENT.findall(xml)
    last_column = max({letters for letters, _ in references}, key=lambda letters: (len(letters), letters), default=b"")
    width: int = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last_column)))
    return width * max((int(row) for _, row in references), default=0)


def _read_grid(path: str, sheet: Any) -> list[list[str]]:
    grid: list[list[str]] = []
    width = height = 0
    for values in sheet.to_python(skip_empty_area=False):
        cells = [_format_cell(value) for value in values] if values.count("") < len(values) else []
        while cells and not cells[-1]:
            cells.pop()
        grid.append(cells)
        if cells:
            width, height = max(width, len(cells)), len(grid)
    if width * height > MAX_SHEET_CELLS:
        raise LimitExceededError(_SHEET_SIZE_REASON, path)
    return [cells + [""] * (width - len(cells)) for cells in grid[:height]]


def _read_other_headers(workbook: CalamineWorkbook) -> tuple[tuple[str, list[str]], ...]:
    headers = []
    for name in workbook.sheet_names[1:]:
        with suppress(CalamineError):
            first_rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=1)
            headers += [(name, [_format_cell(value) for value in values]) for values in first_rows]
    return tuple(headers)


def _format_cell(value: object) -> str:
    """Return JavaScript's `String(value)`, with dates in UTC as on a CI runner."""
    match value:
        case bool():
            return str(value).lower()
        case float() if value == 0 or 1e-6 <= abs(value) < 1e21:
            return format(Decimal(repr(value)), "f").removesuffix(".0")
        case time():
            return _format_cell(datetime.combine(_EXCEL_EPOCH, value))
        case timedelta():
            return _format_cell(_EXCEL_EPOCH + value)
        case date():
            return f"{value:%a %b %d %Y %H:%M:%S} GMT+0000 (Coordinated Universal Time)"
    return str(value).strip()
