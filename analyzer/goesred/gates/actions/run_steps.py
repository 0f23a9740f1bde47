"""Executes a `run` step in the shell that GitHub selects for it."""

import posixpath
import re
from functools import lru_cache

from msgspec.structs import replace

from goesred.formats import MappingNode
from goesred.gates.actions.nodes import get_location
from goesred.gates.actions.scope import Scope
from goesred.gates.programs.dispatch import SHELL_OPTIONS
from goesred.gates.programs.external import INTERPRETER, execute_inline_code
from goesred.gates.shell.builtins import apply_options
from goesred.gates.shell.frame import Frame, Invocation, Shell
from goesred.gates.shell.unread import execute_unread_code
from goesred.gates.state import Script, State
from goesred.languages.partial_text import resolve_path
from goesred.model.runs import describe_unknown_gate
from goesred.patterns import compile_lazily

_LITERAL_BLOCK = compile_lazily(r":\s+\|[-+0-9]*\s*(?:#.*)?$")
_NAMED_SHELLS = {"": "bash -e", "bash": "bash -eo pipefail", "sh": "sh -e"}
_WINDOWS_SHELLS = ("pwsh", "powershell", "cmd")


def resolve_working_directory(reference: str, scope: Scope) -> str | None:
    directory = resolve_path("", reference)
    if directory is None or not scope.checkout_directory:
        return directory
    return resolve_path("", posixpath.relpath(f"/{directory}", f"/{scope.checkout_directory}"))


def execute_run_step(shell: Shell, node: MappingNode, state: State, scope: Scope) -> list[State]:
    context, location = shell.context, get_location(node, "run")
    shell_name, directory = (
        scope.evaluate_text(node.get(key, scope.run_defaults.get(key)), state).strip()
        for key in ("shell", "working-directory")
    )
    lines = _split_lines(node.source.text)
    is_literal_block = location.line <= len(lines) and _LITERAL_BLOCK.search(lines[location.line - 1][:1000])
    script = Script(scope.evaluate_text(node["run"], state), location, location.line + 1 if is_literal_block else None)
    words = [*map(posixpath.basename, _NAMED_SHELLS.get(shell_name, shell_name).split())]
    # A launcher may precede the shell, as in `nix develop --command bash {0}`.
    program, *flags = words[next((index for index, word in enumerate(words) if word in SHELL_OPTIONS), 0) :]
    call = Invocation(
        [program], replace(state, directory=resolve_working_directory(directory, scope)), Frame(script), location
    )
    if program in SHELL_OPTIONS:
        options = apply_options(SHELL_OPTIONS[program], flags) | set(state.get_text("SHELLOPTS").split(":"))
        options |= {"errexit", "pipefail"} if "BASH_ENV" in state.variables else set()
        return shell.execute_process(script, call, options)
    if program not in _WINDOWS_SHELLS:
        call = replace(call, arguments=[program, script.text])
        if INTERPRETER.fullmatch(program):
            return execute_inline_code(context, call, script.text)
        reason = describe_unknown_gate(location, "the step's shell is not supported")
        return execute_unread_code(context, call, script.text, reason, is_inline=True)
    # Simple commands read the same in these shells, and the exit code of a script's last command is kept.
    last_line = script.text.strip().rpartition("\n")[2]
    script = replace(script, text=script.text.replace("\\", "/"))
    is_simple = last_line == script.text.strip() and not re.search("[|;&]", last_line)
    unknown_reason = None if is_simple else describe_unknown_gate(location, "PowerShell and cmd scripts are not read")
    with context.recorder.track_runs([], unknown_reason):
        return shell.execute_process(script, call, frozenset())


@lru_cache(maxsize=8)
def _split_lines(text: str) -> list[str]:
    return text.split("\n")
