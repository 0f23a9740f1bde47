import datetime
import io

import openpyxl
import pytest
from openpyxl.styles import Font

from goesred.formats import ParseError
from goesred.formats.workbook import parse_xlsx
from goesred.limits import LimitExceededError

ROWS = [["question", "__expected"], ["Where?", "is-json"]]


def create_workbook(cells=(), other_sheet_cells=()):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in ROWS:
        workbook.active.append(row)
    for sheet, values in ((workbook.active, cells), (workbook.create_sheet("1"), other_sheet_cells)):
        for reference, value in dict(values).items():
            sheet[reference].value, sheet[reference].font = value, Font(bold=True)
    workbook.save(buffer)
    return buffer.getvalue()


def read_cells(data, selector=""):
    return [row.cells for row in parse_xlsx("a.xlsx", data, selector).rows]


@pytest.mark.parametrize(
    "cells",
    [{"A3": " "}, {"D1": " "}, {"B3": '=IF(A3="","",A3)'}, {"A3": "#N/A"}, {"XFD1000000": None}, {"Z200001": " "}],
)
def test_cells_without_data_add_no_rows_or_columns(cells):
    assert read_cells(create_workbook(cells)) == ROWS


def test_a_blank_row_between_rows_with_data_is_kept():
    assert read_cells(create_workbook({"A4": " When? "})) == [*ROWS, ["", ""], ["When?", ""]]


def test_only_the_selected_sheet_counts_towards_the_cell_limit():
    data = create_workbook(other_sheet_cells={"A1": "a", "XFD1000000": "b"})
    assert read_cells(data) == ROWS
    with pytest.raises(LimitExceededError):
        read_cells(data, "2")


def test_a_numeric_selector_is_a_position_and_never_a_name():
    assert read_cells(create_workbook(), "1") == ROWS
    with pytest.raises(ParseError):
        read_cells(create_workbook(), "3")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (12, "12"),
        (0.00001, "0.00001"),
        (True, "true"),
        (datetime.date(2024, 1, 2), "Tue Jan 02 2024 00:00:00 GMT+0000 (Coordinated Universal Time)"),
        (datetime.time(21, 40), "Sat Dec 30 1899 21:40:00 GMT+0000 (Coordinated Universal Time)"),
    ],
)
def test_values_are_formatted_as_in_javascript(value, expected):
    assert read_cells(create_workbook({"A2": value}))[1][0] == expected
