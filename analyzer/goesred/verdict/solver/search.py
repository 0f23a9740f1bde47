"""Decides a formula: picks an assignment of its atoms, and excludes each combination that a theory refutes."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from goesred.languages.budget import BudgetExceededError, StepBudget
from goesred.model.formulas import (
    OUTPUT,
    Atom,
    BoundAtom,
    CountAtom,
    Formula,
    Junction,
    Negation,
    Term,
    conjoin,
    negate,
    substitute_atoms,
)
from goesred.verdict.solver.diagram import DecisionDiagram
from goesred.verdict.solver.guards import find_guard_conflict
from goesred.verdict.solver.literals import Conflict, Literal, Solution
from goesred.verdict.solver.strings import get_string_root, solve_string_literals

_MAX_UNDECIDED_ASSIGNMENTS = 8
UNDECIDED = Solution(False)


def solve_formulas(formulas: Sequence[Formula], budget: StepBudget) -> Solution | None:
    """Return None if `formulas` cannot all hold. Atoms that no theory relates are assumed to be independent."""
    try:
        return _search_assignments(formulas, budget)
    except BudgetExceededError, RecursionError:
        return UNDECIDED


def _search_assignments(formulas: Sequence[Formula], budget: StepBudget) -> Solution | None:
    units: dict[Atom, bool] = {}
    residual = _propagate_units(formulas, units)
    if residual is False:
        return None
    if residual is True:
        result = _check_literals(list(units.items()), budget)
        return result if type(result) is Solution else None if result.is_proved else UNDECIDED
    diagram = DecisionDiagram(budget)
    node = diagram.compile_formula(residual)
    undecided_count, is_proved = 0, True
    while node and undecided_count < _MAX_UNDECIDED_ASSIGNMENTS:
        excluded = diagram.find_path(node)
        result = _check_literals([*units.items(), *excluded], budget)
        if isinstance(result, Conflict):
            is_proved &= result.is_proved
            excluded = [literal for literal in result.literals if literal[0] not in units]
        elif result.is_decided:
            return result
        else:
            undecided_count += 1
        clause = negate(conjoin(atom if is_true else negate(atom) for atom, is_true in excluded))
        node = diagram.combine_nodes(True, node, diagram.compile_formula(clause))
    return None if is_proved and not undecided_count else UNDECIDED


def _propagate_units(formulas: Sequence[Formula], units: dict[Atom, bool]) -> Formula:
    """Move the literals that `formulas` require outright to `units`, and return the remaining formula."""
    while True:
        unit_count = len(units)
        residuals: list[Formula] = []
        if not _collect_units(formulas, True, units, residuals):
            return False
        if not residuals:
            return True
        formula = residuals[0] if len(residuals) == 1 else conjoin(residuals)
        if len(units) == unit_count:
            return formula
        formulas = (substitute_atoms(formula, units),)


def _collect_units(nodes: Sequence[Any], is_true: bool, units: dict[Atom, bool], residuals: list[Formula]) -> bool:
    """Collect the unit literals that give all `nodes` the value `is_true`. Return False on a conflict."""
    for node in nodes:
        is_required = is_true
        if type(node) is Negation:
            node, is_required = node.operand, not is_true
        if type(node) is Junction:
            if node.is_conjunction is not is_required:
                residuals.append(node if is_required else Negation(node))
            elif not _collect_units(node.operands, is_required, units, residuals):
                return False
        elif (node if type(node) is bool else units.setdefault(node, is_required)) is not is_required:
            return False
    return True


def _check_literals(literals: Sequence[Literal], budget: StepBudget) -> Conflict | Solution:
    budget.consume(5 + len(literals))
    bounds: list[Literal[BoundAtom]] = []
    counts: list[Literal[CountAtom]] = []
    about_answer: list[Literal] = []
    other_strings: dict[Term, list[Literal]] = {}
    for literal in literals:
        atom, is_true = literal
        if type(atom) is BoundAtom:
            bounds.append((atom, is_true))
        elif type(atom) is CountAtom:
            counts.append((atom, is_true))
        if (root := get_string_root(atom)) is not None:
            (about_answer if root is OUTPUT or root == OUTPUT else other_strings.setdefault(root, [])).append(literal)
    if len(bounds) > 1 and (conflict := _find_bound_conflict(bounds)):
        return conflict
    is_decided = True
    if counts or other_strings:
        string_results = (solve_string_literals(root, other_strings[root], budget) for root in reversed(other_strings))
        for result in chain(_solve_count_literals(counts, budget), string_results):
            if type(result) is Conflict:
                return result
            is_decided &= result.is_decided
    result = solve_string_literals(OUTPUT, about_answer, budget)
    if type(result) is Conflict:
        return result
    # The theory of strings decides the answer's own guards.
    if len(about_answer) < len(literals) and (conflict := find_guard_conflict(literals)):
        return conflict
    return result if is_decided else Solution(False, result.text)


def _find_bound_conflict(literals: list[Literal[BoundAtom]]) -> Conflict | None:
    for upper, is_upper_true in literals:
        for lower, is_lower_true in literals if is_upper_true else ():
            is_opposed = not is_lower_true and upper.measure == lower.measure
            if is_opposed and (upper.limit, lower.is_strict) <= (lower.limit, upper.is_strict):
                return Conflict([(upper, True), (lower, False)])
    return None


def _solve_count_literals(literals: list[Literal[CountAtom]], budget: StepBudget) -> Iterator[Conflict | Solution]:
    """For each required count, look for an element that the limits on other counts allow."""
    for required in (atom for atom, is_true in literals if is_true):
        limits = [atom for atom, is_true in literals if not is_true and atom.collection == required.collection]
        exclusions = [atom for atom in limits if atom.min_count == 1]
        applicable = [[*exclusions, atom] for atom in limits if 1 < atom.min_count <= required.min_count]
        for atoms in applicable or [exclusions]:
            element_formula = conjoin((required.condition, *(negate(atom.condition) for atom in atoms)))
            solution = _search_assignments((element_formula,), budget)
            yield Conflict([(required, True), *((atom, False) for atom in atoms)]) if solution is None else solution
