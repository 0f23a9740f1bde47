"""The cases of a Python suite, and their verdicts."""

from collections.abc import Hashable, Mapping, Sequence

from msgspec import Struct, field

from goesred.frameworks.python.assertion import PythonAssertion
from goesred.location import Location
from goesred.messages import Message
from goesred.model.analysis import AssertionAnalysis, CaseAnalysis, Verdict
from goesred.model.assertion import Assertion
from goesred.model.case import Case, CaseKey
from goesred.model.outcomes import ORDINARY
from goesred.model.semantics import AnswerSource, CaseSemantics, Condition, SourceEdit
from goesred.model.suite import ModelReference, Suite, Wording
from goesred.verdict.aggregation import combine_outcomes

_WORDING = Wording(
    always_passes="No score can fail this {} assertion",
    empty_case=Message("No score can fail this test: it records or computes scores, and checks none."),
    empty_case_fix=Message("Assert on a score or on the answer. With deepeval, call `assert_test`."),
    empty_file=Message("No score can fail the eval tests in this file: they record or compute scores, and check none."),
    empty_file_fix=Message("In each test, assert on a score or on the answer. With deepeval, call `assert_test`."),
)


class PythonCase(Case, Struct, eq=False):
    name: str
    definition: Location
    index: int  # in its suite; the rows of one test share a `definition`
    inputs: Mapping[str, object] = field(default_factory=dict)
    assertions: Sequence[PythonAssertion] = ()
    has_hidden_assertions: bool = False
    hidden_assertion_keys: frozenset[str] = frozenset()
    is_counted: bool = True
    skipped_by: Location | None = None
    literal_answer: AnswerSource | None = None
    answer_key: Hashable = None  # equal for cases that grade the same answers; None if that is unknown
    models: Sequence[ModelReference] = ()
    node_names: tuple[str, ...] = ()  # of its classes and function, for pytest's node ids
    mark_names: frozenset[str] = frozenset()
    has_unknown_id: bool = False  # pytest's id of its row may differ from the one in `name`
    suite_path: str = ""

    inherited_count, is_skip_explicit = 0, True

    @property
    def location(self) -> Location:
        return self.definition

    @property
    def title(self) -> str:
        return self.name

    @property
    def own_variables(self) -> Mapping[str, object]:
        return self.inputs

    @property
    def key(self) -> CaseKey:
        return self.suite_path, self.index, self.name

    @property
    def input_key(self) -> Hashable:
        return self.answer_key if self.answer_key and self.is_counted and not self.skipped_by else self.key

    @property
    def defining_paths(self) -> Sequence[str]:
        return self.suite_path, self.file


class PythonSuite(Suite, eq=False):
    cases: Sequence[PythonCase] = ()
    computed_tests: set[tuple[str, ...]] = field(default_factory=set)  # the `node_names` of those with computed rows
    is_ignored: bool = False  # by `collect_ignore`; a command line that names the file still runs it
    wording = _WORDING

    def may_compute(self, case: Case) -> bool:
        return isinstance(case, PythonCase) and case.node_names in self.computed_tests


class _Analysis(CaseAnalysis, eq=False):
    case: PythonCase

    def find_models(self) -> Sequence[ModelReference]:
        return self.case.models

    def create_semantics(self) -> CaseSemantics:
        return _Semantics(self.case, self.case.literal_answer)


class _Semantics(CaseSemantics):
    def get_assertion_key(self, assertion: Assertion) -> Hashable:
        assert isinstance(assertion, PythonAssertion)
        return assertion.requirement, assertion.grade.outcomes.always_passes

    def build_condition(self, assertion: Assertion) -> Condition:
        assert isinstance(assertion, PythonAssertion)
        return Condition(True) if assertion.grade.outcomes.always_passes else super().build_condition(assertion)

    def locate_edit(self, assertion: Assertion, base: CaseSemantics, base_assertion: Assertion) -> SourceEdit:
        assert isinstance(assertion, PythonAssertion)
        location = assertion.cause or assertion.get_key_location("threshold")
        return SourceEdit(location, base_assertion.describe(), assertion.describe())


def analyze_cases(suite: PythonSuite) -> list[CaseAnalysis]:
    return [_analyze_case(suite, case) for case in suite.cases]


def _analyze_case(suite: PythonSuite, case: PythonCase) -> CaseAnalysis:
    grades = [ORDINARY] * case.has_hidden_assertions + [
        ORDINARY if item.check.is_conditional and item.grade.outcomes.never_passes else item.grade
        for item in case.assertions
    ]
    outcomes = combine_outcomes(tuple((item, 1, False) for item in {grade.outcomes for grade in grades}), None)
    verdict: Verdict = (
        "cannot-fail" if outcomes.always_passes else "cannot-pass" if outcomes.never_passes else "can-fail"
    )
    assertions = [AssertionAnalysis(assertion, assertion.grade, None) for assertion in case.assertions]
    return _Analysis(suite, case, verdict, outcomes, assertions, is_undecidable=case.has_hidden_assertions)
