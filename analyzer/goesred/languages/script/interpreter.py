"""An abstract interpreter for translated scripts. Code that is not modelled may return any value, or throw."""

import builtins
import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from goesred.languages.script import domain, ir, operators, standard_library, standard_methods
from goesred.languages.script.control_flow import ControlFlowInterpreter
from goesred.languages.script.domain import (
    BOTTOM,
    Atom,
    Builtin,
    Closure,
    ListObject,
    RecordObject,
    Value,
    create_value,
    join_values,
)

_MAX_COMBINATIONS = 64
_MAX_FIELDS = 32
_JAVASCRIPT_GLOBALS = {path.partition(".")[0] for path in standard_library.FUNCTIONS[False]}
# `site` and later versions of Python add a few.
_PYTHON_GLOBALS = {*dir(builtins), "exit", "quit", "help", "copyright", "credits", "license", "frozendict", "sentinel"}
# Node's globals are open-ended, but Python's spellings of these are not among them.
_PYTHON_LITERALS = ("True", "False", "None")


class AbstractInterpreter(ControlFlowInterpreter):
    def __init__(self, program: ir.Program) -> None:
        super().__init__(program.is_python)
        self.program = program
        self.may_throw = program.may_be_invalid

    def run(self, arguments: Sequence[Value]) -> Value:
        """Return the values that the program's entry function may return for `arguments`."""
        entry = self.evaluate(
            ir.Block((self.program.setup, self.program.entry))
            if self.program.setup is not ir.NO_OP
            else self.program.entry
        )
        results = BOTTOM

        def call_entry() -> None:
            nonlocal results
            restored_arguments = [self.restore_snapshot(argument) for argument in arguments]
            results = BOTTOM
            for atom in entry:
                modelled_result = self.call_closure(atom, restored_arguments) if isinstance(atom, Closure) else None
                results |= self.record_unknown_effect() if modelled_result is None else modelled_result

        initial_effects = self.epoch, self.appended_elements
        call_entry()
        # Node.js caches a module, so a call sees the previous call's changes to its objects.
        if (
            not self.is_python
            and self.program.setup is not ir.NO_OP
            and initial_effects != (self.epoch, self.appended_elements)
        ):
            self.epoch += 1
            call_entry()
        return results

    def evaluate(self, node: ir.Node) -> Value:
        self.count_steps(1)
        return _EVALUATORS[type(node)](self, node)

    def read_member(self, receiver: Atom, name: str) -> Value | None:
        if self.is_python:
            return standard_methods.read_python_attribute(self, receiver, name)
        if receiver is domain.ERROR and name in ("message", "name"):
            return domain.ANY_STRING
        if isinstance(receiver, RecordObject):
            return receiver.fields.get(
                name, create_value(domain.DATA) if receiver.is_open and name != "provider" else domain.ANY_VALUE
            )
        return standard_library.get_length(self, receiver) if name == "length" else None

    def _evaluate_all(self, nodes: Sequence[ir.Node]) -> list[Value] | None:
        results = []
        for node in nodes:
            results.append(self.evaluate(node))
            if not results[-1]:
                return None
        return results

    def apply_transfer_function(
        self,
        operands: list[Value] | None,
        transfer_function: Callable[..., Value | None],
        fallback: Value = domain.ANY_VALUE,
    ) -> Value:
        if operands is None:
            return BOTTOM
        combination_count = math.prod(map(len, operands))
        if combination_count > _MAX_COMBINATIONS:
            return self.record_unknown_effect(fallback)
        self.count_steps(combination_count)
        result = BOTTOM
        for atoms in product(*map(self.invalidate_stale_objects, operands)):
            modelled_result = transfer_function(*atoms)
            result = join_values(
                result, self.record_unknown_effect(fallback) if modelled_result is None else modelled_result
            )
        return result

    def _evaluate_name(self, node: ir.Name) -> Value:
        name, variable = node.name, node.scope.find_variable(node.name)
        if self.program.uses_reflection or (
            variable.is_volatile if variable else name in self.program.assigned_globals
        ):
            return self.record_unknown_effect()
        if variable is not None:
            value = self.variables.get(variable, domain.UNSET_VALUE)
            if domain.UNSET not in value:
                return value
            if variable.binding == "hoisted":
                return value - domain.UNSET_VALUE | domain.UNDEFINED_VALUE
        elif name in (_PYTHON_GLOBALS if self.is_python else _JAVASCRIPT_GLOBALS):
            return create_value(Builtin(name))
        elif not name.startswith("_") and not name.endswith("Error") if self.is_python else name in _PYTHON_LITERALS:
            return self.record_name_error(name)
        return self.record_unknown_effect()

    def _evaluate_assignment(self, node: ir.Assign) -> Value:
        value, variable = self.evaluate(node.value), node.target.scope.find_variable(node.target.name)
        if not node.is_declaration and (
            variable is None
            or variable.binding == "constant"
            or (variable.binding == "lexical" and domain.UNSET in self.variables.get(variable, domain.UNSET_VALUE))
        ):
            self.record_exception()
        if variable is not None and value:
            self.variables[variable] = value
        return value

    def _evaluate_block(self, node: ir.Block) -> Value:
        results = self._evaluate_all(node.statements)
        return BOTTOM if results is None else results[-1] if results else domain.UNDEFINED_VALUE

    def _evaluate_operation(self, node: ir.Operation) -> Value:
        transfer_function: Callable[..., Value | None] = (
            operators.evaluate_unary if len(node.operands) == 1 else operators.evaluate_binary
        )
        fallback = (operators.PYTHON_RESULTS if self.is_python else operators.JAVASCRIPT_RESULTS).get(
            node.operator, domain.ANY_VALUE
        )
        return self.apply_transfer_function(
            self._evaluate_all(node.operands), lambda *atoms: transfer_function(self, node.operator, *atoms), fallback
        )

    def _evaluate_member(self, node: ir.Member) -> Value:
        def read_member(receiver: Atom) -> Value | None:
            return (
                domain.UNDEFINED_VALUE
                if node.is_optional and domain.is_nullish(receiver)
                else self.read_member(receiver, node.name)
            )

        return self.apply_transfer_function(self._evaluate_all((node.receiver,)), read_member)

    def _evaluate_call(self, node: ir.Call) -> Value:
        callee = node.callee
        operands = self._evaluate_all((callee.receiver if isinstance(callee, ir.Member) else callee, *node.arguments))
        if operands is None:
            return BOTTOM
        if self.program.uses_reflection:
            return self.record_unknown_effect()
        if isinstance(callee, ir.Member):
            return self.apply_transfer_function(
                operands,
                lambda receiver, *arguments: standard_methods.call_method(self, receiver, callee.name, arguments),
            )
        first, *others = operands[0]
        if isinstance(first, Closure) and not others:
            result = self.call_closure(first, operands[1:])
            return self.record_unknown_effect() if result is None else result
        return self.apply_transfer_function(
            operands,
            lambda function, *arguments: (
                standard_library.call_function(self, function.path, arguments)
                if isinstance(function, Builtin)
                else None
            ),
        )

    def _evaluate_list(self, node: ir.ListLiteral) -> Value:
        items, element = self._evaluate_all(node.items), BOTTOM
        for item in items or ():
            element = join_values(element, self.truncate_nesting(item))
        return (
            BOTTOM
            if items is None
            else create_value(ListObject(self.epoch, element, len(items), len(items), node.is_mutable))
        )

    def _evaluate_record(self, node: ir.RecordLiteral) -> Value:
        fields = self._evaluate_all(node.values)
        if fields is None or len(fields) > _MAX_FIELDS:
            return BOTTOM if fields is None else domain.ANY_VALUE
        return create_value(
            RecordObject(self.epoch, dict(zip(node.keys, map(self.truncate_nesting, fields), strict=True)))
        )

    def _evaluate_member_assignment(self, node: ir.AssignMember) -> Value:
        return (
            BOTTOM
            if self._evaluate_all((node.receiver, node.key, node.value)) is None
            else self.record_unknown_effect()
        )

    def _evaluate_opaque(self, node: ir.Opaque) -> Value:
        if self._evaluate_all(node.operands) is None:
            return BOTTOM
        self.count_steps(len(node.assigned_names))
        for target in node.assigned_names:
            if variable := target.scope.find_variable(target.name):
                self.variables[variable] = domain.ANY_VALUE | domain.UNSET_VALUE
        for child in node.children:
            self.record_unknown_effect()
            before = self.copy_variables()
            self.evaluate(child)
            self.variables = before
        return self.record_unknown_effect()


_EVALUATORS: dict[type, Callable[[AbstractInterpreter, Any], Value]] = {
    ir.Constant: lambda _, node: node.value,
    ir.Name: AbstractInterpreter._evaluate_name,
    ir.Assign: AbstractInterpreter._evaluate_assignment,
    ir.Block: AbstractInterpreter._evaluate_block,
    ir.If: AbstractInterpreter._evaluate_if,
    ir.Logical: AbstractInterpreter._evaluate_logical,
    ir.Operation: AbstractInterpreter._evaluate_operation,
    ir.Member: AbstractInterpreter._evaluate_member,
    ir.Call: AbstractInterpreter._evaluate_call,
    ir.ListLiteral: AbstractInterpreter._evaluate_list,
    ir.RecordLiteral: AbstractInterpreter._evaluate_record,
    ir.Function: AbstractInterpreter._evaluate_function,
    ir.Return: AbstractInterpreter._evaluate_return,
    ir.Throw: AbstractInterpreter._evaluate_throw,
    ir.Try: AbstractInterpreter._evaluate_try,
    ir.Loop: AbstractInterpreter._evaluate_loop,
    ir.Jump: AbstractInterpreter._evaluate_jump,
    ir.AssignMember: AbstractInterpreter._evaluate_member_assignment,
    ir.Opaque: AbstractInterpreter._evaluate_opaque,
}
