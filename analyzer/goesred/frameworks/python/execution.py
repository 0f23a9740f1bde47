"""Interprets one test as pytest would run it, with its fixtures and setup methods."""

import ast
from collections.abc import Sequence
from itertools import product

from goesred.frameworks.python.abstract.trace import Site, Trace
from goesred.frameworks.python.abstract.values import (
    EXTERNAL_ORIGINS,
    Class,
    Constant,
    Function,
    ListValue,
    Origin,
    Record,
    Scope,
    StepLimitError,
    Value,
    get_text,
)
from goesred.frameworks.python.collection import Row, Test, list_marks
from goesred.frameworks.python.interpreter.calls import GENERATOR, Arguments, Interpreter
from goesred.frameworks.python.libraries.testing import get_mark

_SESSION_SETUP_FUNCTIONS = ("pytest_configure", "pytest_sessionstart", "setup_module", "setUpModule", "setup_function")
_SETUP_METHODS = ("setup_class", "setUpClass", "setup_method", "setUp", "asyncSetUp")
_TEARDOWN_METHODS = ("asyncTearDown", "tearDown", "teardown_method", "tearDownClass", "teardown_class")
_NON_CHECKING_FIXTURES = {
    "request", "monkeypatch", "mocker", "tmp_path", "tmp_path_factory", "tmpdir", "capsys", "capfd", "caplog",
    "pytestconfig", "record_property", "anyio_backend", "event_loop",
}  # fmt: skip
_OUTCOME_HOOKS = ("pytest_sessionfinish", "pytest_runtest_makereport", "pytest_runtest_call", "pytest_pyfunc_call")
_OUTCOME_NAMES = {"exitstatus", "outcome", "exit", "force_exception"}

type _Fixtures = dict[str, list[tuple[Function, bool]]]  # by name: the definitions, outermost first, and `autouse`


class TestRunner:
    def __init__(self, interpreter: Interpreter, scopes: Sequence[Scope]) -> None:
        """`scopes` are those of the `conftest.py` files, outermost first, then the suite's."""
        self._interpreter, self._scopes = interpreter, scopes
        self._fixtures: dict[Class | None, _Fixtures] = {}
        for scope, name in product(scopes, _SESSION_SETUP_FUNCTIONS):  # they may modify what the tests use
            if isinstance(function := scope.variables.get(name), Function):
                interpreter.start_trace()
                interpreter.call_function(function, {})
        hooks = (scope.variables.get(name) for scope in scopes for name in _OUTCOME_HOOKS)
        self._has_outcome_hook = any(self._can_decide_outcome(hook) for hook in hooks if isinstance(hook, Function))

    def execute_test(self, test: Test, row: Row) -> Trace:
        interpreter, node = self._interpreter, test.function.node
        fixtures, trace = self._get_fixtures(test.cls), interpreter.start_trace()
        site = Site(test.function.scope.file.path, node)
        instance = trace.mark_local(Record("instance", "self", {}, test.cls)) if test.cls else None
        values = _FixtureValues(interpreter, fixtures, instance, dict(row.arguments))
        try:
            for name, definitions in fixtures.items():
                if any(is_autouse for _, is_autouse in definitions):
                    values.get_value(name)
            trace.evaluation_site = None  # an autouse fixture makes no test a case
            self._call_methods(site, instance, _SETUP_METHODS)
            for mark in test.marks:
                for name in filter(None, map(get_text, mark.fields.values())) if mark.name == "usefixtures" else ():
                    values.get_value(name)
            function, arguments = values.bind_function(test.function)
            trace.dropped.clear()
            _mark_shared(instance)
            result = interpreter.call_function(function, arguments)
            trace.dropped |= result.origins
            if result.origins and not all(map(get_mark, test.function.decorators)):
                trace.record_unread_call("decorator", result.origins)
            dropped = trace.dropped.copy()
            self._call_methods(site, instance, _TEARDOWN_METHODS)
            trace.dropped = dropped
        except StepLimitError:
            trace.checks.clear()
            trace.answers.clear()
            trace.record_unread_call(test.function.scope.file.digest, EXTERNAL_ORIGINS, contains_assertion=True)
        if any(mark.name == "langsmith" for mark in test.marks + row.marks):
            trace.record_evaluation(site)
        trace.has_other_check |= self._has_outcome_hook
        return trace

    def _call_methods(self, site: Site, instance: Record | None, names: Sequence[str]) -> None:
        for name in names:
            if instance and instance.cls and isinstance(instance.cls.find_member(name), Function):
                method = self._interpreter.read_attribute(instance, name)
                self._interpreter.invoke(site, method, EXTERNAL_ORIGINS)

    def _can_decide_outcome(self, hook: Function) -> bool:
        names = {
            node.attr
            for node in ast.walk(hook.node)
            if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
        }
        calls = {name[-1] for name in hook.scope.file.summarize(hook.node).used_names if len(name) > 1}
        return not _OUTCOME_NAMES.isdisjoint(names | calls - {"outcome"}) or self._interpreter.contains_assertion(hook)

    def _get_fixtures(self, cls: Class | None) -> _Fixtures:
        if cls not in self._fixtures:
            fixtures = self._fixtures[cls] = {}
            for scope in (*self._scopes, *(ancestor.scope for ancestor in reversed(cls.ancestors if cls else []))):
                for name, variable in list(scope.variables.items()):
                    function = self._interpreter.resolve_import(variable)
                    marks = list_marks(function.decorators) if isinstance(function, Function) else []
                    for mark in marks:
                        if mark.name == "fixture" and isinstance(function, Function):
                            autouse = mark.fields.get("autouse", Constant(False))
                            is_autouse = not isinstance(autouse, Constant) or bool(autouse.value)
                            fixtures.setdefault(get_text(mark.fields.get("name")) or name, []).append(
                                (function, is_autouse)
                            )
        return self._fixtures[cls]


class _FixtureValues:
    """The fixtures of one test, each set up once."""

    def __init__(
        self, interpreter: Interpreter, fixtures: _Fixtures, instance: Record | None, values: dict[str, Value]
    ) -> None:
        self._interpreter, self._fixtures, self._instance, self._values = interpreter, fixtures, instance, values
        self._depths: dict[str, int] = {}  # a fixture that requests its own name gets the one that it overrides

    def get_value(self, name: str) -> Value:
        if name in self._values:
            return self._values[name]
        trace, depth = self._interpreter.trace, self._depths.get(name, 0) + 1
        definitions, self._depths[name] = self._fixtures.get(name, []), depth
        if depth > len(definitions):
            trace.has_other_check |= name not in _NON_CHECKING_FIXTURES  # a plugin's fixture may check on teardown
            value = Value(name, frozenset([Origin(name)]))
        else:
            function, arguments = self.bind_function(definitions[-depth][0])
            parameters = next(
                filter(None, (mark.fields.get("params") for mark in list_marks(function.decorators))), None
            )
            if parameters and not parameters.origins:  # so an answer that is one of them is a literal
                arguments["request"] = Record("instance", "request", {"param": Value(name)})
            value = self._interpreter.call_function(function, arguments)
            if isinstance(value, ListValue) and value.key == GENERATOR:
                value = value.items[0] if len(value.items) == 1 else Value(name, value.origins | EXTERNAL_ORIGINS)
            _mark_shared(value)
        self._values[name] = value
        return value

    def bind_function(self, function: Function) -> tuple[Function, Arguments]:
        names = [item.arg for item in (*function.node.args.args, *function.node.args.kwonlyargs)]
        if self._instance and function.is_method and not function.has_decorator("builtins.staticmethod"):
            function, names = function.bind(self._instance), names[1:]
        patch_count = sum(item.key.startswith(("unittest.mock.patch", "mock.patch")) for item in function.decorators)
        # `patch` supplies arguments by position. Those that it takes from a fixture's name stay unknown.
        requested = [name for index, name in enumerate(names) if index >= patch_count or name in self._fixtures]
        return function, {name: self.get_value(name) for name in requested if name not in function.defaults}


def _mark_shared(value: Value | None) -> None:
    """The teardown of a fixture, and other tests, can read what a test stores in `value`."""
    stack = [value]
    while stack:
        if isinstance(value := stack.pop(), ListValue | Record) and value.owner is not None:
            value.owner = None
            stack += value.items if isinstance(value, ListValue) else value.fields.values()
