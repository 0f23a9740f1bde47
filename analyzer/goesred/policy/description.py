"""Explains an effective policy: where each setting comes from, and what has no effect."""

from collections.abc import Iterator, Mapping
from typing import Any

from goesred.messages import Message, format_count, join_items
from goesred.policy.document import Policy, is_repository_setting
from goesred.policy.parser import PolicyLayer

_MAX_LISTED_SETTINGS = 30  # more than one file can have


def describe_layers(policy: Policy) -> list[Message]:
    """Return one sentence for each policy file, with the settings that it contributes. Empty without a file."""
    return [
        Message(t"The {scope:literal}'s policy, {layer.origin}, sets {_format_settings(settings)}.")
        for scope, layer, settings in list_effective_settings(policy)
    ]


def list_effective_settings(policy: Policy) -> Iterator[tuple[str, PolicyLayer, dict[str, Any]]]:
    """Yield ("organisation" or "repository", layer, the settings of the layer that are in effect)."""
    organization, repository = policy.organization_layer, policy.repository_layer
    settings = repository.settings if repository else {}
    overrides = {name: value for name, value in settings.items() if is_repository_setting(name, policy.locked)}
    if organization:
        inherited = organization.settings.items()
        yield (
            "organisation",
            organization,
            {name: value for name, value in inherited if isinstance(value, tuple) or name not in overrides},
        )
    if repository:
        yield "repository", repository, overrides


def list_disregarded_keys(policy: Policy) -> list[str]:
    """Return the top-level keys of the repository's file whose values have no effect."""
    if policy.repository_layer is None:
        return []
    inherited = policy.organization_layer.settings if policy.organization_layer else {}
    defaults = Policy()
    names = (
        name
        for name, value in policy.repository_layer.settings.items()
        if not is_repository_setting(name, policy.locked)
        and value not in ((), inherited.get(name, getattr(defaults, name, None)))
    )
    return list(dict.fromkeys(name.partition(".")[0] for name in names))


def list_policy_warnings(policy: Policy) -> list[Message]:
    """Return one sentence for each invalid file and for the disregarded keys."""
    layers = filter(None, (policy.organization_layer, policy.repository_layer))
    warnings = [_describe_invalid_layer(layer) for layer in layers if layer.problems]
    disregarded_keys = list_disregarded_keys(policy)
    if locked_keys := [Message(f"`{key}`") for key in disregarded_keys if key != "locked"]:
        keys = join_items(locked_keys, max_count=_MAX_LISTED_SETTINGS)
        warnings.append(Message(t"Disregarded in the repository's policy, because the organisation locks it: {keys}."))
    if "locked" in disregarded_keys:
        warnings.append(Message("`locked` applies only in the organisation's policy."))
    return warnings


def _describe_invalid_layer(layer: PolicyLayer) -> Message:
    commit = layer.fallback_commit and layer.fallback_commit[:7]
    if not layer.is_parsed:
        effect = Message(t"Its version at commit {commit} applies" if commit else "It counts as absent")
    elif commit:
        names = join_items(sorted(layer.invalid_settings.intersection(layer.settings)))
        effect = Message(t"Its valid keys apply, with {names} from commit {commit}")
    else:
        effect = Message("Its valid keys apply")
    line, message, _ = layer.problems[0]
    return Message(t"{layer.origin} is invalid at line {line}: {message} {effect}.")


def _format_settings(settings: Mapping[str, Any]) -> Message:
    """Names and scalar values were validated against fixed lists, so they are not repository text."""
    items = [Message(_format_setting(name, value)) for name, value in settings.items() if value != ()]
    return join_items(items or [Message("nothing that applies")], max_count=_MAX_LISTED_SETTINGS)


def _format_setting(name: str, value: object) -> str:
    if not isinstance(value, tuple):
        return f"`{name}: {str(value).lower()}`"
    if name == "locked":
        return f"`locked: [{', '.join(dict.fromkeys(value))}]`"
    return format_count(len(value), "ignore" if name == "ignore" else f"`{name}` pattern")
