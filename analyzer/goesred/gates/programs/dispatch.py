"""Decides how a program invocation is executed."""

import posixpath
import re

from msgspec.structs import replace

from goesred.gates.programs.external import execute_external_program
from goesred.gates.programs.launchers import remove_launcher
from goesred.gates.programs.make import execute_make
from goesred.gates.programs.packages import (
    PACKAGE_MANAGERS,
    POSIX_OPTIONS,
    execute_package_script,
    parse_package_command,
)
from goesred.gates.shell.builtins import BUILTINS, apply_options
from goesred.gates.shell.frame import Invocation, Shell
from goesred.gates.state import Script, State
from goesred.languages.partial_text import is_constant, resolve_path

SHELL_OPTIONS = {"bash": frozenset[str](), "zsh": frozenset[str](), "sh": POSIX_OPTIONS, "dash": POSIX_OPTIONS}
_MAX_LAUNCHER_COUNT = 10


def execute_program(shell: Shell, call: Invocation) -> list[State]:
    """A child process cannot change the caller's variables or working directory."""
    outer = call.state
    for _ in range(_MAX_LAUNCHER_COUNT):
        if (launched := remove_launcher(shell.context, call)) is None:
            break
        call = launched
    return [
        replace(state, variables=outer.variables, directory=outer.directory, jump="")
        for state in _execute_launched(shell, call)
    ]


def _execute_launched(shell: Shell, call: Invocation) -> list[State]:
    context, name = shell.context, posixpath.basename(call.arguments[0])
    states = None
    if name in PACKAGE_MANAGERS:
        states = _execute_package_manager(shell, replace(call, arguments=[name, *call.arguments[1:]]))
    elif call.arguments[:2] == ["node", "--run"]:
        states = _execute_package_manager(shell, replace(call, arguments=["pnpm", "run", *call.arguments[2:]]))
    elif name == "node" and "node_modules/.bin/" in "".join(call.arguments[1:2]):
        states = execute_program(shell, replace(call, arguments=call.arguments[1:]))
    elif name in SHELL_OPTIONS:
        states = _execute_shell(shell, call, SHELL_OPTIONS[name])
    elif name in ("make", "gmake"):
        with context.enter_call((call.state.directory, *call.arguments)) as is_entered:
            states = execute_make(shell, call) if is_entered else None
    elif name in ("true", "false", "echo", "test"):
        states = BUILTINS[name](shell, call)
    elif "/" in call.arguments[0]:
        states = _execute_script_file(shell, call)
    if states is None and (result := context.execute_run(call.arguments, call.state, call.location)):
        taint, states = result
        if call.frame.captures_output:
            states = [replace(state, output=state.output + taint) for state in states]
    return execute_external_program(context, call) if states is None else states


def _execute_package_manager(shell: Shell, call: Invocation) -> list[State] | None:
    command = parse_package_command(shell.context, call)
    if (states := execute_package_script(shell, call, command)) is not None:
        return states
    subcommand, *rest = command.words or [""]
    call = replace(
        call, state=replace(call.state, directory=command.directories[0] if len(command.directories) == 1 else None)
    )
    if subcommand in ("exec", "dlx", "x") and rest:
        return execute_program(shell, replace(call, arguments=["npx", *rest]))
    # pnpm, Yarn and Bun also execute an installed program by its name.
    words = rest if subcommand == "run" else command.words
    if call.arguments[0] != "npm" and words and words[0].partition("@")[0] in shell.context.framework_programs:
        return execute_program(shell, replace(call, arguments=words))
    return execute_external_program(shell.context, call)


def _execute_shell(shell: Shell, call: Invocation, options: frozenset[str]) -> list[State] | None:
    words, index = call.arguments, 1
    while index < len(words) and words[index][:1] in ("-", "+"):
        index += 2 if re.fullmatch("[-+][a-zA-Z]*o", words[index]) else 1
    flags, operands = words[1:index], words[index:]
    script: Script | None
    if operands and any(re.fullmatch("-[a-zA-Z]*c[a-zA-Z]*", flag) for flag in flags):
        script, operands = Script(operands[0], call.location), operands[1:] or words[:1]
    elif "-n" in flags:
        return [call.finish()]
    elif operands:
        script = shell.context.read_script(resolve_path(call.state.directory, operands[0]))
    else:
        script = Script(call.frame.standard_input, call.location) if is_constant(call.frame.standard_input) else None
    if script is None:
        return None
    return shell.execute_process(script, replace(call, arguments=operands or words[:1]), apply_options(options, flags))


def _execute_script_file(shell: Shell, call: Invocation) -> list[State] | None:
    path = resolve_path(call.state.directory, call.arguments[0])
    script = shell.context.read_script(path) if path in shell.context.files.tree.entries else None
    if script is None:
        return None
    shebang = script.text[:200].partition("\n")[0]
    words = [posixpath.basename(word) for word in shebang[2:].split()] if shebang.startswith("#!") else ["bash"]
    if name := next((word for word in words if word in SHELL_OPTIONS), None):
        return shell.execute_process(script, call, apply_options(SHELL_OPTIONS[name], words))
    interpreter = next((word for word in words if word != "env" and word[:1] != "-"), None)
    return execute_program(shell, replace(call, arguments=[interpreter, *call.arguments])) if interpreter else None
