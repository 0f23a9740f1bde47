"""Finds the tests that pytest collects from a module."""

import ast
import posixpath
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import product
from math import prod

from msgspec import Struct

from goesred.frameworks.python.abstract.values import (
    Choice,
    Class,
    Constant,
    Function,
    ListValue,
    Origin,
    Record,
    Scope,
    Value,
    get_text,
    list_elements,
)
from goesred.frameworks.python.interpreter.calls import Interpreter
from goesred.frameworks.python.libraries.testing import get_mark
from goesred.frameworks.python.settings import Settings, matches_name
from goesred.frameworks.python.syntax import get_definition_location
from goesred.limits import MAX_CASES, LimitExceededError
from goesred.location import Location


class Row(Struct, frozen=True):
    """One set of arguments from `parametrize`."""

    arguments: dict[str, Value]
    marks: list[Record]
    is_computed: bool = False  # it represents an unknown number of rows


class Test(Struct, frozen=True):
    names: tuple[str, ...]  # of its classes, then its own
    function: Function
    cls: Class | None
    marks: list[Record]  # including those of its classes and module
    replaced_at: Location | None = None  # the later definition that has the same name

    @property
    def location(self) -> Location:
        assert not isinstance(self.function.node, ast.Lambda)
        return get_definition_location(self.function.scope.file.path, self.function.node)

    def iter_rows(self) -> Iterator[Row]:
        tables = [_list_rows(mark) for mark in self.marks if mark.name == "parametrize"]
        if prod(map(len, tables)) > MAX_CASES:
            reason = f"`parametrize` exceeds the limit of {MAX_CASES:,} cases"
            raise LimitExceededError(reason, self.location.file, self.location.line)
        for rows in product(*tables):
            arguments = {**row.arguments for row in rows}
            yield Row(arguments, [*row.marks for row in rows], any(row.is_computed for row in rows))


def list_marks(values: Sequence[Value | None]) -> list[Record]:
    """Each of `values` may be a mark or a list of marks."""
    items = (*(value.items if isinstance(value, ListValue) else [value]) for value in values if value)
    return list(filter(None, map(get_mark, items)))


def is_ignored_by(conftest: Scope, path: str) -> bool:
    """Return whether an unconditional `collect_ignore` or `collect_ignore_glob` of `conftest` matches `path`."""
    relative_path = path.removeprefix(posixpath.dirname(conftest.file.path)).lstrip("/")
    lists = map(conftest.variables.get, ("collect_ignore", "collect_ignore_glob"))
    items = (
        *value.items for value in lists if isinstance(value, ListValue) and value.is_exact and not value.condition_depth
    )
    patterns = map(posixpath.normpath, filter(None, map(get_text, items)))
    return any(fnmatchcase(relative_path, pattern) or relative_path.startswith(f"{pattern}/") for pattern in patterns)


def is_unittest_class(cls: Class) -> bool:
    return any(base.endswith("TestCase") for base in cls.external_bases)


def collect_tests(interpreter: Interpreter, module: Scope, settings: Settings) -> Iterator[Test]:
    def collect(scopes: list[Scope], names: tuple[str, ...], cls: Class | None, marks: list[Record]) -> Iterator[Test]:
        variables = {**scope.variables for scope in reversed(scopes)}
        if isinstance(flag := variables.get("__test__"), Constant) and not flag.value:
            return
        body = (cls.node if cls else module.file.module).body
        marks = list_marks([scope.variables.get("pytestmark") for scope in scopes]) + marks
        members = [(name, item, None) for name, value in variables.items() for item in _list_alternatives(value)]
        for name, member, location in [*members, *_find_replaced(interpreter, scopes[0], body)]:
            if isinstance(member, Function) and matches_name(name, settings.python_functions):
                own_marks = list_marks(member.decorators[::-1])
                if not isinstance(member.node, ast.Lambda) and all(mark.name != "fixture" for mark in own_marks):
                    yield Test((*names, name), member, cls, own_marks + marks, location)
            elif isinstance(member, Class) and _is_collected_class(name, member, settings) and name not in names:
                class_marks = [*list_marks(ancestor.decorators) for ancestor in member.ancestors] + marks
                yield from collect([item.scope for item in member.ancestors], (*names, name), member, class_marks)

    return collect([module], (), None, [])


def _is_collected_class(name: str, cls: Class, settings: Settings) -> bool:
    return is_unittest_class(cls) or (matches_name(name, settings.python_classes) and not cls.find_member("__init__"))


def _list_alternatives(value: Value) -> Iterator[Value]:
    while isinstance(value, Choice):
        yield value.then
        value = value.otherwise
    yield value


def _find_replaced(
    interpreter: Interpreter, scope: Scope, body: list[ast.stmt]
) -> Iterator[tuple[str, Value, Location]]:
    """Yield each function of `body` that a later one replaces before anything can refer to it."""
    indexes: dict[str, int] = {}
    for index, node in enumerate(body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            start, indexes[node.name] = indexes.get(node.name, index), index
            earlier = body[start]
            if earlier is not node and isinstance(earlier, ast.FunctionDef | ast.AsyncFunctionDef):
                used_names = (scope.file.summarize(item).used_names for item in body[start + 1 : index + 1])
                if all((node.name,) not in names for names in used_names):
                    location = get_definition_location(scope.file.path, node)
                    yield node.name, interpreter.create_function(scope, earlier), location


def _list_rows(mark: Record) -> list[Row]:
    names_value = mark.fields.get(0) or mark.fields.get("argnames") or Value("")
    values = mark.fields.get(1) or mark.fields.get("argvalues") or Value("")
    if (text := get_text(names_value)) is not None:
        names = [name.strip() for name in text.split(",") if name.strip()]
    else:
        names = [get_text(item) or "" for item in list_elements(names_value)]
    if "indirect" in mark.fields:  # fixtures supply the arguments
        return [Row({}, [], is_computed=True)]
    if isinstance(values, Record) and values.kind == "dataset" and values.is_exact:
        values = values.fields["test_cases"]
    if not (isinstance(values, ListValue) and values.is_exact):
        return [Row(_create_unknown_arguments(names, values), [], is_computed=True)]
    rows = []
    for item in values.items:
        marks, arguments = [], [item] if text is not None and len(names) == 1 else list_elements(item)
        if isinstance(item, Record) and item.kind == "mark":
            marks = list_marks([item, item.fields.get("marks")])
            arguments = [value for key, value in item.fields.items() if isinstance(key, int)]
        is_aligned = len(arguments) == len(names)
        rows.append(
            Row(
                dict(zip(names, arguments, strict=True)) if is_aligned else _create_unknown_arguments(names, item),
                marks,
            )
        )
    return rows


def _create_unknown_arguments(names: list[str], source: Value) -> dict[str, Value]:
    """The arguments are literals if `source` is computed from literals alone."""
    return {name: Value(name, frozenset([Origin(name)] if source.origins else [])) for name in names}
