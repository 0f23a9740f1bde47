"""Converts the rows of a CSV file or a sheet to tests."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from goesred.formats import MappingNode, ParseError, SequenceNode, Source
from goesred.formats.table import Row, Table
from goesred.formats.values import create_mapping, create_sequence
from goesred.frameworks.promptfoo.assertion_strings import parse_assertion, parse_number
from goesred.frameworks.promptfoo.ignored_keys.columns import OPTION_COLUMNS, TEST_COLUMNS, find_ignored_columns
from goesred.limits import check_case_count
from goesred.messages import Message
from goesred.model.diagnostics import IgnoredKey
from goesred.patterns import compile_lazily

_CONFIG_COLUMN = compile_lazily(r"__config:__expected(0*[1-9][0-9]{0,8})?:threshold")


class TableTests(Struct, frozen=True):
    source: Source
    tests: SequenceNode
    ignored_keys: list[IgnoredKey]


def parse_table_tests(path: str, data: bytes, parse_table: Callable[..., Table], *options: object) -> TableTests:
    """On a ParseError, `partial_result` has the tests of the rows before it."""
    first_error = None
    try:
        table = parse_table(path, data, *options)
    except ParseError as error:
        if error.partial_result is None:
            raise
        table, first_error = error.partial_result, error
    check_case_count(len(table.rows) - 1, path)
    tests = create_sequence(table.source, 0, 1, 1, [])
    try:
        tests.extend(_convert_table(table))
    except ParseError as error:
        first_error = first_error or error
    tests.lines = [test.line for test in tests]
    result = TableTests(table.source, tests, list(find_ignored_columns(table)))
    if first_error:
        first_error.partial_result = result
        raise first_error
    return result


def _convert_table(table: Table) -> Iterator[MappingNode]:
    if len(table.rows) < 2:
        return
    header = table.rows[0]
    # Of columns with the same name, the last one supplies the value and the first one the position.
    columns = [(name.strip(), index) for name, index in {name: i for i, name in enumerate(header.cells)}.items()]
    for name, _ in columns:
        if name.startswith("__config:") and name.count(":") == 2 and not _CONFIG_COLUMN.fullmatch(name):
            reason = Message(t"column {name} is not of the form `__config:__expected1:threshold`")
            raise ParseError(reason, table.source.path, header.line)
    for row in table.rows[1:]:
        yield _convert_row(table.source, columns, row)


def convert_mapping(item: MappingNode) -> MappingNode:
    """Convert a YAML mapping as if it were a row."""
    cells = [value if isinstance(value, str) else repr(value) for value in item.values()]
    row = Row(cells or [""], range(item.offset, item.offset + len(cells) + 1), item.line, item.end_line)
    test = _convert_row(item.source, [(name.strip(), index) for index, name in enumerate(item)], row)
    test["vars"].pop("assert", None)  # reported at the reference, which is the cause
    return test


def _create_node(source: Source, row: Row, offset: int, items: dict[str, Any]) -> MappingNode:
    node = create_mapping(source, offset, row.line, row.end_line, [row.line] * len(items))
    node.update(items)
    return node


def _convert_row(source: Source, columns: list[tuple[str, int]], row: Row) -> MappingNode:
    test: dict[str, Any] = {"vars": {}, "options": {}}
    assertions: list[tuple[int, dict[str, Any]]] = []
    thresholds: dict[int, float] = {}
    common_keys = {}
    for name, index in columns:
        cell = row.cells[index]
        if not name.startswith("__"):
            test["vars"][name] = cell
        elif name.startswith("__expected"):
            if cell.strip():
                assertions.append((row.offsets[index], _parse_cell(source, row, cell)))
        elif name in TEST_COLUMNS:
            test[TEST_COLUMNS[name]] = cell or None
        elif name in OPTION_COLUMNS:
            test["options"][OPTION_COLUMNS[name]] = cell
        elif name == "__threshold":
            test["threshold"] = parse_number(cell)
        elif name == "__metric":
            common_keys["metric"] = cell
        elif config := _CONFIG_COLUMN.fullmatch(name):
            threshold = parse_number(cell)
            if threshold is None:
                raise ParseError(Message(t"column {name} needs a number in every row"), source.path, row.line)
            thresholds[int(config[1] or 1) - 1] = threshold
        elif not name.startswith(("__metadata", "__config:")):
            test["vars"][name] = cell
    for position, (_, assertion) in enumerate(assertions):
        assertion.update(common_keys)
        if position in thresholds:
            assertion["threshold"] = thresholds[position]
    test["assert"] = [_create_node(source, row, offset, assertion) for offset, assertion in assertions]
    offset = -1 - row.offsets[0]  # distinct from that of its first cell, which may be an assertion
    return _create_node(source, row, offset, test)


def _parse_cell(source: Source, row: Row, cell: str) -> dict[str, Any]:
    try:
        return parse_assertion(cell.strip())
    except ValueError:
        raise ParseError(Message(t"a quoted item of the list in {cell} is not closed"), source.path, row.line) from None
