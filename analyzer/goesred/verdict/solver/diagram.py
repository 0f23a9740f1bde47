"""Reduced ordered binary decision diagrams. A node is an index; 0 and 1 are the constants."""

from goesred.languages.budget import StepBudget
from goesred.model.formulas import Atom, Formula, Junction, Negation
from goesred.verdict.solver.literals import Literal

_CONSTANT_LEVEL = 1 << 30


class DecisionDiagram:
    def __init__(self, budget: StepBudget) -> None:
        self._budget = budget
        self._atoms: list[Atom] = []
        self._levels: dict[Atom, int] = {}
        self._nodes = [(_CONSTANT_LEVEL, 0, 0), (_CONSTANT_LEVEL, 1, 1)]  # level, node if false, node if true
        self._node_indexes: dict[tuple[int, int, int], int] = {}
        self._combinations: dict[tuple[bool, int, int], int] = {}
        self._compiled: dict[tuple[Formula, bool], int] = {}

    def compile_formula(self, formula: Formula, is_positive: bool = True) -> int:
        if isinstance(formula, bool):
            return int(formula == is_positive)
        if isinstance(formula, Negation):
            return self.compile_formula(formula.operand, not is_positive)
        if not isinstance(formula, Junction):
            if formula not in self._levels:
                self._levels[formula] = len(self._atoms)
                self._atoms.append(formula)
            return self._get_node(self._levels[formula], int(not is_positive), int(is_positive))
        if (formula, is_positive) not in self._compiled:
            is_conjunction = formula.is_conjunction == is_positive
            result = int(is_conjunction)
            # From the right, each operand is usually placed above the result without traversing it.
            for operand in reversed([self.compile_formula(operand, is_positive) for operand in formula.operands]):
                result = self.combine_nodes(is_conjunction, operand, result)
            self._compiled[formula, is_positive] = result
        return self._compiled[formula, is_positive]

    def combine_nodes(self, is_conjunction: bool, left: int, right: int) -> int:
        left, right = min(left, right), max(left, right)
        if left < 2:
            return right if left == is_conjunction else left
        if left == right:
            return left
        result = self._combinations.get((is_conjunction, left, right))
        if result is None:
            self._budget.consume(3)
            level = min(self._nodes[left][0], self._nodes[right][0])
            (left_low, left_high), (right_low, right_high) = self._split(left, level), self._split(right, level)
            low = self.combine_nodes(is_conjunction, left_low, right_low)
            high = self.combine_nodes(is_conjunction, left_high, right_high)
            result = self._combinations[is_conjunction, left, right] = self._get_node(level, low, high)
        return result

    def find_path(self, node: int) -> list[Literal]:
        """Return literals that make the satisfiable `node` true, with as few true atoms as the order allows."""
        literals: list[Literal] = []
        while node > 1:
            level, low, high = self._nodes[node]
            is_true = high == 1 or not low
            literals.append((self._atoms[level], is_true))
            node = high if is_true else low
        return literals

    def _split(self, node: int, level: int) -> tuple[int, int]:
        node_level, low, high = self._nodes[node]
        return (low, high) if node_level == level else (node, node)

    def _get_node(self, level: int, low: int, high: int) -> int:
        if low == high:
            return low
        index = self._node_indexes.setdefault((level, low, high), len(self._nodes))
        if index == len(self._nodes):
            self._nodes.append((level, low, high))
        return index
