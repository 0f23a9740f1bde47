"""Decides which cases of a suite a pytest command line selects."""

import ast
import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct, field

from goesred.frameworks.python.cases import PythonCase, PythonSuite
from goesred.frameworks.python.commands import Options, expand_path
from goesred.frameworks.python.discovery import get_file_name
from goesred.frameworks.python.project import Project
from goesred.frameworks.python.settings import Settings, find_settings
from goesred.languages.partial_text import UNKNOWN_TEXT, is_constant, resolve_path
from goesred.model.runs import Coverage, Run, describe_unknown_gate
from goesred.patterns import compile_lazily

_SELECTING_OPTIONS = {"-k", "-m", "--ignore", "--ignore-glob", "--deselect"}
_VALUE_OPTIONS = {
    "-c", "-o", "-p", "-r", "-n", "-W", "--config-file", "--override-ini", "--rootdir", "--confcutdir", "--basetemp",
    "--cov", "--cov-config", "--cov-report", "--junitxml", "--junit-xml", "--html", "--log-file",
}  # fmt: skip
_FLAGS = {"--verbose", "--quiet", "--exitfirst", "--no-header", "--strict-markers", "--disable-warnings"}
_NO_RUN_OPTIONS = {"--collect-only", "--co", "--version", "--help", "-h", "--fixtures", "--markers", "--setup-only"}
_LEADING_FLAGS = compile_lazily(r"^-[lqsvx]+(?=[a-zA-Z])")  # as in `-vk`
_IDENTIFIER = compile_lazily(r"[\w:+.\[\]\\/-]+")


class _Selection(Struct):
    paths: list[str] = field(default_factory=list)  # as written, with any `::` suffix
    options: dict[str, list[str]] = field(default_factory=dict)


class _UnknownSelectionError(Exception):
    """The message is a clause in our own wording."""


def find_test_coverage(suite: PythonSuite, project: Project, run: Run) -> Coverage | None:
    """Return None if `run` executes no case of `suite`."""
    try:
        indexes = _select_cases(suite, project, run)
    except _UnknownSelectionError as error:
        return Coverage(run, unknown_reason=describe_unknown_gate(run.command.location, str(error)))
    return None if indexes == frozenset() else Coverage(run, indexes, run.command.location)


def _select_cases(suite: PythonSuite, project: Project, run: Run) -> frozenset[int] | None:
    """Return None for all cases."""
    assert isinstance(run.options, Options)
    runner, arguments = run.options.runner, run.options.arguments
    directory, source = run.command.directory, suite.dependencies.sources.get(suite.path)
    if runner == "wrapper" or (
        runner == "python" and run.includes(suite.path) and source and "__main__" in source.text
    ):
        raise _UnknownSelectionError("the tests that this command runs cannot be determined")
    if runner != "pytest":
        return frozenset()
    if directory is None:
        raise _UnknownSelectionError("the working directory of this command is not constant")
    has_paths = bool(_parse_arguments(arguments, project, directory).paths)
    settings = find_settings(project, suite.path if has_paths else posixpath.join(directory, "_"))
    variable = run.command.environment.get("PYTEST_ADDOPTS")
    try:
        added = shlex.split(UNKNOWN_TEXT if variable.value is None else variable.value) if variable else []
    except ValueError:
        added = [UNKNOWN_TEXT]
    selection = _parse_arguments([*settings.addopts, *added, *arguments], project, directory)
    if not _NO_RUN_OPTIONS.isdisjoint(selection.options):
        return frozenset()
    node_ids = _find_node_ids(suite, project, selection, settings, directory)
    cases = [case for case in suite.cases if case.is_counted] or suite.cases
    if node_ids and "-m" in selection.options and _has_marking_hook(project, suite.path):
        raise _UnknownSelectionError("a hook in `conftest.py` may add the markers that `-m` selects")
    selected = frozenset(case.index for case in cases if _is_selected(case, node_ids, selection, directory))
    return None if node_ids and len(selected) == len(cases) else selected


def _parse_arguments(arguments: Sequence[str], project: Project, directory: str) -> _Selection:
    selection, words, previous = _Selection(), iter(arguments), ""
    for argument in words:
        word = _LEADING_FLAGS.sub("-", argument)
        name, separator, value = word.partition("=") if word.startswith("--") else (word[:2], word[2:], word[2:])
        if word.startswith("-"):
            if not separator and name in _SELECTING_OPTIONS | _VALUE_OPTIONS:
                value, word = next(words, ""), ""
            selection.options.setdefault(name, []).append(value)
        else:
            # After an option that a plugin may define, a word that names no file is its value.
            may_be_value = previous.startswith("--") and "=" not in previous and previous not in _FLAGS
            if not may_be_value or expand_path(project.tree, directory, word.partition("::")[0]):
                selection.paths.append(word)
        previous = word
    return selection


def _find_node_ids(
    suite: PythonSuite, project: Project, selection: _Selection, settings: Settings, directory: str
) -> list[str]:
    """Return the `::` suffixes with which `suite` is selected; an empty one selects all of it."""
    path, words = suite.path, selection.paths
    if not words:
        is_root = settings.location is not None and posixpath.dirname(settings.location.file) == directory
        words = [word for word in settings.testpaths if is_root and expand_path(project.tree, directory, word)] or ["."]
    ignored = [*expand_path(project.tree, directory, word) for word in selection.options.get("--ignore", ())]
    is_collected = (
        any(fnmatchcase(get_file_name(path), pattern) for pattern in settings.python_files)
        and not suite.is_ignored
        and not any(_contains_path(item, path) for item in ignored)
        and not any(
            fnmatchcase(path, posixpath.join(directory, item)) for item in selection.options.get("--ignore-glob", ())
        )
    )
    node_ids = []
    for name, _, suffix in (word.partition("::") for word in words):
        if any(
            item == path or (is_collected and _is_found_by_recursion(item, path, settings))
            for item in expand_path(project.tree, directory, name)
        ):
            node_ids.append(suffix)
    values = [*selection.options.get(name, ()) for name in _SELECTING_OPTIONS]
    if not all(map(is_constant, values if node_ids else words)) or not all(map(is_constant, node_ids)):
        raise _UnknownSelectionError("an argument that selects tests is not constant")
    if (
        not node_ids
        and not selection.options.keys().isdisjoint(("-c", "--config-file", "--pyargs"))
        and not selection.paths
    ):
        raise _UnknownSelectionError("another configuration file selects the tests")
    return node_ids


def _contains_path(parent: str, path: str) -> bool:
    return parent in ("", path) or path.startswith(f"{parent}/")


def _is_found_by_recursion(parent: str, path: str, settings: Settings) -> bool:
    names = path.removeprefix(parent).strip("/").split("/")[:-1]
    is_pruned = any(fnmatchcase(name, pattern) for name in names for pattern in settings.norecursedirs)
    return _contains_path(parent, path) and not is_pruned


def _has_marking_hook(project: Project, path: str) -> bool:
    return any(b"add_marker" in (project.read(conftest) or b"") for conftest in project.list_conftest_paths(path))


def _is_selected(case: PythonCase, node_ids: list[str], selection: _Selection, directory: str) -> bool:
    node_id = "::".join(case.node_names)
    if not any(not item or f"{node_id}::".startswith(f"{item.partition('[')[0]}::") for item in node_ids):
        return False
    deselected = (resolve_path(directory, item) for item in selection.options.get("--deselect", ()))
    if any(item and f"{case.suite_path}::{case.name}".startswith(item) for item in deselected):
        return False
    if not _evaluate_expression(selection.options.get("-m", [""])[-1], case.mark_names.__contains__):
        return False
    keywords, expression = (
        "\n".join([case.suite_path, case.name, *case.mark_names]).lower(),
        selection.options.get("-k", [""])[-1],
    )
    if _evaluate_expression(expression, lambda word: word.lower() in keywords):
        return True
    if case.has_unknown_id and _evaluate_expression(expression, lambda _: True):
        raise _UnknownSelectionError("`-k` may match the ids of parameters that are not literal")
    return False


def _evaluate_expression(expression: str, matches: Callable[[str], bool]) -> bool:
    """Evaluate the argument of `-k` or `-m`."""

    def evaluate(node: ast.expr) -> bool:
        match node:
            case ast.Constant(bool(value)):
                return value
            case ast.UnaryOp(ast.Not(), operand):
                return not evaluate(operand)
            case ast.BoolOp(operator, operands):
                return (all if isinstance(operator, ast.And) else any)(map(evaluate, operands))
        raise SyntaxError

    source = _IDENTIFIER.sub(
        lambda word: word[0] if word[0] in ("and", "or", "not") else str(matches(word[0])), expression
    )
    try:
        if not re.fullmatch(r"[\w\s()]*", source) or re.search(r"(?:True|False)\s*\(", source):
            raise SyntaxError
        return evaluate(ast.parse(" ".join(source.split()) or "True", mode="eval").body)
    except SyntaxError, MemoryError:
        raise _UnknownSelectionError("the expression of `-k` or `-m` cannot be evaluated") from None
