"""The value that a `file://` script supplies to an assertion whose type is not a script type."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import astuple

from goesred.frameworks.promptfoo.scripts.analysis import call_entry, convert_output
from goesred.frameworks.promptfoo.scripts.types import OutputClass, Script
from goesred.frameworks.promptfoo.scripts.wrappers import translate_script
from goesred.languages.script import ir
from goesred.languages.script.domain import AbstractString, Atom, Closure, ListObject, NumberRange, RecordObject
from goesred.languages.script.interpreter import AbstractInterpreter
from goesred.languages.script.syntax_errors import ScriptDiagnostic
from goesred.languages.template.renderer import UNKNOWN
from goesred.messages import Message

_RETURNS_VERDICT = ScriptDiagnostic(
    Message("its script returns a verdict, where this type requires the expected value"),
    Message("Set `type` to `javascript` or `python`, or return the expected value."),
)


@lru_cache(256)
def evaluate_value_script(script: Script, outputs: tuple[OutputClass | str, ...]) -> object:
    """Return the constant that `script` returns on all `outputs`, or a diagnostic if promptfoo rejects its result.

    Otherwise return UNKNOWN if it always returns a string, and None if it may throw or return anything else.
    """
    program = translate_script(script, is_transform=False)
    if not isinstance(program, ir.Program) or program.may_be_invalid:
        return None
    atoms: list[Atom] = []
    for output in outputs:
        interpreter = AbstractInterpreter(program)
        atoms += call_entry(interpreter, convert_output(output))
        if interpreter.may_throw or not atoms:
            return None
    if all(
        isinstance(atom, bool | Closure) or (isinstance(atom, RecordObject) and "pass" in atom.fields) for atom in atoms
    ):
        return _RETURNS_VERDICT
    first, *others = (_get_constant(atom, program) for atom in atoms)
    if first is not None and all(other == first for other in others):
        return first
    return UNKNOWN if all(isinstance(atom, str | AbstractString) for atom in atoms) else None


def _get_constant(atom: Atom, program: ir.Program) -> object:
    if isinstance(atom, NumberRange) and atom.is_finite and atom.low == atom.high:
        return atom.low
    if isinstance(atom, ListObject) and atom.min_length == atom.max_length:
        # The abstract list has only the set of its items. Their order and count come from its literal.
        for items in _find_string_lists((program.setup, program.entry)):
            if len(items) == atom.min_length and atom.element == set(items):
                return items
    return atom if isinstance(atom, str) else None


def _find_string_lists(node: object) -> Iterator[list[Atom]]:
    if isinstance(node, ir.ListLiteral) and all(isinstance(item, ir.Constant) for item in node.items):
        items = [atom for item in node.items if isinstance(item, ir.Constant) for atom in item.value]
        if len(items) == len(node.items) and all(isinstance(item, str) for item in items):
            yield items
    elif isinstance(node, Struct | tuple | list):
        for child in astuple(node) if isinstance(node, Struct) else node:
            yield from _find_string_lists(child)
