"""What answers a case: a model, or something that bypasses it."""

import re
from collections.abc import Sequence

from goesred.formats.values import is_truthy
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.linked_files import ScriptFile
from goesred.frameworks.promptfoo.providers import parse_provider
from goesred.frameworks.promptfoo.suite import PromptfooSuite, Provider
from goesred.model.canonical import encode_canonical
from goesred.model.semantics import AnswerSource
from goesred.patterns import compile_lazily
lazy from goesred.frameworks.promptfoo.semantics.constant_providers import returns_constant

_ECHO_PROVIDER = compile_lazily(r"echo|exec: *(echo|printf)( [^|;&$`<>]*)?")


def list_providers(suite: PromptfooSuite, case: PromptfooCase) -> Sequence[Provider]:
    layer = case.find_layer("provider")
    provider = layer and parse_provider(layer["provider"], layer.get_location("provider"))
    return [provider] if provider else suite.providers


def find_answer_source(suite: PromptfooSuite, case: PromptfooCase) -> AnswerSource | None:
    layer = case.find_layer("providerOutput")
    if layer is not None and is_truthy(layer["providerOutput"]):
        description = f"providerOutput {encode_canonical(layer['providerOutput'])}"
        return AnswerSource(description, layer.get_location("providerOutput"), is_bypass=True)
    providers = list_providers(suite, case)
    if not providers:
        return None
    description = ", ".join(sorted(map(_describe_provider, providers)))
    is_bypass = all(_is_bypass(suite, provider) for provider in providers)
    return AnswerSource(description, providers[0].location, is_bypass, is_suite_wide=providers is suite.providers)


def _describe_provider(provider: Provider) -> str:
    config = provider.options.get("config")
    model = config.get("model") if isinstance(config, dict) else None
    return f"{provider.id} ({model})" if isinstance(model, str) else provider.id


def _is_bypass(suite: PromptfooSuite, provider: Provider) -> bool:
    script_file = suite.linked_files.get(re.sub("^python:", "file://", provider.id))
    return (
        returns_constant(script_file)
        if isinstance(script_file, ScriptFile)
        else bool(_ECHO_PROVIDER.fullmatch(provider.id))
    )
