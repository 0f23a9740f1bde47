"""Expresses common forms of opaque Python in modelled nodes, for `ir.Opaque.model`."""

import ast

from goesred.languages.script import ir


def build_model(program: ir.Program, node: ast.AST, opaque: ir.Opaque) -> ir.Node | None:
    """`opaque` is the translation of `node`, with its children in the order of `ast.iter_child_nodes`."""
    children = opaque.children
    match node:
        case ast.Set(members) if ast.Starred not in map(type, members):
            return ir.Operation("set", (ir.ListLiteral(children),))
        case ast.AnnAssign(ast.Name(name), _, ast.expr()) if program.scope.parent is not None:
            return ir.Assign(program.declare(name), children[-1])  # a local's annotation is not evaluated
        case ast.NamedExpr(ast.Name(name)):
            return ir.Assign(program.declare(name), children[-1])
        case ast.Assign([ast.Tuple() as target]) if names := _list_target_names(target):
            source = program.declare(f"#{node.lineno}:{node.col_offset}")
            return ir.Block([ir.Assign(source, children[-1]), *ir.unpack_list(map(program.declare, names), source)])
        case ast.For(ast.Tuple() as target, orelse=[]) if names := _list_target_names(target):
            item = program.declare(f"#{node.lineno}:{node.col_offset}")
            bindings = ir.unpack_list(map(program.declare, names), item)
            return ir.Loop(item, children[1], ir.Block([*bindings, *children[2:]]))
        case ast.Call(ast.Name(), arguments, keywords) if ast.Starred not in map(type, arguments):
            names = [keyword.arg for keyword in keywords if keyword.arg]
            values = [child.children[0] for child in children[1 + len(arguments) :] if isinstance(child, ir.Opaque)]
            if len(names) == len(values):
                operands = [*children[: 1 + len(arguments)], ir.RecordLiteral(names, values)]
                return ir.Operation("keyword-call", operands)
    return None


def _list_target_names(target: ast.Tuple) -> list[str]:
    names = [element.id for element in target.elts if isinstance(element, ast.Name)]
    return names if len(names) == len(target.elts) else []
