"""The edits between two versions of one case."""

from goesred.compare.changes.aggregates import AggregateEdit, find_aggregate_edits, reconcile_edits
from goesred.compare.changes.classification import AssertionEdit, EditClassifier
from goesred.compare.changes.descriptions import describe_case
from goesred.model.changes import WEAKENING_KINDS
from goesred.model.semantics import SourceEdit
from goesred.verdict.requirements import CaseRequirements
from goesred.verdict.solver.evaluation import Evaluator


def classify_assertions(classifier: EditClassifier) -> list[AssertionEdit | AggregateEdit]:
    """Return the edits to the assertions, thresholds and weights of a case."""
    base, head = classifier.base, classifier.head
    edits: list[AssertionEdit | AggregateEdit] = [*classifier.classify_edits()]
    if base.has_threshold or head.has_threshold:
        edits += find_aggregate_edits(base.analysis, head.analysis)
        if not edits and base.formula != head.formula:
            edits.append(
                AggregateEdit("rewritten", SourceEdit(head.analysis.case.location, *map(describe_case, (base, head))))
            )
        if edits and not reconcile_edits(classifier, edits):
            return []
    _apply_stock_answers(base, head, edits)
    if not _was_working(base):
        for edit in edits:
            edit.kind = "rewritten" if edit.kind in WEAKENING_KINDS else edit.kind
    return edits


def _was_working(base: CaseRequirements) -> bool:
    """A case with one never-passing assertion has others to lose. One that cannot pass as a whole is being repaired."""
    if base.analysis.verdict == "cannot-pass":
        return base.has_never_passing_assertion
    return base.analysis.verdict != "cannot-fail"


def _apply_stock_answers(
    base: CaseRequirements, head: CaseRequirements, edits: list[AssertionEdit | AggregateEdit]
) -> None:
    """A rewrite is a loosening if it lets a stock answer pass, with the prompt and the inputs held equal."""
    rewrites = [edit for edit in edits if edit.kind == "rewritten"]
    if not rewrites or not head.analysis.grades_text or base.analysis.verdict == "cannot-pass":
        return
    if head.has_external_measure or any(edit.kind in WEAKENING_KINDS for edit in edits):
        return
    for _, answer in head.iterate_stock_answers():
        if answer is not None and head.grade_answer(answer) and base.grade_answer(answer) is False:
            if base.has_same_input(head):
                evaluator = Evaluator(answer)
                rejecting_edits = (
                    edit
                    for edit in rewrites
                    if isinstance(edit, AssertionEdit) and edit.old and evaluator.evaluate(edit.old.formula) is False
                )
                edit = next(rejecting_edits, rewrites[0])
                edit.kind, edit.witness = "loosened", answer
            return
