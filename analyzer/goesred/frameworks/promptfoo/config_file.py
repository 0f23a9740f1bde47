"""Reads a config file, in YAML, JSON, JavaScript or TypeScript."""

from typing import Any

from goesred.formats import MappingNode, Source, parse_yaml
from goesred.formats.values import create_mapping
from goesred.frameworks.promptfoo.reader import SCRIPT_REFERENCE, Reader
from goesred.frameworks.promptfoo.references import dereference
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.messages import Message
lazy from goesred.frameworks.promptfoo.js_config import parse_js_config


def read_config(reader: Reader, path: str) -> MappingNode:
    location = Location.at(path)
    resolved_path = reader.resolve_path(path, location, "")
    if not SCRIPT_REFERENCE.fullmatch(path):
        config = reader.parse_file(parse_yaml, resolved_path, path, location, allows_partial=True)
    elif (config := reader.parse_file(parse_js_config, resolved_path, path, location)) is not None:
        _report_computed_values(reader, config)
    else:
        raise reader.report_unread(path, location, "the config is code that does not export an object literal")
    config = create_mapping(Source(path, ""), 0, 1, 1, []) if config is None else dereference(reader, config)
    if not isinstance(config, MappingNode):
        raise reader.report_load_error(location, Message("the config is not a mapping"))
    return config


def _report_computed_values(reader: Reader, config: MappingNode) -> None:
    for key in ("tests", "scenarios", "defaultTest", "extensions"):
        value = config.get(key)
        scenarios = value if key == "scenarios" and isinstance(value, list) else ()
        parts = [
            scenario.get(part) for scenario in scenarios if isinstance(scenario, dict) for part in ("config", "tests")
        ]
        if any(map(_has_unknown_item, [value, *parts])):
            reader.report_unread(key, config.get_location(key), "its value is computed by code")


def _has_unknown_item(value: Any) -> bool:
    return value is UNKNOWN or (isinstance(value, list) and any(item is UNKNOWN for item in value))
