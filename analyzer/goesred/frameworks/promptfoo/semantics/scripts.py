"""Applies promptfoo's conventions for arguments and results to the symbolic execution of a script."""

from functools import lru_cache

from goesred.frameworks.promptfoo.scripts.types import Script
from goesred.frameworks.promptfoo.scripts.wrappers import translate_script
from goesred.languages.script.ir import Program
from goesred.languages.script.placeholders import extract_literals
from goesred.model.formulas import INTEGER_MINIMUMS, Formula, Term, conjoin, create_term, disjoin, negate
from goesred.model.semantics import Condition
from goesred.verdict.symbolic.conditions import execute_program, resolve_unmodelled_error
from goesred.verdict.symbolic.executor import SymbolicExecutor
from goesred.verdict.symbolic.operators import (
    build_truth_test,
    build_value_truth_test,
    evaluate_binary,
    is_string,
    is_unknown,
)
from goesred.verdict.symbolic.parameters import ParameterizedCondition, parameterize_condition
from goesred.verdict.symbolic.values import FALSE, TRUE, Leaf, RecordValue, Value, apply_test, wrap_leaf

type ScriptVariables = tuple[tuple[str, str | float | Term], ...]  # the variables that the script's source names

_CACHE_SIZE = 1024


@lru_cache(_CACHE_SIZE)
def build_script_condition(
    script: Script, subject: Term | str, variables: ScriptVariables, threshold: float | None, is_negated: bool
) -> Condition | None:
    """Return None if the script cannot be executed symbolically."""
    # Generated suites contain thousands of scripts that differ only in their literals.
    if not script.is_module and not variables and (extracted := extract_literals(script.source)):
        source, literals = extracted
        if shared := _build_parameterized_condition(Script(script.language, source), subject, threshold, is_negated):
            return shared.substitute_literals(literals)
    return _execute_assertion(script, subject, variables, threshold, is_negated)


@lru_cache(_CACHE_SIZE)
def _build_parameterized_condition(
    script: Script, subject: Term | str, threshold: float | None, is_negated: bool
) -> ParameterizedCondition | None:
    condition = _execute_assertion(script, subject, (), threshold, is_negated)
    return parameterize_condition(condition) if condition else None


def _execute_assertion(
    script: Script, subject: Term | str, variables: ScriptVariables, threshold: float | None, is_negated: bool
) -> Condition | None:
    def interpret_result(executor: SymbolicExecutor, result: Value) -> Condition:
        completes = conjoin(executor.path)
        scores: list[tuple[Formula, float | Term]] = [(negate(completes), 0.0)]
        passing: list[Formula] = []
        for guard, leaf in result:
            verdict, score = _grade_leaf(executor, leaf, script.is_serialized, threshold, is_negated)
            passing.append(conjoin((guard, verdict is not None and (negate(verdict) if is_negated else verdict))))
            scores += [(conjoin((completes, guard, inner)), _get_score(executor, value)) for inner, value in score]
        formula = resolve_unmodelled_error(conjoin((completes, disjoin(passing))))
        is_boolean = all(leaf in (TRUE, FALSE) for _, leaf in result)
        return Condition(formula, None if is_boolean else scores, frozenset(executor.assumptions))

    program = translate_script(script, is_transform=False)
    if not isinstance(program, Program):
        return None
    return execute_program(program, script.source, _create_arguments(subject, variables), interpret_result)


@lru_cache(_CACHE_SIZE)
def apply_transform_script(
    script: Script, subject: Term | str, variables: ScriptVariables
) -> tuple[Term | str, Condition]:
    """Return the transformed value, and the condition under which the transform does not throw."""

    def interpret_result(executor: SymbolicExecutor, result: Value) -> tuple[Term | str, Condition]:
        value = executor.freeze_value(result)
        completes = resolve_unmodelled_error(conjoin(executor.path))
        transformed = create_term("number", value) if isinstance(value, float) else value
        return transformed, Condition(completes, None, frozenset(executor.assumptions))

    program = translate_script(script, is_transform=True)
    arguments = _create_arguments(subject, variables)
    result = (
        execute_program(program, script.source, arguments, interpret_result) if isinstance(program, Program) else None
    )
    return result or (
        create_term("transformed", script, subject, variables),
        Condition(True, None, frozenset([script])),
    )


def _create_arguments(subject: Term | str, variables: ScriptVariables) -> list[Value]:
    variables_record = RecordValue({name: [((), wrap_leaf(value))] for name, value in variables}, Term("variables"))
    context = RecordValue({"vars": [((), wrap_leaf(variables_record))]}, Term("context"))
    return [wrap_leaf(subject), wrap_leaf(context), wrap_leaf(Term("global", ("process",)))]


def _get_score(executor: SymbolicExecutor, leaf: Leaf) -> float | Term:
    return leaf if isinstance(leaf, float) else create_term("score", executor.freeze_leaf(leaf))


def _grade_leaf(
    executor: SymbolicExecutor, leaf: Leaf, is_serialized: bool, threshold: float | None, is_negated: bool
) -> tuple[Formula | None, Value]:
    """Return the verdict before negation, or None for a result that fails regardless, and the score."""
    if leaf in (TRUE, FALSE):
        return leaf == TRUE, wrap_leaf(float((leaf == TRUE) != is_negated))
    if isinstance(leaf, RecordValue) and leaf.remainder is None:
        flag = leaf.fields.get("pass") or (leaf.fields.get("pass_") if is_serialized else None)
        if flag is None or not leaf.fields.keys() >= {"score", "reason"}:
            return None, wrap_leaf(0.0)
        flag_value, score = executor.read_cell(flag), executor.read_cell(leaf.fields["score"])
        verdict = build_value_truth_test(executor, flag_value)
        if any(value not in (TRUE, FALSE) for _, value in flag_value):
            executor.assumptions.add(executor.freeze_value(flag_value))  # promptfoo rejects a `pass` of another type
        if is_serialized and threshold is not None:
            verdict = conjoin((verdict, apply_test(score, lambda value: _test_score(executor, value, threshold))))
        return verdict, score
    if isinstance(leaf, float) or (isinstance(leaf, Term) and is_unknown(leaf) and not is_string(leaf)):
        if isinstance(leaf, Term) and leaf.operator == "match":
            return None, wrap_leaf(0.0)
        if isinstance(leaf, Term) and leaf.operator not in INTEGER_MINIMUMS:
            executor.assumptions.add(leaf)  # it may be of a type that promptfoo rejects
        return _test_score(executor, leaf, threshold), wrap_leaf(leaf)
    if isinstance(leaf, RecordValue) or (is_serialized and is_string(leaf)):
        return executor.create_opaque("verdict", leaf), wrap_leaf(leaf)
    return None, wrap_leaf(0.0)


def _test_score(executor: SymbolicExecutor, score: Leaf, threshold: float | None) -> Formula:
    """Without a threshold, an unknown result may be a boolean as well as a number."""
    if threshold is None and isinstance(score, Term) and score.operator != "offset":
        return build_truth_test(executor, score)
    symbol, limit = (">", 0.0) if threshold is None else (">=", float(threshold))
    return build_value_truth_test(executor, evaluate_binary(executor, symbol, wrap_leaf(score), wrap_leaf(limit)))
