"""How promptfoo interprets a script's return value."""

import math

from msgspec import Struct

from goesred.frameworks.promptfoo.scripts.types import ScriptAnalysis, ScriptOutcome
from goesred.languages.script import domain
from goesred.languages.script.domain import (
    AbstractString,
    Atom,
    Closure,
    ListObject,
    NumberRange,
    RecordObject,
    Value,
    get_type_name,
    is_nullish,
)
from goesred.languages.script.syntax_errors import ScriptDiagnostic
from goesred.messages import Message, join_items
from goesred.patterns import compile_lazily

_INVALID_OUTCOME = ScriptOutcome(False, 0, 0)
_ALL_OUTCOMES = frozenset(
    (_INVALID_OUTCOME, ScriptOutcome(True, -math.inf, math.inf), ScriptOutcome(False, -math.inf, math.inf))
)
_REQUIRED_FIELD_TYPES = {"pass": "boolean", "score": "number", "reason": "string"}
_SCORE_MAP_FIELDS = ("namedScores", "named_scores", "namedScoreWeights", "named_score_weights")
_OTHER_VALIDATED_FIELDS = ("tokensUsed", "tokens_used", "componentResults", "component_results", "assertion", "comment")
_LEADING_NUMBER = compile_lazily(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_RETURN_VERDICT_FIX = Message("Return a boolean, a number, or an object with `pass`, `score` and `reason`.")


class ResultObject(Struct, frozen=True):
    """A returned object with `pass`, `score` and `reason`."""

    passed: bool
    score: NumberRange


class ScriptResults(Struct, frozen=True):
    valid_results: frozenset[bool | NumberRange | ResultObject] | None  # None if the script may return any value
    may_be_invalid: bool = True
    diagnostic: ScriptDiagnostic | None = None  # set if `valid_results` is empty
    inspects_input_type: bool = False


def _may_have_type(value: Value, expected_type: str) -> bool:
    return any(get_type_name(atom) in (expected_type, None) for atom in value)


def _is_scalar(atom: Atom) -> bool:
    return atom.is_finite if isinstance(atom, NumberRange) else domain.is_primitive(atom)


def _is_valid_field(key: str, atom: Atom, is_serialized: bool) -> bool:
    if key in _REQUIRED_FIELD_TYPES:
        return get_type_name(atom) == _REQUIRED_FIELD_TYPES[key] and _is_scalar(atom)
    members = (
        [member for field in atom.fields.values() for member in field] if isinstance(atom, RecordObject) else [atom]
    )
    if key in _SCORE_MAP_FIELDS:
        return (
            isinstance(atom, RecordObject)
            and not atom.is_open
            and all(isinstance(member, NumberRange) and member.is_finite for member in members)
        )
    return key not in _OTHER_VALIDATED_FIELDS and (not is_serialized or all(map(_is_scalar, members)))


def _interpret_record(record: RecordObject, is_serialized: bool) -> ScriptResults:
    if record.is_open:
        return ScriptResults(None)
    fields = dict(record.fields)
    if is_serialized and "pass_" in fields:
        fields.setdefault("pass", fields["pass_"])
    if missing_keys := [Message(f"`{key}`") for key in _REQUIRED_FIELD_TYPES if key not in fields]:
        reason = Message(t"the object that it returns has no {join_items(missing_keys, ' or ')}")
        return _create_invalid_results(
            ScriptDiagnostic(reason, Message("Return all of `pass`, `score` and `reason`, or a plain boolean."))
        )
    for key, expected_type in _REQUIRED_FIELD_TYPES.items():
        if not _may_have_type(fields[key], expected_type):
            return _create_invalid_results(
                ScriptDiagnostic(
                    Message(f"the `{key}` that it returns is not a {expected_type}"),
                    Message(f"Make `{key}` a {expected_type}."),
                )
            )
    flags = [
        flag
        for flag in (True, False)
        if flag in fields["pass"] or any(get_type_name(atom) is None for atom in fields["pass"])
    ]
    scores = [
        atom if isinstance(atom, NumberRange) else NumberRange(-math.inf, math.inf)
        for atom in fields["score"]
        if get_type_name(atom) in ("number", None)
    ]
    is_valid = all(_is_valid_field(key, atom, is_serialized) for key, field in fields.items() for atom in field)
    return ScriptResults(frozenset(ResultObject(flag, score) for flag in flags for score in scores), not is_valid)


def _create_invalid_results(diagnostic: ScriptDiagnostic) -> ScriptResults:
    return ScriptResults(frozenset(), True, diagnostic)


def _parse_string_result(text: str) -> Atom:
    """Parse a Python or Ruby string result as a boolean, as JSON, or by its leading number."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if number := _LEADING_NUMBER.match(text):
        return NumberRange(float(number[0]), float(number[0])) if math.isfinite(float(number[0])) else domain.ANY
    return text if text[:1].isalpha() and not text.startswith("Infinity") else domain.ANY if text else text


def _interpret_atom(atom: Atom, is_serialized: bool) -> ScriptResults:
    if is_serialized and isinstance(atom, str | AbstractString):
        atom = _parse_string_result(atom) if isinstance(atom, str) else domain.ANY
    if isinstance(atom, bool | NumberRange):
        return ScriptResults(frozenset((atom,)), isinstance(atom, NumberRange) and not atom.is_finite)
    if isinstance(atom, RecordObject):
        return _interpret_record(atom, is_serialized)
    if get_type_name(atom) is None:
        return ScriptResults(None)
    if is_nullish(atom):
        fix = Message("`return` the verdict: a last expression, or a function that is never called, does not count.")
        return _create_invalid_results(ScriptDiagnostic(Message("it returns no value"), fix))
    if isinstance(atom, Closure):
        return _create_invalid_results(
            ScriptDiagnostic(
                Message("it gives a function, which promptfoo does not call"),
                Message("Write only the function's body."),
            )
        )
    description = (
        "a list" if isinstance(atom, ListObject) else "a regex or its match" if atom is domain.REGEX else "text"
    )
    return _create_invalid_results(
        ScriptDiagnostic(
            Message(f"it returns {description}, which promptfoo does not take as a verdict"), _RETURN_VERDICT_FIX
        )
    )


def interpret_return_value(
    value: Value, *, is_serialized: bool, may_throw: bool, inspects_input_type: bool = False
) -> ScriptResults:
    """Interpret `value`. `is_serialized` means that promptfoo receives it as JSON, as from Python and Ruby."""
    valid_results: frozenset[bool | NumberRange | ResultObject] = frozenset()
    ranked_diagnostics = []
    for atom in value:
        result = _interpret_atom(atom, is_serialized)
        if result.valid_results is None:
            return result
        valid_results |= result.valid_results
        may_throw |= result.may_be_invalid
        if result.diagnostic:
            ranked_diagnostics.append(
                (not isinstance(atom, RecordObject), is_nullish(atom), repr(result.diagnostic), result.diagnostic)
            )
    if valid_results:
        return ScriptResults(valid_results, may_throw, None, inspects_input_type)
    always_throws = ScriptDiagnostic(Message("it throws on every path"), _RETURN_VERDICT_FIX)
    return ScriptResults(
        valid_results, True, min(ranked_diagnostics)[-1] if ranked_diagnostics else always_throws, inspects_input_type
    )


def _split_at_threshold(score: NumberRange, threshold: float) -> list[tuple[bool, float, float]]:
    """Return the part of `score` that reaches `threshold` and the part that does not, if non-empty."""
    parts = (
        (True, max(score.low, threshold), score.high),
        (False, score.low, min(score.high, math.nextafter(threshold, -math.inf))),
    )
    return [part for part in parts if part[1] <= part[2]]


def grade_results(
    results: ScriptResults, threshold: float | None, is_negated: bool, *, is_serialized: bool
) -> ScriptAnalysis:
    if results.valid_results is None or (threshold is not None and math.isnan(threshold)):
        return ScriptAnalysis(_ALL_OUTCOMES, may_be_numeric=True)
    outcomes = {_INVALID_OUTCOME} if results.may_be_invalid else set()
    for result in results.valid_results:
        if isinstance(result, bool):
            parts = [(result, float(result != is_negated), float(result != is_negated))]
        elif isinstance(result, NumberRange):
            parts = _split_at_threshold(result, math.ulp(0) if threshold is None else threshold)
        elif result.passed and is_serialized and threshold is not None:
            parts = _split_at_threshold(result.score, threshold)
        else:
            parts = [(result.passed, result.score.low, result.score.high)]
        outcomes.update(ScriptOutcome(passed != is_negated, low, high) for passed, low, high in parts)
    result_objects = [result for result in results.valid_results if isinstance(result, ResultObject)]
    is_measurement = (
        len(result_objects) == len(results.valid_results)
        and len({result_object.passed for result_object in result_objects}) == 1
        and len({bound for result_object in result_objects for bound in result_object.score.bounds}) > 1
    )
    may_be_numeric = any(isinstance(result, NumberRange) for result in results.valid_results)
    return ScriptAnalysis(frozenset(outcomes), results.diagnostic, is_measurement, may_be_numeric)
