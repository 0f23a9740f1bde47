"""Pairs the assertions that differ between two versions of a case."""

from collections.abc import Container, Hashable

from goesred.compare.matching import Matching, match_by_keys
from goesred.model.analysis import AssertionAnalysis
from goesred.model.assertion import Assertion
from goesred.model.formulas import Formula
from goesred.patterns import compile_lazily
from goesred.verdict.implication import ImplicationEngine
from goesred.verdict.requirements import CaseRequirements

type _Pair = tuple[CaseAssertion, CaseAssertion]

_MAX_CANDIDATE_PAIRS = 400
_PASSES = ((True, True), (False, True), (True, False))
_WORD = compile_lazily(r"\w+")


class CaseAssertion:
    """An assertion that counts toward the result of a case, and is not a group."""

    __slots__ = ("assertion", "can_pass", "checks_content", "is_effective", "key", "requirements")

    def __init__(self, requirements: CaseRequirements, item: AssertionAnalysis) -> None:
        self.requirements, self.assertion = requirements, item.assertion
        self.is_effective, self.can_pass = item.is_effective, not item.grade.outcomes.never_passes
        self.checks_content = not item.grade.ignores_output
        self.key = requirements.semantics.get_assertion_key(item.assertion)

    @property
    def formula(self) -> Formula:
        return self.requirements.get_condition(self.assertion).formula

    @property
    def external_measure(self) -> str | None:
        return self.requirements.semantics.get_external_measure(self.assertion)

    @property
    def assumptions(self) -> frozenset[Hashable]:
        return self.requirements.get_condition(self.assertion).assumptions

    @property
    def words(self) -> set[str]:
        """The words of its resolved value."""
        return find_words(self.requirements.semantics.describe_assertion(self.assertion)) - find_words(
            self.assertion.type_name
        )


def find_words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def list_assertions(requirements: CaseRequirements, excluded_indexes: Container[int] = ()) -> list[CaseAssertion]:
    return [
        CaseAssertion(requirements, item)
        for index, item in enumerate(requirements.analysis.assertions)
        if index not in excluded_indexes and item.assertion.members is None and item.assertion.weight
    ]


def find_edited_assertions(
    base: CaseRequirements, head: CaseRequirements, is_context_unchanged: bool
) -> tuple[list[CaseAssertion], list[CaseAssertion]]:
    """Return the assertions that only the base has, and those that only the head has.

    If the suite and the variables are unchanged, assertions that are written alike need no keys.
    """
    unchanged_indexes = head.semantics.find_identical_assertions(base.semantics) if is_context_unchanged else ()
    old = {item.key: item for item in list_assertions(base, unchanged_indexes)}
    new = {item.key: item for item in list_assertions(head, unchanged_indexes)}
    return [item for key, item in old.items() if key not in new], [item for key, item in new.items() if key not in old]


def is_inversion(old: Assertion, new: Assertion) -> bool:
    return (
        old.is_negated != new.is_negated
        and old.type_name.removeprefix("not-") == new.type_name.removeprefix("not-")
        and old.value_key == new.value_key
    )


def pair_assertions(
    engine: ImplicationEngine, old: list[CaseAssertion], new: list[CaseAssertion]
) -> Matching[CaseAssertion]:
    """Pair edited assertions: by implication, then by type and shared words, then as replacements."""
    if len(old) == len(new) == 1 and old[0].checks_content == new[0].checks_content:
        return Matching([(old[0], new[0])], [], [])
    pairs: list[_Pair] = []
    # Whether a pair has one type, and whether it must be related. Each pass sees only what the earlier ones left.
    for has_same_type, is_related in _PASSES if 1 < len(old) * len(new) <= _MAX_CANDIDATE_PAIRS else ():
        candidates = [
            (before, after)
            for before in old
            for after in new
            if (before.assertion.type_name == after.assertion.type_name) == has_same_type
            if not is_related or _is_related(engine, before, after)
        ]
        for before, after in _sort_by_similarity(candidates):
            if before in old and after in new:
                pairs.append((before, after))
                old, new = [item for item in old if item is not before], [item for item in new if item is not after]
        if not old or not new:
            return Matching(pairs, old, new)
    # An assertion that cannot fail needs no replacement, so the effective ones get them first.
    remainder = match_by_keys(
        sorted(old, key=lambda item: not item.is_effective),
        new,
        [
            lambda item: item.assertion.type_name,
            lambda item: (item.checks_content, item.assertion.is_negated, item.is_effective),
            lambda item: item.checks_content,
        ],
    )
    return remainder._replace(pairs=pairs + remainder.pairs)


def _sort_by_similarity(pairs: list[_Pair]) -> list[_Pair]:
    """Put the pairs with the most shared words first, unless no two compete for an assertion."""
    items = {*pair for pair in pairs}
    if len(items) == 2 * len(pairs):
        return pairs
    words = {item: item.words for item in items}
    return sorted(
        pairs, key=lambda pair: -len(words[pair[0]] & words[pair[1]]) / (len(words[pair[0]] | words[pair[1]]) or 1)
    )


def _is_related(engine: ImplicationEngine, old: CaseAssertion, new: CaseAssertion) -> bool:
    # Across polarities an implication says little: `equals "a"` implies nearly every `not-contains`.
    if old.assertion.is_negated != new.assertion.is_negated:
        return is_inversion(old.assertion, new.assertion)
    if not (old.is_effective and new.is_effective):
        return False
    return engine.is_implied(old.formula, new.formula) or engine.is_implied(new.formula, old.formula)
