"""Translates JavaScript's statements, functions and assignments."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from msgspec.structs import replace
from tree_sitter import Node

from goesred.languages.script import domain, ir
from goesred.languages.script.javascript_expressions import ExpressionTranslator, get_children, get_field, get_source
from goesred.languages.script.javascript_models import build_destructuring, build_model
from goesred.languages.script.standard_library import is_library_name
from goesred.languages.script.syntax_errors import ScriptDiagnostic
from goesred.messages import Message
from goesred.patterns import compile_lazily

_THROWS_NON_ERROR = compile_lazily(r"\bthrow\b(?! new Error\()|reject|Promise|\.message\s*=[^=]")
_BINDINGS: dict[str, ir.Binding] = {"const": "constant", "let": "lexical", "var": "hoisted"}
_LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
_PATTERNS = ("object_pattern", "array_pattern", "rest_pattern", "parenthesized_expression")
_BLOCKS = ("program", "statement_block")
_LINE_BREAK = compile_lazily("[\n\r\u2028\u2029]")
_DECLARATIONS = ("lexical_declaration", "class_declaration")
# Not modelled, but valid wherever the parser accepts them.
_ALWAYS_VALID_NODE_TYPES = {
    *_LOOPS, "new_expression", "arguments", "array", "object", "pair", "spread_element", "call_expression", "this",
    "property_identifier", "computed_property_name", "switch_body", "switch_case",
}  # fmt: skip


def _has_line_break_after_keyword(statement: Node, value: Node) -> bool:
    """Return whether a line break separates the keyword of `statement` from `value`."""
    keyword = (statement.text or b"")[: value.start_byte - statement.start_byte]
    return _LINE_BREAK.search(keyword.decode()) is not None


class StatementTranslator(ExpressionTranslator):
    def __init__(self, source: str) -> None:
        super().__init__()
        self._may_throw_anything = _THROWS_NON_ERROR.search(source) is not None
        self.trailing_statements: list[ir.Node] = []  # appended to the top level
        self._hoisted: list[ir.Node] = []
        self._depth = 0
        self._is_in_loop = False

    def translate_node(self, node: Node) -> ir.Node:
        self._depth += 1
        if self._depth > ir.MAX_DEPTH:
            raise ir.UnsupportedScriptError
        result = self.translate_expression(node)
        if result is None:
            result = self.translate_statement(node)
        if result is None:
            self.program.may_be_invalid |= node.type not in _ALWAYS_VALID_NODE_TYPES
            result = self._translate_opaque(node)
        self._depth -= 1
        return result

    def translate_statements(self, nodes: Sequence[Node]) -> ir.Node:
        outer, self._hoisted = self._hoisted, []
        statements = [self.translate_node(node) for node in nodes]
        statements, self._hoisted = [*self._hoisted, *statements], outer
        return ir.Block(statements if self._depth else statements + self.trailing_statements)

    def declare(self, name: str, binding: ir.Binding) -> ir.Name:
        scope, is_lexical = self.program.scope, binding in ("lexical", "constant")
        existing_variable = scope.variables.get(name) if is_lexical else scope.find_variable(name)
        if (
            existing_variable
            and existing_variable.function_scope is scope.function
            and (is_lexical or existing_variable.binding in ("lexical", "constant"))
        ):
            raise ir.InvalidScriptError(
                ScriptDiagnostic(
                    Message(t"it declares {name} twice, which is a syntax error"),
                    Message("Give the second one another name."),
                )
            )
        # A `var` in an inner block, or a parameter of `catch`, may conflict with this name.
        self.program.may_be_invalid |= (
            is_lexical and name in scope.function.variables and scope.function.variables[name].binding == "hoisted"
        )
        return self.program.declare(name, binding)

    def translate_statement(self, node: Node) -> ir.Node | None:
        program, translate, children = self.program, self.translate_node, get_children(node)
        match node.type:
            case "return_statement" | "throw_statement" if children and _has_line_break_after_keyword(
                node, children[0]
            ):
                # The parser continues after the line break, where JavaScript ends the statement.
                if node.type == "throw_statement" or node.parent is None or node.parent.type not in _BLOCKS:
                    raise ir.UnsupportedScriptError
                return ir.Block([ir.Return(ir.NO_OP), translate(children[0])])
            case "return_statement":
                return ir.Return(translate(children[0]) if children else ir.NO_OP)
            case "expression_statement" | "else_clause" | "finally_clause":
                program.may_be_invalid |= children[0].type in _DECLARATIONS or (
                    node.type == "expression_statement" and children[0].type in ("object", "function_expression")
                )
                return translate(children[0])
            case "lexical_declaration" | "variable_declaration":
                return ir.Block(
                    [self._translate_declarator(child, _BINDINGS[node.children[0].type]) for child in children]
                )
            case "statement_block":
                with self._enter_block():
                    return self.translate_statements(children)
            case "if_statement":
                program.may_be_invalid |= children[1].type in _DECLARATIONS
                return ir.If(
                    translate(children[0]),
                    translate(children[1]),
                    translate(children[2]) if len(children) > 2 else ir.NO_OP,
                )
            case "assignment_expression":
                return self._bind_pattern(children[0], translate(children[1]), None)
            case "augmented_assignment_expression" | "update_expression":
                return self._translate_update(node, children)
            case "throw_statement":
                return ir.Throw(translate(children[0]))
            case "try_statement" if node.child_by_field_name("finalizer"):
                # `finally` can change an object after it was returned.
                unknown_return = [ir.Return(ir.UNKNOWN)] if "return" in get_source(node) else []
                return program.create_opaque(get_source(node), lambda: [*map(translate, children), *unknown_return])
            case "try_statement" if len(children) == 2:
                return ir.Try(translate(children[0]), [translate(children[1])], True, ir.NO_OP)
            case "catch_clause":
                with self._enter_block():
                    error = ir.UNKNOWN if self._may_throw_anything else ir.Constant(domain.create_value(domain.ERROR))
                    bindings = [self._bind_pattern(parameter, error, "lexical") for parameter in children[:-1]]
                    try:
                        return ir.Block([*bindings, self.translate_statements(get_children(children[-1]))])
                    except ir.InvalidScriptError:
                        raise ir.UnsupportedScriptError from None
            case "for_in_statement":
                return self._translate_for_each(node)
            case "break_statement" | "continue_statement":
                program.may_be_invalid |= bool(children) or not self._is_in_loop
                return ir.Jump(node.type == "break_statement")
            case "function_declaration" | "generator_function_declaration" if program.scope is program.scope.function:
                if node.parent is None or node.parent.type not in (*_BLOCKS, "export_statement"):
                    raise ir.UnsupportedScriptError
                self._hoisted.append(
                    ir.Assign(self.declare(self.read_name(children[0]), "hoisted"), self.translate_function(node))
                )
                return ir.NO_OP
            case "class_declaration":
                program.may_be_invalid = True
                return ir.Assign(self.declare(self.read_name(children[0]), "lexical"), self._translate_opaque(node))
            case "empty_statement" | "hash_bang_line":
                return ir.NO_OP
            case "function_declaration" | "generator_function_declaration" | "with_statement" | "using_declaration":
                program.uses_reflection = program.may_be_invalid = True
                return ir.Opaque((), (), get_source(node)) if node.type.endswith("function_declaration") else None
        return None

    def translate_function(self, node: Node) -> ir.Node:
        program, token_types = self.program, {child.type for child in node.children}
        outer = program.scope, self.is_async, self._is_in_loop
        if node.type in ("function_expression", "generator_function") and (name := node.child_by_field_name("name")):
            program.scope = ir.Scope(program.scope)
            program.declare(self.read_name(name))
        program.scope = scope = ir.Scope(program.scope)
        self.is_async, self._is_in_loop = "async" in token_types, False
        single_parameter, body = node.child_by_field_name("parameter"), get_field(node, "body")
        patterns = [single_parameter] if single_parameter else get_children(get_field(node, "parameters"))
        parameters = [program.declare(f"#{index}") for index in range(len(patterns))]
        program.may_be_invalid |= len(set(map(get_source, patterns))) < len(patterns)
        statements = [
            self._bind_pattern(pattern, parameter, "variable")
            for pattern, parameter in zip(patterns, parameters, strict=True)
        ]
        statements.append(
            self.translate_statements(get_children(body))
            if body.type == "statement_block"
            else ir.Return(self.translate_node(body))
        )
        program.scope, self.is_async, self._is_in_loop = outer
        return (
            ir.UNKNOWN
            if "*" in token_types
            else ir.Function(scope, parameters, ir.Block(statements), "async" in token_types)
        )

    @contextmanager
    def _enter_block(self, is_loop: bool = False) -> Iterator[None]:
        outer = self.program.scope, self._is_in_loop
        self.program.scope, self._is_in_loop = ir.Scope(outer[0], is_block=True), outer[1] or is_loop
        yield
        self.program.scope, self._is_in_loop = outer

    def _translate_opaque(self, node: Node) -> ir.Node:
        if node.type in ("class_body", "class_static_block"):
            self.program.uses_reflection = True
        has_scope = node.type in (*_LOOPS, "switch_body")
        with self._enter_block(is_loop=node.type in _LOOPS) if has_scope else nullcontext():
            opaque = self.program.create_opaque(get_source(node), lambda: map(self.translate_node, get_children(node)))
            return replace(opaque, model=build_model(self.program, node, opaque))

    def _translate_declarator(self, node: Node, binding: ir.Binding) -> ir.Node:
        pattern, *value = get_children(node)
        if value:
            return self._bind_pattern(pattern, self.translate_node(value[0]), binding)
        self.program.may_be_invalid |= binding == "constant" or pattern.type != "identifier"
        declaration = self._bind_pattern(pattern, ir.NO_OP, binding)
        return ir.NO_OP if binding == "hoisted" else declaration

    def _bind_pattern(self, pattern: Node, value: ir.Node, binding: ir.Binding | None) -> ir.Node:
        """Declare the names in `pattern`, or assign them if `binding` is None."""
        program, children = self.program, get_children(pattern)
        match pattern.type:
            case "identifier" | "shorthand_property_identifier_pattern":
                name = self.read_name(pattern)
                return ir.Assign(
                    self.declare(name, binding) if binding else program.record_assignment(name), value, bool(binding)
                )
            case "object_pattern" if (
                binding
                and children
                and all(child.type == "shorthand_property_identifier_pattern" for child in children)
            ):
                source = program.declare(f"#{pattern.start_byte}:source", "lexical")
                bindings = [
                    self._bind_pattern(child, ir.Member(source, get_source(child)), binding) for child in children
                ]
                return ir.Block([ir.Assign(source, value), *bindings])
            case "assignment_pattern" | "object_assignment_pattern":
                is_missing = ir.Operation("===", (value, ir.NO_OP))
                return self._bind_pattern(
                    children[0], ir.If(is_missing, self.translate_node(children[1]), value), binding
                )
            case "pair_pattern":
                return ir.Block([self.translate_node(children[0]), self._bind_pattern(children[1], value, binding)])
            case node_type if node_type in _PATTERNS:
                destructuring = program.create_opaque(
                    get_source(pattern), lambda: [self._bind_pattern(child, ir.UNKNOWN, binding) for child in children]
                )
                model = build_destructuring(program, pattern, destructuring, value) if binding else None
                return replace(destructuring, operands=[value], model=model)
            case "member_expression" | "subscript_expression":
                program.uses_reflection |= is_library_name(get_source(children[-1]).strip("'\""))
                program.may_be_invalid |= "?." in get_source(pattern)
                match self.translate_node(pattern):
                    case ir.Member(receiver, name):
                        return ir.AssignMember(receiver, ir.Constant(domain.create_value(name)), value)
                    case ir.Operation("index", [receiver, key]):
                        return ir.AssignMember(receiver, key, value)
        raise ir.UnsupportedScriptError

    def _translate_update(self, node: Node, children: Sequence[Node]) -> ir.Node:
        symbol = get_field(node, "operator").type[:-1]
        current_value = self.translate_node(children[0])
        if symbol in ("&&", "||", "??"):
            return ir.Logical(
                symbol, current_value, self._bind_pattern(children[0], self.translate_node(children[1]), None)
            )
        if len(children) == 2:
            return self._bind_pattern(
                children[0], ir.Operation(symbol, (current_value, self.translate_node(children[1]))), None
            )
        updated_value = ir.Operation(
            symbol, (ir.Operation("+", (current_value,)), ir.Constant(domain.create_number(1)))
        )
        return ir.Block([self._bind_pattern(children[0], updated_value, None), ir.UNKNOWN])

    def _translate_for_each(self, node: Node) -> ir.Node:
        keyword, program = node.child_by_field_name("kind"), self.program
        if node.child_by_field_name("value") or (keyword and keyword.type not in _BINDINGS):
            raise ir.UnsupportedScriptError
        with self._enter_block(is_loop=True):
            iterable = self.translate_node(get_field(node, "right"))
            if get_field(node, "operator").type != "of" or any(child.type == "await" for child in node.children):
                program.may_be_invalid |= get_field(node, "operator").type == "of" and not self.is_async
                iterable = ir.Opaque((), (), get_field(node, "operator").type, [iterable])
            item = program.declare("#item", "lexical")
            item_binding = self._bind_pattern(
                get_field(node, "left"), item, _BINDINGS[keyword.type] if keyword else None
            )
            return ir.Loop(item, iterable, ir.Block([item_binding, self.translate_node(get_field(node, "body"))]))
