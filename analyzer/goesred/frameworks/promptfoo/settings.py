"""The two settings that decide promptfoo's exit code."""

import math

from goesred.formats.values import decode_text
from goesred.languages.dotenv import list_dotenv_entries
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import Setting
from goesred.patterns import compile_lazily

DEFAULT_EXIT_CODE = 100
PASS_RATE, EXIT_CODE = "PROMPTFOO_PASS_RATE_THRESHOLD", "PROMPTFOO_FAILED_TEST_EXIT_CODE"
_LEADING_FLOAT = compile_lazily(r"\s*+[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_LEADING_INTEGER = compile_lazily(r"\s*+[+-]?[0-9]{1,15}+(?![0-9])")


def parse_dotenv(path: str, data: bytes) -> dict[str, Setting]:
    entries = list_dotenv_entries(decode_text(data), ("PROMPTFOO_",))
    return {name: Setting(value, Location.at(path, line)) for name, value, line in entries}


def parse_pass_rate(value: str | None) -> float | None:
    """Return a percentage, or None if `value` is not constant. promptfoo uses 100 for what is not a number."""
    if value is None or "$" in value or "{{" in value:
        return None
    number = _LEADING_FLOAT.match(value)
    return float(number[0]) if number and math.isfinite(float(number[0])) else 100


def parse_exit_code(value: str | None) -> int | None:
    """Return None if `value` is not constant."""
    if value is None or "$" in value or "{{" in value:
        return None
    number = _LEADING_INTEGER.match(value)
    return int(number[0]) % 256 if number else DEFAULT_EXIT_CODE


def check_pass_rate(name: str, setting: Setting) -> Diagnostic | None:
    """Report a pass rate of at most 1%. `name` is the variable or input that sets it."""
    rate = parse_pass_rate(setting.value)
    if rate is None or rate > 1:
        return None
    location = Location.at(setting.location.file, setting.location.line)
    if rate <= 0:
        message = Message(t"`{name:literal}` asks for a pass rate of {rate}%, which every run reaches.")
        fix = Message("Remove it, or set it to the percentage of tests that must pass.")
        return Diagnostic(location, "pass-rate", message, fix)
    message = Message(t"`{name:literal}` is a percentage, so it asks that only {rate}% of the tests pass.")
    return Diagnostic(location, "pass-rate-fraction", message, Message(t"Write {rate * 100} for {rate * 100}%."))


def check_exit_code(setting: Setting) -> Diagnostic | None:
    if parse_exit_code(setting.value) != 0:
        return None
    message = Message(f"`{EXIT_CODE}` makes promptfoo exit with 0, which is success, when tests fail.")
    return Diagnostic(
        Location.at(setting.location.file, setting.location.line), "exit-code", message, Message("Remove it.")
    )
