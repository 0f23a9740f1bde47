"""What is proved about a case and its assertions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from goesred.location import Location
from goesred.model.assertion import Assertion
from goesred.model.case import Case
from goesred.model.diagnostics import Diagnostic, IgnoredKey
from goesred.model.outcomes import UNDECIDED, Grade, OutcomeRange, OutcomesByOutputClass
from goesred.model.suite import ModelReference, Suite
lazy from goesred.model.semantics import AnswerSource, CaseSemantics

Verdict = Literal["can-fail", "grader-flag-only", "cannot-fail", "cannot-pass"]
WORKING_VERDICTS = ("can-fail", "grader-flag-only")  # the case can both pass and fail
WRONG_OUTPUT = "I have no idea."


class AssertionAnalysis(Struct, frozen=True):
    assertion: Assertion
    grade: Grade
    parent: Assertion | None  # the group that contains it

    @property
    def is_effective(self) -> bool:
        """Whether it can pass, a wrong answer can fail it, and its result counts."""
        return self.grade.outcomes.is_effective and not self.grade.in_practice and self.assertion.weight != 0


class OutputOverride(Struct, frozen=True):
    """The setting that replaces the model's answer with a constant."""

    key: str
    location: Location


class CaseAnalysis(Struct, eq=False):
    """A framework subclasses it to grade concrete outputs. The defaults prove nothing."""

    suite: Suite
    case: Case
    verdict: Verdict
    outcomes: OutcomesByOutputClass  # of the visible assertions together
    assertions: list[AssertionAnalysis]  # each group follows its members
    threshold: float | None = None  # the weighted mean score that the case requires, instead of every assertion
    masked: tuple[int, ...] = ()  # indexes into `case.assertions` that can fail alone without failing the case
    is_undecidable: bool = False  # a hook, a scoring function or unread code decides the result
    contradiction: tuple[Assertion, Assertion] | None = None  # the first requires text that the second forbids
    output_override: OutputOverride | None = None
    failing_setting: Diagnostic | None = None  # a setting, such as a transform, that errors on every output

    @property
    def has_unknown_threshold(self) -> bool:
        """Whether an unread part of the suite may set `threshold`."""
        return False

    @property
    def grades_text(self) -> bool:
        """Whether assertions receive the answer as text, so that an answer can be a witness."""
        return False

    def grade_output(self, output: str, assertions: Sequence[Assertion] | None = None) -> OutcomeRange:
        """Return how the case can end if the model answers `output`, or how all of `assertions` together can."""
        return UNDECIDED.outcomes.text

    def create_semantics(self) -> CaseSemantics:
        """Return what the case requires of an answer, for a comparison with another revision."""
        if self.output_override is None:
            return CaseSemantics(self.case)
        key, location = self.output_override.key, self.output_override.location
        return CaseSemantics(self.case, AnswerSource(f"a constant {key}", location, is_bypass=True))

    def resolve_variables(self) -> Mapping[str, Any]:
        """Return the case's variables, with referenced files substituted."""
        return self.case.variables

    def list_text_assertions(self) -> Sequence[AssertionAnalysis]:
        """Return the assertions that may compare the answer with an expected text or pattern."""
        return self.assertions

    def render_prompts(self, variable: str) -> Iterable[str | None]:
        """Return each prompt that renders `variable`, or None for one whose text is not certain."""
        return ()

    def find_ignored_keys(self) -> Iterable[IgnoredKey]:
        return ()

    def find_models(self) -> Iterable[ModelReference]:
        return ()

    @property
    def threshold_groups(self) -> list[ThresholdGroup]:
        """Each group with a threshold, then the case itself if it has one. Empty if a scoring function decides."""
        groups = []
        for item in self.assertions:
            assertion = item.assertion
            if assertion.members is not None and assertion.threshold is not None:
                members = [member for member in self.assertions if member.parent is assertion]
                location = assertion.get_key_location("threshold")
                groups.append(ThresholdGroup("set", assertion.threshold, location, members, item.grade.outcomes))
        if self.threshold is not None and (self.assertions or self.is_undecidable):
            members = [member for member in self.assertions if member.parent is None]
            groups.append(ThresholdGroup("test", self.threshold, self.case.threshold_location, members, self.outcomes))
        return [] if groups and self.case.has_scoring_function else groups


class ThresholdGroup(NamedTuple):
    """Assertions whose weighted mean score is compared with a threshold."""

    kind: Literal["test", "set"]
    threshold: float
    location: Location
    members: list[AssertionAnalysis]
    outcomes: OutcomesByOutputClass
