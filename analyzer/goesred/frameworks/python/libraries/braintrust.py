"""Braintrust and autoevals."""

from goesred.frameworks.python.abstract.trace import Call
from goesred.frameworks.python.abstract.values import SCORE_ORIGINS, Function, Operation, Record, Reference, Value
from goesred.frameworks.python.libraries.results import call_inert_function, run_experiment


def call_braintrust_function(call: Call, callee: Reference) -> Value:
    trace, name, first = call.trace, callee.name.rpartition(".")[2], call.get(0)
    if name in ("Eval", "EvalAsync"):
        task = call.get(2, "task")
        trace.has_checking_task |= task is not None and call.contains_assertion(task)
        return run_experiment(call, "Eval", task)
    if name == "Reporter":
        trace.reporters.append(Record("instance", name, call.arguments))
        return Operation(name)
    if name == "traced" and isinstance(first, Function):
        return first
    return call_inert_function(call, callee)


def call_autoevals_function(call: Call, callee: Reference) -> Value:
    name = callee.name.rpartition(".")[2]
    if not name[:1].isupper():
        return call_inert_function(call, callee)
    return Value(name, call.origins | SCORE_ORIGINS) if name == "Score" else Record("evaluator", name, call.arguments)
