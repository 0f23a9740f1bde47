"""`try`, `with` and `raise`, and the checks that they swallow."""

import ast
from abc import abstractmethod
from collections.abc import Sequence

from goesred.frameworks.python.abstract.trace import IN_HANDLER, Call, Check, Site
from goesred.frameworks.python.abstract.values import (
    NO_RETURN,
    NONE,
    Class,
    Condition,
    ListValue,
    Operation,
    Reference,
    Scope,
    Value,
)
from goesred.frameworks.python.interpreter.statements import Statements
from goesred.frameworks.python.libraries.standard import exit_process
from goesred.frameworks.python.libraries.testing import FAILED, get_mark, skip_test
from goesred.frameworks.python.syntax import get_location
from goesred.location import Location

_BASE_EXCEPTION = Reference("builtins.BaseException", "BaseException")


class Handlers(Statements):
    @abstractmethod
    def create_call(self, site: Site) -> Call: ...

    def execute_handling_statement(self, scope: Scope, node: ast.stmt) -> bool:
        if isinstance(node, ast.Try | ast.TryStar):
            return self._execute_try(scope, node)
        if isinstance(node, ast.With | ast.AsyncWith):
            return self._execute_with(scope, node, node.items)
        assert isinstance(node, ast.Raise)
        site = Site(scope.file.path, node)
        match self.evaluate(scope, node.exc):
            case Operation("SystemExit", operands):
                exit_process(self.create_call(site), operands[0] if operands else NONE)
            case exception if exception.key.startswith(("unittest.SkipTest", "pytest.skip.Exception")):
                return skip_test(self.create_call(site)) is NO_RETURN
            case exception if exception is not NO_RETURN:
                is_assertion = exception.key.startswith("AssertionError")
                self.trace.record_failure("raise", site, "AssertionError" if is_assertion else "Exception")
        return True

    def _execute_try(self, scope: Scope, node: ast.Try | ast.TryStar) -> bool:
        trace, check_count = self.trace, len(self.trace.checks)
        types = [self.evaluate(scope, handler.type) if handler.type else _BASE_EXCEPTION for handler in node.handlers]
        is_import_guard = not scope.parent and any(isinstance(item, ast.Import | ast.ImportFrom) for item in node.body)
        # Imports are assumed to work.
        handlers = [
            (handler, caught)
            for handler, caught in zip(node.handlers, types, strict=True)
            if caught.key not in ("ImportError", "ModuleNotFoundError")
        ]
        always_jumps = self.execute_block(
            scope, node.body, *([Condition(Value("try"))] if handlers and not is_import_guard else ())
        )
        if is_import_guard and len(trace.checks) == check_count:
            handlers = []
        checks, unrecorded = trace.checks[check_count:], set(self._list_unrecorded_checks(check_count))
        for handler, caught in handlers:
            before = trace.effect_count, len(trace.checks)
            if handler.name:
                scope.variables[handler.name] = Value(
                    "exception", frozenset().union(*(item.origins for item in checks))
                )
            always_jumps &= self.execute_block(scope, handler.body, Condition(IN_HANDLER))
            if before == (trace.effect_count, len(trace.checks)) and not node.orelse:
                location = Location(scope.file.path, handler.lineno, get_location(scope.file.path, node).span)
                _swallow_checks([check for check in checks if check in unrecorded], [caught], location)
            checks = [check for check in checks if _catches(caught, check) is False]
        self.execute_block(scope, node.orelse, *([Condition(Value("else"))] if handlers else ()))
        return self.execute_block(scope, node.finalbody) or always_jumps

    def _execute_with(self, scope: Scope, node: ast.With | ast.AsyncWith, items: Sequence[ast.withitem]) -> bool:
        if not items:
            return self.execute_block(scope, node.body)
        trace, manager = self.trace, self.evaluate(scope, items[0].context_expr)
        if target := items[0].optional_vars:
            self.assign_target(
                scope, target, manager if isinstance(manager, Reference) else Operation("enter", manager)
            )
        trace.dropped |= manager.origins  # its `__exit__` may check
        trace.has_other_check |= self.contains_assertion(manager)
        mark, check_count = get_mark(manager), len(trace.checks)
        if mark is None or mark.name not in ("suppress", "raises"):
            return self._execute_with(scope, node, items[1:])
        with trace.assume(Condition(Value(mark.name))):
            self._execute_with(scope, node, items[1:])
        site = Site(scope.file.path, node)
        if mark.name == "suppress":
            _swallow_checks(self._list_unrecorded_checks(check_count), list(mark.fields.values()), site.location)
        else:
            expected = Operation("raises", mark, *(check.condition.value for check in trace.checks[check_count:]))
            del trace.checks[check_count:]
            trace.require("raises", site, Condition(expected))
        return False

    def _list_unrecorded_checks(self, start: int) -> list[Check]:
        """Return the checks from index `start` after which nothing can record that they passed."""
        return self.trace.checks[max(start, self.trace.checks_before_effect) :]


def _swallow_checks(checks: list[Check], types: list[Value], location: Location) -> None:
    for check in checks:
        if any(_catches(caught, check) for caught in types):
            check.swallowed_at = check.swallowed_at or location


def _catches(caught: Value, check: Check) -> bool | None:
    """Return whether `except caught` catches the failure of `check`; None if that is unknown."""
    if isinstance(caught, ListValue):
        results = {_catches(item, check) for item in caught.items}
        return True in results or (None if None in results else False)
    if caught.key == "BaseException" or caught.key == check.exception:
        return True
    if caught.key == "Exception":
        return check.exception not in (FAILED, "SystemExit")
    return False if isinstance(caught, Reference | Class) and check.exception == "AssertionError" else None
