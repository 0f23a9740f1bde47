"""Detects provider ids that name a model alias. A missing date is not sufficient: many undated ids are stable."""

from collections.abc import Mapping

from msgspec import Struct

from goesred.patterns import compile_lazily
from goesred.rules.model_snapshots import DATED_SNAPSHOTS

_PROVIDER_ID = compile_lazily(
    r"(?P<family>[\w-]+):"
    r"(?:(?P<kind>chat|completion|embeddings?|image|messages|moderation|realtime|responses|speech|transcription|tts|video)"
    r"(?::|\Z))?(?P<model>.*)"
)
_MODEL_NAME = compile_lazily(r"[\w~@][\w.@/:-]*")
# In these families the rest of the id is a script, a URL or a user-defined name.
_USER_NAMED_FAMILIES = compile_lazily(
    r"a2a|azure|azureopenai|bedrock|cloudera|databricks|envoy|exec|golang|litellm|llama|localai|mcp|openclaw|package"
    r"|promptfoo|python|ruby|sagemaker|slack|webhook"
)
_BASE_URL_KEYS = ("apiBaseUrl", "apiHost", "baseUrl", "baseURL")
_VENDORS = {"vertex": "google", "palm": "google"}


class ModelAlias(Struct, frozen=True):
    model: str
    pinned: str | None  # a dated snapshot of the same model, if promptfoo lists one


def find_model_alias(provider_id: str, config: Mapping[str, object]) -> ModelAlias | None:
    """Return None if `provider_id` is pinned or undecidable."""
    parts = _PROVIDER_ID.fullmatch(provider_id)
    if not parts or _USER_NAMED_FAMILIES.fullmatch(parts["family"]):
        return None
    family = parts["family"]
    model = _get_openai_model(parts["kind"], parts["model"], config) if family == "openai" else parts["model"]
    if not isinstance(model, str) or not _MODEL_NAME.fullmatch(model) or any(map(config.get, _BASE_URL_KEYS)):
        return None
    pinned = DATED_SNAPSHOTS.get(_VENDORS.get(family, family), {}).get(model)
    if family == "ollama":
        is_alias = ":" not in model or model.endswith(":latest")
    elif family == "openrouter":
        is_alias = model == "openrouter/auto" or (model.startswith("~") and model.endswith("-latest"))
    else:
        is_alias = pinned is not None or (model.endswith("-latest") and ":" not in model)
    return ModelAlias(model, pinned) if is_alias else None


def _get_openai_model(kind: str | None, model_in_id: str, config: Mapping[str, object]) -> object:
    passthrough = config.get("passthrough")
    if isinstance(passthrough, Mapping) and "model" in passthrough:
        return None
    if kind in ("image", "video", "speech", "tts"):
        return config.get("model") or model_in_id
    return model_in_id or config.get("model")
