"""The abstract interpretation of branches, loops, exceptions and calls of closures."""

from abc import abstractmethod
from collections.abc import Sequence

from goesred.languages.script import domain, ir
from goesred.languages.script.domain import (
    BOTTOM,
    Closure,
    ListObject,
    Value,
    create_value,
    join_values,
)
from goesred.languages.script.state import InterpreterState, Variables, join_variables

_MAX_CALL_DEPTH = 4


class ControlFlowInterpreter(InterpreterState):
    def __init__(self, is_python: bool) -> None:
        super().__init__(is_python)
        self._call_stack: list[tuple[ir.Function | None, object]] = [(None, object())]
        self._return_states: list[tuple[Value, Variables]] = []
        self._jump_states: list[Variables] = []

    @abstractmethod
    def evaluate(self, node: ir.Node) -> Value: ...

    def call_closure(self, closure: Closure[ir.Function], arguments: Sequence[Value]) -> Value | None:
        function = closure.function
        if (
            len(self._call_stack) > _MAX_CALL_DEPTH
            or (function.is_async and len(self._call_stack) > 1)
            or (self.is_python and len(arguments) != len(function.parameters))
            or any(active is function for active, _ in self._call_stack)
            or all(activation is not closure.activation for _, activation in self._call_stack)
        ):
            return None
        self.variables = before = {
            key: value for key, value in self.copy_variables().items() if key.function_scope is not function.scope
        }
        for index, parameter in enumerate(function.parameters):
            before[function.scope.variables[parameter.name]] = (
                arguments[index] if index < len(arguments) else domain.UNDEFINED_VALUE
            )
        outer_states, self._return_states, self._jump_states = (self._return_states, self._jump_states), [], []
        self._call_stack.append((function, object()))
        if self.evaluate(function.body):
            self._return_states.append(
                (domain.NULL_VALUE if self.is_python else domain.UNDEFINED_VALUE, self.variables)
            )
        self._call_stack.pop()
        return_states, (self._return_states, self._jump_states) = self._return_states, outer_states
        return self._join_paths([(self.restore_snapshot(value), variables) for value, variables in return_states])

    def call_for_each(self, items: ListObject, callback: Closure[ir.Function]) -> Value:
        results, epoch = BOTTOM, self.epoch

        def run_iteration() -> list[Variables]:
            nonlocal results
            element = self.get_elements(items) if epoch == self.epoch else domain.ANY_VALUE
            arguments = [element] if self.is_python else [element, domain.create_integer_range(), domain.ANY_VALUE]
            result = (
                None if callback.function.is_async else self.call_closure(callback, arguments) if element else BOTTOM
            )
            results = join_values(results, self.record_unknown_effect() if result is None else result)
            return []

        self.iterate_to_fixpoint(run_iteration, domain.MAX_LENGTH)
        return results

    def _join_paths(self, path_ends: Sequence[tuple[Value, Variables]]) -> Value:
        """Join the values and variables of the paths in `path_ends` that complete."""
        result = BOTTOM
        for value, variables in path_ends:
            if value:
                self.variables = join_variables(self.variables, variables) if result else variables
                result = join_values(result, value)
        return result

    def _split_by_truthiness(self, value: Value) -> tuple[Value, Value]:
        """Return the truthy and the falsy atoms of `value`."""
        truth_values = [(atom, self.get_truthiness(atom)) for atom in self.invalidate_stale_objects(value)]
        return frozenset(atom for atom, truth_value in truth_values if True in truth_value), frozenset(
            atom for atom, truth_value in truth_values if False in truth_value
        )

    def _evaluate_if(self, node: ir.If) -> Value:
        test, branches = node.test, (node.consequent, node.alternative)
        if isinstance(test, ir.Operation) and test.operator == "!":
            test, branches = test.operands[0], (node.alternative, node.consequent)
        parts = self._split_by_truthiness(self.evaluate(test))
        tested_variable = test.scope.find_variable(test.name) if isinstance(test, ir.Name) else None
        path_ends = []
        for part, branch, variables in zip(parts, branches, (self.copy_variables(), self.variables), strict=True):
            if part:
                self.variables = variables
                if tested_variable is not None:
                    variables[tested_variable] = part
                path_ends.append((self.evaluate(branch), self.variables))
        return self._join_paths(path_ends)

    def _evaluate_logical(self, node: ir.Logical) -> Value:
        left = self.evaluate(node.left)
        if node.operator == "??":
            short_circuit_value = frozenset(atom for atom in left if not domain.is_nullish(atom))
            evaluates_right = short_circuit_value != left or any(domain.get_type_name(atom) is None for atom in left)
        else:
            truthy, falsy = self._split_by_truthiness(left)
            short_circuit_value, evaluates_right = (
                (truthy, bool(falsy)) if node.operator == "||" else (falsy, bool(truthy))
            )
        if not evaluates_right:
            return short_circuit_value
        return self._join_paths(
            [(short_circuit_value, self.copy_variables()), (self.evaluate(node.right), self.variables)]
        )

    def _evaluate_function(self, node: ir.Function) -> Value:
        return create_value(Closure(node, self._call_stack[-1][1]))

    def _evaluate_return(self, node: ir.Return) -> Value:
        value = self.evaluate(node.value)
        self._return_states.append((self.snapshot_value(value), self.copy_variables()))
        return BOTTOM

    def _evaluate_throw(self, node: ir.Throw) -> Value:
        self.evaluate(node.value)
        return self.record_exception()

    def _evaluate_try(self, node: ir.Try) -> Value:
        self.catch_states.append(None)
        body_result = self.evaluate(node.body)
        catch_state = self.catch_states.pop()
        path_ends = [(body_result and self.evaluate(node.alternative), self.variables)]
        if catch_state is not None:
            for handler in node.handlers:
                self.variables = dict(catch_state)
                path_ends.append((self.evaluate(handler), self.variables))
            if not node.catches_all:
                self.variables = catch_state
                self.record_exception()
        return self._join_paths(path_ends)

    def _evaluate_loop(self, node: ir.Loop) -> Value:
        iterable = self.evaluate(node.iterable)
        if not iterable:
            return BOTTOM
        outer_states = self._jump_states

        def run_iteration() -> list[Variables]:
            element, self._jump_states = BOTTOM, []
            for atom in self.invalidate_stale_objects(iterable):
                element = join_values(
                    element, self.get_elements(atom) if isinstance(atom, ListObject) else self.record_unknown_effect()
                )
            if self.evaluate(ir.Block((ir.Assign(node.item, ir.Constant(element)), node.body))):
                self._jump_states.append(self.variables)
            return self._jump_states

        self.iterate_to_fixpoint(
            run_iteration,
            max(
                self.get_max_length(atom) if isinstance(atom, ListObject) else domain.MAX_LENGTH
                for atom in self.invalidate_stale_objects(iterable)
            ),
        )
        self._jump_states = outer_states
        return domain.UNDEFINED_VALUE

    def _evaluate_jump(self, _: ir.Jump) -> Value:
        self._jump_states.append(self.copy_variables())
        return BOTTOM
