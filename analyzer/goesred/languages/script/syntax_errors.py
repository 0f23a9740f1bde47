"""Diagnostics for definite syntax errors."""

import re

from msgspec import Struct

from goesred.messages import Message
from goesred.patterns import compile_lazily

# Words that start a statement and never an expression.
_STATEMENT_KEYWORD = compile_lazily(r"\s*(return|if|for|while|try|else|throw)(?![\w$\\]|[^\x00-\x7f])\s*")
_KEYWORDS = (
    "break case catch class const continue debugger default delete do else enum export extends finally for function if "
    "import in instanceof new return switch throw try typeof var void while with"
)
RESERVED_WORDS = frozenset(_KEYWORDS.split())
_ALL_KEYWORDS = RESERVED_WORDS | {"async", "await", "get", "let", "of", "set", "static", "using", "yield", "accessor"}
_TOKEN = compile_lazily(r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w$]+)|[^ \t]""", re.DOTALL)
_CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}


class ScriptDiagnostic(Struct, frozen=True):
    """Why a script produces no usable result, and how to fix it."""

    reason: Message
    fix: Message
    corrected_source: str | None = None


def diagnose_one_line_statement(line: str, declarations: str = "") -> ScriptDiagnostic | None:
    """Return a diagnostic if `line`, which runs as `{declarations} return {line}`, is a statement."""
    match = _STATEMENT_KEYWORD.match(line)
    if match is None:
        return None
    reason = Message(f"a one-line body is an expression, so `{match[1]}` is a syntax error")
    if match[1] != "return":
        return ScriptDiagnostic(reason, Message("Write it as one expression, or over several lines with `return`."))
    expression = line[match.end() :].rstrip("; \t")
    is_correctable = expression and not _STATEMENT_KEYWORD.match(expression)
    return ScriptDiagnostic(
        reason, Message("Remove `return`."), f"{declarations} {expression}".lstrip() if is_correctable else None
    )


def create_syntax_diagnostic(language: str) -> ScriptDiagnostic:
    return ScriptDiagnostic(Message(f"it is not valid {language}"), Message("Correct its syntax."))


def is_invalid_javascript(source: str) -> bool:
    """Return whether `source` has an unclosed quote or bracket, or two adjacent operands."""
    tokens = _TOKEN.findall(source)
    if not source.isascii() or {"/", "`", "\\", "#"}.intersection(tokens) or "<!--" in source or "-->" in source:
        return False
    has_control_statement = not {"if", "for", "while", "with"}.isdisjoint(tokens)
    expected_brackets: list[str] = []
    follows_operand = False
    for token in tokens:
        is_operand = (len(token) > 1 or token.isalnum()) and token not in _ALL_KEYWORDS
        if token in ("'", '"') or (is_operand and follows_operand):
            return True
        if token in _CLOSING_BRACKETS:
            expected_brackets.append(_CLOSING_BRACKETS[token])
        elif token in ")]}" and (not expected_brackets or expected_brackets.pop() != token):
            return True
        follows_operand = is_operand or (token == ")" and not has_control_statement)
    return bool(expected_brackets)
