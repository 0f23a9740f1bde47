"""What each run enforces of a config: the cases that its filters select, and the settings that decide its exit code."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.invocation import Invocation, Settings, get_tests_path
from goesred.frameworks.promptfoo.providers import get_provider_names
from goesred.frameworks.promptfoo.reader import Reader
from goesred.frameworks.promptfoo.runs import EvalOptions
from goesred.frameworks.promptfoo.settings import (
    EXIT_CODE,
    PASS_RATE,
    check_exit_code,
    check_pass_rate,
    parse_exit_code,
    parse_pass_rate,
)
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.languages.js_values import to_js_string
from goesred.languages.partial_text import is_constant, resolve_path
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import Coverage, Run, describe_unknown_gate
lazy from goesred.languages.regex import search_pattern

_CONFIG_FILTERS = {
    ("evaluateOptions", "filterRange"): "--filter-range",
    ("commandLineOptions", "filterRange"): "--filter-range",
    ("commandLineOptions", "filterSample"): "--filter-sample",
}


def record_coverage(
    reader: Reader,
    invocation: Invocation,
    environments: Sequence[Settings],
    indexes_by_source: Mapping[str | None, list[int]],
) -> None:
    """`environments` comes from `read_settings`, and the keys of `indexes_by_source` from `get_tests_path`."""
    suite = reader.suite
    plain_options = EvalOptions("")
    plain = _evaluate_exit_code(None, plain_options, environments[0])
    suite.coverage.append(_apply_filters(suite, plain, plain_options, indexes_by_source, None))
    for (run, options), settings in zip(invocation.runs, environments[1:], strict=True):
        if run.command.step:
            source = get_tests_path(reader, run, options)
            coverage = _apply_filters(
                suite, _evaluate_exit_code(run, options, settings), options, indexes_by_source, source
            )
            has_unknown_tests = options.selects_failures or ((options.tests or options.vars_file) and source is None)
            if has_unknown_tests or not is_constant("".join((*options.metadata_filters, *options.filters.values()))):
                reason = describe_unknown_gate(run.command.location, "it is not known which tests the run selects")
                coverage = replace(coverage, unknown_reason=reason)
            suite.coverage.append(coverage)
    # A setting of the suite does no harm if every run overrides it or checks the results afterwards.
    effective = [
        *coverage.suppressions
        for coverage in suite.coverage[1:] or [plain]
        if not (coverage.run and coverage.run.propagation.has_results_check)
    ]
    suite.problems.open_gates = [reason for reason in plain.suppressions if reason in effective]


def _evaluate_exit_code(run: Run | None, options: EvalOptions, settings: Settings) -> Coverage:
    thresholds = [(PASS_RATE, settings[PASS_RATE])] if PASS_RATE in settings else []
    exit_code = settings.get(EXIT_CODE)
    if run and options.is_action:
        # The action checks its input and its own environment against the results, so the highest rate decides.
        env_paths = {resolve_path(options.directory, path) for path in options.env_files}
        is_from_env_file = PASS_RATE in settings and settings[PASS_RATE].location.file in env_paths
        environment = settings if is_from_env_file else run.command.environment
        checked = [("fail-on-threshold", options.action_threshold), (PASS_RATE, environment.get(PASS_RATE))]
        if options.action_threshold or options.is_repeated:
            thresholds, exit_code = [], None
        thresholds += [(name, setting) for name, setting in checked if setting and not options.is_repeated]

    coverage = Coverage(run)
    rates = [(parse_pass_rate(setting.value), name, setting) for name, setting in thresholds]
    unknown = [(name, setting) for rate, name, setting in rates if rate is None]
    unknown += [(EXIT_CODE, exit_code)] if exit_code and parse_exit_code(exit_code.value) is None else []
    problems = [exit_code and check_exit_code(exit_code)]
    if unknown:
        name, setting = unknown[0]
        coverage = replace(
            coverage, unknown_reason=describe_unknown_gate(setting.location, f"`{name}` is not constant")
        )
    elif rates:
        rate, name, setting = max(rates, key=lambda item: item[0] or 0)
        coverage = replace(coverage, pass_rate=rate or 0, pass_rate_location=setting.location)
        problems.insert(0, check_pass_rate(name, setting))
    return replace(coverage, suppressions=tuple(filter(None, problems)))


def _apply_filters(
    suite: PromptfooSuite,
    coverage: Coverage,
    options: EvalOptions,
    indexes_by_source: Mapping[str | None, list[int]],
    source: str | None,
) -> Coverage:
    filters, location = dict(options.filters), coverage.run.command.location if coverage.run else None
    for (section, key), name in _CONFIG_FILTERS.items():
        values = (suite.config or MappingNode()).get(section)
        if isinstance(values, MappingNode) and key in values and name not in options.filters:
            filters[name] = str(values[key])
            location = location if options.filters and location else values.get_location(key)
    if location is None or not (filters or options.metadata_filters or len(indexes_by_source) > 1):
        return coverage
    listed = {*indexes for indexes in indexes_by_source.values()}
    if not listed:
        return coverage
    if coverage.run and len(coverage.run.suite_paths) > 1:  # positions count the tests of all its configs
        filters = {name: value for name, value in filters.items() if name in ("--filter-pattern", "--filter-providers")}
    selected = _select_tests(suite, indexes_by_source.get(source, sorted(listed)), options.metadata_filters, filters)
    selected += [index for index in range(len(suite.cases)) if index not in listed]  # from scenarios
    pattern = filters.get("--filter-providers", "")
    if (
        pattern
        and suite.providers
        and not any(_may_match(pattern, get_provider_names(each)) for each in suite.providers)
    ):
        selected = []
    coverage = replace(coverage, case_indexes=frozenset(selected), selection_location=location)
    if selected or suite.problems.unread or suite.problems.load_errors or not (filters or options.metadata_filters):
        return coverage
    return replace(coverage, suppressions=(_describe_empty_selection(location), *coverage.suppressions))


def _select_tests(
    suite: PromptfooSuite, indexes: list[int], metadata_filters: Sequence[str], filters: Mapping[str, str]
) -> list[int]:
    """Apply the filters in promptfoo's order. One that cannot be evaluated selects every test."""
    for key, _, values in (text.partition("=") for text in metadata_filters if is_constant(text)):
        indexes = [index for index in indexes if _has_metadata(suite.cases[index].node, key, values.split(","))]
    if pattern := filters.get("--filter-pattern"):
        descriptions = {index: suite.cases[index].description for index in indexes}
        indexes = [index for index, text in descriptions.items() if text and _may_match(pattern, [text])]
    if bounds := re.fullmatch(r"(\d{0,9}):(\d{0,9})", filters.get("--filter-range", "").strip()):
        indexes = indexes[int(bounds[1] or 0) : int(bounds[2]) if bounds[2] else None]
    for name in ("--filter-first-n", "--filter-sample"):  # the first N represent a random N
        if re.fullmatch(r"[1-9]\d{0,8}", filters.get(name, "")):
            indexes = indexes[: int(filters[name])]
    return indexes


def _has_metadata(test: MappingNode, key: str, substrings: Sequence[str]) -> bool:
    metadata = test.get("metadata")
    value = metadata.get(key) if isinstance(metadata, dict) else None
    texts = [] if value is None else map(to_js_string, value if isinstance(value, list) else [value])
    return any(text is None or substring in text for text in texts for substring in substrings)


def _may_match(pattern: str, texts: Sequence[str] | None) -> bool:
    return (
        texts is None or not is_constant(pattern) or any(search_pattern(pattern, text) is not False for text in texts)
    )


def _describe_empty_selection(location: Location) -> Diagnostic:
    message = Message("The filter selects no test, and promptfoo exits with 0 when it runs none.")
    return Diagnostic(location, "empty-filter", message, Message("Correct the filter; it is case-sensitive."))
