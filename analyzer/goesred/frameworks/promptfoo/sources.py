"""Reads the value of `tests`. How a file is parsed depends on the form of the reference to it."""

import posixpath
from contextlib import suppress
from typing import Any

from goesred.formats import MappingNode, SequenceNode, parse_jsonl, parse_yaml
from goesred.frameworks.promptfoo.dependency_scan import select_referencing_tests
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE, Reader, SkippedReferenceError
from goesred.frameworks.promptfoo.source_files import (
    DATA_EXTENSIONS,
    FORMAT_FIX,
    WORKBOOK_REFERENCE,
    SourceFileReader,
    TestDefinition,
)
from goesred.languages.template.renderer import UNKNOWN
from goesred.limits import LimitExceededError, check_case_count
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.repository.globs import is_glob


def enforce_case_limit(reader: Reader, count: int, file: str) -> None:
    try:
        check_case_count(count, file)
    except LimitExceededError as error:
        reader.report_refusal(error)


def read_tests(reader: Reader, owner: MappingNode, *, as_list: bool = False) -> list[TestDefinition]:
    """`as_list` reads a single value as a list of one, as a scenario does."""
    test_reader = _TestReader(reader)
    value, location = owner.get("tests"), owner.get_location("tests")
    if isinstance(value, SequenceNode):
        test_reader.read_items(value if reader.needs_cases else select_referencing_tests(value))
    elif value is not None and value is not UNKNOWN:
        with suppress(SkippedReferenceError):
            if as_list:
                test_reader.read_item(value, location, getattr(value, "line", location.line))
            else:
                test_reader.read_value(value, location)
    return test_reader.tests


class _TestReader(SourceFileReader):
    def read_value(self, value: Any, location: Location) -> None:
        if isinstance(value, str):
            reference = self.reader.substitute_env(value)
            is_listed = reference.endswith(("yaml", "yml")) or is_glob(reference)
            (self._read_listed_reference if is_listed else self._read_standalone_reference)(value, location)
        elif isinstance(value, MappingNode) and isinstance(value.get("path"), str):
            self._read_standalone_reference(value["path"], location)
        else:
            message = Message("`tests` is not a list, so promptfoo runs none of it.")
            self._report_ignored(location, "tests", message, Message("Start each test with a dash."))

    def read_items(self, items: SequenceNode) -> None:
        for index, item in enumerate(items):
            if type(item) is MappingNode and "path" not in item:
                self.tests.append(
                    TestDefinition(item, items.lines[index] if item.source is items.source else item.line)
                )
            else:
                with suppress(SkippedReferenceError):
                    self.read_item(item, items.get_location(index), items.lines[index])

    def read_item(self, item: Any, location: Location, line: int) -> None:
        if isinstance(item, str):
            self._read_listed_reference(item, location)
        elif isinstance(item, MappingNode) and isinstance(item.get("path"), str):
            if "assert" in item or "vars" in item:
                message = Message(
                    "A test with a `path` key is read as a reference to a file, and its own keys are dropped."
                )
                self._report_ignored(item.get_location("path"), "path", message, Message("Move `path` under `vars`."))
                self._read_standalone_reference(item["path"], location, may_be_empty=True)
            else:
                self._read_standalone_reference(item["path"], location)
        elif isinstance(item, MappingNode) and "path" not in item:
            self.tests.append(TestDefinition(item, line))
        elif item is not UNKNOWN and not (isinstance(item, MappingNode) and item["path"] is UNKNOWN):
            raise self.reader.report_load_error(location, Message("an item of `tests` is neither a test nor a path"))

    def _skip_if_dynamic(self, reference: str, location: Location) -> None:
        self.reader.get_relative_path(reference, location)
        if script := SCRIPT_REFERENCE.fullmatch(reference):
            self.reader.resolve_path(script[1], location)
            raise self.reader.report_unread(reference, location, "it is code that generates the tests")

    def _read_listed_reference(self, reference: str, location: Location) -> None:
        self._skip_if_dynamic(reference, location)
        workbook = WORKBOOK_REFERENCE.fullmatch(reference)
        paths = self.reader.find_paths(workbook[1] if workbook else reference, location)
        if not paths:
            message = Message(t"{reference} matches no file, and promptfoo only warns.")
            self._report_never_run(
                location, reference, message, Message("Correct the pattern; it is relative to the config's directory.")
            )
        initial_count = len(self.tests)
        is_complete = bool(paths)
        for path in paths:
            try:
                self._read_listed_file(path, reference, location, (workbook and workbook[2]) or "")
            except SkippedReferenceError:
                is_complete = False
            enforce_case_limit(self.reader, len(self.tests), path)
        if is_complete and len(self.tests) == initial_count and self.reader.partial_paths.isdisjoint(paths):
            self._report_no_tests(reference, location)

    def _read_standalone_reference(self, reference: str, location: Location, *, may_be_empty: bool = False) -> None:
        self._skip_if_dynamic(reference, location)
        workbook = WORKBOOK_REFERENCE.fullmatch(reference)
        if may_be_empty and not workbook and posixpath.splitext(reference)[1] not in (".csv", *DATA_EXTENSIONS):
            return
        path = self.reader.resolve_path(workbook[1] if workbook else reference, location)
        extension = posixpath.splitext(path)[1]
        initial_count = len(self.tests)
        if workbook or extension == ".csv":
            self._read_table(path, reference, location, (workbook and workbook[2]) or "")
        elif extension in (".json", ".jsonl"):
            parser = parse_yaml if extension == ".json" else parse_jsonl
            self._add_document(self._parse_file(parser, path, reference, location), path, is_numbered=True)
        elif extension in DATA_EXTENSIONS:
            self._read_yaml_as_rows(path, reference, location)
        else:
            if not self.reader.has_file(path):
                self.reader.skip_if_generated(path, reference, location)
            self._report_never_run(
                location, reference, Message(t"promptfoo reads no tests from {reference}, silently."), FORMAT_FIX
            )
            return
        if len(self.tests) == initial_count and not may_be_empty and path not in self.reader.partial_paths:
            self._report_no_tests(reference, location)

    def _report_no_tests(self, reference: str, location: Location) -> None:
        message = Message(t"{reference} contains no tests, and promptfoo does not warn.")
        self._report_never_run(location, reference, message, Message("Add tests to it, or remove the reference."))

    def _report_never_run(self, location: Location, reference: str, message: Message, fix: Message) -> None:
        self.suite.problems.never_run.append(Diagnostic(location, posixpath.basename(reference), message, fix))
