"""The possible outcomes of an assertion, or of a group of assertions."""

from functools import lru_cache
from math import inf
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from goesred.messages import Message


class OutcomeRange(Struct, frozen=True, cache_hash=True):
    """The outcomes over one class of outputs. With neither `passes` nor `fails`, it always errors."""

    passes: bool
    fails: bool
    low: float = 0  # bounds of the score
    high: float = 1
    errors: bool = False  # an error fails the case regardless of weights and thresholds

    @property
    def can_go_red(self) -> bool:
        return self.fails or self.errors

    def union(self, other: OutcomeRange) -> OutcomeRange:
        return OutcomeRange(
            self.passes or other.passes,
            self.fails or other.fails,
            min(self.low, other.low),
            max(self.high, other.high),
            self.errors or other.errors,
        )


PASSES = OutcomeRange(True, False, 1, 1)
FAILS = OutcomeRange(False, True, 0, 0)
PASSES_OR_FAILS = OutcomeRange(True, True)
ERRORS = OutcomeRange(False, False, 0, 0, True)


class OutcomesByOutputClass(Struct, frozen=True, eq=False):
    """Created only by `intern_outcomes`, so that it can be hashed by identity."""

    text: OutcomeRange  # on non-blank text, assuming that rubric graders reply `pass: true`
    flagged: OutcomeRange  # on non-blank text, for any grader reply
    one_line: OutcomeRange  # as `flagged`, on text with no line break
    blank: OutcomeRange
    always_passes: bool
    never_passes: bool
    is_effective: bool  # it can pass, and it can fail on non-blank text

    @property
    def ranges(self) -> tuple[OutcomeRange, OutcomeRange, OutcomeRange, OutcomeRange]:
        return self.text, self.flagged, self.one_line, self.blank


@lru_cache(maxsize=4096)
def intern_outcomes(
    text: OutcomeRange, flagged: OutcomeRange, one_line: OutcomeRange, blank: OutcomeRange
) -> OutcomesByOutputClass:
    overall = flagged.union(blank)
    is_effective = overall.passes and flagged.can_go_red
    return OutcomesByOutputClass(
        text, flagged, one_line, blank, not overall.can_go_red, not overall.passes, is_effective
    )


def create_uniform_outcomes(outcome: OutcomeRange) -> OutcomesByOutputClass:
    """Return `outcome` for every class of output."""
    return intern_outcomes(outcome, outcome, outcome, outcome)


class Grade(Struct, frozen=True):
    """The analysis of one assertion, before its weight is applied."""

    outcomes: OutcomesByOutputClass
    reason: Message | None = None  # a clause that says why it always or never passes
    fix: Message | None = None
    corrected_value: str | None = None  # the `value` that was certainly intended
    in_practice: Literal["always", "never"] | None = None  # whether it passes, except on an adversarial output
    is_measurement: bool = False  # a script that records a score and passes regardless
    ignores_output: bool = False  # it checks the call, such as its cost or latency, and not the answer


ORDINARY = Grade(create_uniform_outcomes(PASSES_OR_FAILS))
UNKNOWN_VALUE = Grade(create_uniform_outcomes(replace(PASSES_OR_FAILS, errors=True)))
UNDECIDED = Grade(create_uniform_outcomes(OutcomeRange(True, True, -inf, inf, True)))


def add_errors(outcomes: OutcomesByOutputClass, on_text: bool = True, on_blank: bool = True) -> OutcomesByOutputClass:
    classes = zip(outcomes.ranges, (on_text, on_text, on_text, on_blank), strict=True)
    return intern_outcomes(*(replace(outcome, errors=outcome.errors or errors) for outcome, errors in classes))


def add_possible_error(grade: Grade, on_text: bool = True, on_blank: bool = True) -> Grade:
    return replace(grade, outcomes=add_errors(grade.outcomes, on_text, on_blank))


def create_error_grade(reason: Message, fix: Message) -> Grade:
    return Grade(create_uniform_outcomes(ERRORS), reason, fix)
