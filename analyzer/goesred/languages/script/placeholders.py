"""Analyses scripts that differ only in their literals once: generated suites contain thousands of them.

Each literal is replaced by a placeholder for any similar literal, which can only widen the result. The result is exact
if every placeholder is combined with an unknown value, as in `output.includes("refund")`.
"""

from collections.abc import Callable
from functools import lru_cache

from goesred.languages.script import domain, ir
from goesred.languages.script.domain import AbstractString, Atom, NumberRange, Value
from goesred.languages.script.interpreter import AbstractInterpreter
from goesred.patterns import compile_lazily

_MAX_SOURCE_LENGTH = 1000
# A non-blank string without escapes, or an integer of at least 2. Starting with a class lets `re` skip other text.
_LITERAL = compile_lazily(
    r"""(["'1-9](?:(?<=")(?= *+\w)[^"\\\x00-\x1f]++"|(?<=')(?= *+\w)[^'\\\x00-\x1f]++'"""
    r"|(?<=[1-9])(?<![\w.].)(?:[0-9]{1,7}|(?<!1))(?![\w.])))"
)
PLACEHOLDER = compile_lazily(r"_placeholder_(text|number)_([0-9]+)")


@lru_cache(maxsize=8192)
def extract_literals(source: str) -> tuple[str, list[str]] | None:
    """Return `source` with placeholders, and the source of each literal. None if it is long or has no literal."""
    if len(source) > _MAX_SOURCE_LENGTH or "\n" in source.rstrip() or "_placeholder_" in source:
        return None
    parts = _LITERAL.split(source)
    literals = parts[1::2]
    for index, literal in enumerate(literals):
        parts[2 * index + 1] = f"_placeholder_{'number' if literal.isdigit() else 'text'}_{index}"
    return ("".join(parts), literals) if literals else None


def _is_unknown(atom: Atom) -> bool:
    if isinstance(atom, NumberRange):
        return atom.low <= 1 and atom.high >= domain.MAX_LENGTH
    return atom is domain.ANY or atom is domain.DATA or (isinstance(atom, AbstractString) and not atom.is_blank)


class PlaceholderInterpreter(AbstractInterpreter):
    def __init__(self, program: ir.Program, parameterized_source: str) -> None:
        super().__init__(program)
        # Each value is a distinct object, so that it can be identified among operands.
        self._placeholders = {
            placeholder[0]: domain.create_value(AbstractString(1, False))
            if placeholder[1] == "text"
            else domain.create_integer_range(2, 1e8)
            for placeholder in PLACEHOLDER.finditer(parameterized_source)
        }
        self.significant_placeholders = set(self._placeholders)

    def evaluate(self, node: ir.Node) -> Value:
        if isinstance(node, ir.Name) and node.name in self._placeholders:
            return self._placeholders[node.name]
        return super().evaluate(node)

    def apply_transfer_function(
        self,
        operands: list[Value] | None,
        transfer_function: Callable[..., Value | None],
        fallback: Value = domain.ANY_VALUE,
    ) -> Value:
        result = super().apply_transfer_function(operands, transfer_function, fallback)
        operand_names = [
            name
            for name, placeholder in self._placeholders.items()
            if any(placeholder is operand for operand in operands or ())
        ]
        if operands and len(operands) == 2 and len(operand_names) == 1 and result in (domain.BOOLEAN, domain.ANY_VALUE):
            other_operand = operands[operands[0] is self._placeholders[operand_names[0]]]
            if all(map(_is_unknown, other_operand)):
                self.significant_placeholders.discard(operand_names[0])
        return result
