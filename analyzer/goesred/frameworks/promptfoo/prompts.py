"""The prompts of a config: their names, for filters, and their text where it can be read."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from goesred.formats import MappingNode, SequenceNode
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE, Reader, SkippedReferenceError
from goesred.frameworks.promptfoo.suite import Prompt
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.messages import Message
from goesred.patterns import compile_lazily
from goesred.repository.globs import is_glob

_TEMPLATE_FILES = (".txt", ".md", ".j2", ".json", ".jsonl", ".yaml", ".yml")
_SEPARATOR = compile_lazily(r"^[ \t]*---[ \t]*\r?$", re.MULTILINE)
_EXTERNAL_PREFIXES = ("exec:", "portkey://", "langfuse://", "helicone://", "$")
_UNKNOWN_PROMPT = Prompt(None, None)


def read_prompts(reader: Reader, config: MappingNode, directory: str) -> Iterator[Prompt]:
    value, location = config.get("prompts"), config.get_location("prompts")
    if isinstance(value, SequenceNode):
        for index, item in enumerate(value):
            yield from _read_item(reader, item, value.get_location(index), directory)
    elif isinstance(value, MappingNode):
        for raw, label in value.items():
            yield from _read_reference(reader, raw, (str(label),), value.get_location(raw), directory)
    else:
        yield from _read_item(reader, value or "{{prompt}}", location, directory)


def _read_item(reader: Reader, item: Any, location: Location, directory: str) -> list[Prompt]:
    if isinstance(item, str):
        return _read_reference(reader, item, (), location, directory)
    if isinstance(item, MappingNode) and (isinstance(item.get("raw"), str) or isinstance(item.get("label"), str)):
        raw = item.get("raw") or item.get("id")
        names = tuple(str(item[key]) for key in ("label", "id") if key in item)
        return _read_reference(reader, raw, names, location, directory) if isinstance(raw, str) else [_UNKNOWN_PROMPT]
    if item is not UNKNOWN and not (isinstance(item, MappingNode) and UNKNOWN in item.values()):
        fix = Message("Quote a prompt that contains `: `, or give the mapping a `label`.")
        reader.report_load_error(location, Message("a prompt is neither text nor a mapping with `raw` or `label`"), fix)
    return [_UNKNOWN_PROMPT]


def _read_reference(
    reader: Reader, raw: str, names: tuple[str, ...], location: Location, directory: str
) -> list[Prompt]:
    if raw.startswith(_EXTERNAL_PREFIXES) or SCRIPT_REFERENCE.fullmatch(raw):
        return [_UNKNOWN_PROMPT]
    if not raw.startswith("file://") and (re.search(r"\s", raw) or not raw.endswith(_TEMPLATE_FILES)):
        return [Prompt((*names, raw), raw)]
    with reader.ignore_unread(), suppress(SkippedReferenceError):
        paths = reader.find_paths(raw, location, directory)
        prompts = [prompt for path in paths for prompt in _read_file(reader, path, raw, names, location)]
        return prompts or [_UNKNOWN_PROMPT]
    return [_UNKNOWN_PROMPT]


def _read_file(reader: Reader, path: str, raw: str, names: tuple[str, ...], location: Location) -> list[Prompt]:
    if path.endswith(".csv"):
        reader.require_file(path, raw, location)
    if not path.endswith(_TEMPLATE_FILES):
        return [_UNKNOWN_PROMPT]
    text = reader.read_text(path, raw, location).removeprefix("\ufeff")
    parts = [part.strip() for part in _SEPARATOR.split(text)] if path.endswith(".txt") else [text]
    if path.endswith(".txt") and not any(parts) and not is_glob(raw):
        raise reader.report_load_error(
            location, Message(t"{path} contains no prompt"), subject=f"{path} holds no prompt"
        )
    # The label starts with the file's path relative to promptfoo's working directory.
    paths = (raw, raw.removeprefix("file://"), path, posixpath.relpath(path, reader.base_directory or "."))
    return [Prompt((*names, *paths, *(f"{name}: {part}" for name in paths)), part) for part in parts if part]
