"""Loads a test's `vars`, and the files that its variables name."""

from contextlib import suppress
from typing import Any

from goesred.formats import MappingNode, ParseError, parse_yaml
from goesred.formats.values import decode_text
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE, Reader, SkippedReferenceError
from goesred.frameworks.promptfoo.references import inline_files
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.languages.js_values import JS_WHITESPACE, to_js_json
from goesred.languages.template.renderer import UNKNOWN
from goesred.limits import LimitExceededError
from goesred.location import Location
from goesred.messages import Message
from goesred.repository.globs import is_glob
from goesred.repository.tree import UnreadableFileError

_MAX_VARIABLE_BYTES = 1 << 20  # a larger file is an unknown value
_TEXT_EXTENSIONS = (".txt", ".md", ".json", ".csv", ".html", ".xml", ".sql", ".yaml", ".yml")


def load_vars_files(reader: Reader, test: MappingNode, directory: str | None) -> MappingNode:
    """Return `test` with its `vars`, which is a path or a list of paths, replaced by the content of those files."""
    references, location = test["vars"], test.get_location("vars")
    variables: Any = {}
    try:
        for reference in [references] if isinstance(references, str) else references:
            if not isinstance(reference, str):
                raise reader.report_load_error(
                    location, Message("`vars` is a list"), Message("Remove the dashes: `vars` is a mapping.")
                )
            for path in filter(reader.has_file, reader.find_paths(reference, location, directory)):
                loaded = inline_files(reader, reader.parse_file(parse_yaml, path, reference, location))
                variables.update(loaded if isinstance(loaded, MappingNode) else {})
    except SkippedReferenceError:
        variables = UNKNOWN
    return test.with_items({**test, "vars": variables}.items())


def find_file_variables(reader: Reader, test: MappingNode) -> dict[str, tuple[str, Location]]:
    """Return the reference and location of each variable that names a data file, and link those files."""
    variables, files = test.get("vars"), {}
    for name, value in variables.items() if isinstance(variables, dict) else ():
        if type(value) is str and not value.startswith("file://"):
            continue
        for item in value if isinstance(value, list) else [value]:
            if type(item) is str and item.startswith("file://") and "{{" not in item:
                location = variables.get_location(name) if isinstance(variables, MappingNode) else test.location
                if not SCRIPT_REFERENCE.fullmatch(item) and item is value:
                    files[name] = item, location
                if item not in reader.suite.variable_files:
                    reader.suite.variable_files[item] = _read_variable_file(reader, item, location)
                if item is not value and _is_missing_file(reader, item, location):
                    reader.suite.invalid_variable_files.add(item)
    return files


def validate_variable_file(reader: Reader, reference: str, location: Location) -> None:
    paths = reader.find_paths(reference, location)
    if not paths:
        raise reader.report_load_error(location, Message(t"the variable's {reference} matches no file"))
    if not reader.tree.is_directory(paths[0]):
        reader.require_file(paths[0], reference, location)


def has_invalid_variable_file(suite: PromptfooSuite, case: PromptfooCase) -> bool:
    items = [*(value if isinstance(value, list) else [value]) for value in case.variables.values()]
    return any(type(item) is str and item in suite.invalid_variable_files for item in items)


def _is_missing_file(reader: Reader, reference: str, location: Location) -> bool:
    with reader.ignore_unread(), suppress(SkippedReferenceError):
        return not reader.has_file(reader.resolve_path(reference, location))
    return False


def _read_variable_file(reader: Reader, reference: str, location: Location) -> Any:
    """Return the text that promptfoo substitutes for `reference`, or UNKNOWN. Reports no problem."""
    if is_glob(reference) or not reference.endswith(_TEXT_EXTENSIONS):
        return UNKNOWN
    with reader.ignore_unread(), suppress(SkippedReferenceError, UnreadableFileError, LimitExceededError):
        path = reader.resolve_path(reference, location)
        if reader.has_file(path) and reader.needs_cases and reader.tree.entries[path].size <= _MAX_VARIABLE_BYTES:
            reader.require_cached(path)
            data = reader.tree.read(path, _MAX_VARIABLE_BYTES)
            if path.endswith((".yaml", ".yml")):
                try:
                    document = reader.documents.parse(parse_yaml, path, data)
                except ParseError:
                    reader.suite.invalid_variable_files.add(reference)
                    return UNKNOWN
                return UNKNOWN if document is None else to_js_json(document) or UNKNOWN
            return decode_text(data).strip(JS_WHITESPACE)
    return UNKNOWN
