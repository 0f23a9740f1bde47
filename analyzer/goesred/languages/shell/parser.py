"""Parses a script with tree-sitter and converts the result into `syntax` nodes."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count, pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from goesred.languages.shell import syntax
from goesred.languages.shell.syntax import Block, Command, Redirect, Statement, Text, Word
from goesred.languages.shell.words import WordConverter

_MAX_HERE_DOCUMENTS_PER_LINE = 20
_MAX_CHAIN_LENGTH = 2_000  # commands and operators
_OPERATORS = ("&&", "||", "|", "|&", "!")
_ALL_ARGUMENTS: Word = (syntax.Parameter("@", True),)

type _Token = Statement | tuple[str, int]  # an operand, or an operator with its row


class ShellSyntaxError(Exception):
    """The script is invalid, or uses syntax that is not supported."""


def parse_script(text: str) -> Statement:
    # The grammar takes quadratic time on such a line, and no timer interrupts it.
    if any(line.count("<<") > _MAX_HERE_DOCUMENTS_PER_LINE for line in text.split("\n")):
        raise ShellSyntaxError
    source = text.encode(errors="replace") + b"\n"
    root = _create_parser().parse(source).root_node
    if root.has_error:
        raise ShellSyntaxError
    try:
        return _Converter(source).convert_block(root)
    except RecursionError:
        raise ShellSyntaxError from None


@cache
def _create_parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


class _Converter:
    def __init__(self, source: bytes) -> None:
        self._words = WordConverter(source, self.convert_block)
        self._indexes = count()

    def convert_block(self, node: Node) -> Statement:
        return self._convert_sequence(node.children)

    def _convert_sequence(self, nodes: Sequence[Node]) -> Statement:
        statements: list[Statement] = []
        for node in nodes:
            if node.type == "&" and statements:
                statements[-1] = syntax.Subshell(node.start_point.row, statements[-1], is_background=True)
            elif node.is_named and node.type != "comment":
                statements.append(self._convert(node))
        return statements[0] if len(statements) == 1 else Block(statements)

    def _convert(self, node: Node) -> Statement:
        row, children = node.start_point.row, node.children
        match node.type:
            case "list" | "pipeline" | "redirected_statement" | "negated_command":
                return _group_tokens(self._flatten(node))
            case "command" | "declaration_command" | "unset_command" | "variable_assignments":
                return self._convert_command(row, children)
            case "variable_assignment" | "file_redirect":
                return self._convert_command(row, [node])
            case "test_command":
                return Command(row, next(self._indexes), tuple(self._convert_test_operands(node)))
            case "compound_statement" if children[0].type == "((":
                return self._convert_arithmetic(node, node.start_byte + 2, node.end_byte - 2)
            case "compound_statement" | "do_group" | "else_clause":
                return self.convert_block(node)
            case "subshell":
                return syntax.Subshell(row, self.convert_block(node))
            case "if_statement":
                return self._convert_if(row, children)
            case "while_statement":
                condition = self._convert_sequence(children[:-1])
                condition = syntax.Negation(row, condition) if children[0].type == "until" else condition
                return syntax.While(row, condition, self._convert(children[-1]))
            case "for_statement":
                values = tuple(map(self._words.convert, node.children_by_field_name("value"))) or (_ALL_ARGUMENTS,)
                return syntax.For(row, self._words.get_text(children[1]), values, self._convert(children[-1]))
            case "c_style_for_statement":
                delimiters = [child for child in children if child.type in ("((", ";", "))")][:4]
                start, condition, update = (
                    self._convert_arithmetic(node, left.end_byte, right.start_byte)
                    for left, right in pairwise(delimiters)
                )
                loop = syntax.While(row, condition, self._convert(children[-1]), update)
                return Block([syntax.Negation(row, start), loop])  # a start value of 0 must not trigger `errexit`
            case "case_statement":
                items = [self._convert_case_item(child) for child in children if child.type == "case_item"]
                return syntax.Case(row, self._words.convert(children[1]), items)
            case "function_definition":
                name, body, *_ = node.named_children
                return syntax.Function(self._words.get_text(name), self._convert(body))
        raise ShellSyntaxError

    def _convert_command(self, row: int, nodes: Sequence[Node]) -> Statement:
        words, assignments, redirects = [], [], []
        for node in nodes:
            if node.type == "variable_assignment":
                assignments.append(self._convert_assignment(node))
            elif node.type.endswith("_redirect"):
                redirects.append(self._convert_redirect(node))
            elif node.type == "subshell":  # `time ( ... )`
                return self._convert(node)
            elif node.type != "comment":
                words.append(self._words.convert(node))
        if words[:1] in ([(Text("{", False),)], [(Text("}", False),)], [(Text("coproc", False),)]):
            raise ShellSyntaxError  # the grammar reads some compound commands as simple ones
        command = Command(row, next(self._indexes), tuple(words), tuple(assignments))
        return syntax.Redirected(command, redirects) if redirects else command

    def _convert_assignment(self, node: Node) -> syntax.Assignment:
        name, operator, *value = node.children
        is_array = bool(value) and value[0].type == "array"
        items = [item for item in value[0].named_children if item.type != "comment"] if is_array else value
        values = tuple(map(self._words.convert, items))
        return syntax.Assignment(self._words.get_text(name), values, is_array, operator.type == "+=")

    def _convert_redirect(self, node: Node) -> Redirect:
        if node.type == "heredoc_redirect":
            parts = {child.type: child for child in node.named_children}
            if (body := parts.get("heredoc_body")) is None:
                return Redirect("<<", ())
            if self._words.get_text(parts["heredoc_start"])[0] in "'\"\\":
                return Redirect("<<", (Text(self._words.get_text(body), True),))
            return Redirect("<<", self._words.convert(body, is_quoted=True))
        if node.type == "herestring_redirect":
            return Redirect("<<", (*self._words.convert(node.children[-1]), Text("\n", True)))
        targets = node.children_by_field_name("destination")
        operator = "".join(self._words.get_text(child) for child in node.children if child not in targets)
        return Redirect(operator, self._words.convert(targets[0]) if targets else ())

    def _convert_test_operands(self, node: Node) -> Iterator[Word]:
        for child in node.children:
            if child.type in ("binary_expression", "unary_expression", "parenthesized_expression"):
                yield from self._convert_test_operands(child)
            elif child.type == "redirected_statement":
                raise ShellSyntaxError
            else:
                yield self._words.convert(child)

    def _convert_arithmetic(self, node: Node, start: int, end: int) -> Command:
        expression = self._words.convert_range(node, start, end, is_quoted=True)
        return Command(
            node.start_point.row, next(self._indexes), ((Text("((", True),), (syntax.Arithmetic(expression),))
        )

    def _convert_if(self, row: int, nodes: Sequence[Node]) -> Statement:
        then_index = next(index for index, node in enumerate(nodes) if node.type == "then")
        clauses = [node for node in nodes if node.type in ("elif_clause", "else_clause")]
        alternative: Statement = Block([])
        if clauses and clauses[0].type == "else_clause":
            alternative = self._convert(clauses[0])
        elif clauses:
            alternative = self._convert_if(clauses[0].start_point.row, [*clauses[0].children, *clauses[1:]])
        consequence = self._convert_sequence([node for node in nodes[then_index:] if node not in clauses])
        return syntax.If(row, self._convert_sequence(nodes[:then_index]), consequence, alternative)

    def _convert_case_item(self, node: Node) -> tuple[tuple[Word, ...], Statement]:
        patterns = node.children_by_field_name("value")
        if node.child_by_field_name("fallthrough"):
            raise ShellSyntaxError
        body = self._convert_sequence([child for child in node.children if child not in patterns])
        return tuple(map(self._words.convert, patterns)), body

    def _flatten(self, root: Node) -> list[_Token]:
        """Return operands and operators in source order, because the grammar groups them by the wrong precedence."""
        tokens: list[_Token] = []
        pending = [root]
        while pending:
            if len(tokens) + len(pending) > _MAX_CHAIN_LENGTH:
                raise ShellSyntaxError
            node = pending.pop()
            if node.type in ("list", "pipeline", "redirected_statement", "negated_command"):
                pending += reversed(node.children)
            elif node.type in _OPERATORS:
                tokens.append((node.type, node.start_point.row))
            elif node.type.endswith("_redirect"):
                operand = tokens.pop() if tokens and not isinstance(tokens[-1], tuple) else None
                tokens.append(self._attach_redirect(operand, node))
                if node.type == "heredoc_redirect":  # the rest of the line is nested in it
                    arguments = node.children_by_field_name("argument")
                    rest = [child for child in node.children if child not in arguments]
                    pending += [c for c in reversed(rest) if not c.type.startswith(("heredoc_", "<<", "file_desc"))]
            elif node.type != "comment":
                tokens.append(self._convert(node))
        return tokens

    def _attach_redirect(self, operand: _Token | None, node: Node) -> Statement:
        body = (
            Command(node.start_point.row, next(self._indexes), ())
            if operand is None or isinstance(operand, tuple)
            else operand
        )
        result = body if isinstance(body, syntax.Redirected) else syntax.Redirected(body, [])
        result.redirects.append(self._convert_redirect(node))
        if isinstance(result.body, Command):  # arguments after a redirection are nested in it
            arguments = node.children_by_field_name("destination")[1:] + node.children_by_field_name("argument")
            result.body.words += tuple(map(self._words.convert, arguments))
        return result


def _group_tokens(tokens: list[_Token]) -> Statement:
    """Group by precedence: `|` binds tightest, then `!`, then `&&` and `||`."""
    operands: list[tuple[str, int, Statement]] = []
    operator, operator_row, negation_row = "", 0, None
    pipeline = syntax.Pipeline([], [])
    for token in [*tokens, ("", 0)]:
        if not isinstance(token, tuple):
            pipeline.stages.append(token)
        elif token[0] == "!":
            negation_row = token[1] if negation_row is None else None
        elif token[0] in ("|", "|&"):
            pipeline.operator_rows.append(token[1])
        elif len(pipeline.stages) != len(pipeline.operator_rows) + 1:
            raise ShellSyntaxError
        else:
            operand = pipeline if pipeline.operator_rows else pipeline.stages[0]
            operands.append(
                (operator, operator_row, operand if negation_row is None else syntax.Negation(negation_row, operand))
            )
            (operator, operator_row), negation_row, pipeline = token, None, syntax.Pipeline([], [])
    return syntax.AndOrList(operands[0][2], operands[1:]) if operands[1:] else operands[0][2]
