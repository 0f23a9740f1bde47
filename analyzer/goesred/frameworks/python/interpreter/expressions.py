"""Expressions."""

import ast
import operator
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import pairwise

from goesred.frameworks.python.abstract.values import (
    NONE,
    Choice,
    Condition,
    Constant,
    Function,
    ListValue,
    Operation,
    Record,
    Reference,
    Scope,
    Value,
    get_number,
    get_text,
    list_elements,
)
from goesred.frameworks.python.interpreter.names import Names
from goesred.frameworks.python.libraries.containers import add_items, get_item, store_member
from goesred.frameworks.python.syntax import FunctionNode, get_location

YIELDED = "<yielded>"  # the variable of a generator's scope that lists what it yields
_MAX_UNROLLED_ITEMS = 100
_COMPARISONS: dict[type, str] = {
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.Is: "is", ast.In: "in",
}  # fmt: skip
_NEGATED_COMPARISONS: dict[type, str] = {ast.NotEq: "==", ast.IsNot: "is", ast.NotIn: "in"}
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
}  # fmt: skip


class Expressions(Names):
    @abstractmethod
    def evaluate_call(self, scope: Scope, node: ast.Call) -> Value: ...

    @abstractmethod
    def count_step(self) -> None: ...

    def evaluate(self, scope: Scope, node: ast.expr | None) -> Value:
        self.count_step()
        match node:
            case None:
                return NONE
            case ast.Name(name):
                return self.read_variable(scope, name)
            case ast.Constant(value):
                return Constant(value, get_location(scope.file.path, node))
            case ast.Call():
                return self.evaluate_call(scope, node)
            case ast.Attribute(owner, name):
                attribute = self.read_attribute(self.evaluate(scope, owner), name)
                if isinstance(attribute, Reference):  # it may be a mark that is not called
                    attribute.location = get_location(scope.file.path, node)
                return attribute
            case ast.Subscript(owner, index):
                return get_item(self.trace, self.evaluate(scope, owner), self.evaluate(scope, index))
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return self.evaluate_items(scope, items)
            case ast.Dict():
                return self._evaluate_dict(scope, node)
            case ast.Await(operand) | ast.FormattedValue(operand) | ast.Interpolation(operand):
                return self.evaluate(scope, operand)
            case ast.Compare():
                return self._evaluate_comparison(scope, node)
            case ast.BinOp(left, binary, right):
                return self.apply_operator(scope, node, binary, self.evaluate(scope, left), self.evaluate(scope, right))
            case ast.UnaryOp(ast.USub(), operand):
                return self.apply_operator(scope, node, ast.Sub(), Constant(0), self.evaluate(scope, operand))
            case ast.UnaryOp(unary, operand):
                return Operation(type(unary).__name__.lower(), self.evaluate(scope, operand))
            case ast.BoolOp():
                return self._evaluate_boolean_operation(scope, node)
            case ast.IfExp(test, body, orelse):
                condition = Condition(self.evaluate(scope, test))
                with self.trace.assume(condition):
                    then = self.evaluate(scope, body)
                with self.trace.assume(condition.negate()):
                    return Choice(condition, then, self.evaluate(scope, orelse))
            case ast.NamedExpr(target, operand):
                self.assign_target(scope, target, result := self.evaluate(scope, operand))
                return result
            case ast.Lambda():
                return self.create_function(scope, node)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._evaluate_comprehension(scope, node)
            case ast.Yield(operand) | ast.YieldFrom(operand):
                yielded, item = scope.variables.setdefault(YIELDED, ListValue(())), self.evaluate(scope, operand)
                assert isinstance(yielded, ListValue)
                add_items(
                    self.trace,
                    self.trace.mark_local(yielded),
                    [item] if isinstance(node, ast.Yield) else list_elements(item),
                )
                return NONE
        operands = [self.evaluate(scope, child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        return Operation(type(node).__name__, *operands)

    def evaluate_items(self, scope: Scope, nodes: Sequence[ast.expr]) -> ListValue:
        items, is_exact = [], True
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += list_elements(value := self.evaluate(scope, node.value))
                is_exact &= isinstance(value, ListValue) and value.is_exact
            else:
                items.append(self.evaluate(scope, node))
        result = self.trace.mark_local(ListValue(items))
        result.is_exact = is_exact
        return result

    def apply_operator(
        self, scope: Scope, node: ast.expr | ast.stmt, binary: ast.operator, left: Value, right: Value
    ) -> Value:
        first, second, apply = get_number(left), get_number(right), _ARITHMETIC.get(type(binary))
        if apply and first is not None and second:
            return Constant(round(apply(first, second), 12), get_location(scope.file.path, node))
        if isinstance(binary, ast.Add) and isinstance(left, ListValue) and isinstance(right, ListValue):
            result = self.trace.mark_local(ListValue([*list_elements(left), *list_elements(right)]))
            result.is_exact = left.is_exact and right.is_exact
            return result
        return Operation(type(binary).__name__, left, right)

    def create_function(self, scope: Scope, node: FunctionNode | ast.Lambda) -> Function:
        parameters = node.args
        positional = [*parameters.posonlyargs, *parameters.args][::-1]
        pairs = [*zip(positional, parameters.defaults[::-1], strict=False)]
        pairs += [
            (name, item) for name, item in zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True) if item
        ]
        defaults = {parameter.arg: self.evaluate(scope, default) for parameter, default in pairs}
        decorators = [self.evaluate(scope, item) for item in getattr(node, "decorator_list", ())]
        return Function(node, scope, defaults, decorators)

    def assign_target(self, scope: Scope, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.write_variable(scope, name, value)
            case ast.Attribute(owner, name):
                self.write_attribute(self.evaluate(scope, owner), name, value)
            case ast.Subscript(owner, index):
                store_member(self.trace, self.evaluate(scope, owner), get_text(self.evaluate(scope, index)), value)
            case ast.Tuple(targets) | ast.List(targets):
                is_aligned = not any(isinstance(item, ast.Starred) for item in targets)
                for position, item in enumerate(targets):
                    part = get_item(self.trace, value, Constant(position) if is_aligned else Value(str(position)))
                    self.assign_target(scope, item.value if isinstance(item, ast.Starred) else item, part)

    def iterate(self, scope: Scope, target: ast.expr, iterable: Value) -> Iterator[bool]:
        """Assign each element to `target`, and yield whether it represents an unknown number of iterations."""
        elements = list_elements(iterable)
        is_exact = isinstance(iterable, ListValue) and iterable.is_exact
        if not 0 < len(elements) <= _MAX_UNROLLED_ITEMS:
            elements, is_exact = [Operation("element", iterable)], False
        for element in list(elements):
            with self.trace.assume(*(() if is_exact else [Condition(Value("loop"))])):
                self.assign_target(scope, target, element)
                yield not is_exact

    def _evaluate_dict(self, scope: Scope, node: ast.Dict) -> Value:
        fields: dict[Hashable, Value] = {}
        is_exact = True
        for key_node, value_node in zip(node.keys, node.values, strict=True):
            key, value = self.evaluate(scope, key_node), self.evaluate(scope, value_node)
            if key_node and isinstance(key, Constant):
                fields[key.value] = value
            elif not key_node and isinstance(value, Record) and value.is_exact:
                fields |= value.fields
            else:
                fields[len(fields),], is_exact = Operation("entry", key, value), False
        result = self.trace.mark_local(Record("dict", "dict", fields))
        result.is_exact = is_exact
        return result

    def _evaluate_comparison(self, scope: Scope, node: ast.Compare) -> Value:
        operands = [self.evaluate(scope, item) for item in (node.left, *node.comparators)]
        parts = [
            Operation(_COMPARISONS[kind], *pair)
            if kind in _COMPARISONS
            else Operation("not", Operation(_NEGATED_COMPARISONS[kind], *pair))
            for kind, pair in zip(map(type, node.ops), pairwise(operands), strict=True)
        ]
        return parts[0] if len(parts) == 1 else Operation("and", *parts)

    def _evaluate_boolean_operation(self, scope: Scope, node: ast.BoolOp) -> Value:
        is_conjunction, operands = isinstance(node.op, ast.And), []
        with self.trace.assume():
            for item in node.values:
                operands.append(self.evaluate(scope, item))
                self.trace.conditions.append(Condition(operands[-1], is_conjunction))
        match operands[0]:
            case ListValue(is_exact=True, items=[_, *_]) as items if not is_conjunction:  # as in `rows or []`
                return items
        return Operation("and" if is_conjunction else "or", *operands)

    def _evaluate_comprehension(
        self, scope: Scope, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> Value:
        result = self.trace.mark_local(ListValue(()))
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]

        def generate(parent: Scope, generators: list[ast.comprehension]) -> None:
            inner = Scope(parent.file, parent, len(self.trace.conditions) + 1)
            for _ in self.iterate(inner, generators[0].target, self.evaluate(parent, generators[0].iter)):
                with self.trace.assume(*[Condition(self.evaluate(inner, test)) for test in generators[0].ifs]):
                    if generators[1:]:
                        generate(inner, generators[1:])
                    else:
                        items = self.evaluate_items(inner, [part for part in parts if part])
                        add_items(self.trace, result, items.items)
                        result.is_exact &= items.is_exact

        generate(scope, node.generators)
        return Operation("dict", result) if isinstance(node, ast.DictComp) else result
