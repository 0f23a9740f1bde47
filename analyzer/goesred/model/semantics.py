"""What a case requires of an answer, in the form that two revisions are compared in."""

from collections.abc import Container, Hashable, Iterable, Sequence
from typing import Any

from msgspec import Struct

from goesred.location import Location
from goesred.model.assertion import Assertion
from goesred.model.case import Case
from goesred.model.formulas import (
    OUTPUT,
    Formula,
    JsonAtom,
    Term,
    conjoin,
    convert_string,
    create_bound,
    create_minimum,
    create_term,
    create_text_test,
    disjoin,
    negate,
)
from goesred.model.predicates import JsonMatch, Predicate, RegexMatch, Rubric, ScoreBound, TextMatch, UnknownPredicate

type Scores = Sequence[tuple[Formula, float | Term]]  # mutually exclusive alternatives


class Condition(Struct, frozen=True):
    formula: Formula  # true if the assertion passes
    scores: Scores | None = None  # None if the score is 1 for a pass and 0 for a failure
    assumptions: frozenset[Hashable] = frozenset()  # operations that `formula` assumes to succeed with no side effect


class AnswerSource(Struct, frozen=True):
    """What produces the answers that a case grades."""

    description: str
    location: Location
    is_bypass: bool = False  # it is no model: a constant, or an echo of the prompt
    is_suite_wide: bool = False


class CaseSemantics:
    """The defaults rely on `Assertion.predicate`. A framework overrides what its predicates do not express."""

    def __init__(self, case: Case, answer_source: AnswerSource | None = None) -> None:
        self.case = case
        self._answer_source = answer_source

    def get_suite_state(self) -> object:
        """Return whatever the suite contributes to its cases' meaning, for comparison with `==`."""
        return None

    def has_same_definition(self, base: CaseSemantics) -> bool:
        """Return True if the case certainly means the same as `base`, given equal suite states."""
        return False

    def find_identical_assertions(self, base: CaseSemantics) -> Container[int]:
        """Return indexes into `CaseAnalysis.assertions` that are unchanged, given equal suite states and variables."""
        return ()

    def get_settings(self) -> dict[str, Any]:
        """Return the settings that affect the case's result in ways that no condition expresses."""
        return {}

    def overrides_answer_source(self) -> bool:
        """Return False if the case certainly has its suite's answer source."""
        return True

    def get_answer_source(self) -> AnswerSource | None:
        return self._answer_source

    def get_inputs(self) -> dict[str, Any]:
        """Return the variables that the model may receive."""
        return dict(self.case.variables)

    def list_prompt_templates(self) -> Iterable[tuple[str, str]]:
        """Return the path and text of each prompt."""
        return ()

    def has_same_prompts(self, base: CaseSemantics) -> bool:
        return True

    def rejects_defaults(self) -> bool:
        """Return whether the case opts out of the assertions that it would inherit."""
        return False

    def render_prompt(self) -> str | None:
        """Return the first prompt, or None if it is unknown."""
        return None

    def get_assertion_key(self, assertion: Assertion) -> Hashable:
        """Return a key that is equal for assertions with equal conditions, and is cheaper to compute."""
        return assertion.identity_key, assertion.threshold, assertion.predicate

    def get_external_measure(self, assertion: Assertion) -> str | None:
        """Return a name for what `assertion` measures if no answer determines it, such as a grader's score.

        Conditions with different measures share no atom, and None stands for every other condition.
        """
        return None

    def build_condition(self, assertion: Assertion) -> Condition:
        """Return the condition of an assertion that is not a group."""
        predicate = assertion.predicate
        identity = create_term("assertion", assertion.type_name.removeprefix("not-"), assertion.value_key)
        formula = convert_predicate(predicate, OUTPUT, identity)
        return Condition(negate(formula) if assertion.is_negated else formula)

    def describe_assertion(self, assertion: Assertion) -> str:
        return assertion.describe()

    def locate_edit(self, assertion: Assertion, base: CaseSemantics, base_assertion: Assertion) -> SourceEdit:
        """Return where `assertion` differs from `base_assertion`."""
        is_threshold_edit = assertion.threshold != base_assertion.threshold
        location = assertion.get_key_location("threshold") if is_threshold_edit else assertion.location
        return SourceEdit(location, base.describe_assertion(base_assertion), self.describe_assertion(assertion))


class SourceEdit(Struct, frozen=True):
    location: Location
    before: str | None
    after: str | None


def convert_predicate(predicate: Predicate, subject: Term | str, identity: Term) -> Formula:
    """Return the formula for `predicate` on `subject`. `identity` names the result of whatever is not modelled."""
    match predicate:
        case TextMatch():
            operator, ignores_case = predicate.operator, predicate.ignores_case
            subject = convert_string("lowercase", subject) if ignores_case else subject
            tests = [
                create_term("item", identity, index)
                if text is None
                else create_text_test(subject, operator, text.lower() if ignores_case else text)
                for index, text in enumerate(predicate.texts)
            ]
            return tests[0] if len(tests) == 1 else conjoin(tests) if predicate.requires_all else disjoin(tests)
        case RegexMatch():
            return create_text_test(subject, "regex", predicate.pattern)
        case JsonMatch(is_whole_output, schema) if isinstance(subject, Term):
            return JsonAtom(subject, is_whole_output, schema or "{}")
        case ScoreBound(measure, limit, is_maximum, is_strict) if limit is not None:
            bound = create_bound(create_term("score", measure), limit, is_strict=is_strict == is_maximum)
            return bound if is_maximum else negate(bound)
        case UnknownPredicate(key):
            return create_term("passes", key)
        case Rubric(_, minimum_score):
            score = create_term("score", "rubric", identity)
            return conjoin((identity, create_minimum(score, minimum_score) if minimum_score else True))
    return create_term("passes", identity, predicate)
