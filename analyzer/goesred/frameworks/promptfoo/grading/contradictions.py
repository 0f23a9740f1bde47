"""Pairs of assertions that no output can satisfy together."""

from collections.abc import Sequence

from goesred.frameworks.promptfoo.assertion import PromptfooAssertion
from goesred.model.assertion import Assertion
from goesred.model.predicates import TextMatch

_MAX_COMPARED_TEXTS = 50
_REQUIRING_TYPES = {"contains", "icontains", "contains-all", "icontains-all", "starts-with", "equals"}
_FORBIDDING_TYPES = {"not-contains", "not-icontains", "not-contains-any", "not-icontains-any"}


def find_contradiction(assertions: Sequence[PromptfooAssertion]) -> tuple[Assertion, Assertion] | None:
    """Return an assertion that requires a text, and one that forbids a substring of that text."""
    forbidding = [assertion for assertion in assertions if assertion.type_name in _FORBIDDING_TYPES]
    if not forbidding or "guardrails" in [assertion.type_name for assertion in assertions]:
        return None
    required = _list_literals([assertion for assertion in assertions if assertion.type_name in _REQUIRING_TYPES])
    for forbidder, forbidden, ignores_case in _list_literals(forbidding) if required else ():
        for requirer, text, requires_any_case in required:
            if ignores_case and (text + forbidden).isascii():
                if forbidden.lower() in text.lower():
                    return requirer, forbidder
            elif forbidden in text and not requires_any_case:
                return requirer, forbidder
    return None


def _list_literals(assertions: Sequence[PromptfooAssertion]) -> list[tuple[PromptfooAssertion, str, bool]]:
    """Return each literal text with its assertion and whether that ignores case."""
    return [
        (assertion, text, predicate.ignores_case)
        for assertion in assertions
        if assertion.weight != 0
        if assertion.is_plain or assertion.node.keys().isdisjoint(("transform", "normalizeUnicode"))
        if type(predicate := assertion.predicate) is TextMatch
        for text in predicate.texts
        if text
    ][:_MAX_COMPARED_TEXTS]
