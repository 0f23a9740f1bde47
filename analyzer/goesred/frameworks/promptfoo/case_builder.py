"""Builds a suite's cases from its tests, its scenarios and `defaultTest`."""

from contextlib import suppress
from typing import Any

from msgspec import Struct

from goesred.formats import MappingNode, SequenceNode, parse_yaml
from goesred.formats.values import create_mapping
from goesred.frameworks.promptfoo.assertion import PromptfooAssertion
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.filters import find_skipping_filter, validate_filters
from goesred.frameworks.promptfoo.linked_files import link_file
from goesred.frameworks.promptfoo.providers import link_provider_script, parse_provider
from goesred.frameworks.promptfoo.reader import Reader, SkippedReferenceError
from goesred.frameworks.promptfoo.references import inline_files
from goesred.frameworks.promptfoo.source_files import TestDefinition
from goesred.frameworks.promptfoo.sources import enforce_case_limit, read_tests
from goesred.frameworks.promptfoo.validation import validate_assertions, validate_scoring_function, validate_test
from goesred.frameworks.promptfoo.variables import (
    find_file_variables,
    has_invalid_variable_file,
    load_vars_files,
    validate_variable_file,
)
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic, IgnoredKey

_GRADING_OPTIONS = ("disableDefaultAsserts", "disableVarExpansion", "factuality")


class Layer(Struct, frozen=True):
    """A validated test, scenario entry or `defaultTest`."""

    node: MappingNode
    assertions: list[PromptfooAssertion]
    is_complete: bool
    files: dict[str, tuple[str, Location]]  # by variable name


class CaseBuilder:
    def __init__(self, reader: Reader, has_unknown_defaults: bool) -> None:
        self.reader, self.suite = reader, reader.suite
        self.has_unknown_defaults = has_unknown_defaults
        self.defaults: tuple[MappingNode, ...] = ()
        self.default_assertions: list[PromptfooAssertion] = []
        self.default_files: dict[str, tuple[str, Location]] = {}
        self.validated_files: set[Location] = set()
        self.default_options: dict[str, Any] = {}
        self.has_filters = any("prompts" in provider.options for provider in self.suite.providers)

    def load_defaults(self, configs: list[tuple[MappingNode, str]]) -> None:
        """Load `defaultTest` from each (config, base directory). One given as a path overrides all the others."""
        with_path = [(config, directory) for config, directory in configs if isinstance(config.get("defaultTest"), str)]
        for config, directory in with_path[-1:] or configs:
            try:
                node = self._read_default_test(config, directory)
            except SkippedReferenceError:
                self.has_unknown_defaults = True
                continue
            if node is not None:
                layer = self.create_layer(node)
                validate_filters(self.reader, node)
                self.defaults = (layer.node, *self.defaults)
                self.default_assertions += layer.assertions
                self.default_files |= layer.files
                self.default_options.update(node["options"] if isinstance(node.get("options"), MappingNode) else {})
                self.has_unknown_defaults |= not layer.is_complete
                self.has_filters |= "providers" in node or "prompts" in node
        self.suite.defaults = list(self.defaults)

    def add_tests(self, config: MappingNode) -> list[int]:
        """Return the indexes of its tests in `suite.cases`. A test that an earlier call added is not added again."""
        tests, cases, indexes = read_tests(self.reader, config), self.suite.cases, []
        known = {case.key: index for index, case in enumerate(cases)}
        enforce_case_limit(self.reader, len(tests), self.suite.path)
        for test in tests:
            if validate_test(self.reader, test.node, test.row_number):
                if "providers" in test.node or "prompts" in test.node:
                    validate_filters(self.reader, test.node)
                self.add_case(test, self.create_layer(test.node, test.directory), None)
                indexes.append(known.get(cases.pop().key, 0) if known and cases[-1].key in known else len(cases) - 1)
        return indexes

    def add_implicit_test(self, config: MappingNode) -> None:
        """If a source was not read, the implicit test represents its tests, so that `defaultTest` is still checked."""
        node = create_mapping(config.source, -1, 1, 1, [])
        self.add_case(TestDefinition(node, 0), Layer(node, [], not self.suite.problems.unread, {}), None)

    def create_layer(self, node: MappingNode, directory: str | None = None, *, strict: bool = True) -> Layer:
        if isinstance(node.get("vars"), (str, list)):
            node = load_vars_files(self.reader, node, directory)
        options = node.get("options")
        if options and isinstance(options, MappingNode) and str(options.get("transform")).startswith("file://"):
            link_file(self.reader, options["transform"], options.get_location("transform"))
        if "provider" in node and (provider := parse_provider(node["provider"], node.get_location("provider"))):
            link_provider_script(self.reader, provider)
        if "assertScoringFunction" in node:
            node = validate_scoring_function(self.reader, node)
        nodes, is_complete = validate_assertions(self.reader, node, strict)
        has_unknown_options = options is UNKNOWN or (
            isinstance(options, dict) and UNKNOWN in map(options.get, _GRADING_OPTIONS)
        )
        is_complete = is_complete and not has_unknown_options and node.get("threshold") is not UNKNOWN
        return Layer(
            node, [PromptfooAssertion(item) for item in nodes], is_complete, find_file_variables(self.reader, node)
        )

    def add_case(self, test: TestDefinition, own: Layer, entry: Layer | None) -> None:
        node, assertions, is_complete, files = own.node, own.assertions, own.is_complete, own.files
        layers: tuple[MappingNode, ...] = (node,)
        if entry is not None:
            layers, assertions, is_complete = (
                (node, entry.node),
                entry.assertions + assertions,
                is_complete and entry.is_complete,
            )
            files = entry.files | files
        is_incomplete = self.has_unknown_defaults or not is_complete
        case = PromptfooCase(
            layers + self.defaults, len(layers), test.line, test.row_number, assertions, 0, self.default_options,
            is_incomplete or self.suite.has_hooks, is_incomplete,
        )  # fmt: skip
        inherits_assertions = True
        if entry is not None or node.get("options"):
            case.options = case.merge_layers("options", len(case.layers))
            options = case.options if entry is not None else case.merge_layers("options", 1)
            inherits_assertions = options.get("disableDefaultAsserts") is not True
        if case.options and "storeOutputAs" in case.options:
            self.suite.stored_variables.add(str(case.options["storeOutputAs"]))
            self.suite.has_unknown_variables |= not isinstance(case.options["storeOutputAs"], str)
        if inherits_assertions and self.default_assertions:
            case.assertions, case.inherited_count = self.default_assertions + assertions, len(self.default_assertions)
        if self.has_filters or entry is not None or "providers" in node or "prompts" in node:
            case.skipped_by = find_skipping_filter(self.suite, case)
        if self.suite.invalid_variable_files and has_invalid_variable_file(self.suite, case):
            case.has_hidden_assertions = True  # its row is an error, whatever its assertions are
        if files or self.default_files:
            self._validate_variable_files(case, self.default_files | files)
        self.suite.cases.append(case)

    def _validate_variable_files(self, case: PromptfooCase, files: dict[str, tuple[str, Location]]) -> None:
        variables = case.variables
        for name, (reference, location) in files.items():
            if variables[name] != reference:
                continue
            with suppress(SkippedReferenceError):
                if case.options.get("disableVarExpansion"):  # then a missing file is an error row, not a load error
                    case.has_hidden_assertions |= not self.reader.has_file(
                        self.reader.resolve_path(reference, location)
                    )
                elif location not in self.validated_files:
                    self.validated_files.add(location)
                    validate_variable_file(self.reader, reference, location)

    def _read_default_test(self, config: MappingNode, directory: str) -> MappingNode | None:
        value, location = config.get("defaultTest"), config.get_location("defaultTest")
        if isinstance(value, str) and value:
            path = self.reader.resolve_path(value, location, directory)
            document = self.reader.parse_file(parse_yaml, path, value, location)
            value = document if value.startswith("file://") else inline_files(self.reader, document)
            location = Location.at(path, getattr(value, "line", 1))
        if value is UNKNOWN:
            raise SkippedReferenceError
        if isinstance(value, SequenceNode) and value:
            message = Message("`defaultTest` is a list, so promptfoo takes nothing from it.")
            diagnostic = Diagnostic(
                location, "defaultTest", message, Message("Make it a mapping, with the assertions under `assert:`.")
            )
            self.suite.problems.ignored_keys.append(IgnoredKey(diagnostic, True))
        return value if isinstance(value, MappingNode) else None
