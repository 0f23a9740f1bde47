"""Executes the intermediate representation symbolically."""

from collections.abc import Sequence
from functools import partial

from goesred.languages.script import domain, ir
from goesred.languages.script.placeholders import PLACEHOLDER
from goesred.languages.script.standard_library import FUNCTIONS
from goesred.model.formulas import Term, conjoin, create_term, disjoin, negate
from goesred.verdict.symbolic import calls
from goesred.verdict.symbolic.collections import concatenate_lists, list_indexes
from goesred.verdict.symbolic.library import build_membership_test
from goesred.verdict.symbolic.loops import run_loop, run_switch
from goesred.verdict.symbolic.operators import (
    build_nullish_test,
    build_truth_test,
    build_value_truth_test,
    evaluate_binary,
    is_string,
    read_member,
    to_string,
)
from goesred.verdict.symbolic.state import ExecutionState
from goesred.verdict.symbolic.unmodelled import run_opaque, run_try
from goesred.verdict.symbolic.values import (
    FALSE,
    NULL,
    TRUE,
    UNDEFINED,
    Cell,
    Closure,
    Leaf,
    ListItem,
    RecordValue,
    Value,
    merge_alternatives,
    wrap_formula,
    wrap_leaf,
)

_MODELLED_GLOBALS = {is_python: {path.partition(".")[0] for path in paths} for is_python, paths in FUNCTIONS.items()}
_MAX_CALL_DEPTH = 8
_SINGLETONS: dict[object, Leaf] = {
    domain.NULL: NULL,
    domain.UNDEFINED: UNDEFINED,
    domain.ERROR: Term("error", ("caught",)),
}


class SymbolicExecutor(ExecutionState):
    """Raises `UnsupportedScriptError` or `BudgetExceededError` if it cannot execute a script."""

    def __init__(self, program: ir.Program, source: str, *, uses_models: bool = True) -> None:
        super().__init__(program.is_python)
        self._source, self._uses_models = source, uses_models
        self.frames = {program.scope: {}}

    def evaluate(self, node: ir.Node) -> Value:
        self.budget.consume(2)
        if self.is_unreachable:
            return wrap_leaf(UNDEFINED)
        match node:
            case ir.Constant():
                return wrap_leaf(self._convert_constant(node))
            case ir.Name():
                return self._evaluate_name(node)
            case ir.Call():
                return self._evaluate_call(node)
            case ir.Operation(symbol, operands):
                return self._evaluate_operation(symbol, [self.evaluate(operand) for operand in operands])
            case ir.Block(statements):
                result = wrap_leaf(UNDEFINED)
                for statement in statements:
                    result = self._evaluate_statement(statement)
                return result
            case ir.Return(value) | ir.Throw(value):
                return self.add_exit("return" if isinstance(node, ir.Return) else "throw", self.evaluate(value))
            case ir.Logical():
                return self._evaluate_logical(node)
            case ir.Assign(target, value, is_declaration):
                return self.assign_variable(target, self.evaluate(value), is_declaration)
            case ir.If(test, consequent, alternative):
                condition = build_value_truth_test(self, self.evaluate(test))
                branches = (condition, consequent), (negate(condition), alternative)
                return self.run_branches([(guard, partial(self.evaluate, branch)) for guard, branch in branches])
            case ir.Member(receiver, name):
                return self.apply_operation(partial(self._read_attribute, name), [self.evaluate(receiver)])
            case ir.ListLiteral(items):
                return self.create_list([ListItem((), self.evaluate(item)) for item in items])
            case ir.RecordLiteral(keys, values):
                cells: list[Cell] = [[((), self.evaluate(value))] for value in values]
                return wrap_leaf(RecordValue(dict(zip(keys, cells, strict=True)), None, len(self.loops)))
            case ir.Function():
                names = (parameter.name for parameter in reversed(node.parameters))
                defaults = dict(zip(names, map(self.evaluate, reversed(node.defaults)), strict=False))
                return wrap_leaf(Closure(node, self.frames, defaults))
            case ir.AssignMember(receiver, key, value):
                member = [self.evaluate(receiver), self.evaluate(key)]
                return self.apply_operation(partial(calls.assign_member, self, value=self.evaluate(value)), member)
            case ir.Loop(_, iterable, body):
                if iterable is ir.NO_OP:
                    return run_switch(self, body)
                run = partial(
                    run_loop, self, body=body, frames=self.frames, run_body=partial(self._run_loop_body, node)
                )
                return self.apply_operation(run, [self.evaluate(iterable)])
            case ir.Jump(is_break):
                return self.add_exit("break" if is_break else "continue")
            case ir.Try():
                return run_try(self, node)
            case ir.Opaque():
                return self.evaluate(node.model) if node.model and self._uses_models else run_opaque(self, node)

    def call_value(self, callee: Leaf, arguments: Sequence[Value]) -> Value:
        if isinstance(callee, Term) and callee.operator == "global":
            return self.apply_operation(lambda *leaves: calls.call_global(self, callee.operands[0], leaves), arguments)
        if (
            not isinstance(callee, Closure)
            or len(self.call_stack) > _MAX_CALL_DEPTH
            or any(function is callee.function for function in self.call_stack)
        ):
            return wrap_leaf(self.create_opaque("call", callee, *map(self.freeze_value, arguments)))
        function, outer_frames = callee.function, self.frames
        entry_path, exit_count = self.path, len(self.exits)
        self.frames = callee.frames | {
            function.scope: callee.frames.get(function.scope, {}) if not self.call_stack else {}
        }
        for index, parameter in enumerate(function.parameters):
            value = arguments[index] if index < len(arguments) else callee.defaults.get(parameter.name)
            if value is None:  # an error in Python
                value = wrap_leaf(self.create_opaque("missing-argument", callee) if self.is_python else UNDEFINED)
            self.assign_variable(parameter, value, True)
        self.call_stack.append(function)
        self.evaluate(function.body)
        if not self.is_unreachable:
            self.add_exit("return", wrap_leaf(NULL if self.is_python else UNDEFINED))
        self.call_stack.pop()
        self.frames, self.path = outer_frames, entry_path
        returns = self.take_exits("return", exit_count)
        result = merge_alternatives([(self.get_guard(item.path), item.value) for item in returns])
        self.resume_path(entry_path, exit_count, is_reachable=bool(returns))
        return result

    def _run_loop_body(self, loop: ir.Loop, item: ListItem) -> Value:
        if variable := loop.item.scope.find_variable(loop.item.name):
            self.frames[variable.function_scope][variable] = [((), item.value)]
        return self.evaluate(loop.body)

    def _evaluate_name(self, node: ir.Name) -> Value:
        if cell := self.find_cell(node):
            if not any(self.get_guard(path) is True for path, _ in reversed(cell)):
                self.assumptions.add(node.name)  # it is assigned on some paths only
            return self.read_cell(cell)
        if node.name not in _MODELLED_GLOBALS[self.is_python] and not PLACEHOLDER.fullmatch(node.name):
            self.assumptions.add(node.name)  # it may not be defined
        return wrap_leaf(UNDEFINED if node.scope.find_variable(node.name) else Term("global", (node.name,)))

    def _convert_constant(self, node: ir.Constant) -> Leaf:
        if node.regex:
            return create_term("regex", *node.regex)
        if node.value == domain.BOOLEAN:
            return TRUE  # the translator's test for code that only an error would skip
        match atom := next(iter(node.value)):
            case bool():
                return TRUE if atom else FALSE
            case str():
                return atom
            case domain.NumberRange(low):
                return low
            case domain.Builtin(path):
                return Term("global", (path,))
        return _SINGLETONS.get(atom) or create_term("unknown", self._source)

    def _read_attribute(self, name: str, receiver: Leaf) -> Value:
        if isinstance(receiver, Term) and receiver.operator == "global":
            return wrap_leaf(Term("global", (f"{receiver.operands[0]}.{name}",)))
        return (
            wrap_leaf(self.create_opaque("attribute", receiver, name))
            if self.is_python
            else read_member(self, receiver, name)
        )

    def _evaluate_statement(self, node: ir.Node) -> Value:
        """A call that is not modelled and whose result is discarded may modify the lists and records that it gets."""
        result = self.evaluate(node)
        if isinstance(node, ir.Call) and isinstance(term := result[0][1], Term) and term.operator in ("call", "method"):
            for cell in (self.find_cell(argument) for argument in node.arguments if isinstance(argument, ir.Name)):
                for _, leaf in self.read_cell(cell) if cell else ():
                    calls.invalidate_object(self, leaf, term)
        return result

    def _evaluate_call(self, node: ir.Call) -> Value:
        callee = node.callee
        target = self.evaluate(callee.receiver if isinstance(callee, ir.Member) else callee)
        arguments = [self.evaluate(argument) for argument in node.arguments]
        if not isinstance(callee, ir.Member):
            return self.apply_operation(lambda leaf: self.call_value(leaf, arguments), [target])
        name = callee.name if callee.name.startswith("<") else callee.name.partition("<")[0]
        result = self.apply_operation(
            lambda receiver, *leaves: calls.call_method(self, receiver, name, leaves), [target, *arguments]
        )
        if (
            name in calls.MUTATING_METHODS
            and isinstance(callee.receiver, ir.Name)
            and isinstance(target[0][1], Term)
            and target[0][1].operator != "global"
        ):
            if self.loops:
                raise ir.UnsupportedScriptError
            self.assign_variable(callee.receiver, wrap_leaf(create_term("modified", self.freeze_value(result))), False)
        return result

    def _evaluate_operation(self, symbol: str, operands: list[Value]) -> Value:
        match symbol, operands:
            case "!", [value]:
                return wrap_formula(negate(build_value_truth_test(self, value)))
            case "await", [value]:
                return value
            case "text", [value]:
                return wrap_leaf(to_string(self, self.freeze_value(value)))
            case "typeof", [((_, leaf),)] if is_string(leaf):
                # The answer is taken to be text, so the code for other types is not compared.
                self.assumptions.add(self._source)
                return wrap_leaf("string")
            case "-" | "+", [value] if all(isinstance(leaf, float) for _, leaf in value):
                return evaluate_binary(self, symbol, wrap_leaf(0.0), value)
            case "indexes", _:
                return self.apply_operation(partial(list_indexes, self), operands)
            case "spread", _:
                return self.apply_operation(lambda *leaves: concatenate_lists(self, leaves), operands)
            case "set", _:
                return self.call_value(Term("global", ("set",)), operands)
            case "keyword-call", [callee, *arguments, keywords]:
                return self.apply_operation(partial(calls.call_with_keywords, self, arguments), [callee, keywords])
            case "index", _:
                return self.apply_operation(partial(read_member, self), operands)
            case "in", [member, container] if self.is_python:
                return self.apply_operation(
                    lambda *leaves: wrap_formula(build_membership_test(self, *leaves)), [container, member]
                )
            case _, [left, right]:
                return evaluate_binary(self, symbol, left, right)
        return wrap_leaf(self.create_opaque("operator", symbol, *map(self.freeze_value, operands)))

    def _evaluate_logical(self, node: ir.Logical) -> Value:
        left = self.evaluate(node.left)
        tests = [
            (guard, leaf, negate(build_nullish_test(leaf)) if node.operator == "??" else build_truth_test(self, leaf))
            for guard, leaf in left
        ]
        kept = [
            (conjoin((guard, negate(test) if node.operator == "&&" else test)), leaf) for guard, leaf, test in tests
        ]
        is_kept = disjoin([guard for guard, _ in kept])
        kept_value = merge_alternatives([(guard, wrap_leaf(leaf)) for guard, leaf in kept])
        return self.run_branches([(is_kept, lambda: kept_value), (negate(is_kept), partial(self.evaluate, node.right))])
