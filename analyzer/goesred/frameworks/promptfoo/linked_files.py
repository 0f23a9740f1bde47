"""`file://` values that promptfoo reads only when it grades: an invalid one is an error row, not a load error."""

import posixpath
import re
from contextlib import suppress
from typing import Any

from msgspec import Struct

from goesred.formats import ParseError, parse_yaml
from goesred.formats.values import decode_text
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE, VARIABLE_TEMPLATE, Reader, SkippedReferenceError
from goesred.languages.js_values import JS_WHITESPACE
from goesred.languages.template.renderer import UNKNOWN
from goesred.limits import LimitExceededError
from goesred.location import Location
from goesred.messages import Message

REFERENCE_PREFIXES = ("file://", "package:")
_LITERAL_PATH_FIX = Message("Name the file in a variable, as `file://…`, and use that variable as the value.")


class ScriptFile(Struct, frozen=True):
    path: str
    source: str
    function: str | None


class InvalidValue(Struct, frozen=True):
    """A value on which promptfoo errors when it grades."""

    reason: Message
    fix: Message = Message("Correct the file, or its path, which is relative to the config's directory.")


def link_file(reader: Reader, reference: str, location: Location) -> None:
    """Store a ScriptFile, a value, an InvalidValue or UNKNOWN in `suite.linked_files`."""
    if reference not in reader.suite.linked_files:
        reader.suite.linked_files[reference] = UNKNOWN
        script = SCRIPT_REFERENCE.fullmatch(reference)
        with suppress(SkippedReferenceError):
            content = _read_script(reader, script, location) if script else _read_value(reader, reference, location)
            reader.suite.linked_files[reference] = content


def _read_script(reader: Reader, reference: re.Match[str], location: Location) -> Any:
    with reader.ignore_unread():  # an unread script is assumed able to fail
        path = reader.resolve_path(reference[1], location)
        if not reader.has_file(path) or not reader.needs_cases:
            return UNKNOWN
        return ScriptFile(path, decode_text(reader.read_bytes(path, reference[0], location)), reference[2])


def _read_value(reader: Reader, reference: str, location: Location) -> Any:
    if VARIABLE_TEMPLATE.search(reference):
        return InvalidValue(
            Message(t"promptfoo does not substitute a test's variables into the path {reference}"), _LITERAL_PATH_FIX
        )
    path = reader.resolve_path(reference, location)
    extension = posixpath.splitext(path)[1]
    if not reader.has_file(path):
        reader.skip_if_generated(path, reference, location)
        return InvalidValue(Message(t"{path} does not exist"))
    if not reader.needs_cases:
        return UNKNOWN
    if extension == ".txt":
        return decode_text(reader.read_bytes(path, reference, location)).strip(JS_WHITESPACE)
    if extension not in (".json", ".yaml", ".yml"):
        return InvalidValue(Message(t"promptfoo reads a value only from a `.txt`, `.json` or `.yaml` file, not {path}"))
    try:
        return reader.documents.parse(parse_yaml, path, reader.read_bytes(path, reference, location))
    except ParseError as error:
        return InvalidValue(Message(t"in {path}, {error.reason}"))
    except LimitExceededError as error:
        raise reader.report_refusal(error) from None
