"""The theory of one string: text tests, JSON tests, and bounds on its length, word count and edit distance."""

from collections.abc import Iterator, Sequence
from math import inf

from msgspec.structs import replace

from goesred.languages.budget import StepBudget
from goesred.languages.regex.nodes import Node
from goesred.model.analysis import WRONG_OUTPUT
from goesred.model.formulas import Atom, BoundAtom, JsonAtom, Term, TextAtom
from goesred.verdict.solver.candidates import iterate_candidates, pad_text
from goesred.verdict.solver.evaluation import TEXT_MEASURES, Evaluator
from goesred.verdict.solver.literals import Conflict, Literal, Solution
from goesred.verdict.solver.patterns import build_root_pattern, split_conversions
from goesred.verdict.solver.subsumption import is_subsumed
lazy from goesred.languages.regex.inclusion import find_shortest_text

_MAX_EXAMPLE_SIZES = {"length": 1000, "word-count": 150}
_REDUCED_LIMIT = 60
_UNCONSTRAINED = Solution(True, WRONG_OUTPUT)


def get_string_root(atom: Atom) -> Term | None:
    """Return the unconverted string that `atom` is about, if it belongs to this theory."""
    if type(atom) is TextAtom or type(atom) is JsonAtom:
        return split_conversions(atom.subject)[0]
    if type(atom) is BoundAtom and atom.measure.operator in TEXT_MEASURES:
        return split_conversions(atom.measure.operands[0])[0]
    return None


def solve_string_literals(root: Term, literals: Sequence[Literal], budget: StepBudget) -> Conflict | Solution:
    """Try the methods in order of cost: candidate texts, subsumption between two literals, and automata."""
    if not literals:
        return _UNCONSTRAINED
    long_minimums = [
        atom
        for atom, is_true in literals
        if not is_true and type(atom) is BoundAtom and atom.limit > _MAX_EXAMPLE_SIZES.get(atom.measure.operator, inf)
    ]
    candidates = iterate_candidates(literals, budget)
    # A pair of literals usually tests an implication that holds, and a larger set looks for a witness that exists.
    if len(literals) > 2 and not long_minimums:
        text = next(candidates, "")
        if _satisfies_literals(text, root, literals, budget):
            return Solution(True, text)
    if conflict := _find_subsumption_conflict(root, literals, budget):
        return conflict
    if long_minimums and _is_paddable(root, literals, long_minimums, budget):
        return Solution(True)
    for text in candidates:
        if _satisfies_literals(text, root, literals, budget):
            return Solution(True, text)
    return _search_automata(root, literals, budget)


def _find_subsumption_conflict(root: Term, literals: Sequence[Literal], budget: StepBudget) -> Conflict | None:
    for narrow, is_true in literals:
        if not is_true:
            continue
        budget.consume(len(literals))
        if type(narrow) is TextAtom and narrow.operator == "equals" and narrow.subject == root:
            evaluator = Evaluator(narrow.text, root)
            for atom, is_required in literals:
                if evaluator.evaluate(atom) is (not is_required):
                    return Conflict([(narrow, True), (atom, is_required)])
        elif type(narrow) is not BoundAtom:
            for atom, is_required in literals:
                if not is_required and type(atom) is type(narrow) and is_subsumed(narrow, atom, budget):
                    return Conflict([(narrow, True), (atom, False)])
    return None


def _is_paddable(root: Term, literals: Sequence[Literal], long_minimums: list[BoundAtom], budget: StepBudget) -> bool:
    """`long_minimums` need a text too long for an example. One that can pass `_REDUCED_LIMIT` is taken to pass them."""
    reduced = [literal for literal in literals if literal[0] not in long_minimums]
    reduced += [(replace(atom, limit=_REDUCED_LIMIT), False) for atom in long_minimums]
    return any(_satisfies_literals(text, root, reduced, budget) for text in iterate_candidates(reduced, budget))


def _search_automata(root: Term, literals: Sequence[Literal], budget: StepBudget) -> Conflict | Solution:
    patterns: list[tuple[Literal, Node]] = [
        ((atom, is_true), node)
        for atom, is_true in literals
        if isinstance(atom, (TextAtom, BoundAtom)) and (node := build_root_pattern(atom)) is not None
    ]
    text = ""
    for subset in _iterate_subsets(patterns, root):
        required, forbidden = ([node for (_, is_true), node in subset if is_true == sign] for sign in (True, False))
        code_units = find_shortest_text(required, forbidden, budget)
        if code_units is None:
            return Conflict([literal for literal, _ in subset])
        text = code_units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        for candidate in (text, pad_text(text, literals)):
            if _satisfies_literals(candidate, root, literals, budget):
                return Solution(True, candidate)
    # A JSON document can embed any text, so one JSON test is compatible with the rest even without an example.
    others = [literal for literal in literals if not isinstance(literal[0], JsonAtom)]
    return Solution(len(others) == len(literals) - 1 and _satisfies_literals(text, root, others, budget))


def _iterate_subsets(patterns: list[tuple[Literal, Node]], root: Term) -> Iterator[list[tuple[Literal, Node]]]:
    """Yield small subsets before the whole, whose product automaton may be exponentially larger."""
    text_patterns = [item for item in patterns if isinstance(item[0][0], TextAtom)]
    if len(text_patterns) > 2:
        for required in (item for item in text_patterns if item[0][1]):
            evaluator = Evaluator(next(iterate_candidates([required[0]], StepBudget(0))), root)
            for forbidden in text_patterns:
                if not forbidden[0][1] and evaluator.evaluate(forbidden[0][0]) is not False:
                    yield [required, forbidden]
    yield text_patterns
    if len(text_patterns) < len(patterns):
        yield patterns


def _satisfies_literals(text: str, root: Term, literals: Sequence[Literal], budget: StepBudget) -> bool:
    budget.consume(len(literals) * (2 + len(text) // 64))
    evaluator = Evaluator(text, root)
    # The negated conclusion comes last, and rejects the most candidates.
    for atom, is_true in reversed(literals):  # noqa: SIM110
        if evaluator.evaluate(atom) is not is_true:
            return False
    return True
