"""Classifies the programs that are not interpreted, by what their exit code can say about a run's results."""

import posixpath
import re

from msgspec.structs import replace

from goesred.gates.context import TraceContext
from goesred.gates.programs.packages import PACKAGE_MANAGERS, find_package_root
from goesred.gates.references import MAKEFILE_NAMES, SCRIPT_EXTENSIONS, list_module_paths
from goesred.gates.shell.frame import Invocation
from goesred.gates.shell.unread import add_unknown_outputs, execute_unread_code, find_input_taint, may_set_environment
from goesred.gates.state import State
from goesred.languages.partial_text import WORKSPACE, derive_unknown, is_constant, replace_unknown_parts, resolve_path
from goesred.messages import Message
from goesred.model.runs import describe_unknown_gate
from goesred.patterns import compile_lazily

# They print, move files, install or lint: they run no suite, and their exit code does not depend on its results.
_UTILITIES = {
    "head", "tail", "wc", "sort", "uniq", "cut", "tr", "sed", "ls", "date", "tar", "zip", "unzip", "gzip", "kill",
    "pkill", "bc", "git", "gh", "aws", "az", "gcloud", "gsutil", "curl", "wget", "pip", "pip3", "apt", "apt-get",
    "brew", "eslint", "prettier", "biome", "tsc", "ruff", "mypy", "yamllint", "shellcheck", "actionlint", "envsubst",
    "ln", "which", "type", "command", "hash", "du", "stat", "rsync", "base64", "column", "paste", "sha256sum",
    "printenv", "env",
}  # fmt: skip
_SETUP_SUBCOMMANDS = {"ci", "install", "i", "add", "sync", "cache", "config", "audit", "lint", "build", "format"}
_SETUP_PROGRAMS = (*PACKAGE_MANAGERS, "uv", "poetry", "pipx")
_TASK_RUNNERS = {"turbo", "nx", "lerna", "run-s", "run-p", "npm-run-all", "concurrently"}
INTERPRETER = compile_lazily(r"node|python[\d.]*|ruby")
# Inline code that ends the process, throws, runs a program, or loads code that could.
_FAILING_CODE = compile_lazily(
    r"\b(?:exit|exitCode|quit|throw|raise|assert|setFailed|reject|subprocess|system)\b|\bexec\."
    r"""|\b(?:require|import)\((?!\\?["'](?:node:)?(?:fs|path)\\?["']|[^)]{0,200}\.json)"""
    r"""|(?:^|[;"'])[ \t]*+(?:import|from) (?!(?:json|os|sys|pathlib|re)\b)""",
    re.MULTILINE,
)
_FAILING_JQ = compile_lazily(r"^-[a-zA-Z]*e|^--exit-status|\berror\b *(?:\(|$)|halt_error")


def execute_external_program(context: TraceContext, call: Invocation) -> list[State]:
    name, *arguments = call.arguments
    name = posixpath.basename(name)
    if INTERPRETER.fullmatch(name) and set(arguments[:1]) <= {"-", "-c", "-e", "-p", "--eval"}:
        return execute_inline_code(context, call, "\n".join([*arguments, call.frame.standard_input]))
    is_predicate = _is_predicate(name, arguments)
    if is_predicate is None and not _is_framework_utility(context, name, arguments):
        reason = describe_unknown_gate(
            call.location, Message(t"{replace_unknown_parts(' '.join(call.arguments[:3]), '…')} is not read")
        )
        return execute_unread_code(context, call, _read_sources(context, call), reason)
    if not (is_predicate or call.frame.is_condition or call.frame.captures_output):
        return [call.finish()]
    if [name, *arguments] == ["git", "rev-parse", "--show-toplevel"]:
        return [call.finish(0, WORKSPACE)]
    taint = find_input_taint(context, call, reads_environment=False)
    if (is_predicate and taint) or (call.frame.is_condition or (is_predicate and call.frame.ignores_errexit)):
        return call.finish_unknown(taint if is_predicate else "", derive_unknown(taint))
    return [call.finish(0, derive_unknown(taint))]


def execute_inline_code(context: TraceContext, call: Invocation, code: str) -> list[State]:
    if _FAILING_CODE.search(code):
        reason = describe_unknown_gate(call.location, "inline code is not read")
        source = f"{code}\n{context.files.read_reachable_text(code)}"  # with the modules that it loads
        return execute_unread_code(context, call, source, reason, is_inline=True, is_certain=True)
    taint = find_input_taint(context, call, reads_environment=True)
    state = add_unknown_outputs(context, call.state, taint, sets_environment=may_set_environment(code))
    return [replace(call, state=state).finish(0, derive_unknown(taint))]


def _is_framework_utility(context: TraceContext, name: str, arguments: list[str]) -> bool:
    """A framework's own program that executes no suite, such as its `share` subcommand."""
    is_framework = name.partition("@")[0] in context.framework_programs
    return is_framework and is_constant("".join(arguments[:1])) and arguments[1:2] not in (["run"], ["eval"])


def _is_predicate(name: str, arguments: list[str]) -> bool | None:
    """Whether a known utility tests its input. None for any other program."""
    match name:
        case "jq" | "yq":
            return any(map(_FAILING_JQ.search, arguments))
        case "grep" | "egrep" | "rg":
            return not any(re.match("-[a-zA-Z]*o", word) for word in arguments)  # `-o` extracts
        case "diff" | "cmp" | "expr":
            return True
        case "awk":
            return any("exit" in word for word in arguments)
        case "find":
            return False if {"-exec", "-execdir"}.isdisjoint(arguments) else None
        case "docker":
            return (
                False
                if {"run", "exec", "--exit-code-from", "--abort-on-container-exit"}.isdisjoint(arguments)
                else None
            )
    is_setup = name in _SETUP_PROGRAMS and (not arguments or not _SETUP_SUBCOMMANDS.isdisjoint(arguments[:3]))
    is_setup = is_setup and _TASK_RUNNERS.isdisjoint(arguments[:1])
    return False if is_setup or name in _UTILITIES or arguments[:2] in (["-m", "pip"], ["-m", "json.tool"]) else None


def _read_sources(context: TraceContext, call: Invocation) -> str | None:
    """Return the text of the repository files that the program executes; None if one of them is not available."""
    directory = call.state.directory
    if call.arguments[0] in PACKAGE_MANAGERS and find_package_root(context, directory) is None:
        return None
    if not is_constant(call.arguments[0]):
        return None
    references = [word for word in call.arguments if word.endswith(SCRIPT_EXTENSIONS)][:5]
    references += [call.arguments[0]] if "/" in call.arguments[0] else []
    candidates: tuple[str, ...] = (
        list_module_paths(call.arguments[2]) if call.arguments[1:2] == ["-m"] and call.arguments[2:] else ()
    )
    if call.arguments[0] == "make":  # only an unreadable Makefile matters; a readable one is searched by reference
        candidates = tuple(
            name for name in MAKEFILE_NAMES if context.read_script(resolve_path(directory, name)) is None
        )
    paths = [resolve_path(directory, reference) for reference in references]
    paths += [
        path for each in candidates if (path := resolve_path(directory or "", each)) in context.files.tree.entries
    ]
    texts = [path and context.files.read_text(path) for path in paths]
    if any(text is None and path in context.files.tree.entries for path, text in zip(paths, texts, strict=True)):
        return " ".join(context.framework_programs)  # it is too large or not stored here, so it may execute anything
    return None if None in texts else "\n".join(filter(None, texts))
