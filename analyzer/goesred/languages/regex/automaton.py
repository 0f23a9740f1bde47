"""A lazily determinized automaton for a parsed pattern, to reason about all texts at once.

Text is read from right to left. The state for a suffix is the set of character-consuming NFA states from which a match
can be completed at its start, which also decides every lookahead.
"""

from collections.abc import Iterable

from msgspec import Struct

from goesred.languages.budget import StepBudget
from goesred.languages.regex.nodes import (
    ANY_CHARACTER,
    MAX_CODE_UNIT,
    WORD,
    Alternation,
    Anchor,
    CharacterClass,
    Concatenation,
    Lookahead,
    Node,
    Repetition,
    UnsupportedNode,
)

PREFERRED_CHARACTERS = "xyzabcdefghijklmnopqrstuvw1234567890 XYZABCDEFGHIJKLMNOPQRSTUVW.,-_:;!?'\"()/@#$%&*+=\n"


class _LookaheadTest(Struct, frozen=True):
    start: int
    is_negated: bool


class SuffixState(Struct, frozen=True):
    live_states: frozenset[int]
    starts_with_word: bool | None  # None at the end of the text


type _Condition = CharacterClass | Anchor | _LookaheadTest | None

EMPTY_SUFFIX = SuffixState(frozenset(), None)


class Automaton:
    """Matches a superset of the pattern's texts if `overapproximate`, otherwise a subset.

    The two differ only for unsupported nodes and repetition counts above `max_count`.
    """

    def __init__(self, node: Node, budget: StepBudget, *, overapproximate: bool, max_count: int) -> None:
        self.states_by_class: dict[CharacterClass, list[int]] = {}
        self._budget, self._max_count = budget, max_count
        self._conditions: list[_Condition] = []
        self._predecessors: list[list[int]] = []
        # The pattern and each lookahead have their own accepting state. A lookahead precedes whatever contains it.
        self._accepting_states: list[int] = []
        self._owners: list[int] = []  # for each state, the accepting state that it leads to
        self._has_word_boundary = False
        self._states_by_code_unit: dict[int, frozenset[int]] = {}
        self._closures: dict[tuple[SuffixState, bool | None], set[int]] = {}
        self._start = self._compile_pattern(node, overapproximate)

    def matches_at_start(self, suffix: SuffixState) -> bool:
        """Return whether a match starts at index 0 if `suffix` is the whole text."""
        return self._start in self._get_viable_states(suffix, None)

    def prepend(self, code_unit: int, suffix: SuffixState) -> SuffixState | None:
        """Return the state for `code_unit` followed by `suffix`, or None if a match starts at `suffix`."""
        is_word = self._has_word_boundary and WORD.contains(code_unit)
        viable_states = self._get_viable_states(suffix, is_word)
        if self._start in viable_states:
            return None
        if code_unit not in self._states_by_code_unit:
            self._budget.consume(len(self.states_by_class))
            self._states_by_code_unit[code_unit] = frozenset(
                [*states for members, states in self.states_by_class.items() if members.contains(code_unit)]
            )
        # A consuming state `s` is recorded as `~s` if it is viable one character further left.
        live_states = frozenset([state for state in self._states_by_code_unit[code_unit] if ~state in viable_states])
        self._budget.consume(1 + len(self._states_by_code_unit[code_unit]) // 8)
        return SuffixState(live_states, is_word)

    def _get_viable_states(self, suffix: SuffixState, follows_word: bool | None) -> set[int]:
        """Return the states that can complete a match at `suffix`. `follows_word` is None at index 0."""
        viable_states = self._closures.get((suffix, follows_word))
        if viable_states is not None:
            return viable_states
        viable_states = self._closures[suffix, follows_word] = set()
        pending_by_owner = {state: [state] for state in self._accepting_states}
        for state in suffix.live_states:
            pending_by_owner[self._owners[state]].append(state)
        for pending in pending_by_owner.values():
            viable_states.update(pending)
            for state in pending:
                for predecessor in self._predecessors[state]:
                    condition = self._conditions[predecessor]
                    if isinstance(condition, CharacterClass):
                        viable_states.add(~predecessor)
                    elif predecessor not in viable_states and _is_met(condition, follows_word, suffix, viable_states):
                        viable_states.add(predecessor)
                        pending.append(predecessor)
        self._budget.consume(len(viable_states) // 2)
        return viable_states

    def _add_state(self, condition: _Condition, successors: Iterable[int], owner: int) -> int:
        state = len(self._conditions)
        self._conditions.append(condition)
        self._predecessors.append([])
        self._owners.append(owner)
        for successor in successors:
            self._predecessors[successor].append(state)
        return state

    def _compile_pattern(self, node: Node, overapproximate: bool) -> int:
        accepting_state = self._add_state(None, (), len(self._conditions))
        start = self._compile(node, accepting_state, overapproximate)
        self._accepting_states.append(accepting_state)
        return start

    def _compile(self, node: Node, successor: int, overapproximate: bool) -> int:
        self._budget.consume(2)
        owner = self._owners[successor]
        match node:
            case CharacterClass():
                state = self._add_state(node, [successor], owner)
                self.states_by_class.setdefault(node, []).append(state)
                return state
            case Anchor(symbol):
                self._has_word_boundary |= symbol in "bB"
                return self._add_state(node, [successor], owner)
            case Concatenation(items=items):
                for item in reversed(items):
                    successor = self._compile(item, successor, overapproximate)
                return successor
            case Alternation(alternatives):
                starts = [self._compile(alternative, successor, overapproximate) for alternative in alternatives]
                return self._add_state(None, starts, owner)
            case Lookahead(item, is_negated):
                test = _LookaheadTest(self._compile_pattern(item, overapproximate != is_negated), is_negated)
                return self._add_state(test, [successor], owner)
            case Repetition():
                return self._compile_repetition(node, successor, overapproximate)
            case UnsupportedNode() if overapproximate:
                return self._compile(Repetition(ANY_CHARACTER, 0, None), successor, overapproximate)
        return self._add_state(None, (), owner)

    def _compile_repetition(self, node: Repetition, successor: int, overapproximate: bool) -> int:
        item, min_count, max_count = node.item, node.min_count, node.max_count
        owner = self._owners[successor]
        if max(min_count, max_count or 0) > self._max_count:
            if min_count > self._max_count and not overapproximate:
                return self._add_state(None, (), owner)
            min_count, max_count = min(min_count, self._max_count), None if overapproximate else self._max_count
        if max_count is None:
            start = self._add_state(None, [successor], owner)
            self._predecessors[self._compile(item, start, overapproximate)].append(start)
        else:
            start = successor
            for _ in range(max_count - min_count):
                start = self._add_state(None, [successor, self._compile(item, start, overapproximate)], owner)
        for _ in range(min_count):
            start = self._compile(item, start, overapproximate)
        return start


def _is_met(condition: _Condition, follows_word: bool | None, suffix: SuffixState, viable_states: set[int]) -> bool:
    match condition:
        case Anchor("^"):
            return follows_word is None
        case Anchor("$"):
            return suffix.starts_with_word is None
        case Anchor(symbol):
            return (bool(follows_word) != bool(suffix.starts_with_word)) == (symbol == "b")
        case _LookaheadTest(start, is_negated):
            return (start in viable_states) != is_negated
    return True


def select_alphabet(character_classes: Iterable[CharacterClass], budget: StepBudget) -> list[int]:
    """Return one code unit for each combination of membership in `character_classes`, the most readable first."""
    classes = {WORD, *character_classes}
    boundaries = {bound for members in classes for low, high in members.ranges for bound in (low, high + 1)}
    code_units = [*map(ord, PREFERRED_CHARACTERS), *sorted(boundaries - {MAX_CODE_UNIT + 1}), 0]
    budget.consume(len(code_units) * len(classes) // 4)
    representatives: dict[tuple[bool, ...], int] = {}
    for code_unit in code_units:
        representatives.setdefault(tuple([members.contains(code_unit) for members in classes]), code_unit)
    return list(representatives.values())
