"""Language inclusion: a quick structural test, and a complete search of the product automaton."""

from collections.abc import Sequence

from msgspec.structs import astuple

from goesred.languages.budget import StepBudget
from goesred.languages.regex.automaton import EMPTY_SUFFIX, Automaton, SuffixState, select_alphabet
from goesred.languages.regex.nodes import Alternation, CharacterClass, Concatenation, Lookahead, Node, Repetition

_MAX_EXACT_COUNT = 300


def find_shortest_text(required: Sequence[Node], forbidden: Sequence[Node], budget: StepBudget) -> str | None:
    """Return the shortest code unit string that every `required` pattern matches and no `forbidden` one does.

    None proves that there is none. Patterns are approximated, so the caller must verify a result.
    """
    automata = [
        Automaton(node, budget, overapproximate=index < len(required), max_count=_MAX_EXACT_COUNT)
        for index, node in enumerate((*required, *forbidden))
    ]
    alphabet = select_alphabet((*automaton.states_by_class for automaton in automata), budget)
    transitions: list[dict[SuffixState | None, list[SuffixState | None]]] = [
        {None: [None] * len(alphabet)} for _ in automata
    ]
    # A component is None once its pattern has matched.
    start: tuple[SuffixState | None, ...] = (EMPTY_SUFFIX,) * len(automata)
    pending, seen = [(start, "")], {start}
    for suffixes, text in pending:
        budget.consume(len(alphabet))
        if all(
            (suffix is None or automaton.matches_at_start(suffix)) == (index < len(required))
            for index, (automaton, suffix) in enumerate(zip(automata, suffixes, strict=True))
        ):
            return text
        for automaton, table, suffix in zip(automata, transitions, suffixes, strict=True):
            if suffix is not None and suffix not in table:
                table[suffix] = [automaton.prepend(code_unit, suffix) for code_unit in alphabet]
        rows = [table[suffix] for table, suffix in zip(transitions, suffixes, strict=True)]
        for code_unit, extended in zip(alphabet, zip(*rows, strict=True), strict=True):
            if extended not in seen and None not in extended[len(required) :]:
                seen.add(extended)
                pending.append((extended, chr(code_unit) + text))
    return None


def is_structurally_subsumed(narrow: Node, wide: Node, budget: StepBudget) -> bool:
    """Return True if the patterns' structure proves that `wide` matches in every text in which `narrow` does."""
    if type(narrow) is Alternation:
        return all(is_structurally_subsumed(alternative, wide, budget) for alternative in narrow.alternatives)
    if type(wide) is Alternation:
        return any(is_structurally_subsumed(narrow, alternative, budget) for alternative in wide.alternatives)
    narrow_items, wide_items = _get_items(narrow), _get_items(wide)
    for start in range(len(narrow_items) - len(wide_items) + 1):
        if _is_sequence_included(narrow_items[start : start + len(wide_items)], wide_items, budget):
            return True
    return False


def _get_items(node: Node) -> tuple[Node, ...]:
    return node.items if type(node) is Concatenation else (node,)


def _is_sequence_included(narrow: Sequence[Node], wide: Sequence[Node], budget: StepBudget) -> bool:
    if len(narrow) != len(wide):
        return False
    for narrow_item, wide_item in zip(narrow, wide, strict=True):
        if narrow_item != wide_item and not _is_included(narrow_item, wide_item, budget):
            return False
    return True


def _is_included(narrow: Node, wide: Node, budget: StepBudget) -> bool:
    """Return True if `wide` provably matches every span that `narrow` matches."""
    budget.consume(1)
    match narrow, wide:
        case CharacterClass(), CharacterClass():
            return narrow == wide or not any(
                low <= gap_high and gap_low <= high
                for gap_low, gap_high in wide.invert().ranges
                for low, high in narrow.ranges
            )
        case Alternation(alternatives), _:
            shared = set(wide.alternatives) if isinstance(wide, Alternation) else ()
            return all(item in shared or _is_included(item, wide, budget) for item in alternatives)
        case _, Alternation(alternatives):
            return any(_is_included(narrow, alternative, budget) for alternative in alternatives)
        case (Concatenation(), _) | (_, Concatenation()) if not isinstance(wide, Repetition):
            return _is_sequence_included(_get_items(narrow), _get_items(wide), budget)
        case _, Repetition(wide_item, wide_min, wide_max):
            item, min_count, max_count = astuple(narrow) if isinstance(narrow, Repetition) else (narrow, 1, 1)
            is_within_maximum = wide_max is None or (max_count is not None and max_count <= wide_max)
            return min_count >= wide_min and is_within_maximum and _is_included(item, wide_item, budget)
        case Lookahead(narrow_item, is_negated), Lookahead(wide_item) if wide.is_negated == is_negated:
            inner, outer = (wide_item, narrow_item) if is_negated else (narrow_item, wide_item)
            return _is_included(inner, outer, budget)
    return type(narrow) is type(wide) and not isinstance(narrow, Lookahead) and narrow == wide
