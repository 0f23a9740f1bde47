"""Replaces `$ref` and `file://` with their targets. An unreadable target becomes UNKNOWN."""

import posixpath
import re
from collections.abc import Callable
from typing import Any
lazy from urllib.parse import unquote

from goesred.formats import MappingNode, SequenceNode, parse_json, parse_yaml
from goesred.formats.values import create_sequence
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE, VARIABLE_TEMPLATE, Reader, SkippedReferenceError
from goesred.languages.template.renderer import UNKNOWN
from goesred.limits import CYCLE_REASON, EXPANSION_REASON, MAX_EXPANDED_BYTES, LimitExceededError
from goesred.location import Location
from goesred.messages import Message
from goesred.repository.globs import is_glob

Node = MappingNode | SequenceNode


def _map_values(node: Node, replace: Callable[[Any, Any], Any]) -> Node:
    """Return `node` with each value replaced by `replace(key or index, value)`, or `node` itself if none changes."""
    if isinstance(node, MappingNode):
        items = [(key, replace(key, value)) for key, value in node.items()]
        return node if all(node[key] is value for key, value in items) else node.with_items(items)
    values = [replace(index, value) for index, value in enumerate(node)]
    return node if all(a is b for a, b in zip(node, values, strict=True)) else node.with_items(values)


def dereference(reader: Reader, document: Any) -> Any:
    if not isinstance(document, Node) or "$ref" not in document.source.text:
        return document
    try:
        return _Dereferencer(reader, document).visit(document, document)
    except LimitExceededError as error:
        raise reader.report_refusal(error) from None


class _Dereferencer:
    def __init__(self, reader: Reader, document: Node) -> None:
        self.reader, self.document = reader, document
        self.results: dict[int, tuple[Any, int] | None] = {}  # result and size, by node; None while it is open
        self.size = 0

    def visit(self, value: Any, root: Node) -> Any:
        if not isinstance(value, Node):
            self.size += len(value) + 8 if isinstance(value, str) else 8
            return value
        if id(value) in self.results:
            cached = self.results[id(value)]
            self.size += cached[1] if cached else 0
            if cached is None or self.size > MAX_EXPANDED_BYTES:
                raise LimitExceededError(EXPANSION_REASON if cached else CYCLE_REASON, value.source.path, value.line)
            return cached[0]
        self.results[id(value)] = None
        before = self.size
        self.size += 8
        # promptfoo does not dereference the JSON Schemas of tools.
        result: Any = _map_values(value, lambda key, child: child if key == "parameters" else self.visit(child, root))
        if isinstance(result, MappingNode) and isinstance(result.get("$ref"), str):
            try:
                result = self._resolve_reference(result, root)
            except SkippedReferenceError:
                result = UNKNOWN
        self.results[id(value)] = result, self.size - before
        return result

    def _resolve_reference(self, node: MappingNode, root: Any) -> Any:
        reference, location = node["$ref"], node.get_location("$ref")
        file, hash_sign, pointer = reference.partition("#")
        if (pointer and not pointer.startswith("/")) or not (file or hash_sign):
            return node
        if file.startswith("file://") and not file.startswith("file:///"):
            reason = Message(t"`$ref` reads {reference} as an absolute path")
            raise self.reader.report_load_error(location, reason, Message("Remove `file://`."))
        if file:
            directories = (
                self.reader.working_directories if root is self.document else [posixpath.dirname(location.file)]
            )
            paths = [self.reader.resolve_path(file, location, directory) for directory in directories]
            path = next(filter(self.reader.has_file, paths), paths[0])
            root = self.reader.parse_file(parse_yaml, path, reference, location)
        target = root
        for segment in pointer.split("/")[1:]:
            if isinstance(target, MappingNode) and "$ref" in target:
                target = self.visit(target, root)
            segment = unquote(segment).replace("~1", "/").replace("~0", "~")
            if isinstance(target, MappingNode) and segment in target:
                target = target[segment]
            elif (
                isinstance(target, SequenceNode)
                and segment.isdecimal()
                and len(segment) < 9
                and int(segment) < len(target)
            ):
                target = target[int(segment)]
            elif target is not UNKNOWN:
                fix = Message("Correct the pointer. `#/…` starts at the top of the file in which it is written.")
                raise self.reader.report_load_error(location, Message(t"`$ref` {reference} points at nothing"), fix)
        target = self.visit(target, root)
        if len(node) == 1 or not isinstance(target, MappingNode):
            return target
        extended = node.with_items(node.items())
        extended.merge_missing(target)
        return extended


def inline_files(reader: Reader, document: Any) -> Any:
    """Replace each `file://` of a test file with its content, except in `vars` and for some scripts."""
    if not isinstance(document, Node) or "file:" not in document.source.text:
        return document
    results: dict[int, Node] = {}

    def visit(node: Node) -> Node:
        def replace(key: Any, value: Any) -> Any:
            if key == "vars":
                return value
            if isinstance(value, Node):
                return visit(value)
            if not isinstance(value, str) or not value.startswith("file://"):
                return value
            try:
                if (script := SCRIPT_REFERENCE.fullmatch(value)) and not _is_inlined(reader, node, key, script):
                    return value
                # No variable is defined yet, so each renders as nothing.
                return load_file(reader, VARIABLE_TEMPLATE.sub("", value), node.get_location(key))
            except SkippedReferenceError:
                return UNKNOWN

        if id(node) not in results:
            results[id(node)] = _map_values(node, replace)
        return results[id(node)]

    return visit(document)


def _is_inlined(reader: Reader, node: Node, key: Any, script: re.Match[str]) -> bool:
    """Whether a script that affects a verdict is replaced by its source text. A missing one stays a reference."""
    if script[2] or not isinstance(node, MappingNode) or key not in ("value", "transform", "assertScoringFunction"):
        return False
    if key == "value" and node.get("type") in ("javascript", "python"):
        return False
    return reader.has_file(reader.resolve_path(script[1], node.get_location(key)))


def load_file(reader: Reader, reference: str, location: Location) -> Any:
    """Return the data or text of a file. For a glob, return one list with the items of all its matches."""
    paths = reader.find_paths(reference, location)
    if not paths:
        raise reader.report_load_error(
            location, Message(t"{reference} matches no file"), Message("Correct the pattern.")
        )
    contents = [_read_content(reader, path, reference, location) for path in paths]
    if not is_glob(reference) or reader.resolve_path(reference, location) in paths:
        return contents[0]
    items = create_sequence(
        reader.suite.dependencies.sources[location.file],
        -location.line,
        location.line,
        location.line,
        [],
    )
    for content in contents:
        items.extend(content if isinstance(content, SequenceNode) else [] if content is None else [content])
    items.lines = [location.line] * len(items)
    return items


def _read_content(reader: Reader, path: str, reference: str, location: Location) -> Any:
    extension = posixpath.splitext(path)[1]
    if extension in (".json", ".yaml", ".yml"):
        return reader.parse_file(parse_json if extension == ".json" else parse_yaml, path, reference, location)
    text = reader.read_text(path, reference, location)
    return UNKNOWN if extension == ".csv" else text
