"""The condition of one assertion that is not a script, for one resolved value."""

from typing import Any

from goesred.formats import ParseError, parse_yaml
from goesred.formats.values import is_number
from goesred.frameworks.promptfoo.assertion import PromptfooAssertion
from goesred.frameworks.promptfoo.assertion_types import TypeFamily
from goesred.frameworks.promptfoo.predicates import parse_text_list
from goesred.languages.js_values import to_js_json, to_js_string
from goesred.limits import LimitExceededError
from goesred.model.formulas import Formula, Term, conjoin, create_bound, create_minimum, negate
from goesred.model.predicates import JsonMatch, Predicate, RegexMatch, TextMatch
from goesred.model.semantics import Condition, Scores, convert_predicate


def build_value_condition(assertion: PromptfooAssertion, value: Any, subject: Term | str, identity: Term) -> Condition:
    """`identity` is equal for assertions that differ at most in their threshold and negation."""
    name, assertion_type, is_negated = assertion.base_type, assertion.definition, assertion.is_negated
    family, threshold = assertion_type.family if assertion_type else None, assertion.threshold
    if threshold is None and assertion_type:
        threshold = assertion_type.default_threshold
    scores: Scores | None = None
    formula: Formula = identity
    if family is TypeFamily.RUBRIC or family is TypeFamily.MINIMUM:
        score = Term("score", (identity,))
        scores = [(True, Term("negated", (score,)) if is_negated else score)]
        if is_number(threshold) and family is TypeFamily.MINIMUM:
            formula = create_minimum(score, threshold)
        elif is_number(threshold) and threshold > 0:
            formula = conjoin((identity, create_minimum(score, threshold)))
    elif family is TypeFamily.MAXIMUM and is_number(threshold):
        is_distance = name == "levenshtein" and isinstance(value, str) and isinstance(subject, Term)
        formula = create_bound(
            Term("edit-distance", (subject, value)) if is_distance else Term("score", (identity,)), threshold
        )
    elif name == "word-count" and isinstance(subject, Term) and (limits := _get_word_limits(value)):
        word_count = Term("word-count", (subject,))
        formula = conjoin((create_minimum(word_count, limits[0]), create_bound(word_count, limits[1])))
    elif (assertion.is_plain or not assertion.node.get("normalizeUnicode")) and (
        predicate := _build_predicate(name, value)
    ):
        formula = convert_predicate(predicate, subject, identity)
    return Condition(negate(formula) if is_negated else formula, scores)


def _get_word_limits(value: Any) -> tuple[float, float] | None:
    limits = (value.get("min", 0), value.get("max", float("inf"))) if isinstance(value, dict) else (value, value)
    return limits if all(map(is_number, limits)) else None


def _build_predicate(name: str, value: Any) -> Predicate | None:
    if name in ("contains", "icontains", "equals", "starts-with", "regex") and isinstance(value, (str, int, float)):
        if (text := to_js_string(value)) is None:
            return None
        if name == "contains" or name == "icontains":
            return TextMatch("contains", (text,), True, name == "icontains")
        return (
            RegexMatch(text) if name == "regex" else TextMatch("equals" if name == "equals" else "starts-with", (text,))
        )
    if name in ("is-json", "contains-json"):
        schema = _encode_schema(value) if value else "{}"
        return None if schema is None else JsonMatch(name == "is-json", schema)
    if name == "equals" and isinstance(value, (dict, list)):
        schema = _encode_schema({"const": value})
        return None if schema is None else JsonMatch(True, schema)
    texts = parse_text_list(value) if name.endswith(("contains-all", "contains-any")) else None
    return None if texts is None else TextMatch("contains", tuple(texts), name.endswith("-all"), name[0] == "i")


def _encode_schema(value: Any) -> str | None:
    """A string is a schema in YAML."""
    if isinstance(value, str):
        try:
            value = parse_yaml("", value.encode(errors="replace"))
        except ParseError, LimitExceededError:
            return None
    return to_js_json(value) if isinstance(value, dict) else None
