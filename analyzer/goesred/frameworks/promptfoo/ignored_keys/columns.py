"""Finds table headers that make promptfoo ignore assertions."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from goesred.formats.table import Table
from goesred.formats.values import create_mapping
from goesred.frameworks.promptfoo.assertion_strings import parse_assertion
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic, IgnoredKey, Repair
from goesred.patterns import compile_lazily
from goesred.spelling import find_closest_name

TEST_COLUMNS = {"__description": "description", "__providerOutput": "providerOutput"}
OPTION_COLUMNS = {"__prefix": "prefix", "__suffix": "suffix"}
_SPECIAL_COLUMNS = ("__expected", "__threshold", "__metric", *TEST_COLUMNS, *OPTION_COLUMNS)
_EXPECTED = compile_lazily(r"_*(?:expected|assert(?:ions?|s)?)_*(\d*)", re.IGNORECASE)
_OTHER_SEPARATOR = compile_lazily(r"[;\t|]")
_ROWS_TO_SAMPLE = 20


def find_ignored_columns(table: Table) -> Iterator[IgnoredKey]:
    if len(table.rows) < 2:
        return
    header, path = table.rows[0], table.source.path
    names = [name.strip() for name in header.cells]

    def create_ignored_key(
        index: int, subject: str, message: Message, fix: Message, contains_tests: bool = True
    ) -> IgnoredKey:
        location = Location(path, header.line, (header.line, header.end_line), index)
        return IgnoredKey(Diagnostic(location, subject, message, fix), contains_tests, path)

    expected_cells = [cell for row in table.rows[:2] for cell in row.cells if "__expected" in cell]
    if len(names) == 1 and expected_cells and _OTHER_SEPARATOR.search(expected_cells[0]):
        message = Message("promptfoo splits on commas only, so it reads one column here and none of the assertions.")
        yield create_ignored_key(
            0, "separator", message, Message("Save it with commas, or set `PROMPTFOO_CSV_DELIMITER` in `env`.")
        )
        return
    if not any(name.startswith("__expected") for name in names):
        for row in table.rows[1:_ROWS_TO_SAMPLE]:
            if any(cell.strip().startswith("__expected") for cell in row.cells):
                message = Message("promptfoo takes the first row as the header, so it reads none of the assertions.")
                yield create_ignored_key(
                    0, "title", message, Message("Delete the rows above the one that contains `__expected`.")
                )
                return
        for sheet, cells in table.other_headers:
            if any(cell.strip().startswith("__expected") for cell in cells):
                message = Message(t"promptfoo reads only the first sheet, and the assertions are on {sheet}.")
                yield create_ignored_key(0, "sheet", message, Message(t"End the reference with {'#' + sheet}."))
                return
    column_counts = Counter(header.cells)
    for index, name in enumerate(names):
        if name.startswith("__expected"):
            if column_counts.pop(header.cells[index], 0) > 1:
                message = Message(
                    t"Column {name} is repeated, and promptfoo keeps only the last, even where it is blank."
                )
                yield create_ignored_key(
                    index, name, message, Message("Number the columns: `__expected1`, `__expected2`.")
                )
        elif intended := _find_intended_column(table, index, name):
            message = Message(t"promptfoo reads column {name} as a variable, not as {intended}.")
            ignored_key = create_ignored_key(
                index, name, message, Message(t"Name it {intended}."), intended.startswith("__expected")
            )
            cell = create_mapping(table.source, header.offsets[index], header.line, header.end_line, [])
            repair = None if intended in names else Repair(cell, header.cells[index], new_name=intended)
            yield replace(
                ignored_key, missing_key="assert" if ignored_key.contains_tests else intended.lstrip("_"), repair=repair
            )


def _find_intended_column(table: Table, index: int, name: str) -> str | None:
    if name in _SPECIAL_COLUMNS:
        return None
    if match := _EXPECTED.fullmatch(name):
        # A plain `expected` is a valid variable, unless its cells have the syntax of assertions.
        cells = [row.cells[index].strip() for row in table.rows[1:_ROWS_TO_SAMPLE]]
        return "__expected" + match[1] if name.startswith("_") or any(map(_has_assertion_syntax, cells)) else None
    return find_closest_name("__" + name.lstrip("_"), _SPECIAL_COLUMNS) if name.startswith("_") else None


def _has_assertion_syntax(cell: str) -> bool:
    try:
        return (":" in cell or "-" in cell) and (cell.startswith("equals") or parse_assertion(cell)["type"] != "equals")
    except ValueError:
        return True
