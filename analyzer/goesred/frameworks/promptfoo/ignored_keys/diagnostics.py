"""Infers what an ignored key was meant to be, and describes it."""

from typing import Any

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.assertion_types import ASSERT_SET, get_assertion_type
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic, IgnoredKey, Repair
from goesred.spelling import find_closest_name

_SYNONYMS = {
    "assert": ("assertions", "assertion", "checks", "expect", "expects", "expectations"),
    "tests": ("testCases", "cases", "datasets", "dataset"),
    "defaultTest": ("defaults", "default"),
    "value": ("rubric", "schema", "criteria", "expected", "pattern", "code", "text"),
    "threshold": ("minScore", "passThreshold", "scoreThreshold"),
}


def find_intended_key(key: str, known_keys: tuple[str, ...]) -> str | None:
    synonyms = {synonym: name for name in known_keys for synonym in _SYNONYMS.get(name, ())}
    closest = find_closest_name(key, known_keys) or find_closest_name(key, synonyms)
    return synonyms.get(closest, closest) if closest else None


def contains_assertions(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(
        isinstance(item, MappingNode) and "type" in item and (get_assertion_type(item)[1] or item["type"] == ASSERT_SET)
        for item in items
    )


def contains_test_cases(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(
        isinstance(item, MappingNode) and ("vars" in item or contains_assertions(item.get("assert"))) for item in items
    )


def report_misplaced_key(
    node: MappingNode, key: str, position: str, fix: str, scope: MappingNode | None, missing_key: str = "assert"
) -> IgnoredKey:
    diagnostic = Diagnostic(
        node.get_location(key), key, Message(t"promptfoo ignores {key} {position:literal}."), Message(fix)
    )
    return IgnoredKey(diagnostic, contains_assertions(node[key]), scope, missing_key)


def report_misspelled_key(
    node: MappingNode, key: str, intended: str, scope: MappingNode | None, contains_tests: bool = False
) -> IgnoredKey:
    is_defined = intended in node
    fix: Message = Message(f"Merge it into `{intended}`." if is_defined else f"Rename it to `{intended}`.")
    diagnostic = Diagnostic(
        node.get_location(key),
        key,
        Message(t"promptfoo ignores {key}: the key that it reads is `{intended:literal}`."),
        fix,
    )
    missing_key = "assert" if intended == "defaultTest" else intended
    return IgnoredKey(
        diagnostic, contains_tests, scope, missing_key, None if is_defined else Repair(node, key, new_name=intended)
    )
