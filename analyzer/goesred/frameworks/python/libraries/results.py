"""What the eval libraries have in common."""

from goesred.frameworks.python.abstract.trace import Call
from goesred.frameworks.python.abstract.values import (
    SCORE_ORIGINS,
    Constant,
    Function,
    Operation,
    Origin,
    Record,
    Reference,
    Value,
    format_fields,
    get_text,
    list_elements,
)
from goesred.model.suite import ModelReference

_CATCHABLE_BY_EVALUATION = ("AssertionError", "Exception")


class ResultNode(Value):
    """The result of an evaluation, or an object inside it. Attributes other than `attributes` are unknown."""

    __slots__ = ("attributes",)

    def __init__(self, key: str, **attributes: Value) -> None:
        self.attributes = attributes
        super().__init__(key, SCORE_ORIGINS)


class Result(ResultNode):
    """An object that an evaluation returns. It is never None."""

    __slots__ = ("is_always_truthy",)

    def __init__(self, key: str, *, is_always_truthy: bool) -> None:
        self.is_always_truthy = is_always_truthy
        super().__init__(key)


def call_inert_function(call: Call, callee: Reference) -> Value:
    """Model a library call that raises on no score. It may still run the functions that it is given."""
    trace = call.trace
    trace.has_other_check |= any(map(call.contains_assertion, call.arguments.values()))
    origin = Origin(callee.name, call.origins, follows_evaluation=trace.evaluation_site is not None)
    key = f"{callee.key}({format_fields(call.arguments)})"
    return Reference(f"{callee.name}()", key, call.origins & SCORE_ORIGINS | callee.origins & SCORE_ORIGINS | {origin})


def call_result_method(call: Call, receiver: Value, name: str) -> Value | None:
    """Model a method such as `to_pandas`. Return None unless `receiver` is derived from a `ResultNode`."""
    root = receiver
    while isinstance(root, Operation) and root.operands:
        root = root.operands[0]
    has_callback = any(isinstance(item, Function) for item in call.arguments.values())
    return (
        Operation(name, receiver, *call.arguments.values())
        if isinstance(root, ResultNode) and not has_callback
        else None
    )


def run_experiment(call: Call, name: str, target: Value | None) -> Result:
    """Model a call that runs the functions among its arguments, and catches every `Exception` that they raise."""
    trace = call.trace
    trace.record_evaluation(call.site)
    answer = Value("answers", frozenset([Origin(name)]))
    trace.runs_experiment = True
    trace.supplied |= call.origins
    check_count, call_count, had_other_check = len(trace.checks), len(trace.unread_calls), trace.has_other_check
    for item in (*[argument, *list_elements(argument)] for argument in call.arguments.values()):
        if isinstance(item, Function) and item.scope.file.path == call.site.path:
            result = call.invoke(item, SCORE_ORIGINS)
            answer = result if item is target and not result.origins else answer
        elif isinstance(item, Record) and item.kind == "evaluator":
            record_model(call, item)
    trace.record_evaluation(call.site, [answer])
    trace.checks[check_count:] = [
        check for check in trace.checks[check_count:] if check.exception not in _CATCHABLE_BY_EVALUATION
    ]
    trace.unread_calls[call_count:] = [item for item in trace.unread_calls[call_count:] if item.key == "shared state"]
    trace.has_other_check = had_other_check
    return Result(f"{name}()", is_always_truthy=False)


def call_evaluator(call: Call, evaluator: Record) -> Result:
    """Model a call of an openevals evaluator or an autoevals scorer."""
    answer = call.get("outputs", "output", 0)
    call.trace.record_evaluation(call.site, [answer] if answer else [])
    call.trace.supplied |= call.origins
    call.trace.inputs += filter(None, [call.get("inputs", "input")])
    record_model(call, evaluator)
    # With `output_schema` the judge's reply is returned as it is; the JSON evaluator returns a list.
    is_truthy = "output_schema" not in evaluator.fields and "json_match" not in evaluator.name
    return Result(f"{evaluator.key}({format_fields(call.arguments)})", is_always_truthy=is_truthy)


def record_model(call: Call, judge: Record) -> None:
    """Record the literal `model` of a metric or evaluator, unless a client of its own decides what that names."""
    model = judge.fields.get("model")
    has_client = not judge.fields.keys().isdisjoint(("judge", "client", "base_url"))
    if isinstance(model, Constant) and model.location and (name := get_text(model)) and not has_client:
        provider_id = name if ":" in name and judge.kind == "evaluator" else f"openai:{name}"
        call.trace.models.append(ModelReference(provider_id, {}, model.location))
