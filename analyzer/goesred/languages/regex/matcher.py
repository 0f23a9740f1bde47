"""Matches a parsed pattern against one text without backtracking. A set of positions is an integer bit mask."""

from functools import lru_cache, reduce
from operator import and_

from goesred.languages.budget import BudgetExceededError, StepBudget
from goesred.languages.regex.nodes import (
    WORD,
    Alternation,
    Anchor,
    CharacterClass,
    Concatenation,
    Lookahead,
    Node,
    Repetition,
    get_literal_class,
    to_code_units,
)

_MAX_TEXT_LENGTH = 100_000
_MAX_STEPS = 100_000
_CODE_UNITS_PER_STEP = 4096
_MAX_SPARSE_COUNT = 8


def search_node(node: Node, text: str) -> bool | None:
    """Return whether `node` matches in `text`, or None if an unsupported node or a limit prevents a decision."""
    if len(text) > _MAX_TEXT_LENGTH:
        return None
    matcher = _Matcher(to_code_units(text))
    try:
        may_match = bool(matcher.find_starts(node, matcher.all_positions, overapproximate=True))
        if matcher.is_exact or not may_match:
            return may_match
        return bool(matcher.find_starts(node, matcher.all_positions, overapproximate=False)) or None
    except BudgetExceededError:
        return None


@lru_cache(maxsize=16)
def _get_shared_masks(code_units: str) -> dict[CharacterClass, int]:
    """Return the masks computed so far for `code_units`, which is usually matched against several patterns in turn."""
    return {}


class _Matcher:
    __slots__ = ("_budget", "_masks", "_step_cost", "_text", "all_positions", "is_exact")

    def __init__(self, code_units: str) -> None:
        self.is_exact = True
        self.all_positions = (2 << len(code_units)) - 1
        self._text = code_units
        # Shared masks cost no steps: the result must not depend on which patterns ran before.
        self._masks = _get_shared_masks(code_units) if len(code_units) <= _CODE_UNITS_PER_STEP else {}
        self._step_cost = 1 + len(code_units) // _CODE_UNITS_PER_STEP
        self._budget = StepBudget(_MAX_STEPS)

    def find_starts(self, node: Node, ends: int, overapproximate: bool) -> int:
        """Return the positions from which `node` can match up to a position in `ends`."""
        if not ends:
            return 0
        if type(node) is Concatenation:
            self._budget.consume((1 + len(node.parts)) * self._step_cost)
            for part in reversed(node.parts):
                if isinstance(part, str):
                    ends = ends >> len(part) & self._find_occurrences(part)
                else:
                    ends = self.find_starts(part, ends, overapproximate)
                if not ends:
                    break
            return ends
        self._budget.consume(self._step_cost)
        if type(node) is CharacterClass:
            return ends >> 1 & self._get_mask(node)
        if type(node) is Repetition:
            return self._find_repetition_starts(node, ends, overapproximate)
        if type(node) is Alternation:
            starts = 0
            for alternative in node.alternatives:
                starts |= self.find_starts(alternative, ends, overapproximate)
            return starts
        match node:
            case Anchor("^" | "$" as symbol):
                return ends & (1 if symbol == "^" else 1 << len(self._text))
            case Anchor(symbol):
                boundaries = self._get_mask(WORD) ^ self._get_mask(WORD) << 1
                return ends & (boundaries if symbol == "b" else ~boundaries)
            case Lookahead(item, is_negated):
                starts = self.find_starts(item, self.all_positions, overapproximate != is_negated)
                return ends & (~starts if is_negated else starts)
        self.is_exact = False
        return (1 << ends.bit_length()) - 1 if overapproximate else 0

    def _find_repetition_starts(self, node: Repetition, ends: int, overapproximate: bool) -> int:
        item, min_count, max_count = node.item, node.min_count, node.max_count
        for _ in range(min_count):
            previous_ends, ends = ends, self.find_starts(item, ends, overapproximate)
            if ends == previous_ends:
                break
        if max_count is None and type(item) is CharacterClass:
            # `runs` marks the positions at which `length` matching characters start.
            runs, length = self._get_mask(item), 1
            while runs:
                ends |= ends >> length & runs
                runs &= runs >> length
                length *= 2
            return ends
        frontier, count = ends, min_count
        while frontier and count != max_count:
            frontier = self.find_starts(item, frontier, overapproximate) & ~ends
            ends |= frontier
            count += 1
        return ends

    def _find_occurrences(self, literal: str) -> int:
        """Return the positions at which `literal` starts."""
        text, mask, index = self._text, 0, -1
        while (index := text.find(literal, index + 1)) >= 0:
            if mask.bit_count() == _MAX_SPARSE_COUNT:
                break
            mask |= 1 << index
        else:
            return mask
        self._budget.consume(len(literal) * self._step_cost)
        masks = (self._classify_text(get_literal_class(unit)) >> offset for offset, unit in enumerate(literal))
        return reduce(and_, masks)

    def _get_mask(self, character_class: CharacterClass) -> int:
        """Return the positions whose next character is in `character_class`."""
        character = character_class.single_character
        return self._find_occurrences(character) if character else self._classify_text(character_class)

    def _classify_text(self, character_class: CharacterClass) -> int:
        mask = self._masks.get(character_class)
        if mask is None:
            text = self._text
            if len(text) > _CODE_UNITS_PER_STEP:
                self._budget.consume(len(text) // 64)
            table = {unit: "01"[character_class.contains(unit)] for unit in map(ord, set(text))}
            mask = self._masks[character_class] = int(text[::-1].translate(table) or "0", 2)
        return mask
