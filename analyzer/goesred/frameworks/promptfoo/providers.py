"""The providers of a config, in each of their notations."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from goesred.formats import MappingNode, SequenceNode, parse_yaml
from goesred.frameworks.promptfoo.linked_files import link_file
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE, Reader, SkippedReferenceError
from goesred.frameworks.promptfoo.suite import Provider
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.messages import Message

_OPTION_KEYS = {"id", "label", "config", "prompts", "transform", "delay", "env", "inputs"}
_UNKNOWN_ID = "{{ unknown }}"


def parse_provider(value: Any, location: Location) -> Provider | None:
    """Parse `ID`, `{id: ID, ...}` or `{ID: {...}}`."""
    if isinstance(value, str):
        return Provider(value, {}, location)
    if isinstance(value, MappingNode) and isinstance(value.get("id"), str):
        return Provider(value["id"], value, replace(value.get_location("id"), span=value.location.span))
    if isinstance(value, MappingNode) and len(value) == 1 and not _OPTION_KEYS & value.keys():
        ((name, options),) = value.items()
        return Provider(name, options, value.location) if isinstance(options, MappingNode) else None
    return None


def parse_graders(value: Any, location: Location) -> list[Provider]:
    """A grader is a provider, or one for each kind of task."""
    if isinstance(value, MappingNode) and value.keys() & {"text", "embedding", "classification", "moderation"}:
        return [grader for kind in value for grader in parse_graders(value[kind], value.get_location(kind))]
    provider = parse_provider(value, location)
    return [provider] if provider else []


def read_providers(reader: Reader, config: MappingNode) -> Iterator[Provider]:
    key = "targets" if config.get("targets") else "providers"
    value = config.get(key)
    if isinstance(value, MappingNode):
        reader.report_load_error(
            config.get_location(key), Message(f"`{key}` is not a list"), Message("Start each provider with a dash.")
        )
        yield Provider(_UNKNOWN_ID, {}, config.get_location(key))
    elif value:
        yield from _read_provider_items(reader, value, config.get_location(key), may_be_file=True)


def _read_provider_items(reader: Reader, value: Any, location: Location, *, may_be_file: bool) -> Iterator[Provider]:
    if isinstance(value, SequenceNode):
        for index, item in enumerate(value):
            yield from _read_provider_items(reader, item, value.get_location(index), may_be_file=may_be_file)
    elif may_be_file and isinstance(value, str) and value.startswith("file://") and value.endswith(("ml", ".json")):
        loaded = UNKNOWN
        with suppress(SkippedReferenceError):
            loaded = reader.parse_file(parse_yaml, reader.resolve_path(value, location), value, location)
        yield from _read_provider_items(reader, loaded, getattr(loaded, "location", location), may_be_file=False)
    else:
        provider = parse_provider(value, location) or Provider(_UNKNOWN_ID, {}, location)
        if str(provider.options.get("transform")).startswith("file://"):
            link_file(reader, provider.options["transform"], location)
        link_provider_script(reader, provider)
        yield provider._replace(id=reader.substitute_env(provider.id))


def link_provider_script(reader: Reader, provider: Provider) -> None:
    """Link the source of a local script provider, under `file://PATH`."""
    if provider.id.startswith(("file://", "python:")):
        reference = "file://" + provider.id.removeprefix("python:").removeprefix("file://")
        if SCRIPT_REFERENCE.fullmatch(reference):
            link_file(reader, reference, provider.location)


def get_provider_names(provider: Provider) -> tuple[str, ...] | None:
    """Return the names by which a test's filter can select `provider`, or None if its id is dynamic."""
    family, *rest = provider.id.split(":")
    if "{{" in provider.id or family in ("file", "exec", "python", "golang", "ruby", "package", "promptfoo"):
        return None
    # Most providers leave the kind, as in `openai:chat:MODEL`, out of the id that they report; some add one.
    id_variants = [
        ":".join([family, *kind, *rest[start:]]) for start in (0, 1) for kind in ([], ["chat"], ["completion"])
    ]
    return (*id_variants, str(provider.options.get("label", "")), str(provider.options.get("id", "")))
