"""Ignored keys of the config, its scenarios, its prompts and its providers."""

from collections.abc import Iterator

from msgspec.structs import replace

from goesred.formats import MappingNode
from goesred.formats.values import is_number
from goesred.frameworks.promptfoo.ignored_keys.diagnostics import (
    contains_assertions,
    contains_test_cases,
    find_intended_key,
    report_misplaced_key,
    report_misspelled_key,
)
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.model.diagnostics import IgnoredKey
from goesred.patterns import compile_lazily
from goesred.spelling import find_closest_name

_CONFIG_KEYS = ("tests", "defaultTest", "scenarios", "providers", "prompts", "extensions")
_OTHER_CONFIG_KEYS = ("targets", "assertionTemplates", "definitions", "metadata", "redteam", "tags")
_TEST_PATH = compile_lazily(r"file://|\.(?:ya?ml|jsonl?|csv|xlsx)\b")
_PASS_RATE_KEYS = ("passRateThreshold", "passRate", "failOnThreshold")


def find_config_ignored_keys(suite: PromptfooSuite) -> Iterator[IgnoredKey]:
    config = suite.config or MappingNode()
    for key, value in config.items():
        if key in _CONFIG_KEYS or key in _OTHER_CONFIG_KEYS or _is_referenced(config, key):
            continue
        if intended := find_intended_key(key, _CONFIG_KEYS):
            contains_tests = contains_test_cases(value) or (
                intended == "tests" and _TEST_PATH.search(str(value)) is not None
            )
            if contains_tests or (
                intended not in config and find_closest_name(key, [intended]) and intended != "prompts"
            ):
                yield report_misspelled_key(config, key, intended, None, contains_tests)
        elif find_intended_key(key, ("assert",)) and contains_assertions(value):
            yield report_misplaced_key(config, key, "at the top level", "Move it to `defaultTest.assert`.", None)
        elif is_number(value) and (key == "threshold" or find_closest_name(key, _PASS_RATE_KEYS)):
            fix = "For a pass rate, set `PROMPTFOO_PASS_RATE_THRESHOLD` in `env`; for a score, `threshold` on a rubric."
            yield report_misplaced_key(config, key, "at the top level", fix, None, key)
    for scenario in suite.scenarios:
        for key, value in scenario.items():
            if find_intended_key(key, ("assert", "defaultTest")) and (
                contains_assertions(value) or contains_test_cases(value)
            ):
                ignored_key = report_misplaced_key(
                    scenario, key, "on a scenario", "Move it into each entry of `config`.", None
                )
                yield replace(ignored_key, contains_tests=True)
    for list_key, position in (("prompts", "on a prompt"), ("providers", "on a provider"), ("targets", "on a target")):
        items = config.get(list_key)
        for item in items if isinstance(items, list) else ():
            for key, value in item.items() if isinstance(item, MappingNode) else ():
                if contains_assertions(value) and find_intended_key(key, ("assert",)):
                    fix = "Move it to `defaultTest`, or to the tests that it is for."
                    yield report_misplaced_key(item, key, position, fix, None)
    options = config.get("commandLineOptions")
    if isinstance(options, MappingNode) and "tests" in options:
        yield report_misplaced_key(
            options, "tests", "in `commandLineOptions`", "Move it to the top level.", None, "tests"
        )


def _is_referenced(config: MappingNode, key: str) -> bool:
    """Whether the value of `key` defines an anchor or is the target of a `$ref`."""
    first, last = config.get_location(key).span
    text = config.get_owner(key).source.text
    return f"#/{key}" in text or (
        " &" in text and any(" &" in line for line in text.split("\n", last)[first - 1 : last])
    )
