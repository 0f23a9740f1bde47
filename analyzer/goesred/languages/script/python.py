"""Parses a Python module, and translates its statements."""

import ast
import importlib
import warnings

from msgspec.structs import replace

from goesred.languages.script import domain, ir
from goesred.languages.script.python_expressions import NONE, REFLECTION_NAMES, ExpressionTranslator
from goesred.languages.script.python_models import build_model

_ALWAYS_IMPORTABLE = {"__future__", "collections", "difflib", "json", "math", "os", "re", "string", "sys", "typing"}


def parse_python(source: str) -> ast.Module:
    """Parse `source`. Raise `SyntaxError` if it is invalid, and `UnsupportedScriptError` at a parser limit."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            # Compiling runs no code. It detects errors that parsing does not, such as `break` outside a loop.
            compile(tree, "script", "exec", dont_inherit=True)
    except ValueError, MemoryError:
        raise ir.UnsupportedScriptError from None
    return tree


def translate_module(tree: ast.Module, function_name: str) -> ir.Program:
    """Translate a module whose entry is the global `function_name`."""
    translator = _Translator()
    setup = translator.translate_block(tree.body)
    return translator.program.finalize(setup, ir.Name(translator.program.scope, function_name))


def _is_importable(module: str | None, name: str | None = None) -> bool:
    return module in _ALWAYS_IMPORTABLE and (name is None or hasattr(importlib.import_module(module), name))


class _Translator(ExpressionTranslator):
    def __init__(self) -> None:
        super().__init__()
        self._depth = 0

    def translate_node(self, node: ast.AST) -> ir.Node:
        self._depth += 1
        if self._depth > ir.MAX_DEPTH:
            raise ir.UnsupportedScriptError
        result = self.translate_expression(node) if isinstance(node, ast.expr) else self._translate_statement(node)
        if result is None:
            opaque = self.program.create_opaque(
                _get_node_key(node), lambda: map(self.translate_node, ast.iter_child_nodes(node))
            )
            result = replace(opaque, model=build_model(self.program, node, opaque))
        self._depth -= 1
        return result

    def _translate_statement(self, node: ast.AST) -> ir.Node | None:
        program, translate = self.program, self.translate_node
        match node:
            case ast.Return(value):
                return ir.Return(translate(value) if value else NONE)
            case ast.Expr(value):
                return translate(value)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), ast.Name("int" | "float" | "str" | "bool"), ast.expr() as value
            ):
                return ir.Assign(program.declare(name), translate(value))
            case ast.Assign([ast.Subscript(receiver, ast.Constant() | ast.Name() as key)], value):
                return ir.AssignMember(translate(receiver), translate(key), translate(value))
            case ast.AugAssign(ast.Name(name), operator, value):
                return ir.Assign(
                    program.declare(name), translate(ast.BinOp(ast.Name(name, ast.Load()), operator, value))
                )
            case ast.If(
                ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), consequent, alternative
            ):
                return ir.If(
                    ir.Constant(domain.FALSE), self.translate_block(consequent), self.translate_block(alternative)
                )
            case ast.If(test, consequent, alternative):
                return ir.If(translate(test), self.translate_block(consequent), self.translate_block(alternative))
            case ast.For(ast.Name(name), iterable, body, []):
                return ir.Loop(program.declare(name), translate(iterable), self.translate_block(body))
            case ast.Break() | ast.Continue():
                return ir.Jump(isinstance(node, ast.Break))
            case ast.Pass():
                return ir.NO_OP
            case ast.Assert(test, message):
                return ir.If(translate(test), ir.NO_OP, ir.Throw(translate(message) if message else ir.NO_OP))
            case ast.Raise():
                program.uses_reflection |= any(
                    isinstance(child, ast.Name) and child.id == "BaseException" for child in ast.walk(node)
                )
                return ir.Throw(program.create_opaque("raise", lambda: map(translate, ast.iter_child_nodes(node))))
            case ast.Try(body, handlers, alternative, []):
                catches_all = any(_is_catch_all(handler.type) for handler in handlers)
                return ir.Try(
                    self.translate_block(body),
                    [translate(handler) for handler in handlers],
                    catches_all,
                    self.translate_block(alternative),
                )
            case ast.Try() | ast.TryStar() | ast.With() | ast.AsyncWith() if any(
                isinstance(child, ast.Return) for child in ast.walk(node)
            ):
                # Cleanup code can modify an object after it was returned.
                return program.create_opaque(
                    _get_node_key(node), lambda: [*map(translate, ast.iter_child_nodes(node)), ir.Return(ir.UNKNOWN)]
                )
            case ast.ExceptHandler(exception_type, name, body):
                statements = [translate(exception_type) if exception_type else ir.NO_OP]
                if name is None:
                    return ir.Block([*statements, self.translate_block(body)])
                # The name is unbound afterwards.
                target = program.declare(name)
                error, unbound = (
                    ir.Constant(domain.create_value(domain.ERROR)),
                    ir.Constant(domain.UNSET_VALUE),
                )
                return ir.Block(
                    [*statements, ir.Assign(target, error), self.translate_block(body), ir.Assign(target, unbound)]
                )
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return self._translate_definition(node)
            case ast.ClassDef(name):
                return ir.Assign(program.declare(name), self.translate_opaque_scope(node))
            case ast.Import(aliases):
                return ir.Block(
                    [self._translate_import(alias, alias.name, _is_importable(alias.name)) for alias in aliases]
                )
            case ast.ImportFrom(module, aliases, level):
                importable_flags = [not level and _is_importable(module, alias.name) for alias in aliases]
                return ir.Block(
                    [
                        self._translate_import(alias, f"{module}.{alias.name}", is_importable)
                        for alias, is_importable in zip(aliases, importable_flags, strict=True)
                    ]
                )
            case ast.Global() | ast.Nonlocal() | ast.Match():
                program.uses_reflection = True
        return None

    def _translate_import(self, alias: ast.alias, path: str, is_importable: bool) -> ir.Node:
        self.program.uses_reflection |= alias.name == "*" or alias.name in REFLECTION_NAMES
        value = ir.Constant(domain.create_value(domain.Builtin(path))) if is_importable else ir.Opaque((), (), path)
        return ir.Assign(self.program.declare(alias.asname or alias.name.partition(".")[0]), value)

    def _translate_definition(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ir.Node:
        function = self.translate_function(node.args, node.body, isinstance(node, ast.AsyncFunctionDef))
        if node.decorator_list or node.type_params:
            function = self.program.create_opaque(ast.dump(node), lambda: map(self.translate_node, node.decorator_list))
        # Before Python 3.14, an annotation that uses an undefined name raises an error.
        annotations = filter(None, (node.returns, *(parameter.annotation for parameter in node.args.args)))
        names = [
            self.translate_node(child)
            for annotation in annotations
            for child in ast.walk(annotation)
            if isinstance(child, ast.Name)
        ]
        name_lookups = [ir.If(ir.Constant(domain.BOOLEAN), name, ir.NO_OP) for name in names]
        return ir.Block([*name_lookups, ir.Assign(self.program.declare(node.name), function)])


def _get_node_key(node: ast.AST) -> str:
    """Return the type and the scalar fields of `node`, which identify it together with its children."""
    fields = (
        len(value) if isinstance(value, list) else type(value) if isinstance(value, ast.AST) else value
        for _, value in ast.iter_fields(node)
    )
    return repr((type(node), *fields))


def _is_catch_all(exception_type: ast.expr | None) -> bool:
    return exception_type is None or (
        isinstance(exception_type, ast.Name) and exception_type.id in ("Exception", "BaseException")
    )
