"""Translates a script with the wrapper code that promptfoo adds around it."""

import re
from functools import lru_cache
lazy import ast

from goesred.frameworks.promptfoo.scripts.types import Script
from goesred.languages.script import ir
from goesred.languages.script.domain import COMMON_WHITESPACE
from goesred.languages.script.syntax_errors import (
    ScriptDiagnostic,
    create_syntax_diagnostic,
    diagnose_one_line_statement,
)
from goesred.messages import Message
from goesred.patterns import compile_lazily
lazy from goesred.languages.script import javascript, python, ruby

_MAX_SEMICOLONS = 20
_DECLARATION_KEYWORDS = ("const", "let", "var")
_PYTHON_INDENT = compile_lazily(r"^[ \t]++(?=\S)", re.MULTILINE)
_RUBY_RETURN_STATEMENT = compile_lazily(r" *return +[\w\"'\[]")


@lru_cache(64)
def translate_script(script: Script, *, is_transform: bool) -> ir.Program | ScriptDiagnostic | None:
    """Return the program, a diagnostic if `script` is invalid, or None if it cannot be analysed."""
    if len(script.source) > ir.MAX_SOURCE_LENGTH:
        return None
    try:
        if script.language == "python":
            return _translate_python(script, "get_transform" if is_transform else "get_assert")
        if script.language == "ruby":
            return _translate_ruby(script)
        return _translate_javascript(script, is_transform)
    except ir.InvalidScriptError as error:
        return error.diagnostic
    except ir.UnsupportedScriptError, RecursionError:
        return None


def _translate_javascript(script: Script, is_transform: bool) -> ir.Program:
    source = script.source
    if script.is_module:
        return javascript.translate_module(source, script.function_name)
    if not is_transform:
        source = _wrap_javascript_assertion(source)
    elif "\n" not in source:
        source = _insert_return(source)
    return javascript.translate_function_body(source, ("output", "context", "process"))


def _insert_return(line: str, declarations: str = "") -> str:
    if diagnostic := diagnose_one_line_statement(line, declarations):
        raise ir.InvalidScriptError(diagnostic)
    return f"{declarations} return {line}"


def _wrap_javascript_assertion(source: str) -> str:
    source = source.rstrip(COMMON_WHITESPACE)
    if source[-1:].isspace() or source.endswith("\ufeff"):
        raise ir.UnsupportedScriptError
    if "\n" in source:
        return source
    line = source.strip().rstrip(";")
    if not line.startswith(_DECLARATION_KEYWORDS) or line.split()[0] not in _DECLARATION_KEYWORDS:
        return _insert_return(line)
    # After declarations, promptfoo returns the code that follows the last semicolon between statements.
    end = len(line)
    for _ in range(_MAX_SEMICOLONS):
        end = line.rfind(";", 0, end)
        if end < 0:
            return line
        declarations, expression = line[: end + 1], line[end + 1 :].strip()
        if expression and not expression.startswith("//"):
            root = javascript.parse_javascript(declarations)
            if expression.startswith("/*"):
                break
            if not root.has_error and root.children[-1].type != "comment":
                return _insert_return(expression, declarations)
    raise ir.UnsupportedScriptError


def _translate_ruby(script: Script) -> ir.Program:
    source = script.source
    if script.is_module:
        raise ir.UnsupportedScriptError
    is_one_line_return = "\n" not in source and _RUBY_RETURN_STATEMENT.match(source)
    if is_one_line_return and (diagnostic := diagnose_one_line_statement(source)):
        raise ir.InvalidScriptError(diagnostic)
    return ruby.translate_method_body(source)


def _translate_python(script: Script, default_function_name: str) -> ir.Program:
    if script.is_module:
        source, function_name = script.source.removeprefix("\ufeff"), script.function_name or default_function_name
    else:
        source, function_name = _wrap_python_body(script.source), "main"
    try:
        tree = python.parse_python(source)
    except SyntaxError as error:
        diagnostic = None if script.is_module or "\n" in script.source else diagnose_one_line_statement(script.source)
        if diagnostic is None and ("too many" in error.msg or not source.isascii()):
            raise ir.UnsupportedScriptError from None
        raise ir.InvalidScriptError(diagnostic or create_syntax_diagnostic("Python")) from None
    program = python.translate_module(tree, function_name)
    _validate_python_entry(program, tree, function_name)
    return program


def _wrap_python_body(source: str) -> str:
    indent = match[0] if (match := _PYTHON_INDENT.search(source)) else "    "
    body = indent + source.replace("\n", "\n" + indent) if "\n" in source else f"    return {source}"
    return f"import json\n\ndef main(output, context):\n{body}\n"


def _validate_python_entry(program: ir.Program, tree: ast.Module, function_name: str) -> None:
    if function_name not in program.scope.variables:
        if program.uses_reflection or "." in function_name or "__getattr__" in program.scope.variables:
            raise ir.UnsupportedScriptError
        reason = Message(t"its file defines no {function_name}")
        raise ir.InvalidScriptError(ScriptDiagnostic(reason, Message("Define it, or name another after a colon.")))
    is_assigned_once = [target.name for target in program.assigned_names].count(function_name) == 1
    if is_assigned_once and any(_lacks_context_parameter(statement, function_name) for statement in tree.body):
        reason = Message(t"promptfoo passes {function_name} two arguments, and it takes fewer")
        raise ir.InvalidScriptError(ScriptDiagnostic(reason, Message("Give it the parameters `output, context`.")))


def _lacks_context_parameter(statement: ast.stmt, function_name: str) -> bool:
    match statement:
        case ast.FunctionDef(name, ast.arguments([], [] | [_], None), _, []):
            return name == function_name
    return False
