"""LangSmith, openevals and agentevals."""

from goesred.frameworks.python.abstract.trace import Call
from goesred.frameworks.python.abstract.values import (
    NONE,
    SCORE_ORIGINS,
    Condition,
    Function,
    Operation,
    Record,
    Reference,
    Value,
)
from goesred.frameworks.python.libraries.results import call_evaluator, call_inert_function, run_experiment

_EXPECT_NAMES = {"expect", "expect.value", "expect.score", "expect.edit_distance", "expect.embedding_distance"}
_EXPERIMENT_NAMES = {"evaluate", "aevaluate", "evaluate_existing", "aevaluate_existing", "evaluate_comparative"}
_EVALUATOR_NAMES = {"exact_match", "exact_match_async", "levenshtein_distance", "levenshtein_distance_async"}


def call_langsmith_function(call: Call, callee: Reference) -> Value:
    trace, name, first = call.trace, callee.name.rpartition(".")[2], call.get(0)
    if callee.name.removeprefix("langsmith.") in _EXPECT_NAMES:
        if not (answer := call.get(0, "prediction", "value", "score")):
            return Reference("langsmith.expect")  # `expect(client=...)`
        trace.record_evaluation(call.site, [answer])
        trace.supplied |= call.origins
        subject = Operation(name, *call.arguments.values()) if name.endswith("distance") else answer
        expectation = Record("expectation", "expect", {"subject": subject})
        expectation.origins |= SCORE_ORIGINS
        return expectation
    if name in _EXPERIMENT_NAMES:
        return run_experiment(call, "evaluate", first)
    if name in ("traceable", "test", "unit") and isinstance(first, Function):
        return first
    if not (name.startswith("log_") and callee.name.startswith("langsmith.testing.")):
        return call_inert_function(call, callee)
    trace.record_evaluation(call.site, call.arguments.values() if name == "log_outputs" else ())
    trace.inputs += call.arguments.values() if name == "log_inputs" else ()
    (trace.graded if name == "log_feedback" else trace.supplied).update(call.origins)
    return NONE


def call_matcher(call: Call, expectation: Record, name: str) -> Value:
    subject, operands = expectation.fields["subject"], list(call.arguments.values())
    match name, operands:
        case "to_be_less_than", [limit]:
            condition = Operation("<", subject, limit)
        case "to_be_greater_than", [limit]:
            condition = Operation(">", subject, limit)
        case "to_be_between", [first, second]:
            low, high = call.get("min_value") or first, call.get("max_value") or second
            condition = Operation("and", Operation(">", subject, low), Operation("<", subject, high))
        case "to_contain", [item]:
            condition = Operation("in", item, subject)
        case _:
            condition = Operation("==" if name == "to_equal" else name, subject, *operands)
    call.trace.require(name, call.site, Condition(condition))
    return NONE


def call_openevals_function(call: Call, callee: Reference) -> Value:
    name = callee.name.rpartition(".")[2]
    if name in _EVALUATOR_NAMES:
        return call_evaluator(call, Record("evaluator", name, {}))
    if name.startswith("create_") and name.endswith(("_evaluator", "_as_judge")):
        call.trace.has_other_check |= any(map(call.contains_assertion, call.arguments.values()))
        return Record("evaluator", name, call.arguments)
    return call_inert_function(call, callee)
