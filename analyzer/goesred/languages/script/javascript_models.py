"""Expresses common forms of opaque JavaScript in modelled nodes, for `ir.Opaque.model`."""

import re

from tree_sitter import Node

from goesred.languages.script import domain, ir
from goesred.languages.script.javascript_expressions import get_children, get_field
from goesred.patterns import compile_lazily

_MAX_SWITCH_CLAUSES = 40
_INDEX_LOOP_HEADER = compile_lazily(
    r"for\s*\(\s*(?:let|(?P<var>var))\s+(?P<index>\w+)\s*=\s*0\s*;"
    r"\s*(?P=index)\s*<\s*(?P<root>\w+)(?:\.\w+)*\.length\s*;"
    r"\s*(?:(?P=index)\s*(?:\+\+|\+=\s*1)|\+\+(?P=index))\s*\)"
)


def build_model(program: ir.Program, node: Node, opaque: ir.Opaque) -> ir.Node | None:
    """`opaque` is the translation of `node`, and `program.scope` is still its scope."""
    match node.type:
        case "for_statement":
            return _build_index_loop(opaque)
        case "switch_statement":
            return _build_switch(program, node, opaque)
        case "new_expression":
            return _build_construction(opaque)
        case "array" if not re.search(r"[\[,]\s*,", opaque.source):
            parts = zip(get_children(node), opaque.children, strict=True)
            return ir.Operation("spread", [_to_list(child, translated) for child, translated in parts])
    return None


def build_destructuring(program: ir.Program, pattern: Node, opaque: ir.Opaque, value: ir.Node) -> ir.Node | None:
    """Model the declaration `[a, b] = value`. `opaque` is the translation of `pattern`."""
    if not re.fullmatch(r"\[\s*\w+\s*(?:,\s*\w+\s*)*\]", opaque.source):
        return None
    source = program.declare(f"#{pattern.start_byte}:source", "lexical")
    return ir.Block([ir.Assign(source, value), *ir.unpack_list(opaque.assigned_names, source)])


def _to_list(element: Node, translated: ir.Node) -> ir.Node:
    if element.type == "spread_element" and isinstance(translated, ir.Opaque):
        return translated.children[0]
    return ir.ListLiteral([translated])


def _build_index_loop(opaque: ir.Opaque) -> ir.Node | None:
    """Model `for (let i = 0; i < list.length; i++)`, unless its body assigns `i` or `list`."""
    header = _INDEX_LOOP_HEADER.match(opaque.source)
    names = [name.name for name in opaque.assigned_names]
    if header is None or names.count(header["index"]) != 2 or header["root"] in names:
        return None
    match opaque.children:
        case [ir.Block([ir.Assign(index)]), ir.Operation("<", [_, ir.Member(collection)]), _, body]:
            loop = ir.Loop(index, ir.Operation("indexes", (collection,)), body)
            # A `var` outlives the loop, with a value that depends on the loop's code.
            return ir.Block([loop, ir.Assign(index, ir.Opaque((), (), opaque.source))]) if header["var"] else loop
    return None


def _build_switch(program: ir.Program, node: Node, opaque: ir.Opaque) -> ir.Node | None:
    """A clause runs if it or an earlier one is selected. A loop without an iterable runs once and receives `break`."""
    discriminant, body = opaque.children
    clauses = get_children(get_field(node, "body"))
    if not isinstance(body, ir.Opaque) or len(clauses) > _MAX_SWITCH_CLAUSES:
        return None
    value = program.declare(f"#{node.start_byte}:value", "lexical")
    tests: list[ir.Node | None] = []  # None for `default`
    blocks = []
    for clause, translated in zip(clauses, body.children, strict=True):
        has_label = clause.type == "switch_case"
        if not isinstance(translated, ir.Opaque) or (has_label and not isinstance(translated.children[0], ir.Constant)):
            return None
        tests.append(ir.Operation("===", (value, translated.children[0])) if has_label else None)
        blocks.append(ir.Block(translated.children[has_label:]))
    is_default = ir.Operation("!", (_join_tests([test for test in tests if test]),))
    statements: list[ir.Node] = [ir.Assign(value, discriminant)]
    for count, block in enumerate(blocks, 1):
        statements.append(ir.If(_join_tests([test or is_default for test in tests[:count]]), block, ir.NO_OP))
    return ir.Loop(value, ir.NO_OP, ir.Block(statements))


def _join_tests(tests: list[ir.Node]) -> ir.Node:
    result: ir.Node = ir.Constant(domain.FALSE)
    for test in tests:
        result = ir.Logical("||", result, test)
    return result


def _build_construction(opaque: ir.Opaque) -> ir.Node | None:
    match opaque.children:
        case [ir.Name(_, "RegExp" | "Set") as constructor, ir.Opaque(arguments)] if "..." not in opaque.source:
            return ir.Call(constructor, arguments)
    return None
