"""The target and grader models that a config names."""

from collections.abc import Iterable
from typing import Any

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.assertion import flatten_assertions
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.providers import parse_graders
from goesred.frameworks.promptfoo.suite import PromptfooSuite, Provider
from goesred.languages.template.renderer import UNKNOWN
from goesred.model.suite import ModelReference

_BASE_URL_SUFFIXES = ("BASE_URL", "API_BASE_URL", "API_HOST")


def find_suite_models(suite: PromptfooSuite, config: MappingNode) -> list[ModelReference]:
    providers = suite.providers + _find_graders(config.get("redteam"))
    providers += _find_graders(config.get("commandLineOptions"), "grader")
    for default in suite.defaults:
        providers += _find_graders(default) + _find_graders(default.get("options"))
    return _convert_providers(suite, providers)


def find_case_models(suite: PromptfooSuite, case: PromptfooCase) -> list[ModelReference]:
    providers = []
    for layer in case.layers[: case.own_layer_count]:
        if "provider" in layer or layer.get("options"):
            providers += _find_graders(layer) + _find_graders(layer.get("options"))
    for assertion in flatten_assertions(case.assertions):
        if not assertion.is_plain:
            providers += _find_graders(assertion.node)
    return _convert_providers(suite, providers) if providers else []


def _find_graders(node: Any, key: str = "provider") -> list[Provider]:
    return parse_graders(node[key], node.get_location(key)) if isinstance(node, MappingNode) and key in node else []


def _convert_providers(suite: PromptfooSuite, providers: Iterable[Provider]) -> list[ModelReference]:
    return [
        ModelReference(provider.id, config if isinstance(config, dict) else {}, provider.location)
        for provider in providers
        if (config := provider.options.get("config")) is not UNKNOWN and not _has_base_url_variable(suite, provider)
    ]


def _has_base_url_variable(suite: PromptfooSuite, provider: Provider) -> bool:
    """Whether `env` points the provider at another server, on which its id may name any model."""
    own_env, family = provider.options.get("env"), provider.id.partition(":")[0].upper()
    names = (f"{family}_{suffix}" for suffix in _BASE_URL_SUFFIXES)
    return any(name in suite.environment_names or (isinstance(own_env, dict) and name in own_env) for name in names)
