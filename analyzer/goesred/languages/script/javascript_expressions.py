"""Translates JavaScript expressions. Invalid syntax that the parser may accept sets `may_be_invalid`."""

import re
from abc import ABC, abstractmethod

from msgspec.structs import replace
from tree_sitter import Node

from goesred.languages.regex import analyze_pattern
from goesred.languages.regex.parser import InvalidPatternError, UnsupportedPatternError, parse_pattern
from goesred.languages.script import domain, ir
from goesred.languages.script.syntax_errors import RESERVED_WORDS
from goesred.patterns import compile_lazily

# These give access to variables or built-ins without naming them.
_REFLECTION_NAMES = {
    "eval", "arguments", "globalThis", "global", "Function", "Reflect", "prototype", "__proto__", "constructor",
    "defineProperty", "getPrototypeOf", "setPrototypeOf", "exit",
}  # fmt: skip
_OPERATOR_NODE_TYPES = ("binary_expression", "unary_expression", "await_expression", "new_expression")
_LITERALS = {
    "true": domain.TRUE,
    "false": domain.FALSE,
    "null": domain.NULL_VALUE,
    "undefined": domain.UNDEFINED_VALUE,
}
_DECIMAL = compile_lazily(r"(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"} | {character: character for character in "\\'\"`$/."}
_UNICODE_ESCAPE = compile_lazily(r"u(?![dD][89a-fA-F])[0-9a-fA-F]{4}")
_NEGATION = compile_lazily(r"\[\^|\(\?<?!")
_FLAGS = compile_lazily(r"g?i?m?s?")


def get_children(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def get_source(node: Node) -> str:
    return (node.text or b"").decode()


def get_field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    if child is None:
        raise ir.UnsupportedScriptError
    return child


class ExpressionTranslator(ABC):
    def __init__(self) -> None:
        self.program = ir.Program(is_python=False)
        self.referenced_names: set[str] = set()
        self.is_async = False

    @abstractmethod
    def translate_node(self, node: Node) -> ir.Node: ...

    @abstractmethod
    def translate_function(self, node: Node) -> ir.Node: ...

    def read_word(self, node: Node) -> str:
        word = get_source(node)
        self.program.uses_reflection |= word in _REFLECTION_NAMES or "\\" in word
        return word

    def read_name(self, node: Node) -> str:
        name = self.read_word(node)
        self.program.may_be_invalid |= name in RESERVED_WORDS
        self.referenced_names.add(name)
        return name

    def translate_expression(self, node: Node) -> ir.Node | None:
        translate = self.translate_node
        match node.type:
            case "identifier" | "shorthand_property_identifier":
                return ir.Name(self.program.scope, self.read_name(node))
            case "member_expression":
                is_optional = node.child_by_field_name("optional_chain") is not None
                return ir.Member(
                    translate(get_field(node, "object")), self.read_word(get_field(node, "property")), is_optional
                )
            case "call_expression":
                callee, arguments = get_field(node, "function"), get_field(node, "arguments")
                argument_nodes = get_children(arguments)
                if arguments.type == "arguments" and all(item.type != "spread_element" for item in argument_nodes):
                    return ir.Call(
                        _annotate_regex_call(callee, argument_nodes, translate(callee)),
                        [self._translate_chain_operand(node, item) for item in argument_nodes],
                    )
            case "subscript_expression":
                return ir.Operation(
                    "index",
                    (
                        translate(get_field(node, "object")),
                        self._translate_chain_operand(node, get_field(node, "index")),
                    ),
                )
            case "string" | "template_string":
                return self._translate_string(node)
            case "binary_expression":
                return self._translate_binary(node)
            case "number" if _DECIMAL.fullmatch(digits := get_source(node)):
                return ir.Constant(
                    domain.create_number(int(number) if (number := float(digits)).is_integer() else number)
                )
            case "true" | "false" | "null" | "undefined":
                return ir.Constant(_LITERALS[node.type])
            case "parenthesized_expression" | "template_substitution":
                return translate(get_children(node)[0])
            case "sequence_expression":
                return ir.Block([translate(child) for child in get_children(node)])
            case "ternary_expression":
                return ir.If(*map(translate, get_children(node)))
            case "unary_expression" if (symbol := get_field(node, "operator").type) != "delete":
                operand = translate(get_field(node, "argument"))
                # `typeof` is the one way to read a name that is not defined without throwing.
                if (
                    symbol == "typeof"
                    and isinstance(operand, ir.Name)
                    and operand.scope.find_variable(operand.name) is None
                ):
                    operand = ir.Opaque((), (), operand.name)
                return ir.Operation(symbol, (operand,))
            case "await_expression":
                self.program.may_be_invalid |= not self.is_async
                return ir.Operation("await", (translate(get_children(node)[0]),)) if self.is_async else None
            case "regex":
                flags = node.child_by_field_name("flags")
                has_supported_flags = flags is None or _FLAGS.fullmatch("".join(sorted(get_source(flags))))
                self.program.may_be_invalid |= not (
                    has_supported_flags and _is_valid_pattern(get_source(get_field(node, "pattern")))
                )
                regex = get_source(get_field(node, "pattern")), get_source(flags) if flags else ""
                return ir.Constant(domain.create_value(domain.REGEX), regex)
            case "array":
                items = get_children(node)
                has_holes = sum(child.type == "," for child in node.children) > len(items) or re.search(
                    r"[\[,]\s*,", get_source(node)
                )
                if not has_holes and all(item.type != "spread_element" for item in items):
                    return ir.ListLiteral([translate(item) for item in items])
            case "object":
                return self._translate_object(node)
            case "arrow_function" | "function_expression" | "generator_function" | "method_definition":
                is_operand = node.parent is not None and node.parent.type in _OPERATOR_NODE_TYPES
                self.program.may_be_invalid |= is_operand and node.type == "arrow_function"  # it requires parentheses
                return self.translate_function(node)
        return None

    def _translate_chain_operand(self, chain: Node, node: Node) -> ir.Node:
        """Translate an argument or index, which an earlier `?.` in `chain` may skip."""
        result = self.translate_node(node)
        may_be_skipped = (
            not isinstance(result, ir.Constant) and b"?." in (chain.text or b"")[: node.start_byte - chain.start_byte]
        )
        return ir.If(ir.Constant(domain.BOOLEAN), result, ir.NO_OP) if may_be_skipped else result

    def _translate_string(self, node: Node) -> ir.Node:
        result: ir.Node = ir.Constant(domain.create_value(""))
        for index, part in enumerate(node.named_children):
            if index > ir.MAX_DEPTH:
                raise ir.UnsupportedScriptError
            if part.type == "template_substitution":
                translated_part: ir.Node = ir.Operation("text", (self.translate_node(part),))
            else:
                decoded_text = (
                    _decode_escape(get_source(part)[1:]) if part.type == "escape_sequence" else get_source(part)
                )
                if decoded_text is None:
                    self.program.may_be_invalid |= not get_source(part)[1:].isalpha() or get_source(part)[1] in "ux"
                translated_part = ir.Constant(
                    domain.ANY_STRING
                    if decoded_text is None or "\r" in get_source(part)
                    else domain.create_value(decoded_text)
                )
            result = ir.Operation("+", (result, translated_part)) if index else translated_part
        return result

    def _translate_binary(self, node: Node) -> ir.Node:
        symbol, operands = get_field(node, "operator").type, (get_field(node, "left"), get_field(node, "right"))
        left, right = map(self.translate_node, operands)
        if symbol in ("&&", "||", "??"):
            for operand, translated in zip(operands, (left, right), strict=True):
                if isinstance(translated, ir.Logical) and operand.type == "binary_expression":
                    self.program.may_be_invalid |= (translated.operator == "??") != (symbol == "??")
            return ir.Logical(symbol, left, right)
        if symbol in ("!=", "!=="):
            return ir.Operation("!", (ir.Operation(symbol.replace("!", "="), (left, right)),))
        self.program.may_be_invalid |= symbol == "**"
        return ir.Operation(symbol, (left, right))

    def _translate_object(self, node: Node) -> ir.Node | None:
        entries = [_parse_object_entry(child) for child in get_children(node)]
        supported_entries = [entry for entry in entries if entry and entry[0] not in ("then", "default", "__proto__")]
        if len(supported_entries) != len(entries):
            return None
        return ir.RecordLiteral(
            [key for key, _ in supported_entries], [self.translate_node(value) for _, value in supported_entries]
        )


def _annotate_regex_call(callee: Node, arguments: list[Node], translated: ir.Node) -> ir.Node:
    """Add a suffix to the method name of `/pattern/.test` or `.match(/pattern/)` if every text matches."""
    if not (isinstance(translated, ir.Member) and callee.type == "member_expression"):
        return translated
    pattern_nodes = {"test": [get_field(callee, "object")], "match": arguments}.get(translated.name, [])
    if len(pattern_nodes) != 1 or pattern_nodes[0].type != "regex":
        return translated
    pattern, flags = get_source(get_field(pattern_nodes[0], "pattern")), pattern_nodes[0].child_by_field_name("flags")
    # The flags `gims` only add matches, unless the pattern contains a negation.
    if flags and (get_source(flags).strip("gims") or _NEGATION.search(pattern)):
        return translated
    analysis = analyze_pattern(pattern)
    suffix = "<always>" if analysis.matches_all else "<non-blank>" if analysis.matches_all_non_blank else ""
    return replace(translated, name=translated.name + suffix)


def _parse_object_entry(node: Node) -> tuple[str, Node] | None:
    if node.type == "shorthand_property_identifier":
        return get_source(node), node
    if node.type == "pair":
        key, value = get_field(node, "key"), get_field(node, "value")
    elif node.type == "method_definition" and {"get", "set"}.isdisjoint(child.type for child in node.children):
        key, value = get_field(node, "name"), node
    else:
        return None
    if "\\" in get_source(key) or key.type not in ("property_identifier", "string"):
        return None
    return get_source(key)[1:-1] if key.type == "string" else get_source(key), value


def _decode_escape(escape: str) -> str | None:
    return chr(int(escape[1:], 16)) if _UNICODE_ESCAPE.fullmatch(escape) else _ESCAPES.get(escape)


def _is_valid_pattern(pattern: str) -> bool:
    try:
        parse_pattern(pattern)
    except InvalidPatternError, UnsupportedPatternError:
        return False
    return True
