"""Expands `scenarios`: each entry of a scenario's `config` is combined with each of its tests."""

from contextlib import suppress
from itertools import islice
from typing import Any

from goesred.formats import MappingNode, SequenceNode
from goesred.formats.values import create_mapping
from goesred.frameworks.promptfoo.case_builder import CaseBuilder
from goesred.frameworks.promptfoo.filters import validate_filters
from goesred.frameworks.promptfoo.reader import SkippedReferenceError
from goesred.frameworks.promptfoo.references import load_file
from goesred.frameworks.promptfoo.sources import enforce_case_limit, read_tests
from goesred.frameworks.promptfoo.validation import validate_test
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic, IgnoredKey


def add_scenarios(builder: CaseBuilder, config: MappingNode) -> None:
    value, location = config["scenarios"], config.get_location("scenarios")
    if value == []:
        _report_never_run(builder, location, "scenarios", Message("`scenarios` is empty, so no test runs."))
    for index, item in enumerate(value if isinstance(value, SequenceNode) else [value]):
        item_location = value.get_location(index) if isinstance(value, SequenceNode) else location
        with suppress(SkippedReferenceError):
            loaded = load_file(builder.reader, item, item_location) if str(item).startswith("file://") else item
            for scenario in loaded if isinstance(loaded, SequenceNode) else [loaded]:
                if scenario is not UNKNOWN:
                    _add_scenario(builder, scenario, item_location)


def _add_scenario(builder: CaseBuilder, scenario: Any, location: Location) -> None:
    entries = scenario.get("config") if isinstance(scenario, MappingNode) else None
    if entries is UNKNOWN:
        return
    if not isinstance(entries, SequenceNode):
        fix = Message("Add `config: [{}]` if it needs no variables.")
        raise builder.reader.report_load_error(
            getattr(scenario, "location", location), Message("a scenario has no `config` list"), fix
        )
    builder.suite.scenarios.append(scenario)
    if not entries or not scenario.get("tests"):
        key = "tests" if entries else "config"
        message = Message(f"The scenario's `{key}` is empty, so it runs nothing.")
        _report_never_run(builder, scenario.get_location(key), f"scenario {key}", message)
    tests = [
        test
        for test in read_tests(builder.reader, scenario, as_list=True)
        if validate_test(builder.reader, test.node, test.row_number)
    ]
    enforce_case_limit(builder.reader, len(builder.suite.cases) + len(entries) * len(tests), scenario.source.path)
    layers = [builder.create_layer(test.node, test.directory, strict=False) for test in tests]
    for index, entry in enumerate(entries):
        if isinstance(entry, str):
            message = Message(t"promptfoo does not read {entry} inside a scenario's `config`.")
            diagnostic = Diagnostic(entries.get_location(index), entry, message, Message("Write the entry inline."))
            entry = create_mapping(
                entries.source, entries.offset - index - 1, diagnostic.location.line, diagnostic.location.line, []
            )
            builder.suite.problems.ignored_keys.append(IgnoredKey(diagnostic, False, entry))
        if isinstance(entry, MappingNode):
            entry_layer = builder.create_layer(entry, strict=False)
            # For the dependencies, one test per entry suffices.
            for test, layer in islice(
                zip(tests, layers, strict=True), None if builder.reader.needs_cases or not index else 1
            ):
                builder.add_case(test, layer, entry_layer)
        elif entry is None:
            builder.reader.report_load_error(
                entries.get_location(index), Message("an entry of a scenario's `config` is empty")
            )
    for node in [*entries, *(test.node for test in tests)]:
        if isinstance(node, MappingNode):
            validate_filters(builder.reader, node, ["providers"])


def _report_never_run(builder: CaseBuilder, location: Location, subject: str, message: Message) -> None:
    if subject != "scenarios" or not (builder.suite.cases or builder.suite.problems.unread):
        builder.suite.problems.never_run.append(
            Diagnostic(location, subject, message, Message("Add entries to it, or remove it."))
        )
