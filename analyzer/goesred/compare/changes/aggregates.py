"""Edits to thresholds and weights, and what they and the other edits do to a case as a whole."""

from collections.abc import Iterator
from typing import final

from msgspec import Struct

from goesred.compare.changes.classification import AssertionEdit, EditClassifier
from goesred.compare.matching import match_by_keys
from goesred.location import Location
from goesred.model.analysis import CaseAnalysis
from goesred.model.changes import WEAKENING_KINDS, ChangeKind
from goesred.model.semantics import SourceEdit


@final
class AggregateEdit(Struct):
    kind: ChangeKind
    source: SourceEdit
    witness: str | None = None


def find_aggregate_edits(base: CaseAnalysis, head: CaseAnalysis) -> Iterator[AggregateEdit]:
    """Each kind is provisional: `reconcile_edits` replaces it where the whole cases can be compared."""
    if base.threshold != head.threshold:
        yield _create_threshold_edit(head.case.threshold_location, "test", base.threshold, head.threshold)
    base_assertions, assertions = ([item.assertion for item in case.assertions] for case in (base, head))
    pairs, removed, added = match_by_keys(
        base_assertions,
        assertions,
        [lambda item: item.identity_key, lambda item: (item.type_name, item.value_key), lambda item: item.type_name],
    )
    for old, new in pairs:
        if new.members is not None and old.threshold != new.threshold:
            yield _create_threshold_edit(new.get_key_location("threshold"), new.type_name, old.threshold, new.threshold)
        if old.weight != new.weight and old.weight and new.weight:
            before, after = (f"{item.describe()} with weight {item.weight:g}" for item in (old, new))
            yield AggregateEdit("rewritten", SourceEdit(new.get_key_location("weight"), before, after))
    for group in added:
        if group.members is not None and group.threshold is not None:
            yield _create_threshold_edit(group.get_key_location("threshold"), group.type_name, None, group.threshold)
    for group in removed:
        if group.members is not None and group.threshold is not None:
            yield _create_threshold_edit(head.case.location, group.type_name, group.threshold, None)


def _create_threshold_edit(location: Location, owner: str, old: float | None, new: float | None) -> AggregateEdit:
    before, after = (
        f"{owner} with no threshold" if value is None else f"{owner} threshold {value:g}" for value in (old, new)
    )
    is_lowered = old is not None and new is not None and new < old
    return AggregateEdit("loosened" if is_lowered else "rewritten", SourceEdit(location, before, after))


def reconcile_edits(classifier: EditClassifier, edits: list[AssertionEdit | AggregateEdit]) -> bool:
    """Correct the kinds of `edits` for a case that a weighted mean decides. Return False if nothing changes.

    Under a threshold an added assertion can outvote the others, and a removed one can leave them decisive.
    """
    base, head, engine = classifier.base, classifier.head, classifier.engine
    counterexample = engine.find_counterexample([head.formula], base.formula)
    # A formula gives a full score to an assertion that cannot pass, and so accepts more than its case does.
    is_superset = not head.has_never_passing_assertion and engine.is_implied(base.formula, head.formula)
    is_exact = base.assumptions <= head.assumptions and not (
        base.has_never_passing_assertion or head.has_never_passing_assertion
    )
    if counterexample is None and is_superset and is_exact and base.assumptions == head.assumptions:
        return False
    weakenings = [edit for edit in edits if edit.kind in WEAKENING_KINDS]
    for edit in edits:
        if counterexample is None and edit.kind != "added":
            edit.kind, edit.witness = "tightened" if is_exact and not is_superset else "rewritten", None
        elif counterexample is not None and edit.kind in ("tightened", "added"):
            edit.kind = "rewritten"
    if counterexample is not None and counterexample.is_decided and is_superset and edits:
        if not weakenings:
            weakenings = [next((edit for edit in edits if isinstance(edit, AggregateEdit)), edits[0])]
            weakenings[0].kind = "loosened"
        weakenings[0].witness = weakenings[0].witness or classifier.verify_witness(counterexample)
    return True
