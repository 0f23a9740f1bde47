"""Evaluates formulas on a concrete answer. None means that the result depends on something else."""

import json
from functools import lru_cache
from typing import Any

lazy from rapidfuzz.distance import Levenshtein

from goesred.languages.js_values import JS_WHITESPACE
from goesred.languages.ternary import evaluate_all, evaluate_any, evaluate_not
from goesred.model.formulas import (
    OUTPUT,
    STRING_CONVERSIONS,
    BoundAtom,
    Formula,
    JsonAtom,
    Junction,
    Negation,
    Term,
    TextAtom,
    convert_text,
    evaluate_text_test,
)
from goesred.patterns import compile_lazily
lazy from goesred.languages.json_schema.parser import Schema, parse_schema
lazy from goesred.languages.json_schema.validation import validate_instance

TEXT_MEASURES = ("length", "word-count", "edit-distance")
_WORD = compile_lazily(f"[^{JS_WHITESPACE}]+")


class Evaluator:
    """Evaluates formulas in which `root` has the value `text`."""

    __slots__ = ("_results", "_texts")

    def __init__(self, text: str, root: Term = OUTPUT) -> None:
        self._texts: dict[Term | str, str | None] = {root: text}
        self._results: dict[Junction, bool | None] = {}

    def evaluate(self, formula: Formula) -> bool | None:
        if type(formula) is TextAtom:
            text = self._texts.get(formula.subject) or self.get_text(formula.subject)
            return None if text is None else evaluate_text_test(text, formula.operator, formula.text)
        if type(formula) is Negation:
            return evaluate_not(self.evaluate(formula.operand))
        if type(formula) is Junction:
            if formula not in self._results:
                combine = evaluate_all if formula.is_conjunction else evaluate_any
                self._results[formula] = combine(map(self.evaluate, formula.operands))
            return self._results[formula]
        if type(formula) is BoundAtom:
            value = self._get_measure(formula.measure)
            return None if value is None else value <= formula.limit
        if type(formula) is JsonAtom:
            text = self.get_text(formula.subject)
            return None if text is None else _evaluate_json_test(text, formula)
        return formula if isinstance(formula, bool) else None

    def get_text(self, term: Term | str) -> str | None:
        if (text := self._texts.get(term)) is not None:
            return text
        if isinstance(term, str):
            return term
        if term.operator in STRING_CONVERSIONS:
            text = self._texts.get(term.operands[0]) or self.get_text(term.operands[0])
            text = self._texts[term] = text and convert_text(term.operator, text)
        elif term.operator == "concatenation":
            left, right = map(self.get_text, term.operands)
            text = None if left is None or right is None else left + right
        return text

    def _get_measure(self, measure: Term) -> int | None:
        text = self.get_text(measure.operands[0]) if measure.operator in TEXT_MEASURES else None
        if text is None:
            return None
        if measure.operator == "word-count":
            return len(text.split() if text.isprintable() else _WORD.findall(text))
        reference = measure.operands[1] if measure.operator == "edit-distance" else ""
        if not (text + reference).isascii() and max(text + reference) > "\uffff":
            return None  # JavaScript counts two code units for such a character, and Python one
        return Levenshtein.distance(text, reference) if reference else len(text)


@lru_cache(maxsize=256)
def load_schema(source: str) -> Schema | None:
    try:
        return parse_schema(json.loads(source))
    except ValueError:
        return None


def _reject_constant(name: str) -> Any:
    raise ValueError(f"{name} is not JSON")


_JSON_DECODER = json.JSONDecoder(parse_constant=_reject_constant)


def _evaluate_json_test(text: str, atom: JsonAtom) -> bool | None:
    if not atom.is_whole_text and "{" not in text:
        return False
    try:
        if atom.is_whole_text:
            instance, remainder = _JSON_DECODER.decode(text), ""
        else:
            instance, end = _JSON_DECODER.raw_decode(text, text.index("{"))
            remainder = text[end:]
    except ValueError:
        return False if atom.is_whole_text else None  # objects are also extracted from JSON with syntax errors
    except RecursionError:
        return None
    if atom.schema == "{}":
        return True
    schema = load_schema(atom.schema)
    is_valid = None if schema is None else validate_instance(instance, schema)
    return is_valid or (None if "{" in remainder else is_valid)
