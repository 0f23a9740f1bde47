"""Does every answer that passes one formula pass another?"""

from collections.abc import Sequence

from goesred.languages.budget import StepBudget
from goesred.model.formulas import Formula, negate
from goesred.verdict.solver.literals import Solution
from goesred.verdict.solver.search import solve_formulas

# A step takes one to three microseconds.
_MAX_STEPS_PER_QUERY = 500_000
_MIN_STEPS_PER_QUERY = 2_000
_MAX_SHARED_STEPS = 4_000_000
_UNSOLVED = Solution(False)


class ImplicationEngine:
    """Each query may use `_MIN_STEPS_PER_QUERY` steps, and more from a reserve that all queries share."""

    def __init__(self) -> None:
        self._shared_steps = _MAX_SHARED_STEPS
        self._solutions: dict[tuple[Formula, ...], Solution | None] = {}

    @property
    def has_used_reserve(self) -> bool:
        return self._shared_steps < _MAX_SHARED_STEPS

    def find_counterexample(self, premises: Sequence[Formula], conclusion: Formula) -> Solution | None:
        """Return None if `premises` imply `conclusion`, otherwise what is known about an answer that refutes it."""
        query = *premises, negate(conclusion)
        solution = self._solutions.get(query, _UNSOLVED)
        if solution is _UNSOLVED:
            reserved_steps = min(self._shared_steps, _MAX_STEPS_PER_QUERY)
            budget = StepBudget(_MIN_STEPS_PER_QUERY + reserved_steps)
            solution = self._solutions[query] = solve_formulas(query, budget)
            if budget.remaining_steps < reserved_steps:
                self._shared_steps -= reserved_steps - max(0, budget.remaining_steps)
        return solution

    def is_implied(self, premise: Formula, conclusion: Formula) -> bool:
        return self.find_counterexample((premise,), conclusion) is None
