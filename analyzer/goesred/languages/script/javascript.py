"""Parses JavaScript: a function body, or a module and a function that it exports."""

from collections.abc import Sequence
from functools import cache

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from goesred.languages.script import ir
from goesred.languages.script.javascript_expressions import get_children, get_source
from goesred.languages.script.javascript_statements import StatementTranslator
from goesred.languages.script.syntax_errors import (
    create_syntax_diagnostic,
    is_invalid_javascript,
)


@cache
def _load_grammar() -> Language:
    return Language(tree_sitter_javascript.language())


def parse_javascript(source: str) -> Node:
    try:
        return Parser(_load_grammar()).parse(source.encode()).root_node
    except UnicodeEncodeError:
        raise ir.UnsupportedScriptError from None


def translate_function_body(source: str, parameter_names: Sequence[str]) -> ir.Program:
    root = parse_javascript(source)
    if root.has_error:
        if is_invalid_javascript(source):
            raise ir.InvalidScriptError(create_syntax_diagnostic("JavaScript"))
        raise ir.UnsupportedScriptError
    translator = StatementTranslator(source)
    program = translator.program
    parameters = [program.declare(name) for name in parameter_names]
    body = translator.translate_statements(get_children(root))
    return program.finalize(ir.NO_OP, ir.Function(program.scope, parameters, body))


def translate_module(source: str, function_name: str | None) -> ir.Program:
    """Translate a module whose entry is the export `function_name`, or its default export."""
    root = parse_javascript(source)
    if root.has_error:
        raise ir.UnsupportedScriptError
    return _ModuleTranslator(source).translate(root, function_name)


class _ModuleTranslator(StatementTranslator):
    """Translates a module. Each top-level export becomes a variable named `<export>`."""

    def translate(self, root: Node, function_name: str | None) -> ir.Program:
        program = self.program
        self.is_async = True
        try:
            setup = self.translate_statements(get_children(root))
        except ir.InvalidScriptError:
            raise ir.UnsupportedScriptError from None  # the file may be TypeScript
        exports = {name for name in program.scope.variables if name.startswith("<")}
        if {"module", "exports"} & self.referenced_names or ("<module>" in exports and len(exports) > 1):
            raise ir.UnsupportedScriptError
        main_export = next(
            (ir.Name(program.scope, name) for name in ("<module>", "<default>") if name in exports), None
        )
        if main_export is None and f"<{function_name}>" not in exports:
            raise ir.UnsupportedScriptError
        if function_name is None or main_export is None:
            return program.finalize(setup, main_export or ir.Name(program.scope, f"<{function_name}>"))
        return program.finalize(setup, ir.Member(main_export, function_name))

    def translate_statement(self, node: Node) -> ir.Node | None:
        if node.parent is None or node.parent.type != "program":
            return super().translate_statement(node)
        if node.type == "export_statement":
            return self._translate_export(node)
        if node.type == "import_statement":
            names = [
                name
                for clause in get_children(node)
                if clause.type == "import_clause"
                for name in _find_imported_names(clause)
            ]
            return self.program.create_opaque(
                get_source(node), lambda: [self.declare(name, "constant") for name in names]
            )
        if (
            node.type == "expression_statement"
            and (assignment := get_children(node)[0]).type == "assignment_expression"
        ):
            target, value = get_children(assignment)
            match get_source(target).removeprefix("module.").split("."):
                case ["exports"] if target.type == "member_expression":
                    return self._assign_export("module", self.translate_node(value))
                case ["exports", name] if name.isidentifier():
                    return self._assign_export(name, self.translate_node(value))
        return super().translate_statement(node)

    def _assign_export(self, name: str, value: ir.Node) -> ir.Node:
        return ir.Assign(self.program.declare(f"<{name}>"), value)

    def _translate_export(self, node: Node) -> ir.Node:
        children, is_default = get_children(node), any(child.type == "default" for child in node.children)
        if len(children) != 1:
            raise ir.UnsupportedScriptError
        statements: list[ir.Node] = []
        if children[0].type == "export_clause":
            pairs = [
                (get_source(get_children(pair)[-1]), get_source(get_children(pair)[0]))
                for pair in get_children(children[0])
            ]
        elif node.child_by_field_name("declaration"):
            previous_names = set(self.program.scope.variables)
            statements.append(self.translate_node(children[0]))
            pairs = [
                ("default" if is_default else name, name)
                for name in self.program.scope.variables.keys() - previous_names
            ]
        elif is_default:
            return self._assign_export("default", self.translate_node(children[0]))
        else:
            raise ir.UnsupportedScriptError
        # An export is a live binding, so it is read after the whole module has run.
        self.trailing_statements += [
            self._assign_export(name, ir.Name(self.program.scope, local)) for name, local in pairs
        ]
        return ir.Block(statements)


def _find_imported_names(node: Node) -> list[str]:
    if node.type == "identifier":
        return [get_source(node)]
    children = get_children(node)
    return [
        name
        for child in (children[-1:] if node.type == "import_specifier" else children)
        for name in _find_imported_names(child)
    ]
