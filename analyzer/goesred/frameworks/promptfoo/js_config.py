"""Parses a JavaScript or TypeScript config that exports an object literal. The file is never executed."""

from collections import Counter
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from goesred.formats import MappingNode, Source
from goesred.formats.values import decode_text
from goesred.frameworks.promptfoo.js_literals import LiteralConverter, get_operands, unwrap_expression

_IDENTIFIERS = "[(identifier) (shorthand_property_identifier)] @name"


def parse_js_config(path: str, data: bytes) -> MappingNode | None:
    """Return the exported object literal, or None if the export is anything else or other code can modify it."""
    source = Source(path, decode_text(data))
    root = Parser(_load_grammar()).parse(source.text.encode()).root_node
    exports = list(filter(None, map(_get_default_export, root.named_children)))
    if root.has_error or len(exports) != 1:
        return None
    identifiers = QueryCursor(Query(_load_grammar(), _IDENTIFIERS)).captures(root).get("name", [])
    reference_counts = Counter(node.text for node in identifiers if not _is_main_module_check(node))
    is_commonjs = exports[0].parent is not None and exports[0].parent.type == "assignment_expression"
    if reference_counts[b"module"] > is_commonjs or reference_counts[b"exports"]:
        return None
    value: Node | None = unwrap_expression(exports[0])
    if value and value.type == "identifier":
        value = _find_initializer(root, value.text) if reference_counts[value.text] == 2 else None
    if value is None or value.type != "object":
        return None
    config: MappingNode = LiteralConverter(source).convert(value)
    return config


@cache
def _load_grammar() -> Language:
    return Language(tree_sitter_typescript.language_typescript())  # a superset of JavaScript without JSX


def _get_default_export(statement: Node) -> Node | None:
    """Recognize `module.exports = x`, `export default x`, `export = x` and `export { x as default }`."""
    operands = get_operands(statement)
    if statement.type == "expression_statement" and operands[0].type == "assignment_expression":
        target, value = get_operands(operands[0])
        return value if target.text == b"module.exports" else None
    if statement.type != "export_statement" or statement.child_by_field_name("source") or not operands:
        return None
    if any(child.type in ("default", "=") for child in statement.children):
        return operands[-1]
    for specifier in get_operands(operands[0]) if operands[0].type == "export_clause" else ():
        if (alias := specifier.child_by_field_name("alias")) and alias.text == b"default":
            return specifier.child_by_field_name("name")
    return None


def _is_main_module_check(identifier: Node) -> bool:
    """`require.main === module` does not give access to the exports."""
    return (
        identifier.text == b"module" and identifier.parent is not None and identifier.parent.type == "binary_expression"
    )


def _find_initializer(root: Node, name: bytes | None) -> Node | None:
    for statement in root.named_children:
        declaration = statement.child_by_field_name("declaration") or statement
        if declaration.type in ("lexical_declaration", "variable_declaration"):
            for declarator in get_operands(declaration):
                target, value = declarator.child_by_field_name("name"), declarator.child_by_field_name("value")
                if target and value and target.text == name:
                    return unwrap_expression(value)
    return None
