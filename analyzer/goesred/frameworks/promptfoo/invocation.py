"""The command lines and environments with which a config is run, as far as they affect what it loads."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec import Struct

from goesred.formats import MappingNode
from goesred.formats.values import Source, create_mapping
from goesred.frameworks.promptfoo.reader import Reader, SkippedReferenceError
from goesred.frameworks.promptfoo.runs import EvalOptions
from goesred.frameworks.promptfoo.settings import EXIT_CODE, PASS_RATE, parse_dotenv
from goesred.languages.js_values import to_js_string
from goesred.languages.partial_text import is_constant, resolve_path
from goesred.languages.template.renderer import UNKNOWN
from goesred.location import Location
from goesred.model.runs import Run, Setting

type Settings = dict[str, Setting]


class Invocation(Struct, frozen=True):
    runs: tuple[tuple[Run, EvalOptions], ...]  # those of workflows; if there is none, those of package scripts
    directories: tuple[str, ...]  # the working directories, most likely first
    configs: tuple[str, ...]  # all the `-c` files of the run
    has_other_combinations: bool  # other runs combine it with other configs

    @property
    def supplies_tests(self) -> bool:
        return any(options.tests or options.vars_file or options.has_assertions_file for _, options in self.runs)


def get_invocation(config: str, runs: Sequence[Run], *, from_root: bool) -> Invocation:
    own_runs = [
        (run, run.options) for run in runs if config in run.suite_paths and isinstance(run.options, EvalOptions)
    ]
    own_runs.sort(key=lambda item: (step := item[0].command.step) is None or step.trigger.state == "never")
    default_directories = ("",) if from_root else ("", posixpath.dirname(config))
    combinations = list(dict.fromkeys(run.suite_paths for run, _ in own_runs if len(run.suite_paths) > 1))
    return Invocation(
        tuple([item for item in own_runs if item[0].command.step] or own_runs),
        tuple(dict.fromkeys([options.directory or "" for _, options in own_runs] or default_directories)),
        combinations[0] if combinations else (config,),
        len(combinations) > 1,
    )


def read_settings(reader: Reader, configs: list[MappingNode], invocation: Invocation) -> list[Settings]:
    """Return the environment of a run without options, then that of each run. The loader uses the first run's."""
    dotenv_paths = [posixpath.join(directory, ".env") for directory in invocation.directories]
    defaults = _read_dotenv_files(reader, list(filter(reader.has_file, dotenv_paths))[-1:], "")
    from_env_paths: Settings = {}
    from_configs: Settings = {}
    for config in configs:
        options = config.get("commandLineOptions")
        env_paths = (options.get("envPath") if isinstance(options, MappingNode) else None) or []
        references = env_paths if isinstance(env_paths, list) else [env_paths]
        from_env_paths |= _read_dotenv_files(reader, list(map(str, references)), reader.base_directory)
        if isinstance(env := config.get("env"), MappingNode):
            from_configs |= {name: Setting(to_js_string(value), env.get_location(name)) for name, value in env.items()}

    environments = [defaults | from_env_paths | from_configs]
    for run, options in invocation.runs:
        # In ascending precedence. The action resets an exit code of 0.
        settings = _read_dotenv_files(reader, [".env"], options.directory or "")
        settings |= {
            name: setting
            for name, setting in run.command.environment.items()
            if not (options.is_action and name == EXIT_CODE)
            and (run.command.step or name not in (EXIT_CODE, PASS_RATE))
        }
        paths = [path for each in options.env_files if (path := resolve_path(options.directory, each)) is not None]
        settings |= _read_dotenv_files(reader, paths, "") if options.env_files else from_env_paths
        environments.append(settings | from_configs)
    settings = environments[min(1, len(invocation.runs))]
    reader.env = {name: setting.value for name, setting in settings.items() if setting.value is not None}
    reader.suite.settings = {name: setting for name, setting in settings.items() if name.startswith("PROMPTFOO_")}
    return environments


def _read_dotenv_files(reader: Reader, references: Sequence[str], directory: str) -> Settings:
    location = Location.at(reader.suite.path)
    settings: Settings = {}
    for reference in references:
        with suppress(SkippedReferenceError):
            path = reader.resolve_path(reference, location, directory)
            if reader.has_file(path):
                settings |= parse_dotenv(path, reader.read_bytes(path, reference, location))
    return settings


def get_tests_path(reader: Reader, run: Run, options: EvalOptions) -> str | None:
    """Return the repository path or glob that replaces the config's `tests`; None if there is none that is known."""
    reference, directory = (
        (options.tests, options.directory) if options.tests else (options.vars_file, reader.base_directory)
    )
    if not reference or "://" in (reference := reference.removeprefix("file://")):
        return None
    path = resolve_path(directory, reference)
    # A missing file fails the run, unless an earlier step generates it.
    return path if path and (reader.has_file(path) or "*" in path) else None


def list_test_sources(
    reader: Reader, config: MappingNode, invocation: Invocation
) -> Iterator[tuple[str | None, MappingNode]]:
    """Yield each distinct result of `get_tests_path`, with a mapping whose `tests` is to be loaded for it."""
    runs_by_path = {get_tests_path(reader, run, options): run for run, options in reversed(invocation.runs)}
    if None in runs_by_path or not any(run.command.step for run in runs_by_path.values()):
        yield None, config
    for path, run in reversed(runs_by_path.items()):
        if path is not None:
            reference = posixpath.relpath(f"/{path}", f"/{reader.base_directory}")
            yield path, _create_node(run.command.location, {"tests": reference})


def create_variables_layers(invocation: Invocation) -> tuple[MappingNode, ...]:
    """Return a `defaultTest` layer for the `--var` options, if any. A value on which the runs differ is unknown."""
    by_run = [dict(text.partition("=")[::2] for text in options.variables) for _, options in invocation.runs]
    variables = {}
    for name in {name: None for values in by_run for name in values}:
        value, *others = {values.get(name) for values in by_run}
        variables[name] = value if value is not None and not others and is_constant(value) else UNKNOWN
    if not variables:
        return ()
    location = invocation.runs[0][0].command.location
    return (_create_node(location, {"vars": _create_node(location, variables)}),)


def _create_node(location: Location, items: Mapping[str, object]) -> MappingNode:
    node = create_mapping(Source(location.file, ""), 0, location.line, location.line, [location.line] * len(items))
    node.update(items)
    return node
