"""Statements, except those that handle exceptions."""

import ast
from abc import abstractmethod
from collections.abc import Sequence

from goesred.frameworks.python.abstract.trace import Site
from goesred.frameworks.python.abstract.values import (
    EXTERNAL_ORIGINS,
    NO_RETURN,
    Class,
    Condition,
    Constant,
    ListValue,
    Operation,
    Scope,
    Value,
)
from goesred.frameworks.python.interpreter.expressions import Expressions
from goesred.frameworks.python.libraries.containers import store_member
from goesred.frameworks.python.syntax import walk_statements

RETURNED = "<returned>"  # the variable of a function's scope that lists its results, with a guard for each


class Statements(Expressions):
    @abstractmethod
    def execute_handling_statement(self, scope: Scope, node: ast.stmt) -> bool: ...

    @abstractmethod
    def contains_assertion(self, value: Value) -> bool: ...

    def execute_block(self, scope: Scope, nodes: Sequence[ast.stmt], *conditions: Condition) -> bool:
        """Return whether control always leaves the block by a jump."""
        with self.trace.assume(*conditions):
            return any(self._execute_statement(scope, node) for node in nodes)

    def _execute_statement(self, scope: Scope, node: ast.stmt) -> bool:
        trace = self.trace
        match node:
            case ast.Expr(expression):
                value = self.evaluate(scope, expression)
                trace.dropped |= value.origins
                return value is NO_RETURN
            case ast.Assign(targets, expression):
                self._assign(scope, targets, self.evaluate(scope, expression))
            case ast.AnnAssign(target, _, ast.expr() as expression):
                self._assign(scope, [target], self.evaluate(scope, expression))
            case ast.AugAssign(target, binary, expression):
                old, operand = self.evaluate(scope, target), self.evaluate(scope, expression)
                self._assign(scope, [target], self.apply_operator(scope, node, binary, old, operand))
                if isinstance(old, ListValue):  # modified in place, which its aliases see
                    store_member(trace, old, None, operand)
            case ast.Delete(targets):
                self._assign(scope, targets, Value("deleted"))
            case ast.Assert(ast.Constant(value=False | 0)):
                trace.record_failure("assert", Site(scope.file.path, node), "AssertionError")
            case ast.Assert(test):
                trace.require("assert", Site(scope.file.path, node), Condition(self.evaluate(scope, test)))
            case ast.Import() | ast.ImportFrom():
                self.bind_imports(scope, node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                function = self.create_function(scope, node)
                # A decorator may register a local function, for other code to call.
                is_local = scope.parent is not None and not scope.is_class_body
                trace.has_other_check |= is_local and bool(function.decorators) and self.contains_assertion(function)
                self.write_variable(scope, node.name, function)
            case ast.ClassDef():
                self._define_class(scope, node)
            case ast.If():
                return self._execute_if(scope, node)
            case ast.For() | ast.AsyncFor() | ast.While():
                self._execute_loop(scope, node)
            case ast.Match():
                self._execute_match(scope, node)
            case ast.Return(expression):
                value = self.evaluate(scope, expression)
                results = scope.variables.setdefault(RETURNED, ListValue(()))
                assert isinstance(results, ListValue)
                guards = trace.conditions[scope.condition_depth :]
                results.items.append(value)
                results.guards.append(
                    next((item for item in guards[::-1] if item.value.origins), Condition(Value("?")))
                )
                trace.record_jump()
                return True
            case ast.Break() | ast.Continue():
                trace.record_jump()
                return True
            case ast.Global(names) | ast.Nonlocal(names):
                scope.outer_names.update(names)
            case ast.Try() | ast.TryStar() | ast.With() | ast.AsyncWith() | ast.Raise():
                return self.execute_handling_statement(scope, node)
        return False

    def _assign(self, scope: Scope, targets: Sequence[ast.expr], value: Value) -> None:
        self.trace.record_effect()
        for target in targets:
            self.assign_target(scope, target, value)
            if isinstance(target, ast.Name) and target.id == "_":
                self.trace.dropped |= value.origins

    def _define_class(self, scope: Scope, node: ast.ClassDef) -> None:
        body = Scope(scope.file, scope, len(self.trace.conditions), is_class_body=True)
        bases, decorators = (
            [self.evaluate(scope, item) for item in items] for items in (node.bases, node.decorator_list)
        )
        self.execute_block(body, node.body)
        self.write_variable(scope, node.name, Class(node, body, bases, decorators))

    def _execute_if(self, scope: Scope, node: ast.If) -> bool:
        value = self.evaluate(scope, node.test)
        # Only these are decided: other code can change a flag, and a conditional check is assumed to run.
        match node.test, value:
            case ast.Constant(constant), _:
                return self.execute_block(scope, node.body if constant else node.orelse)
            case ast.Compare(ast.Name("__name__")), Operation("==", [Constant() as name, Constant() as expected]):
                return self.execute_block(scope, node.body if name.value == expected.value else node.orelse)
        condition, self.trace.branch_sites[value] = Condition(value), Site(scope.file.path, node)
        body_jumps = self.execute_block(scope, node.body, condition)
        else_jumps = self.execute_block(scope, node.orelse, negation := condition.negate())
        if body_jumps != else_jumps:  # the rest of the enclosing block runs only after the other branch
            self.trace.conditions.append(negation if body_jumps else condition)
        return body_jumps and else_jumps

    def _execute_loop(self, scope: Scope, node: ast.For | ast.AsyncFor | ast.While) -> None:
        may_break = any(isinstance(item, ast.Break) for item in walk_statements(node))
        if isinstance(node, ast.While):
            self._invalidate_loop_variables(scope, node)
            self.execute_block(scope, node.body, Condition(self.evaluate(scope, node.test)))
        else:
            iterable = self.evaluate(scope, node.iter)
            with self.trace.assume(*([Condition(Value("loop"))] if may_break else ())):
                for is_representative in self.iterate(scope, node.target, iterable):
                    if is_representative:
                        self._invalidate_loop_variables(scope, node)
                    check_count = len(self.trace.checks)
                    self.execute_block(scope, node.body)
                    if is_representative and len(self.trace.checks) > check_count:
                        self.trace.iterable_keys.add(iterable.key)
        self.execute_block(scope, node.orelse, Condition(Value("no break")))

    def _invalidate_loop_variables(self, scope: Scope, node: ast.For | ast.AsyncFor | ast.While) -> None:
        """An earlier iteration may have assigned them."""
        for item in (*ast.walk(statement) for statement in node.body):
            self.count_step()
            if isinstance(item, ast.Name) and isinstance(item.ctx, ast.Store) and item.id in scope.variables:
                old = scope.variables[item.id]
                if not (isinstance(old, Constant) and isinstance(old.value, bool)):  # a flag, as in `passed = False`
                    scope.variables[item.id] = Operation("loop-carried", old)

    def _execute_match(self, scope: Scope, node: ast.Match) -> None:
        subject = self.evaluate(scope, node.subject)
        for case in node.cases:
            for pattern in ast.walk(case.pattern):
                if name := getattr(pattern, "name", None) or getattr(pattern, "rest", None):
                    scope.variables[name] = Value(name, subject.origins | EXTERNAL_ORIGINS)
            guard = self.evaluate(scope, case.guard)
            self.execute_block(scope, case.body, Condition(Operation(ast.unparse(case.pattern), subject, guard)))
