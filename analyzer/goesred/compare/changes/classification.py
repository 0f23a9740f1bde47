"""Classifies the edits to a case's assertions, judging each against all the assertions of the other side."""

from collections.abc import Sequence

from msgspec import Struct

from goesred.compare.changes.assertion_pairing import CaseAssertion, find_words, is_inversion, pair_assertions
from goesred.model.changes import ChangeKind
from goesred.model.formulas import Formula
from goesred.model.predicates import Rubric, ScoreBound, Script
from goesred.verdict.implication import ImplicationEngine
from goesred.verdict.requirements import CaseRequirements
from goesred.verdict.solver.evaluation import Evaluator
from goesred.verdict.solver.literals import Solution


class AssertionEdit(Struct):
    kind: ChangeKind
    old: CaseAssertion | None
    new: CaseAssertion | None
    witness: str | None = None


class EditClassifier:
    """`build_premises` and `solve_premises` do part of the work of `classify_edits` in advance, and are optional."""

    __slots__ = ("_counterexamples", "_head_cases", "_new", "_old", "_premises", "base", "engine", "head")

    def __init__(
        self,
        engine: ImplicationEngine,
        base: CaseRequirements,
        head: CaseRequirements,
        siblings: Sequence[CaseRequirements],
        old: list[CaseAssertion],
        new: list[CaseAssertion],
    ) -> None:
        """Only the base has the assertions `old`, and only the head has `new`.

        `siblings` are the head's other cases with the same input, which may have taken over an assertion.
        """
        self.engine, self.base, self.head, self._head_cases = engine, base, head, (head, *siblings)
        self._old, self._new = old, new
        self._premises: list[tuple[CaseAssertion, list[Formula], Formula]] = []
        self._counterexamples: dict[CaseAssertion, Solution | None] = {}

    def build_premises(self) -> None:
        effective = [item for item in self._old if item.is_effective]
        self._premises = [(item, _list_premises(self._head_cases, item), item.formula) for item in effective]

    def solve_premises(self) -> None:
        """Stop at the first expensive query: the first queries of all cases could leave no steps for the second."""
        for item, premises, conclusion in self._premises:
            if not self.engine.has_used_reserve:
                self._counterexamples[item] = self.engine.find_counterexample(premises, conclusion)

    def classify_edits(self) -> list[AssertionEdit]:
        new = self._new
        pairs, removed, added = pair_assertions(self.engine, self._old, new)
        edits = [edit for before, after in pairs if (edit := self._classify_pair(before, after))]
        if not removed and not added:
            return edits
        replacements = [edit for edit in edits if edit.kind == "rewritten"]
        edits += [edit for item in removed if (edit := self._classify_removal(item, new, replacements))]
        edits += [AssertionEdit("added", None, item) for item in added if replacements or not self._is_redundant(item)]
        return edits

    def verify_witness(
        self, solution: Solution, old: CaseAssertion | None = None, new: CaseAssertion | None = None
    ) -> str | None:
        """Return the solution's text if the base fails it, `new` passes it, and nothing on the head fails it."""
        text = solution.text
        if text is None or not self.head.analysis.grades_text or not text.replace("\n", "").isprintable():
            return None
        if new is not None and (new.assumptions or Evaluator(text).evaluate(new.formula) is not True):
            return None
        is_witness = (
            self.base.grade_answer(text, old.assertion if old else None) is False
            and self.head.grade_answer(text) is not False
        )
        return text if is_witness else None

    def _find_counterexample(self, old: CaseAssertion) -> Solution | None:
        """Return None if the head's cases together imply `old`."""
        if old in self._counterexamples:
            return self._counterexamples[old]
        return self.engine.find_counterexample(_list_premises(self._head_cases, old), old.formula)

    def _is_implied_by_base(self, new: CaseAssertion) -> bool:
        return self.engine.find_counterexample(_list_premises([self.base], new), new.formula) is None

    def _is_redundant(self, new: CaseAssertion) -> bool:
        return new.is_effective and self._is_implied_by_base(new) and new.assumptions <= self.base.assumptions

    def _is_fully_modelled(self, old: CaseAssertion) -> bool:
        """Whether the head still performs each operation of `old` that may throw or have an effect."""
        return not old.assumptions or old.assumptions <= {*case.assumptions for case in self._head_cases}

    def _classify_pair(self, old: CaseAssertion, new: CaseAssertion) -> AssertionEdit | None:
        if not old.is_effective or not new.can_pass:
            is_repaired = old.can_pass and new.is_effective and self.engine.is_implied(new.formula, old.formula)
            return AssertionEdit("tightened" if is_repaired else "rewritten", old, new)
        counterexample = self._find_counterexample(old)
        if counterexample is None:
            if not self._is_fully_modelled(old):
                return AssertionEdit("rewritten", old, new)
            if self._is_redundant(new):
                return None
            return AssertionEdit("rewritten" if self._is_implied_by_base(new) else "tightened", old, new)
        if is_inversion(old.assertion, new.assertion):
            return AssertionEdit("inverted", old, new, self.verify_witness(counterexample, old, new))
        if self._is_loosened(old, new, counterexample):
            witness = self.verify_witness(counterexample, old, new)
            # A script that no answer satisfies implies anything, and an edit to it is a repair.
            is_repair = old.formula is False or (witness is None and self.engine.is_implied(old.formula, False))
            return AssertionEdit("rewritten" if is_repair else "loosened", old, new, witness)
        return AssertionEdit("rewritten", old, new)

    def _is_loosened(self, old: CaseAssertion, new: CaseAssertion, counterexample: Solution) -> bool:
        if not self.engine.is_implied(old.formula, new.formula) or self._follows_rename(old, new):
            return False
        return counterexample.is_decided or self._is_strictly_wider(old, new)

    def _is_strictly_wider(self, old: CaseAssertion, new: CaseAssertion) -> bool:
        """The search with all of the head's assertions was inconclusive, so this repeats it with `new` alone."""
        solution = self.engine.find_counterexample([new.formula], old.formula)
        return solution is not None and solution.is_decided

    def _classify_removal(
        self, old: CaseAssertion, new: list[CaseAssertion], replacements: list[AssertionEdit]
    ) -> AssertionEdit | None:
        if not old.is_effective:
            return (
                None
                if old.can_pass and not old.assumptions and old.formula is True
                else AssertionEdit("rewritten", old, None)
            )
        counterexample = self._find_counterexample(old)
        if counterexample is None:
            return None if self._is_fully_modelled(old) else AssertionEdit("rewritten", old, None)
        for item in new:
            is_comparable = item.is_effective and item.assertion.is_negated == old.assertion.is_negated
            if is_comparable and self._is_loosened(old, item, counterexample):
                return AssertionEdit("loosened", old, item, self.verify_witness(counterexample, old, item))
        if replacement := next((edit.new for edit in replacements if _replaces_several(edit, old)), None):
            return AssertionEdit("rewritten", old, replacement)
        if _has_new_unread_code(self.base, self.head):
            return AssertionEdit("rewritten", old, None)
        return AssertionEdit("removed", old, None, self.verify_witness(counterexample, old))

    def _follows_rename(self, old: CaseAssertion, new: CaseAssertion) -> bool:
        """Whether the words that the assertion loses and gains are ones that the case's input loses and gains."""
        if old.assertion.type_name != new.assertion.type_name or self.base.has_same_input(self.head):
            return False
        before, after = (find_words(" ".join(case.list_input_texts())) for case in (self.base, self.head))
        old_words, new_words = old.words, new.words
        return (
            old_words != new_words
            and old_words - new_words <= before - after
            and new_words - old_words <= after - before
        )


def _list_premises(cases: Sequence[CaseRequirements], item: CaseAssertion) -> list[Formula]:
    """Return what `cases` together require. Conjuncts about another measure than that of `item` cannot imply it."""
    measure = item.external_measure
    return [*case.slice_formula(measure) for case in cases]


def _replaces_several(replacement: AssertionEdit, removed: CaseAssertion) -> bool:
    """Whether a new assertion that replaces another may also stand for `removed`."""
    old, new = replacement.old, replacement.new
    if old is None or new is None or not new.checks_content:
        return False
    is_open_ended = isinstance(new.assertion.predicate, (Script, Rubric, ScoreBound))
    if is_open_ended and old.assertion.type_name != new.assertion.type_name:
        return True
    removed_words = removed.words - old.words
    return 2 * len(removed_words & new.words) > len(removed_words)


def _has_new_unread_code(base: CaseRequirements, head: CaseRequirements) -> bool:
    """Whether a removed assertion may have moved into code that is not read."""
    return not head.analysis.case.hidden_assertion_keys <= base.analysis.case.hidden_assertion_keys
