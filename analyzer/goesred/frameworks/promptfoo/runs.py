"""Recognises `promptfoo eval` and promptfoo-action, and parses their options."""

import posixpath
from collections.abc import Iterator, Sequence

from msgspec import Struct

from goesred.frameworks.promptfoo.settings import DEFAULT_EXIT_CODE, EXIT_CODE, parse_exit_code
from goesred.languages.partial_text import UNKNOWN_TEXT, resolve_path
from goesred.limits import LimitExceededError
from goesred.model.runs import CiCommand, Run, Setting
from goesred.patterns import compile_lazily
from goesred.repository.globs import expand_glob, is_glob
from goesred.repository.tree import Tree

NAME = "promptfoo"

_PROGRAM = compile_lazily(r"(?:.*/)?promptfoo(?:@.*)?")
_DEFAULT_CONFIGS = [
    f"promptfooconfig.{extension}" for extension in ("yaml", "yml", "json", "cjs", "cts", "js", "mjs", "mts", "ts")
]
_LONG_NAMES = {
    "-c": "--config", "-o": "--output", "-t": "--tests", "-v": "--vars", "-a": "--assertions", "-h": "--help",
    "-n": "--filter-first-n", "--env-path": "--env-file", "--filter-targets": "--filter-providers",
}  # fmt: skip


class EvalOptions(Struct, frozen=True):
    """What a run loads and selects. A value that is not constant contains `UNKNOWN_TEXT`."""

    directory: str | None
    tests: str | None = None  # relative to `directory`
    vars_file: str | None = None  # like `tests`, but relative to the config
    has_assertions_file: bool = False
    variables: tuple[str, ...] = ()  # `name=value`
    env_files: tuple[str, ...] = ()
    metadata_filters: tuple[str, ...] = ()
    filters: frozendict[str, str] = frozendict()  # the other `--filter-*` options
    selects_failures: bool = False  # it only repeats the cases that failed in committed results
    is_action: bool = False
    action_threshold: Setting | None = None  # the input `fail-on-threshold`
    is_repeated: bool = False  # the input `repeat-min-pass`, which has a threshold of its own


def parse_run(tree: Tree, command: CiCommand) -> Run | None:
    if command.inputs is not None:
        return (
            _parse_action(tree, command, command.inputs)
            if command.arguments == ("promptfoo/promptfoo-action",)
            else None
        )
    if not _PROGRAM.fullmatch(command.arguments[0]) or (values := _parse_arguments(command.arguments[1:])) is None:
        return None

    def get_last(name: str) -> str | None:
        return values[name][-1] if values.get(name) else None

    options = EvalOptions(
        command.directory,
        get_last("--tests"),
        get_last("--vars"),
        "--assertions" in values,
        tuple(values.get("--var", ())),
        _split_paths(values.get("--env-file", ())),
        tuple(values.get("--filter-metadata", ())),
        frozendict(
            (name, value)
            for name in (
                "--filter-pattern",
                "--filter-range",
                "--filter-first-n",
                "--filter-sample",
                "--filter-providers",
            )
            if (value := get_last(name)) is not None
        ),
        any(
            resolve_path(command.directory, get_last(name) or "") in tree.entries
            for name in ("--filter-failing", "--filter-failing-only", "--filter-errors-only")
        ),
    )
    # An unknown argument directly after `eval` may be `-c`.
    references = values.get("--config") or ([UNKNOWN_TEXT] if values[""] else ["."])
    setting = command.environment.get(EXIT_CODE)
    exit_code = (setting and parse_exit_code(setting.value)) or DEFAULT_EXIT_CODE
    output_paths = tuple(values.get("--output", ()))
    return Run(
        command,
        NAME,
        _find_configs(tree, command.directory, references),
        options,
        exit_code,
        output_paths,
        is_eval=True,
    )


def _parse_arguments(arguments: Sequence[str]) -> dict[str, list[str]] | None:
    """Return the values of each option by its long name, or None unless the subcommand is `eval`."""
    values: dict[str, list[str]] = {"": []}
    current, has_subcommand = values[""], False
    for word in arguments:
        if word.startswith("-") and not word[1:2].isdigit():
            name, _, value = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
            current = values.setdefault(_LONG_NAMES.get(name, name), [])
            current += [value] if value else []
        elif word == "eval" and not has_subcommand:
            current, has_subcommand = values[""], True
        elif has_subcommand or current is values.get("--env-file"):
            # Only `--config` and `--output` take several values. The others are unknown options, if anything.
            current.append(word)
            current = current if any(current is values.get(name) for name in ("--config", "--output")) else values[""]
        else:
            return None
    for name in ("--config", "--output"):
        values[name] = values.get(name, [])[:1] + [word for word in values.get(name, [])[1:] if word != UNKNOWN_TEXT]
    is_eval = has_subcommand and "--help" not in values and values[""][:1] != ["setup"]
    return values if is_eval else None


def _parse_action(tree: Tree, command: CiCommand, inputs: frozendict[str, Setting]) -> Run:
    def get_input(name: str) -> str:
        value = inputs[name].value if name in inputs else ""
        return UNKNOWN_TEXT if value is None else value

    directory = resolve_path("", get_input("working-directory"))
    options = EvalOptions(
        directory,
        env_files=_split_paths([get_input("env-files")]),
        is_action=True,
        action_threshold=inputs["fail-on-threshold"] if get_input("fail-on-threshold") else None,
        is_repeated=bool(get_input("repeat-min-pass")),
    )
    return Run(command, NAME, _find_configs(tree, directory, [get_input("config")]), options, is_eval=True)


def _split_paths(values: Sequence[str]) -> tuple[str, ...]:
    return tuple(path for value in values for each in value.split(",") if (path := each.strip()))


def _find_configs(tree: Tree, directory: str | None, references: Sequence[str]) -> tuple[str, ...]:
    """Return no config unless every reference is resolved."""
    matches = [list(_match_configs(tree, resolve_path(directory, reference))) for reference in references]
    return tuple(dict.fromkeys(path for paths in matches for path in paths)) if all(matches) else ()


def _match_configs(tree: Tree, path: str | None) -> Iterator[str]:
    if path is None:
        return
    if path in tree.entries:
        yield path
    elif is_glob(path):
        try:
            yield from expand_glob(tree, "", path)[0]
        except LimitExceededError:
            return
    else:
        yield from [default for name in _DEFAULT_CONFIGS if (default := posixpath.join(path, name)) in tree.entries][:1]
