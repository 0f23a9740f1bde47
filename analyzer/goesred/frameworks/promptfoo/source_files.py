"""Reads the tests in one file."""

import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from goesred.formats import MappingNode, ParseError, SequenceNode, parse_json, parse_jsonl, parse_yaml
from goesred.formats.table import parse_csv
from goesred.frameworks.promptfoo.dependency_scan import parse_referencing_tests
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE, Reader, SkippedReferenceError
from goesred.frameworks.promptfoo.references import dereference, inline_files, load_file
from goesred.frameworks.promptfoo.rows import TableTests, convert_mapping, parse_table_tests
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic, IgnoredKey
from goesred.patterns import compile_lazily
lazy from goesred.formats.workbook import parse_xlsx

WORKBOOK_REFERENCE = compile_lazily(r"(.*?\.xlsx?)(?:#(.*))?", re.IGNORECASE | re.DOTALL)
DATA_EXTENSIONS = (".yaml", ".yml", ".json", ".jsonl")
FORMAT_FIX = Message("Use `.yaml`, `.json`, `.jsonl`, `.csv` or `.xlsx`, in lower case.")


class TestDefinition(Struct, frozen=True):
    node: MappingNode
    line: int
    row_number: int = 0
    directory: str | None = None  # the base of a `vars` path, if not the config's directory


class SourceFileReader:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.suite = reader, reader.suite
        self.tests: list[TestDefinition] = []

    def _read_listed_file(self, path: str, reference: str, location: Location, sheet: str) -> None:
        extension = posixpath.splitext(path)[1]
        if SCRIPT_REFERENCE.fullmatch(path):
            raise self.reader.report_unread(path, location, "it is code that generates the tests")
        if extension == ".csv" or WORKBOOK_REFERENCE.fullmatch(path):
            return self._read_table(path, reference, location, sheet)
        self.reader.require_file(path, reference, location)
        if extension not in DATA_EXTENSIONS:
            raise self.reader.report_load_error(
                location, Message(t"promptfoo cannot read tests from {path}"), FORMAT_FIX
            )
        parser = parse_json if extension == ".json" else parse_jsonl if extension == ".jsonl" else parse_yaml
        document = self._parse_file(parser, path, reference, location)
        if isinstance(document, str) and document.startswith("file://"):
            document = load_file(self.reader, document, location)
        document = dereference(self.reader, inline_files(self.reader, document))
        if document is None:
            raise self.reader.report_load_error(
                Location.at(path), Message("the test file is empty"), Message("Add tests, or write `[]`.")
            )
        return self._add_document(document, path, is_numbered=False)

    def _parse_file(
        self, parser: Callable[..., Any], path: str, reference: str, location: Location, *options: object
    ) -> Any:
        reader = self.reader
        if not reader.needs_cases:
            parser, options = parse_referencing_tests, (reader.documents, parser, *options)
        document = reader.parse_file(parser, path, reference, location, *options, allows_partial=True)
        is_incomplete_test = path in reader.partial_paths and not isinstance(document, SequenceNode | TableTests)
        if is_incomplete_test or (document is None and not reader.needs_cases):
            raise SkippedReferenceError
        return document

    def _add_document(self, document: Any, path: str, *, is_numbered: bool) -> None:
        directory = None if is_numbered else posixpath.dirname(path)
        is_list = isinstance(document, SequenceNode)
        for index, test in enumerate(document if is_list else [document]):
            if isinstance(test, str) and is_list and not is_numbered:
                location = document.get_location(index)
                with suppress(SkippedReferenceError):
                    referenced = self.reader.parse_file(
                        parse_yaml, self.reader.resolve_path(test, location, directory), test, location
                    )
                    test = inline_files(self.reader, referenced)
                if isinstance(test, str):
                    continue
            if isinstance(test, MappingNode):
                line = document.lines[index] if is_list and test.source is document.source else test.line
                self.tests.append(TestDefinition(test, line, index + 1 if is_numbered else 0, directory))
            elif test is not UNKNOWN:
                location = document.get_location(index) if is_list else Location.at(path)
                fix = Message("A test file contains tests, and cannot include another list of them.")
                self.reader.report_load_error(location, Message("this item is not a test"), fix)

    def _read_table(self, path: str, reference: str, location: Location, sheet: str) -> None:
        if path.endswith(".csv"):
            delimiter = self.reader.env.get("PROMPTFOO_CSV_DELIMITER") or ","
            strict = self.reader.env.get("PROMPTFOO_CSV_STRICT", "").lower() in ("1", "true", "yes")
            table = self._parse_file(parse_table_tests, path, reference, location, parse_csv, delimiter, strict)
        else:
            table = self._parse_file(parse_table_tests, path, reference, location, parse_xlsx, sheet)
        self.suite.problems.ignored_keys += table.ignored_keys
        self._add_rows(table.tests)

    def _add_rows(self, tests: Iterable[MappingNode]) -> None:
        self.tests.extend(TestDefinition(test, test.line, row_number) for row_number, test in enumerate(tests, 1))

    def _read_yaml_as_rows(self, path: str, reference: str, location: Location) -> None:
        items = inline_files(self.reader, self.reader.parse_file(parse_yaml, path, reference, location))
        if not isinstance(items, SequenceNode) or not all(isinstance(item, MappingNode) for item in items):
            raise self.reader.report_load_error(location, Message(t"{path} is not a list of mappings"))
        if any("assert" in item for item in items):
            message = Message(t"Named by `path:`, {reference} is read like a CSV file, and loses every `assert`.")
            self._report_ignored(location, reference, message, Message("List the file itself, without `path:`."), path)
        try:
            self._add_rows(map(convert_mapping, items))
        except ParseError as error:
            raise self.reader.report_load_error(Location.at(error.file, error.line), error.reason) from None

    def _report_ignored(self, location: Location, subject: str, message: Message, fix: Message, file: str = "") -> None:
        self.suite.problems.ignored_keys.append(IgnoredKey(Diagnostic(location, subject, message, fix), True, file))
