"""Reduces a test file to the tests that name other files, for a suite of which only the dependencies are needed."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

from msgspec.structs import replace

from goesred.formats import MappingNode, ParseError, SequenceNode
from goesred.formats.cache import DocumentCache
from goesred.formats.values import create_sequence
from goesred.frameworks.promptfoo.rows import TableTests
from goesred.patterns import compile_lazily

_FILE_PREFIXES = ("file://", "python:")
# A `file://` or `$ref` value, the path of a test, or a `vars` value that is not a mapping.
_POSSIBLE_REFERENCE = compile_lazily(
    rb"""file:|python:\S+\.py|\$ref|\.ya?ml|\.json|vars["']?:(?:\s*+-\s|[ \t]*+[^{#\r\n])"""
)


def parse_referencing_tests(
    path: str, data: bytes, documents: DocumentCache, parser: Callable[..., Any], *options: object
) -> Any:
    """Return `parser(path, data, *options)` without the tests that add no dependency; None if none can add one."""
    if not path.lower().endswith(".xlsx") and not (
        b"file:" in data if path.endswith(".csv") else _POSSIBLE_REFERENCE.search(data)
    ):
        return None
    try:
        document = documents.parse(parser, path, data, *options)
    except ParseError as error:
        document = error.partial_result
    if isinstance(document, TableTests):
        return replace(document, tests=select_referencing_tests(document.tests))
    # A `$ref` may address the items by index.
    return (
        select_referencing_tests(document) if isinstance(document, SequenceNode) and b"$ref" not in data else document
    )


def select_referencing_tests(tests: SequenceNode) -> SequenceNode:
    """Return the first test that makes each reference."""
    selected = create_sequence(tests.source, tests.offset, tests.line, tests.end_line, [])
    known_references: set[Hashable] = set()
    for test, line in zip(tests, tests.lines, strict=True):
        references = set(_find_references(test, ""))
        if not isinstance(test, MappingNode) or "path" in test:
            references.add(repr(test))
        elif not isinstance(test.get("vars", {}), dict):
            references.add(repr(test["vars"]))
        if not references <= known_references:
            known_references |= references
            selected.append(test)
            selected.lines.append(line)
    return selected


def _find_references(value: Any, key_path: str) -> Iterator[Hashable]:
    if isinstance(value, dict):
        for key, child in value.items():
            if key_path == ".provider" and key.startswith(_FILE_PREFIXES):
                yield key_path, key
            if type(child) is not str or child.startswith(_FILE_PREFIXES):
                yield from _find_references(child, f"{key_path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _find_references(item, key_path)
    elif isinstance(value, str) and value.startswith(_FILE_PREFIXES):
        yield key_path, value
