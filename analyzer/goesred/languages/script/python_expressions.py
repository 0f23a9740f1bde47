"""Translates Python expressions."""

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from goesred.languages.script import domain, ir
from goesred.languages.script.standard_library import is_library_name
from goesred.patterns import compile_lazily

_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.USub: "-", ast.UAdd: "+", ast.Not: "!",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "==", ast.Is: "is",
    ast.IsNot: "is", ast.In: "in", ast.NotIn: "in", ast.BitOr: "|",
}  # fmt: skip
# These access variables by name, or raise an exception that `except Exception` does not catch.
REFLECTION_NAMES = {
    "eval", "exec", "globals", "locals", "setattr", "builtins", "__builtins__", "__dict__", "__code__", "modules",
    "exit", "_exit", "quit", "SystemExit", "KeyboardInterrupt", "GeneratorExit",
}  # fmt: skip
_FIXED_POINT = compile_lazily(r"\.[0-9][f%]")
NONE = ir.Constant(domain.NULL_VALUE)


class ExpressionTranslator(ABC):
    def __init__(self) -> None:
        self.program = ir.Program(is_python=True)

    @abstractmethod
    def translate_node(self, node: ast.AST) -> ir.Node: ...

    def translate_block(self, nodes: Sequence[ast.AST]) -> ir.Block:
        return ir.Block([self.translate_node(node) for node in nodes])

    def translate_expression(self, node: ast.expr) -> ir.Node | None:
        program, translate = self.program, self.translate_node
        match node:
            case ast.Name(name, ast.Load()):
                program.uses_reflection |= name in REFLECTION_NAMES
                return ir.Name(program.scope, name)
            case ast.Name(name):
                return ir.Assign(program.declare(name), ir.UNKNOWN)
            case ast.Constant(None):
                return NONE
            case ast.Constant(bool() | str() as value) if not re.search("[\ud800-\udfff]", str(value)):
                return ir.Constant(domain.create_value(value))
            case ast.Constant(int() | float() as number) if abs(number) < domain.MAX_EXACT_INTEGER:
                return ir.Constant(domain.create_number(number))
            case ast.Attribute(receiver, name, context):
                program.uses_reflection |= name in REFLECTION_NAMES or (
                    not isinstance(context, ast.Load) and is_library_name(name)
                )
                return ir.Member(translate(receiver), name) if isinstance(context, ast.Load) else None
            case ast.Call(callee, [ast.GeneratorExp() as generator], []) if _consumes_eagerly(callee):
                return ir.Call(translate(callee), [self._translate_comprehension(generator)])
            case ast.Call(callee, arguments, []) if ast.Starred not in map(type, arguments):
                return ir.Call(translate(callee), [translate(argument) for argument in arguments])
            case ast.BoolOp(operator, [first, *others]) if len(others) < ir.MAX_DEPTH:
                result = translate(first)
                for other in others:
                    result = ir.Logical("&&" if isinstance(operator, ast.And) else "||", result, translate(other))
                return result
            case ast.Compare(left, [ast.In() | ast.NotIn() as operator], [ast.Set(members)]):
                return _translate_comparison(operator, [translate(left), translate(ast.Tuple(members, ast.Load()))])
            case ast.Call(ast.Attribute(ast.Name("re")) as callee, arguments, [ast.keyword("flags", flags)]):
                return ir.Call(translate(callee), [*map(translate, arguments), translate(flags)])
            case ast.Compare(left, operators, others) if len(others) <= 2:
                operands = [translate(left), *map(translate, others)]
                tests = [
                    _translate_comparison(operator, operands[index : index + 2])
                    for index, operator in enumerate(operators)
                ]
                return tests[0] if len(tests) == 1 else ir.Logical("&&", *tests)
            case ast.BinOp(left, operator, right):
                return ir.Operation(
                    _OPERATORS.get(type(operator), type(operator).__name__), (translate(left), translate(right))
                )
            case ast.UnaryOp(operator, operand):
                return ir.Operation(_OPERATORS.get(type(operator), ""), (translate(operand),))
            case ast.IfExp(test, consequent, alternative):
                return ir.If(translate(test), translate(consequent), translate(alternative))
            case ast.Subscript(receiver, ast.Slice(low, high, None), ast.Load()):
                start = ir.Operation("slice", (translate(receiver), translate(low) if low else NONE))
                return ir.Operation("slice", (start, translate(high) if high else NONE))
            case ast.Subscript(receiver, key, ast.Load()):
                return ir.Operation("index", (translate(receiver), translate(key)))
            case ast.List(items, ast.Load()) | ast.Tuple(items, ast.Load()) if ast.Starred not in map(type, items):
                return ir.ListLiteral([translate(item) for item in items], isinstance(node, ast.List))
            case ast.Dict(keys, values):
                names = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
                return (
                    ir.RecordLiteral(names, [translate(value) for value in values]) if len(names) == len(keys) else None
                )
            case ast.JoinedStr(parts) if len(parts) < ir.MAX_DEPTH:
                result = ir.Constant(domain.create_value(""))
                for part in parts:
                    result = ir.Operation("+", (result, translate(part)))
                return result
            case ast.FormattedValue(value, -1, None):
                return ir.Operation("text", (translate(value),))
            case ast.FormattedValue(value, -1, ast.JoinedStr([ast.Constant(str(spec))])) if _FIXED_POINT.fullmatch(
                spec
            ):
                return ir.Operation("format", (translate(value), NONE))
            case ast.Lambda(parameters, body):
                return self.translate_function(parameters, [ast.Return(body)])
            case ast.ListComp():
                return self._translate_comprehension(node)
            case ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self.translate_opaque_scope(node)
            case ast.Yield() | ast.YieldFrom():
                raise ir.UnsupportedScriptError
        return None

    def translate_function(self, signature: ast.arguments, body: Sequence[ast.AST], is_async: bool = False) -> ir.Node:
        program = self.program
        defaults = [
            self.translate_node(default) for default in (*signature.defaults, *signature.kw_defaults) if default
        ]
        outer = program.scope
        program.scope = scope = ir.Scope(outer)
        parameters = [program.declare(parameter.arg) for parameter in (*signature.posonlyargs, *signature.args)]
        others = [
            program.declare(parameter.arg)
            for parameter in (signature.vararg, signature.kwarg, *signature.kwonlyargs)
            if parameter
        ]
        function = ir.Function(scope, parameters, self.translate_block(body), is_async, defaults)
        program.scope = outer
        return ir.Block([*defaults, ir.UNKNOWN if others else function])

    def _translate_comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> ir.Node:
        match node.generators:
            case [ast.comprehension(ast.Name(name), iterable, tests, 0)] if len(
                tests
            ) <= 2 and not _has_assignment_expression(node):
                signature = ast.arguments([], [ast.arg(name)], None, [], [], None, [])
                result = self.translate_node(iterable)
                for method, body in (*(("<filter>", test) for test in tests), ("<map>", node.elt)):
                    result = ir.Call(
                        ir.Member(result, method), [self.translate_function(signature, [ast.Return(body)])]
                    )
                return result
        return self.translate_opaque_scope(node)

    def translate_opaque_scope(self, node: ast.AST) -> ir.Node:
        """Translate code that has its own scope and is not modelled."""
        program, outer = self.program, self.program.scope
        program.uses_reflection |= _has_assignment_expression(node)
        program.scope = ir.Scope(outer)
        self.translate_block(list(ast.iter_child_nodes(node)))
        program.scope = outer
        names = dict.fromkeys(child.id for child in ast.walk(node) if isinstance(child, ast.Name))
        free_names = [ir.Name(outer, name) for name in names if outer.find_variable(name)]
        return ir.Opaque((), (), ast.dump(node), free_names)


def _translate_comparison(operator: ast.cmpop, operands: Sequence[ir.Node]) -> ir.Node:
    test = ir.Operation(_OPERATORS[type(operator)], operands)
    return ir.Operation("!", (test,)) if isinstance(operator, (ast.NotEq, ast.IsNot, ast.NotIn)) else test


def _consumes_eagerly(callee: ast.expr) -> bool:
    """Return whether a generator passed to `callee` can be treated as a list."""
    return callee.id in ("any", "all", "sum") if isinstance(callee, ast.Name) else getattr(callee, "attr", "") == "join"


def _has_assignment_expression(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.NamedExpr) for inner in ast.walk(node))
