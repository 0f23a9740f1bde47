"""An assertion of a Python test, and the reasons why one cannot fail or cannot pass."""

import ast

from msgspec import Struct

from goesred.frameworks.python.abstract.trace import Check
from goesred.location import Location
from goesred.messages import Message
from goesred.model.assertion import Assertion
from goesred.model.canonical import encode_canonical
from goesred.model.outcomes import FAILS, ORDINARY, PASSES, Grade, create_uniform_outcomes
from goesred.model.predicates import Predicate, ScoreBound, UnknownPredicate


class PythonAssertion(Assertion, Struct, eq=False):
    type_name: str
    check: Check
    requirement: ScoreBound | UnknownPredicate
    grade: Grade = ORDINARY
    limit_location: Location | None = None  # of the constant that decides `requirement`
    cause: Location | None = None  # what makes `grade` constant
    label: str = ""  # for the table of edits, if the source text does not show the requirement

    is_negated, weight, threshold, members = False, 1, None, None

    @property
    def location(self) -> Location:
        return self.cause or self.check.site.location

    @property
    def predicate(self) -> Predicate:
        return self.requirement

    @property
    def identity_key(self) -> str:
        return repr(self.requirement)

    @property
    def value_key(self) -> str:
        requirement = self.requirement
        return encode_canonical(requirement.measure if isinstance(requirement, ScoreBound) else requirement.key)

    def describe(self) -> str:
        text, bound = self.label or _describe_node(self.check.site.node), self.requirement
        if isinstance(bound, ScoreBound) and not self.label and f"{bound.limit:g}" not in text:
            text += f" ({'maximum' if bound.is_maximum else 'minimum'} {bound.limit:g})"
        if self.check.swallowed_at or self.grade is FLAKY_TEST_CASE:
            text += " (failure ignored)"
        return text

    def get_key_location(self, key: str) -> Location:
        return self.limit_location or self.location


def _describe_node(node: ast.AST) -> str:
    match node:
        case ast.Assert(test):
            return f"assert {ast.unparse(test)}"
        case ast.If(test):
            return f"if {ast.unparse(test)}"
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            return name
    return ast.unparse(node).partition("\n")[0]


def _create_passing_grade(reason: str, fix: str, *, is_measurement: bool = False) -> Grade:
    """`is_measurement` marks an assertion that is a fault only in a case without another."""
    return Grade(create_uniform_outcomes(PASSES), Message(reason), Message(fix), is_measurement=is_measurement)


def _create_failing_grade(reason: str, fix: str) -> Grade:
    return Grade(create_uniform_outcomes(FAILS), Message(reason), Message(fix))


SWALLOWED = _create_passing_grade(
    "its failure is caught here, and then only printed or skipped",
    "Let the `AssertionError` propagate. To tolerate an outage, catch only that error.",
)
FLAKY_TEST_CASE = _create_passing_grade(
    "`flaky=True` on a test case turns a failure into a warning",
    "Remove `flaky=True`. To retry a test, use `pytest.mark.flaky`.",
)
CONSTANT_SUCCESS = _create_passing_grade(
    "`is_successful` decides the result, and it always returns `True`",
    "Return the comparison of the score with the threshold.",
)
ZERO_MINIMUM = _create_passing_grade("every score meets a threshold of 0", "Use a threshold above 0.")
ZERO_MIRRORED_MINIMUM = _create_passing_grade(
    "from deepeval 4.2.0 its threshold is a minimum, and every score is at least 0",
    "Use a threshold above 0. For zero tolerance, use 1.",
)
FULL_MAXIMUM = _create_passing_grade(
    "before deepeval 4.2.0 its threshold is a maximum, and every score is at most 1", "Use a threshold below 1."
)
STRICT_MODE = _create_passing_grade(
    "on this metric, `strict_mode=True` sets the minimum score to 0", "Use `threshold=1` instead."
)
FULL_RANGE = _create_passing_grade(
    "every score is between 0 and 1", "Compare the score with a minimum above 0.", is_measurement=True
)
TRUTHY_RESULT = _create_passing_grade(
    "it tests the result object, which is truthy whatever the scores are",
    "Assert on the scores in the result, or call a matcher on an `expect`.",
    is_measurement=True,
)
UNCALLED_METHOD = _create_passing_grade(
    "`is_successful` is not called, and a method is always truthy", "Call it: `is_successful()`.", is_measurement=True
)
UNREACHABLE_MINIMUM = _create_failing_grade("no score reaches its threshold", "Use a threshold between 0 and 1.")
NO_METRIC = _create_failing_grade(
    "it raises `ValueError` unless some metric has a threshold and is not `flaky`",
    "Pass such a metric, or use `measure` if the scores are only recorded.",
)
