"""Compares the versions of a case, with the help of the other cases that have its input."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import batched, chain

from msgspec import Struct
from msgspec.structs import replace

from goesred.compare.changes.assertion_pairing import find_edited_assertions, list_assertions
from goesred.compare.changes.cases import classify_assertions
from goesred.compare.changes.classification import EditClassifier
from goesred.compare.changes.descriptions import describe_edit
from goesred.compare.changes.inputs import compare_answer_sources, compare_inputs, compare_prompts
from goesred.compare.changes.removals import describe_skipped_case
from goesred.model.analysis import WORKING_VERDICTS, CaseAnalysis
from goesred.model.changes import SuiteChange
from goesred.model.formulas import conjoin
from goesred.model.revision import Revision
from goesred.model.violations import Violation
from goesred.verdict.implication import ImplicationEngine
from goesred.verdict.requirements import CaseRequirements

_MAX_SIBLINGS = 30
_BATCH_SIZE = 512


class _EditedCase(Struct, frozen=True):
    base: CaseRequirements
    head: CaseRequirements
    is_suite_unchanged: bool
    changes: list[SuiteChange]  # those found so far


class CaseComparer:
    """Compares the cases of one change, which share an implication engine and indexes of the head's suites."""

    def __init__(
        self,
        head: Revision,
        base_cases: dict[CaseAnalysis, CaseAnalysis],
        introduced: list[Violation],
        requirements: dict[CaseAnalysis, CaseRequirements],
    ) -> None:
        """`requirements` receives those of the edited head cases, whose conditions later stages reuse."""
        self._engine = ImplicationEngine()
        self._head, self._base_cases, self._requirements = head, base_cases, requirements
        self._violations: dict[CaseAnalysis | None, list[Violation]] = {}
        for violation in introduced:
            self._violations.setdefault(violation.analysis, []).append(violation)
        self._is_suite_unchanged: dict[tuple[str, str], bool] = {}
        self._cases_by_input: dict[str, dict[Hashable, list[CaseAnalysis]]] = {}
        self._same_input_cases: dict[CaseAnalysis, list[CaseAnalysis]] = {}
        self._compared_answer_sources: set[tuple[str, str]] = set()

    def compare_pairs(self, pairs: Iterable[tuple[CaseAnalysis, CaseAnalysis]]) -> Iterator[SuiteChange]:
        """Each stage runs over a batch of cases, sorted by assertion types. That keeps its code in the CPU's caches."""
        for batch in batched(pairs, _BATCH_SIZE, strict=False):
            changes: list[list[SuiteChange]] = [[] for _ in batch]
            compared = [self._compare_context(*pair, found) for pair, found in zip(batch, changes, strict=True)]
            cases = sorted(filter(None, compared), key=_list_assertion_types)
            classifiers = [self._create_classifier(case) for case in cases]
            for classifier in classifiers:
                classifier.build_premises()
            for classifier in classifiers:
                classifier.solve_premises()
            edits = [classify_assertions(classifier) for classifier in classifiers]
            for case, case_edits in zip(cases, edits, strict=True):
                violations = self._violations.get(case.head.analysis, ())
                case.changes.extend([describe_edit(edit, case.base, case.head, violations) for edit in case_edits])
            yield from chain.from_iterable(changes)

    def _create_classifier(self, case: _EditedCase) -> EditClassifier:
        base, head = case.base, case.head
        removed, added = find_edited_assertions(
            base, head, case.is_suite_unchanged and base.variables == head.variables
        )
        siblings = self._find_siblings(head, head.analysis.suite.path) if removed else ()
        return EditClassifier(self._engine, base, head, siblings, removed, added)

    def _compare_context(self, old: CaseAnalysis, new: CaseAnalysis, changes: list[SuiteChange]) -> _EditedCase | None:
        """Append the edits outside the assertions to `changes`. Return None if the assertions need no comparison."""
        base, head = CaseRequirements(old), CaseRequirements(new)
        if old.case.skipped_by or new.case.skipped_by:
            if new.case.skipped_by and old.verdict in WORKING_VERDICTS:
                is_explained = any("cases" in item.rule.supersedes for item in self._violations.get(new, ()))
                change = describe_skipped_case(base, head, new.case.skipped_by)
                changes.append(replace(change, is_explained=is_explained and not new.case.is_skip_explicit))
            return None
        suite_paths = old.suite.path, new.suite.path
        is_suite_unchanged = self._is_suite_unchanged.get(suite_paths)
        if is_suite_unchanged is None:
            is_suite_unchanged = base.semantics.get_suite_state() == head.semantics.get_suite_state()
            self._is_suite_unchanged[suite_paths] = is_suite_unchanged
        if is_suite_unchanged and head.semantics.has_same_definition(base.semantics):
            return None
        changes += compare_inputs(base, head)
        changes += () if is_suite_unchanged else compare_prompts(base, head)
        is_overridden = base.semantics.overrides_answer_source() or head.semantics.overrides_answer_source()
        is_first_of_suite = not is_overridden and suite_paths not in self._compared_answer_sources
        if is_first_of_suite:
            self._compared_answer_sources.add(suite_paths)
        if (is_overridden or is_first_of_suite) and (source_change := compare_answer_sources(base, head)):
            violations = self._violations.get(new, ())
            is_explained = old.verdict == "cannot-fail" or any(item.explains_verdict for item in violations)
            changes.append(replace(source_change, is_explained=is_overridden and is_explained))
            if source_change.case is not None and source_change.kind != "rewritten":
                return None  # one side grades a constant, so the assertions are not comparable
        self._requirements[new] = head
        return _EditedCase(base, head, is_suite_unchanged, changes)

    def compare_merged_case(self, base: CaseRequirements, suite_path: str) -> list[SuiteChange] | None:
        """Return the edits to a dropped case whose assertions moved to cases with its input, or None if none did."""
        siblings = self._find_siblings(base, suite_path)
        if not siblings:
            return None
        assertions = [item for item in list_assertions(base) if item.is_effective]
        if base.formula is not True and self._engine.is_implied(
            conjoin([case.formula for case in siblings]), base.formula
        ):
            return []
        if not base.analysis.case.own_variables:
            return None
        own_count = sum(item.assertion in base.analysis.case.own_assertions for item in assertions)
        target = max(siblings, key=lambda case: len(case.analysis.assertions))
        predecessor = self._base_cases.get(target.analysis)
        retained = {item.key for item in list_assertions(CaseRequirements(predecessor))} if predecessor else set()
        removed, added = find_edited_assertions(base, target, is_context_unchanged=False)
        # What the target had before the merge replaces nothing.
        added = [item for item in added if item.key not in retained]
        edits = classify_assertions(EditClassifier(self._engine, base, target, siblings, removed, added))
        changes = [describe_edit(edit, base, target, ()) for edit in edits if edit.kind != "added"]
        return None if sum(change.kind == "removed" for change in changes) >= own_count else changes

    def _find_siblings(self, case: CaseRequirements, suite_path: str) -> Sequence[CaseRequirements]:
        """Return the other cases of the head's suite that have the input of `case`."""
        if suite_path not in self._cases_by_input:
            index = self._cases_by_input[suite_path] = {}
            for analysis in self._head.suites[suite_path].cases:
                if analysis.verdict != "cannot-fail" and not analysis.case.is_implicit:
                    group = index.setdefault(analysis.case.input_key, [])
                    group.append(analysis)
                    self._same_input_cases[analysis] = group
        analyses = self._same_input_cases.get(case.analysis)
        if analyses is None:
            analyses = self._cases_by_input[suite_path].get(case.analysis.case.input_key, [])
        others = analyses if len(analyses) <= _MAX_SIBLINGS else ()
        return [CaseRequirements(analysis) for analysis in others if analysis is not case.analysis]


def _list_assertion_types(case: _EditedCase) -> list[str]:
    return [item.assertion.type_name for item in case.head.analysis.assertions]
