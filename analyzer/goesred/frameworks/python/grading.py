"""Turns the checks of a trace into graded assertions."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from goesred.frameworks.python import assertion as grades
from goesred.frameworks.python import metrics
from goesred.frameworks.python.abstract.requirements import find_bound, find_comparison
from goesred.frameworks.python.abstract.trace import Check, Trace
from goesred.frameworks.python.abstract.values import SCORE, Condition, Constant, Operation, Record, Value
from goesred.frameworks.python.assertion import PythonAssertion
from goesred.frameworks.python.libraries.deepeval_metrics import Metric
from goesred.frameworks.python.libraries.results import Result
from goesred.frameworks.python.versions import Features
from goesred.location import Location
from goesred.model.outcomes import ORDINARY, Grade
from goesred.model.predicates import ScoreBound, UnknownPredicate

_ANY_TEST_CASE = Value("any test case")


class Grader:
    def __init__(self, trace: Trace, features: Features, *, are_warnings_errors: bool = False) -> None:
        self._trace, self._features, self._are_warnings_errors = trace, features, are_warnings_errors
        # A metric that is applied to several test cases measures a different quantity on each.
        self._test_case_counts = Counter(measure for measure, _ in trace.measurements)
        self._swallowed_names: dict[Location, str] = {}  # one name for each handler, so that it gets one finding

    def grade_check(self, check: Check) -> Iterator[PythonAssertion]:
        match check.condition.value:
            case Operation("assert_test", [test_case, Constant(value=has_only_metrics), *metric_values]):
                assertions = self._grade_assert_test(check, test_case, metric_values, bool(has_only_metrics))
            case Operation("evaluate", metric_values):  # it raises on no score, but rejects such a list
                is_rejected = all(map(self._is_record_only, metric_values))
                assertions = [PythonAssertion(check.name, check, UnknownPredicate(check.name), grades.NO_METRIC)]
                assertions = assertions if is_rejected else []
            case _:
                assertions = [self._grade_condition(check), *self._grade_aggregated_metrics(check)]
        for assertion in assertions:
            if check.swallowed_at and assertion.grade is not grades.NO_METRIC:  # which is no `AssertionError`
                # A check of something else than an answer may be a probe, as of whether a server is up.
                is_probe = SCORE not in check.origins and check.origins.isdisjoint(self._trace.graded)
                grade = replace(grades.SWALLOWED, is_measurement=is_probe)
                name = self._swallowed_names.setdefault(check.swallowed_at, check.name)
                assertion = replace(assertion, type_name=name, grade=grade, cause=check.swallowed_at)
            yield assertion

    def _grade_aggregated_metrics(self, check: Check) -> list[PythonAssertion]:
        """Only edits to their thresholds are reported: what a verdict contributes to `check` is unknown."""
        assertions = [self._grade_metric(check, metric, _ANY_TEST_CASE) for metric in check.list_aggregated_metrics()]
        return [replace(assertion, grade=ORDINARY, cause=None) for assertion in assertions]

    def _is_record_only(self, metric: Value) -> bool:
        return isinstance(metric, Metric) and metrics.is_record_only(metric, self._features)

    def _grade_assert_test(
        self, check: Check, test_case: Value, values: list[Value], has_only_metrics: bool
    ) -> list[PythonAssertion]:
        deciding = [item for item in values if not self._is_record_only(item)]
        if not deciding:
            grade = grades.NO_METRIC if has_only_metrics else ORDINARY
            return [PythonAssertion(check.name, check, UnknownPredicate(check.name), grade)]
        assertions = [self._grade_metric(check, metric, test_case) for metric in deciding]
        flaky = test_case.fields.get("flaky") if isinstance(test_case, Record) and test_case.is_exact else None
        if isinstance(flaky, Constant) and flaky.value and self._features.has_flaky and not self._are_warnings_errors:
            return [
                replace(item, type_name=check.name, grade=grades.FLAKY_TEST_CASE, cause=flaky.location)
                for item in assertions
            ]
        return assertions

    def _grade_metric(self, check: Check, metric: Value, test_case: Value) -> PythonAssertion:
        if not isinstance(metric, Metric):
            return PythonAssertion(check.name, check, UnknownPredicate(metric.key))
        measure = self._get_measure(metric, test_case)
        minimum = metrics.find_minimum(metric, self._features)
        if minimum is None:
            cause = metrics.find_constant_success(metric.cls) if metric.cls and metric.is_exact else None
            grade, label = (grades.CONSTANT_SUCCESS, f"{metric.key} (always True)") if cause else (ORDINARY, metric.key)
            return PythonAssertion(
                metric.name, check, UnknownPredicate(metric.key + measure), grade, cause=cause, label=label
            )
        is_maximum = metrics.is_mirrored(metric, self._features)
        label = (
            f"{metric.name} <= {metrics.mirror_score(minimum.score):g}"
            if is_maximum
            else f"{metric.name} >= {minimum.score:g}"
        )
        location = minimum.location or metric.location
        assertion = PythonAssertion(
            metric.name, check, ScoreBound(measure, minimum.score), ORDINARY, location, label=label
        )
        if not 0 < minimum.score <= 1:
            assertion.grade, assertion.cause = _explain_minimum(metric, minimum, is_maximum), location
        return assertion

    def _grade_condition(self, check: Check) -> PythonAssertion:
        value, truth = check.condition.value, check.condition.truth
        if bound := find_bound(check.condition):
            requirement = ScoreBound(
                bound.subject.key, bound.limit, bound.operator[0] == "<", "=" not in bound.operator
            )
            assertion = PythonAssertion(check.name, check, requirement, ORDINARY, bound.source.location)
            match bound.subject:
                case Operation("score", [Metric() as metric, test_case]):
                    self._apply_metric_scale(assertion, requirement, metric, test_case)
            return assertion
        if compared := self._find_threshold_comparison(check.condition):
            return self._grade_metric(check, *compared)
        grade = ORDINARY
        match value, truth:
            case Operation("success" | "is_successful" as operator, [Metric() as metric, test_case]), True:
                if operator == "is_successful" or not metric.cls:
                    return self._grade_metric(check, metric, test_case)
            case Operation("attribute", [Metric(), Constant(value="is_successful")]), True:
                grade = grades.UNCALLED_METHOD
            case (Result(is_always_truthy=True) | Record(kind="expectation"), True) | (
                Operation("is" | "==", [Result() | Record(kind="expectation"), Constant(value=None)]),
                False,
            ):
                grade = grades.TRUTHY_RESULT
        return PythonAssertion(check.name, check, UnknownPredicate(value.key if truth else f"not({value.key})"), grade)

    def _find_threshold_comparison(self, condition: Condition) -> tuple[Metric, Value] | None:
        """Return the metric and test case if `condition` is what the metric's own `is_successful` would require."""
        match find_comparison(condition):
            case (
                Operation("score", [Metric() as metric, test_case]),
                operator,
                Operation("attribute", [owner, Constant(value="threshold")]),
            ) if owner is metric and metrics.is_built_in(metric):
                is_maximum = metrics.is_mirrored(metric, self._features)
                return (metric, test_case) if operator == ("<=" if is_maximum else ">=") else None
        return None

    def _apply_metric_scale(
        self, assertion: PythonAssertion, bound: ScoreBound, metric: Metric, test_case: Value
    ) -> None:
        """Express `bound` as the metric's own threshold would be, so that one can replace the other."""
        assert bound.limit is not None
        is_mirrored = metrics.is_mirrored(metric, self._features)
        margin = bound.limit - 1 if bound.is_maximum else -bound.limit
        if metrics.is_built_in(metric) and (margin > 0 if bound.is_strict else margin >= 0):
            assertion.grade = grades.FULL_RANGE
        measure = self._get_measure(metric, test_case) + ("" if is_mirrored is not None else " of any version")
        assertion.requirement = replace(bound, measure=measure)
        if is_mirrored:
            operator = ("<" if bound.is_maximum else ">") + ("" if bound.is_strict else "=")
            assertion.label = f"{metric.name} {operator} {bound.limit:g}"
            assertion.requirement = ScoreBound(
                measure, metrics.mirror_score(bound.limit), not bound.is_maximum, bound.is_strict
            )

    def _get_measure(self, metric: Metric, test_case: Value) -> str:
        measure = metric.measure_key
        return f"{measure} on {test_case.key}" if self._test_case_counts[measure] > 1 else measure


def _explain_minimum(metric: Metric, minimum: metrics.Minimum, is_maximum: bool | None) -> Grade:
    if minimum.score > 1:
        return grades.UNREACHABLE_MINIMUM
    if minimum.is_from_strict_mode:
        return grades.STRICT_MODE
    if metric.name in metrics.MIRRORED_METRICS:
        return grades.FULL_MAXIMUM if is_maximum else grades.ZERO_MIRRORED_MINIMUM
    return grades.ZERO_MINIMUM
