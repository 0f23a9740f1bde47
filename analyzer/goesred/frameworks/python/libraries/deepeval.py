"""deepeval's functions, test cases and datasets."""

from collections.abc import Hashable

from goesred.frameworks.python.abstract.trace import UNPACKED, Call
from goesred.frameworks.python.abstract.values import (
    EXTERNAL_ORIGINS,
    NONE,
    SCORE_ORIGINS,
    Condition,
    Constant,
    ListValue,
    Operation,
    Origin,
    Record,
    Reference,
    Value,
    list_elements,
)
from goesred.frameworks.python.libraries.containers import add_items
from goesred.frameworks.python.libraries.deepeval_metrics import (
    TEST_RESULTS,
    Metric,
    create_test_results,
    get_metric_attribute,
)
from goesred.frameworks.python.libraries.results import Result, call_inert_function, record_model

_TEST_CASE_CLASSES = {"LLMTestCase", "ConversationalTestCase", "MLLMTestCase", "Golden", "Turn"}
_TEST_CASE_POSITIONS: dict[Hashable, str] = {0: "input", 1: "actual_output"}
_DATASET_LISTS = {"add_test_case": "test_cases", "add_golden": "goldens"}


def call_deepeval_function(call: Call, callee: Reference) -> Value:
    trace, name = call.trace, callee.name.rpartition(".")[2]
    if name == "assert_test":
        return _assert_test(call)
    if name == "evaluate":
        return _evaluate(call, call.get(0, "test_cases"), call.get(1, "metrics"))
    if name.endswith(("Metric", "Eval")):
        return trace.mark_local(Metric(name, call))
    if name in _TEST_CASE_CLASSES:
        fields = {_TEST_CASE_POSITIONS.get(key, key): value for key, value in call.arguments.items()}
        test_case = trace.mark_local(Record("test-case", name, fields))
        test_case.is_exact = UNPACKED not in fields
        return test_case
    if name == "EvaluationDataset":
        lists = {key: call.get(key, 0) or trace.mark_local(ListValue(())) for key in _DATASET_LISTS.values()}
        return trace.mark_local(Record("dataset", name, dict(lists.items())))
    if name.startswith("assert") or name in ("run_test", "measure", "a_measure"):  # not modelled, so they may raise
        return trace.record_unread_call(callee.key, SCORE_ORIGINS)
    return call_inert_function(call, callee)


def call_metric_method(call: Call, metric: Metric, name: str) -> Value | None:
    """Return None if `name` is not one of deepeval's methods."""
    if name == "is_successful":
        return metric.create_verdict(metric.measured)
    if name not in ("measure", "a_measure"):
        return None
    metric.measured = call.get(0, "test_case") or Value("test case", EXTERNAL_ORIGINS)
    _record_measurement(call, [metric.measured], [metric])
    return get_metric_attribute(metric, "score")


def call_dataset_method(call: Call, dataset: Record, name: str) -> Value:
    if name in ("evals_iterator", "evaluate"):
        test_cases = dataset if name == "evaluate" else None
        result = _evaluate(call, test_cases, call.get(0, "metrics"))
        return result if test_cases else Value("goldens", EXTERNAL_ORIGINS)
    for key, items in dataset.fields.items():
        if isinstance(items, ListValue) and _DATASET_LISTS.get(name, key) == key:
            added = call.get(0) if name in _DATASET_LISTS else None
            add_items(call.trace, items, [added or Operation("element", Value(name, frozenset([Origin(str(key))])))])
            items.is_exact &= added is not None
    return NONE


def _assert_test(call: Call) -> Value:
    trace = call.trace
    test_case = call.get(0, "test_case", "golden") or Value("test case", EXTERNAL_ORIGINS)
    metric_list = call.get(1, "metrics")
    metrics = list_elements(metric_list) if metric_list else []
    _record_measurement(call, [test_case], metrics)
    trace.runs_experiment = True
    if metric_list and not (isinstance(metric_list, ListValue) and metric_list.is_exact):
        trace.record_unread_call(metric_list.key, SCORE_ORIGINS)  # it may contain any number of metrics
    has_only_metrics = isinstance(test_case, Record) and test_case.fields.keys().isdisjoint(("expectations", UNPACKED))
    if not has_only_metrics or call.get(2, 4, "golden", "classifiers", UNPACKED):
        metrics = [*metrics, Value("expectations", SCORE_ORIGINS)] if not metrics or has_only_metrics else metrics
        has_only_metrics = False
    assertion = Operation("assert_test", test_case, Constant(has_only_metrics), *metrics)
    assertion.origins |= SCORE_ORIGINS
    trace.require("assert_test", call.site, Condition(assertion))
    return NONE


def _evaluate(call: Call, test_cases: Value | None, metrics: Value | None) -> Value:
    elements = list_elements(test_cases) if test_cases else []
    metric_values = list_elements(metrics) if metrics else []
    _record_measurement(call, elements, metric_values)
    call.trace.runs_experiment = True
    if metric_values and all(map(_may_only_record, metric_values)):
        call.trace.require("evaluate", call.site, Condition(Operation("evaluate", *metric_values)), "Exception")
    result = Result("evaluate()", is_always_truthy=True)
    deciding = [item for item in metric_values if isinstance(item, Metric) and not _may_only_record(item)]
    call.trace.success_origins = frozenset(metric.success_origin for metric in deciding if metric.cls is None)
    if test_cases and deciding and deciding == metric_values and isinstance(metrics, ListValue) and metrics.is_exact:
        result.attributes[TEST_RESULTS] = create_test_results(call, test_cases, deciding)
    return result


def _may_only_record(metric: Value) -> bool:
    threshold = metric.fields.get("threshold") if isinstance(metric, Metric) else None
    has_no_threshold = isinstance(threshold, Constant) and threshold.value is None
    return has_no_threshold or (isinstance(metric, Metric) and "flaky" in metric.fields)


def _record_measurement(call: Call, test_cases: list[Value], metrics: list[Value]) -> None:
    trace = call.trace
    trace.record_evaluation(call.site)
    for test_case in test_cases:
        fields = test_case.fields if isinstance(test_case, Record) and test_case.is_exact else {}
        answer = (
            fields.get("actual_output") or fields.get("turns") or Value("answer", test_case.origins or EXTERNAL_ORIGINS)
        )
        trace.record_evaluation(call.site, [answer])
        trace.inputs += filter(None, [fields.get("input")])
        trace.supplied |= test_case.origins
    for metric in metrics:
        if not isinstance(metric, Metric):
            trace.record_unread_call(metric.key, SCORE_ORIGINS)
            continue
        trace.supplied |= metric.origins
        trace.measurements.update((metric.measure_key, test_case.key) for test_case in test_cases)
        trace.has_other_check |= not metric.is_exact and _may_only_record(metric)  # deepeval may reject it
        if metric.cls:
            trace.has_other_check |= call.contains_assertion(metric.cls)
        else:
            record_model(call, metric)


def measure_with_unknown_metric(call: Call, metric: Value, test_case: Record) -> Value:
    _record_measurement(call, [test_case], [metric])
    return Value(f"score({metric.key})", SCORE_ORIGINS)
