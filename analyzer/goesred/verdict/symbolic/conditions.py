"""Runs a whole script symbolically."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from goesred.languages.budget import BudgetExceededError
from goesred.languages.script import ir
from goesred.model.formulas import Formula, conjoin, disjoin, substitute_atoms
from goesred.verdict.symbolic.executor import SymbolicExecutor
from goesred.verdict.symbolic.unmodelled import UNMODELLED_ERROR
from goesred.verdict.symbolic.values import Value


def execute_program[T](
    program: ir.Program, source: str, arguments: Sequence[Value], interpret: Callable[[SymbolicExecutor, Value], T]
) -> T | None:
    """Call the program's entry, and return `interpret` of the final state and result, or None if that fails."""
    # Where the model of some opaque code is unsupported, the code around it can still be compared.
    for uses_models in (True, False):
        executor = SymbolicExecutor(program, source, uses_models=uses_models)
        if program.uses_reflection or program.may_be_invalid:
            executor.assumptions.add(source)
        with suppress(ir.UnsupportedScriptError, BudgetExceededError, RecursionError):
            executor.evaluate(program.setup)
            call = partial(executor.call_value, arguments=arguments)
            return interpret(executor, executor.apply_operation(call, [executor.evaluate(program.entry)]))
    return None


def resolve_unmodelled_error(formula: Formula) -> Formula:
    """Count an unmodelled exception only where catching it makes `formula` true."""
    on_error = substitute_atoms(formula, {UNMODELLED_ERROR: True})
    if on_error == formula:
        return formula
    return disjoin((substitute_atoms(formula, {UNMODELLED_ERROR: False}), conjoin((UNMODELLED_ERROR, on_error))))
