"""Selects the model for a call of a library."""

from collections.abc import Callable

from goesred.frameworks.python.abstract.trace import Call
from goesred.frameworks.python.abstract.values import Record, Reference, Value
from goesred.frameworks.python.libraries import braintrust, deepeval, langsmith
from goesred.frameworks.python.libraries.containers import call_container_method
from goesred.frameworks.python.libraries.deepeval_metrics import Metric
from goesred.frameworks.python.libraries.results import call_evaluator, call_result_method
from goesred.frameworks.python.libraries.standard import call_standard_function
from goesred.frameworks.python.libraries.testing import call_test_case_method, call_testing_function

_MODELS: dict[str, Callable[[Call, Reference], Value]] = {
    "deepeval": deepeval.call_deepeval_function,
    "langsmith": langsmith.call_langsmith_function,
    "openevals": langsmith.call_openevals_function,
    "agentevals": langsmith.call_openevals_function,
    "braintrust": braintrust.call_braintrust_function,
    "autoevals": braintrust.call_autoevals_function,
}


def call_library_function(call: Call, callee: Reference) -> Value | None:
    """Return None if `callee` is not modelled."""
    if result := call_testing_function(call, callee):
        return result
    model = _MODELS.get(callee.name.partition(".")[0])
    return model(call, callee) if model else call_standard_function(call, callee.name)


def call_library_method(call: Call, receiver: Value, name: str) -> Value | None:
    """Return None if the method is not modelled."""
    match receiver:
        case Metric():
            return deepeval.call_metric_method(call, receiver, name)
        case Record(kind="dataset"):
            return deepeval.call_dataset_method(call, receiver, name)
        case Record(kind="expectation"):
            return langsmith.call_matcher(call, receiver, name)
        case Record(kind="evaluator"):
            return call_evaluator(call, receiver) if name in ("eval", "eval_async", "__call__") else None
        case Record(kind="instance"):
            return call_test_case_method(call, name)
    argument = call.get(0, "test_case")
    if name in ("measure", "a_measure") and isinstance(argument, Record) and argument.kind == "test-case":
        return deepeval.measure_with_unknown_metric(call, receiver, argument)
    return call_container_method(call, receiver, name) or call_result_method(call, receiver, name)
