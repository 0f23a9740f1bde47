"""Proves that a provider script returns the same output for every prompt."""

from functools import lru_cache

from goesred.frameworks.promptfoo.linked_files import ScriptFile
from goesred.languages.script import ir
from goesred.model.formulas import Term
from goesred.verdict.symbolic.conditions import execute_program
from goesred.verdict.symbolic.executor import SymbolicExecutor
from goesred.verdict.symbolic.values import RecordValue, Value, wrap_leaf
lazy from goesred.languages.script import javascript, python


@lru_cache(maxsize=64)
def returns_constant(script_file: ScriptFile) -> bool:
    try:
        program = _translate_provider(script_file) if len(script_file.source) <= ir.MAX_SOURCE_LENGTH else None
    except SyntaxError, RecursionError, ir.InvalidScriptError, ir.UnsupportedScriptError:
        return False
    arguments = [wrap_leaf(Term("argument", (index,))) for index in range(3)]
    return program is not None and bool(execute_program(program, script_file.source, arguments, _has_constant_output))


def _translate_provider(script_file: ScriptFile) -> ir.Program | None:
    if script_file.path.endswith(".py"):
        return python.translate_module(python.parse_python(script_file.source), script_file.function or "call_api")
    # A JavaScript provider is a class, which the translator does not model. Its one `callApi` method is enough.
    bodies = []
    pending = [javascript.parse_javascript(script_file.source)]
    for node in pending:
        pending += node.named_children
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if node.type == "method_definition" and name and name.text == b"callApi" and body and body.text:
            bodies.append(body.text.decode())
    return javascript.translate_function_body(bodies[0], ()) if len(bodies) == 1 else None


def _has_constant_output(executor: SymbolicExecutor, result: Value) -> bool:
    outputs = {
        executor.freeze_value(executor.read_cell(leaf.fields["output"]))
        if isinstance(leaf, RecordValue) and "output" in leaf.fields
        else None
        for _, leaf in result
    }
    return len(outputs) == 1 and isinstance(outputs.pop(), str)
