"""deepeval's metrics, and the results that `evaluate` builds from them."""

from goesred.frameworks.python.abstract.trace import Call
from goesred.frameworks.python.abstract.values import (
    SCORE_ORIGINS,
    Class,
    Constant,
    ListValue,
    Operation,
    Origin,
    Record,
    Value,
    format_fields,
    get_number,
    list_elements,
)
from goesred.frameworks.python.libraries.results import ResultNode

TEST_RESULTS = "test_results"  # the attribute, and the key of its list
_NO_TEST_CASE = Value("no test case")
_NAMED_METRICS = {"GEval", "ConversationalGEval", "DAGMetric", "ConversationalDAGMetric"}  # the first argument
_NEUTRAL_ARGUMENTS = {"threshold", "strict_mode", "flaky", "include_reason", "verbose_mode", "async_mode", "name"}


class Metric(Record):
    """`cls` is set for a metric class of the repository."""

    __slots__ = ("measure_key", "measured", "success_origin")

    def __init__(self, name: str, call: Call, cls: Class | None = None) -> None:
        fields = dict(call.arguments)
        if cls is None and get_number(fields.get(0)) is not None:
            fields["threshold"] = fields.pop(0)
        super().__init__("metric", name, fields, cls)
        self.origins, self.location = self.origins | SCORE_ORIGINS, call.site.location
        self.measured = _NO_TEST_CASE  # the test case of the latest `measure`
        self.success_origin = Origin("success", metric=self)
        ignored = {*_NEUTRAL_ARGUMENTS, 0} if name in _NAMED_METRICS else _NEUTRAL_ARGUMENTS
        arguments = {key: value for key, value in fields.items() if key not in ignored}
        self.measure_key = f"{name}({format_fields(arguments)})"  # equal for metrics that give the same scores

    def create_output(self, name: str, test_case: Value) -> Operation:
        """Return the `score`, `success` or `is_successful` of this metric on `test_case`."""
        output = Operation(name, self, test_case)
        if self.cls is None:  # the threshold is compared between revisions as an assertion of its own
            output.key = Operation(name, Value(self.measure_key), test_case).key
            output.origins |= {self.success_origin} if name == "success" else set()
        return output

    def create_verdict(self, test_case: Value) -> Operation:
        """Return what `is_successful` returns after `test_case` is measured."""
        return self.create_output("is_successful" if self.cls else "success", test_case)


def get_metric_attribute(metric: Metric, name: str) -> Value:
    if name in ("score", "success"):
        return metric.create_output(name, metric.measured)
    return Operation("attribute", metric, Constant(name))


def create_test_results(call: Call, test_cases: Value, metrics: list[Metric]) -> ListValue:
    """Return the `test_results` of `evaluate`."""
    nodes = [_create_test_result(call, test_case, metrics) for test_case in list_elements(test_cases)]
    is_exact = isinstance(test_cases, ListValue) and test_cases.is_exact
    return _create_result_list(call, TEST_RESULTS, nodes, is_exact=is_exact)


def _create_test_result(call: Call, test_case: Value, metrics: list[Metric]) -> ResultNode:
    nodes = [
        ResultNode(
            f"metric data({metric.measure_key})",
            success=metric.create_verdict(test_case),
            score=metric.create_output("score", test_case),
            threshold=get_metric_attribute(metric, "threshold"),
        )
        for metric in metrics
    ]
    return ResultNode(
        "test result",
        success=Operation("and", *(node.attributes["success"] for node in nodes)),
        metrics_data=_create_result_list(call, "metrics_data", nodes, is_exact=True),
    )


def _create_result_list(call: Call, key: str, nodes: list[ResultNode], *, is_exact: bool) -> ListValue:
    items = call.trace.mark_local(ListValue(nodes))
    items.key, items.is_exact = key, is_exact
    return items
