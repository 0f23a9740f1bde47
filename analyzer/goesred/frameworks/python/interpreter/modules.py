"""Interprets the top level of modules, and looks into the functions that are not interpreted."""

import ast
from collections.abc import Iterator

from goesred.frameworks.python.abstract.trace import Trace
from goesred.frameworks.python.abstract.values import (
    Class,
    Constant,
    Function,
    ListValue,
    Record,
    Reference,
    Scope,
    StepLimitError,
    Value,
)
from goesred.frameworks.python.interpreter.handlers import Handlers
from goesred.frameworks.python.interpreter.names import Module
from goesred.frameworks.python.project import Project
from goesred.frameworks.python.syntax import ParsedFile

_MAX_STEPS = 50_000  # for one test; the top level of a module gets one more for each of its characters


class Modules(Handlers):
    def __init__(self, project: Project | None) -> None:
        super().__init__(project)
        self.imported_reporters: list[Record] = []
        self._scopes: dict[str, Scope | None] = {}
        self._step_count = 0
        self._assertion_free: set[ast.AST] = set()

    def start_trace(self) -> Trace:
        self.trace, self._step_count = Trace(), 0
        return self.trace

    def count_step(self) -> None:
        self._step_count += 1
        if self._step_count > _MAX_STEPS:
            raise StepLimitError

    def execute_module(self, file: ParsedFile, name: str) -> Scope:
        """`name` is the value of `__name__`."""
        scope = self._scopes[file.path] = Scope(file, variables={"__name__": Constant(name)})
        self._step_count -= len(file.source.text)
        self.execute_block(scope, file.module.body)
        return scope

    def load_module(self, path: str) -> Scope | None:
        if path not in self._scopes:
            self._scopes[path] = None
            if self.project and path in self.project.importable_paths and (file := self.project.parse(path)):
                outer = self.trace, self._step_count
                try:
                    self.start_trace()
                    self.execute_module(file, path)
                    self.imported_reporters += self.trace.reporters
                except StepLimitError, RecursionError:
                    self._scopes[path] = None
                finally:
                    self.trace, self._step_count = outer
        return self._scopes[path]

    def contains_assertion(self, value: Value) -> bool:
        """Return whether `value` is repository code, or a list of it, that contains or calls an assertion."""
        stack, seen = [value, *(value.items if isinstance(value, ListValue) else ())], set()
        while stack:
            value = stack.pop()
            if isinstance(value, Record) and value.cls:
                value = value.cls
            if isinstance(value, Function) and value.receiver:
                stack.append(value.receiver)
            if (
                isinstance(value, Function | Class)
                and value.node not in seen
                and value.node not in self._assertion_free
            ):
                seen.add(value.node)
                if value.scope.file.summarize(value.node).has_assertion:
                    return True
                stack += self._list_used_values(value)
        self._assertion_free |= seen
        return False

    def is_metric_factory(self, function: Function) -> bool:
        """Return whether `function` uses a class of `deepeval.metrics`, and neither evaluates nor asserts."""
        summary = function.scope.file.summarize(function.node)
        if summary.has_evaluation or function.receiver or self.contains_assertion(function):
            return False
        values = self._list_used_values(function)
        return any(isinstance(value, Reference) and value.name.startswith("deepeval.metrics") for value in values)

    def _list_used_values(self, definition: Function | Class) -> Iterator[Value]:
        for name, *attributes in definition.scope.file.summarize(definition.node).used_names:
            if value := self.find_variable(definition.scope, name):
                yield self.read_attribute(value, attributes[0]) if attributes and isinstance(value, Module) else value
