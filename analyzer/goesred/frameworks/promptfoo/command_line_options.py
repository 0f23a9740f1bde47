"""Validates a config's `commandLineOptions`. An invalid value is a load error."""

import re
from typing import Any

from goesred.formats import MappingNode
from goesred.formats.values import is_number
from goesred.frameworks.promptfoo.reader import Reader
from goesred.languages.template.renderer import UNKNOWN
from goesred.messages import Message


def validate_command_line_options(reader: Reader, config: MappingNode) -> None:
    options = config.get("commandLineOptions", {})
    if not isinstance(options, dict) and options is not UNKNOWN:
        reader.report_load_error(
            config.get_location("commandLineOptions"), Message("`commandLineOptions` is not a mapping")
        )
    for key, value in options.items() if isinstance(options, MappingNode) else ():
        if value is not UNKNOWN and (expected := _describe_expected_option(key, value)):
            reader.report_load_error(
                options.get_location(key), Message(t"{key} in `commandLineOptions` must be {expected}")
            )


def _describe_expected_option(key: str, value: Any) -> Message | None:
    if key in ("maxConcurrency", "repeat", "filterFirstN", "filterSample", "tableCellMaxLength"):
        is_count = value is True or "{{" in str(value) or (str(value).strip().isdecimal() and str(value).strip("0 "))
        return None if is_count else Message("a positive whole number")
    if key == "delay":
        return Message("0 or more") if is_number(value) and value < 0 else None
    if key == "filterRange":
        is_range = isinstance(value, str) and ("{{" in value or re.fullmatch(r"\s*\d*\s*:\s*\d*\s*", value))
        return None if is_range else Message("of the form `start:end`")
    if key in ("cache", "share", "write", "table", "verbose", "watch", "progressBar"):
        return None if isinstance(value, bool) else Message("`true` or `false`")
    if key in ("prompts", "providers", "output"):
        return None if isinstance(value, list) else Message("a list")
    return (
        Message("text") if key in ("grader", "tests", "vars", "filterPattern") and not isinstance(value, str) else None
    )
