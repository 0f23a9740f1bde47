"""A test's `providers` and `prompts` keys, which select the providers and prompts that it runs on."""

from collections.abc import Iterable
from typing import Any

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.providers import get_provider_names
from goesred.frameworks.promptfoo.reader import Reader
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.messages import Message

type Names = tuple[str, ...] | None


def _matches_name(reference: Any, names: Names) -> bool:
    if names is None or not isinstance(reference, str) or "{{" in reference:
        return True
    prefix = reference[:-1] if reference.endswith("*") else reference + ":"
    return any(name == reference or name.startswith(prefix) for name in names)


def _is_selected(references: Any, names: Names) -> bool:
    return not isinstance(references, list) or any(_matches_name(reference, names) for reference in references)


def validate_filters(reader: Reader, layer: MappingNode, keys: Iterable[str] = ("providers", "prompts")) -> None:
    """Report a load error for each name that matches nothing."""
    suite = reader.suite
    for key in keys:
        references = layer.get(key)
        if not references or references is UNKNOWN or suite.lacks_providers:
            continue
        if not isinstance(references, list):
            if key == "providers":
                reader.report_load_error(layer.get_location(key), Message("a test's `providers` is not a list"))
            continue
        known_names = (
            list(map(get_provider_names, suite.providers))
            if key == "providers"
            else [prompt.names for prompt in suite.prompts]
        )
        for reference in references:
            if not any(_matches_name(reference, names) for names in known_names):
                reason = Message(t"the config has no {key[:-1]:literal} named {reference}")
                reader.report_load_error(layer.get_location(key), reason, Message("Use its `label` or `id`."))


def find_skipping_filter(suite: PromptfooSuite, case: PromptfooCase) -> Location | None:
    """Return the location of a filter that excludes every combination of provider and prompt, or None."""
    providers = [
        provider
        for provider in suite.providers
        if _is_selected(case.get_setting("providers"), get_provider_names(provider))
    ]
    prompts = [prompt for prompt in suite.prompts if _is_selected(case.get_setting("prompts"), prompt.names)]
    for key, selected in (
        ("providers", providers or (suite.lacks_providers and case.get_setting("providers"))),
        ("prompts", prompts),
    ):
        owner = case.find_layer(key)
        if owner is not None and not selected:
            return owner.get_location(key)
    if providers and not any(
        _is_selected(provider.options.get("prompts"), prompt.names) for provider in providers for prompt in prompts
    ):
        options = providers[0].options
        return options.get_location("prompts") if isinstance(options, MappingNode) else None
    return None
