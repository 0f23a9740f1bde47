"""Parses the commands that execute Python suites."""

from collections.abc import Container, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from msgspec import Struct

from goesred.frameworks.python.discovery import LIBRARY_NAMES, get_file_name, is_braintrust_file
from goesred.languages.partial_text import is_constant, resolve_path
from goesred.model.runs import CiCommand, Run
from goesred.patterns import compile_lazily
from goesred.repository.tree import Tree

type Runner = Literal["pytest", "python", "braintrust", "bt", "wrapper"]

_PYTHON = compile_lazily(r"python[\d.]*")
_WRAPPERS = {"tox", "nox", "unittest"}  # they may run any test
_COVERAGE_VALUE_OPTIONS = ("--source", "--include", "--omit", "--rcfile", "--data-file", "--context", "--concurrency")
_PYTHON_VALUE_OPTIONS = {"-W", "-X"}
_DEEPEVAL_VALUE_OPTIONS = {"-id", "--identifier", "--num-processes", "-r", "--repeat", "-d", "--display"}
_DEEPEVAL_FLAGS = {"-c", "-o", "-W"}  # in pytest these take a value
_EVALUATION = compile_lazily(rb"\b(?:a?evaluate\w*|Eval|EvalAsync|assert_test|evals_iterator|def test\w*)\(")
_RESULT_FILE = compile_lazily(rb"""["']([\w./-]{1,200}\.(?:jsonl?|csv|txt|xml|md|ya?ml))["']""")
_RESULT_OPTION = compile_lazily(r"--(?:junit-?xml|json-report-file|report-log|output|out)(?:=(.+))?")


class Options(Struct, frozen=True):
    runner: Runner
    arguments: tuple[str, ...]


def parse_run(tree: Tree, command: CiCommand) -> Run | None:
    options = _parse_action(command) if command.inputs is not None else _parse_program(command.arguments)
    if options is None:
        return None
    runner, arguments = options.runner, options.arguments
    words = arguments[:1] if runner == "python" else [item for item in arguments if not item.startswith("-")]
    directory = command.directory
    if command.inputs and (root := command.inputs.get("root")):
        directory = resolve_path(directory, root.value) if root.value else None
    paths = [*expand_path(tree, directory, word.partition("::")[0]) for word in words]
    if runner in ("braintrust", "bt"):
        paths = paths or ([] if directory is None else [directory])
        paths = [
            *([path] if path in tree.entries else filter(is_braintrust_file, tree.list_paths(path))) for path in paths
        ]
    elif runner == "python":  # any other program is left to the tracer: it may check results, or start pytest
        paths = [path for path in paths if _is_eval_source(tree.read_or_none(path) or b"")]
    else:
        paths.append("")  # the configuration decides, so `load_suite` selects
    output_paths = [*_find_written_paths(tree, path) for path in paths] if runner not in ("pytest", "wrapper") else []
    for argument, following in zip(arguments, (*arguments[1:], ""), strict=False):
        if match := _RESULT_OPTION.fullmatch(argument):
            output_paths.append(match[1] or following)
    return Run(command, "python", tuple(paths), options, output_paths=tuple(output_paths)) if paths else None


def expand_path(tree: Tree, directory: str | None, word: str) -> list[str]:
    """Return the files and directories of `tree` that the shell word names."""
    path = resolve_path(directory, word)
    if path is None:
        return []
    if "*" not in path:
        return [path] if path in tree.entries or tree.is_directory(path) else []
    parent, _, name_prefix = path.partition("*")[0].rpartition("/")
    depth, patterns = path.count("/") + 1, (path, path.replace("**/", ""))
    prefixes = (
        item if "**" in path else "/".join(item.split("/")[:depth]) for item in tree.list_paths(parent, name_prefix)
    )
    return sorted({item for item in prefixes if any(fnmatchcase(item, pattern) for pattern in patterns)})


def _parse_action(command: CiCommand) -> Options | None:
    if command.arguments != ("braintrustdata/eval-action",):
        return None
    paths = command.inputs and command.inputs.get("paths")
    return Options("braintrust", tuple((paths.value or "").split()) if paths else ())


def _parse_program(words: Sequence[str]) -> Options | None:
    program, arguments = get_file_name(words[0]), tuple(words[1:])
    match program, arguments:
        case "pytest" | "py.test", _:
            return Options("pytest", arguments)
        case "deepeval", ["test", "run", *rest]:
            return Options("pytest", _convert_deepeval_arguments(rest))
        case "braintrust" | "bt", ["eval", *rest]:
            return Options("bt" if program == "bt" else "braintrust", tuple(rest))
        case "hatch", ["test", *rest]:
            return Options("wrapper", tuple(rest))
        case "coverage", ["run", *rest]:
            return _parse_interpreter_arguments(rest, _COVERAGE_VALUE_OPTIONS)
    if program in _WRAPPERS:
        return Options("wrapper", arguments)
    if _PYTHON.fullmatch(program):
        return _parse_interpreter_arguments(arguments)
    return Options("python", tuple(words)) if program.endswith(".py") else None


def _parse_interpreter_arguments(
    arguments: Sequence[str], value_options: Container[str] = _PYTHON_VALUE_OPTIONS
) -> Options | None:
    for index, argument in enumerate(arguments):
        rest = arguments[index + 1 :]
        if argument == "-c" or (argument == "-m" and not rest):
            break
        if argument == "-m":
            return _parse_program(rest) or Options("python", (rest[0].replace(".", "/") + ".py", *rest[1:]))
        if not argument.startswith("-") and (index == 0 or arguments[index - 1] not in value_options):
            return Options("python" if is_constant(argument) else "wrapper", (argument, *rest))
    return None


def _convert_deepeval_arguments(arguments: Sequence[str]) -> tuple[str, ...]:
    """Return the arguments that `deepeval test run` passes to pytest."""
    converted, words = [], iter(arguments)
    for word in words:
        if word in _DEEPEVAL_VALUE_OPTIONS:
            next(words, None)
        elif word not in _DEEPEVAL_FLAGS:
            converted += ["-m", *word.split("=", 1)[1:]] if word.partition("=")[0] == "--mark" else [word]
    return tuple(converted)


def _is_eval_source(data: bytes) -> bool:
    return any(name.encode() in data for name in LIBRARY_NAMES) and _EVALUATION.search(data) is not None


def _find_written_paths(tree: Tree, path: str) -> list[str]:
    """Return the data files that the script at `path` names. Discovery has fetched it if it is an eval script."""
    entry = tree.entries.get(path)
    data = tree.read_or_none(path) if entry and tree.store.is_cached(entry) else None
    return [name.decode() for name in _RESULT_FILE.findall(data or b"")]
