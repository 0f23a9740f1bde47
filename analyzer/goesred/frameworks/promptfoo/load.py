"""Loads one config, as `promptfoo eval -c CONFIG` would."""

import posixpath
from contextlib import suppress
from typing import Any

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.case_builder import CaseBuilder
from goesred.frameworks.promptfoo.command_line_options import validate_command_line_options
from goesred.frameworks.promptfoo.config_file import read_config
from goesred.frameworks.promptfoo.coverage import record_coverage
from goesred.frameworks.promptfoo.ignored_keys.cases import find_default_ignored_keys
from goesred.frameworks.promptfoo.ignored_keys.config import find_config_ignored_keys
from goesred.frameworks.promptfoo.invocation import (
    Invocation,
    create_variables_layers,
    get_invocation,
    list_test_sources,
    read_settings,
)
from goesred.frameworks.promptfoo.models import find_suite_models
from goesred.frameworks.promptfoo.prompts import read_prompts
from goesred.frameworks.promptfoo.providers import read_providers
from goesred.frameworks.promptfoo.reader import Reader, SkippedReferenceError
from goesred.frameworks.promptfoo.scenarios import add_scenarios
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.frameworks.promptfoo.validation import is_missing_script
from goesred.languages.template.renderer import UNKNOWN, find_rendered_variables
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.framework import LoadRequest


def load_suite(request: LoadRequest) -> PromptfooSuite:
    suite = PromptfooSuite(request.path, request.dependencies)
    invocation = get_invocation(request.path, request.runs, from_root=request.is_explicit)
    reader = Reader(request, suite, invocation.directories)
    _read_suite(reader, invocation)
    if not reader.needs_cases:
        return PromptfooSuite(suite.path, suite.dependencies, refusal=suite.refusal, coverage=suite.coverage)
    if suite.config is not None:
        _summarize_config(suite, suite.config)
    if suite.path in reader.partial_paths:
        # The part after the syntax error may define whatever else appears to be missing.
        suite.is_parsed, suite.problems.missing_input, suite.problems.never_run = False, None, []
        del suite.problems.load_errors[1:]
        for case in suite.cases:
            case.skipped_by = None
    return suite


def _summarize_config(suite: PromptfooSuite, config: MappingNode) -> None:
    """Fill in the framework-neutral fields of `suite`."""
    suite.is_parsed = True
    suite.tests_location = config.get_location("tests") if config else None
    suite.defaults_location = suite.defaults[0].location if suite.defaults else None
    suite.prompt_variables = {*find_rendered_variables(prompt.text) for prompt in suite.prompts if prompt.text}
    suite.models = find_suite_models(suite, config)
    problems = suite.problems
    problems.ignored_keys += [*find_config_ignored_keys(suite), *find_default_ignored_keys(suite)]
    if suite.lacks_providers or not suite.prompts:
        problems.missing_input = Message("it names no provider" if suite.lacks_providers else "it has no prompt")


def _read_suite(reader: Reader, invocation: Invocation) -> None:
    suite = reader.suite
    try:
        config = suite.config = read_config(reader, suite.path)
        reader.base_directory = _get_base_directory(reader, config)
    except SkippedReferenceError:
        record_coverage(reader, invocation, read_settings(reader, [], invocation), {})
        return
    configs = []
    for path in invocation.configs:
        with suppress(SkippedReferenceError):
            other = config if path == suite.path else read_config(reader, path)
            configs.append((other, _get_base_directory(reader, other)))
    environments = read_settings(reader, [other for other, _ in configs], invocation)
    validate_command_line_options(reader, config)
    for other, directory in configs:
        suite.providers += read_providers(reader, other)
        suite.prompts += read_prompts(reader, other, directory)
        _read_hooks(reader, other)
    suite.environment_names = reader.env.keys()
    suite.lacks_providers = not suite.providers
    suite.has_provider_transform = any(provider.options.get("transform") for provider in suite.providers)

    is_incomplete = len(configs) < len(invocation.configs) or bool(reader.partial_paths)
    has_computed_hooks = any(item.subject == "extensions" for item in suite.problems.unread)
    builder = CaseBuilder(reader, invocation.has_other_combinations or is_incomplete or has_computed_hooks)
    builder.load_defaults(configs)
    builder.defaults = create_variables_layers(invocation) + builder.defaults
    indexes_by_source = {
        source: builder.add_tests(owner) for source, owner in list_test_sources(reader, config, invocation)
    }
    if not reader.needs_cases:
        builder.add_implicit_test(config)  # records the files that the variables of `defaultTest` name
    if "scenarios" in config:
        add_scenarios(builder, config)
    elif not suite.cases and len(configs) == 1 and not is_incomplete:
        builder.add_implicit_test(config)
        if config.get("tests") == [] and config.get("prompts") and not (suite.defaults or config.get("redteam")):
            message = Message("`tests` is empty, so promptfoo checks nothing and reports a pass.")
            suite.problems.never_run.append(
                Diagnostic(config.get_location("tests"), "tests", message, Message("Add a test."))
            )
    if invocation.supplies_tests:
        suite.problems.never_run.clear()
    record_coverage(reader, invocation, environments, indexes_by_source if reader.needs_cases else {})


def _get_base_directory(reader: Reader, config: MappingNode) -> str:
    directory = posixpath.dirname(config.source.path)
    base = config.get("basePath")
    return reader.resolve_path(base, config.get_location("basePath"), directory) if isinstance(base, str) else directory


def _read_hooks(reader: Reader, config: MappingNode) -> None:
    hooks, location = config.get("extensions"), config.get_location("extensions")
    items: list[Any] = hooks if isinstance(hooks, list) else [hooks] if hooks is UNKNOWN else []
    for hook in items:
        is_script = isinstance(hook, str) and not is_missing_script(reader, hook, location)
        if is_script and not hook.endswith((":afterEach", ":afterAll")):
            reader.report_unread(hook, location, "it is a hook that can change the tests")
            reader.suite.has_hooks = True
        reader.suite.has_hooks |= hook is UNKNOWN
