"""Translates a Ruby method body that consists of one literal. Other Ruby code is not parsed."""

from goesred.languages.script import domain, ir
from goesred.patterns import compile_lazily

_LITERALS = {"true": domain.TRUE, "false": domain.FALSE, "nil": domain.NULL_VALUE}
_LITERAL_BODY = compile_lazily(r"(?:return +)?(true|false|nil|True|False|-?(?:0|[1-9][0-9]{0,8})(?:\.[0-9]+)?);?")


def translate_method_body(source: str) -> ir.Program:
    lines = [line for line in map(str.strip, source.split("\n")) if line and not line.startswith("#")]
    match = _LITERAL_BODY.fullmatch(lines[0]) if len(lines) == 1 else None
    if match is None:
        raise ir.UnsupportedScriptError
    program, literal = ir.Program(is_python=False), match[1]
    if literal in ("True", "False"):
        result: ir.Node = ir.Name(program.scope, literal)
    else:
        result = ir.Constant(_LITERALS.get(literal) or domain.create_number(float(literal)))
    return program.finalize(ir.NO_OP, ir.Function(program.scope, (), ir.Return(result)))
