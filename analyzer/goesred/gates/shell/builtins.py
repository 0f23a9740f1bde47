"""The builtins, and the utilities whose effect is simple enough to compute."""

import posixpath
import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from msgspec.structs import replace

from goesred.gates.ci_files import is_dotenv_file
from goesred.gates.shell.expansion import SHELL_PROCESS_ID, format_directory
from goesred.gates.shell.frame import Invocation, Shell
from goesred.gates.state import Script, State, Variable
from goesred.gates.written_files import delete_file, read_mentioned_files, read_written_file, write_file
from goesred.languages.partial_text import NONEMPTY_TEXT, derive_unknown, extract_taint, is_constant, resolve_path
from goesred.languages.shell.conditions import evaluate_test
from goesred.model.runs import describe_unknown_gate

# Shell state that is kept in `State.variables`, under names that no script can use.
TRAP_PREFIX, BACKGROUND_PREFIX, _DIRECTORY_STACK = "\0trap ", "\0background ", "\0directories"
_OPTION_LETTERS = {"e": "errexit", "a": "allexport", "E": "errtrace"}
_OPTION_NAMES = ("pipefail", *_OPTION_LETTERS.values())

type Builtin = Callable[[Shell, Invocation], list[State]]


def apply_options(options: frozenset[str], words: Sequence[str]) -> frozenset[str]:
    """Apply arguments such as `-eo pipefail` or `+e`."""
    for word, next_word in pairwise([*words, ""]):
        if re.fullmatch(r"[+-][a-zA-Z]+", word):
            names = {_OPTION_LETTERS[letter] for letter in word if letter in _OPTION_LETTERS}
            names |= {next_word} if "o" in word and next_word in _OPTION_NAMES else set()
            options = options | names if word[0] == "-" else options - names
    return options


def _execute_set(_: Shell, call: Invocation) -> list[State]:
    words, state = call.arguments[1:], call.finish()
    if call.arguments[0] == "shopt":
        named = {"inherit_errexit"}.intersection(words)
        return [replace(state, options=state.options - named if "-u" in words else state.options | named)]
    if "--" in words:
        state = replace(state, arguments=(*state.arguments[:1], *words[words.index("--") + 1 :]))
        words = words[: words.index("--")]
    return [replace(state, options=apply_options(state.options, words))]


def _execute_exit(_: Shell, call: Invocation) -> list[State]:
    name, *arguments = call.arguments
    code = arguments[0] if arguments else str(call.state.exit_code)
    if is_constant(code):
        states = [call.finish(int(code) % 256 if re.fullmatch(r"-?[0-9]{1,18}", code) else 2)]
    else:
        states = call.finish_unknown(extract_taint(code))
    return [
        replace(state, jump="exit" if name == "exit" else "return", exit_location=call.location) for state in states
    ]


def _execute_kill(_: Shell, call: Invocation) -> list[State]:
    if SHELL_PROCESS_ID not in call.arguments or "-0" in call.arguments:
        return [call.finish()]
    return [replace(call.finish(143), jump="exit", exit_location=call.location)]


def _execute_loop_jump(_: Shell, call: Invocation) -> list[State]:
    name, depth, *_rest = *call.arguments, "1"
    jump_depth = int(depth) if re.fullmatch("[1-9]", depth) else 1
    return [replace(call.finish(), jump="break" if name == "break" else "continue", jump_depth=jump_depth)]


def _execute_test(shell: Shell, call: Invocation) -> list[State]:
    name, *arguments = call.arguments
    taint = extract_taint(*arguments)

    def test_file(operator: str, path: str) -> bool | None:
        nonlocal taint
        content, resolved, tree = (
            read_written_file(call.state, path),
            resolve_path(call.state.directory, path),
            shell.context.files.tree,
        )
        if operator not in ("-e", "-f", "-r", "-s", "-x", "-d"):
            return None
        if content is not None:
            return operator != "-d" and (operator != "-s" or bool(content))
        if resolved is not None and (resolved in tree.entries or tree.is_directory(resolved)):
            return operator not in ("-d", "-f") or (operator == "-f") == (resolved in tree.entries)
        # A marker file that only a failed run creates may have arrived from another job.
        taint += shell.context.marker_files.get(posixpath.basename(path), "")
        return None

    if name == "((":
        result = arguments[0] != "0" if is_constant(arguments[0]) else None
    else:
        result = evaluate_test(arguments if name == "test" else arguments[:-1], test_file, is_extended=name == "[[")
    return call.finish_unknown(taint) if result is None else [call.finish(int(not result))]


def _execute_cd(_: Shell, call: Invocation) -> list[State]:
    name, *arguments = (word for word in call.arguments if word not in ("--", "-P", "-L"))
    state = call.finish()
    stack = state.variables.get(_DIRECTORY_STACK, Variable(())).values
    current = format_directory(state.directory)
    if name == "popd":
        target, stack = stack[-1] if stack else "~", stack[:-1]
    else:
        target = "~" if not arguments else state.get_text("OLDPWD") or "~" if arguments[0] == "-" else arguments[0]
        stack += (current,) if name == "pushd" else ()
    state = state.with_variables({"OLDPWD": Variable((current,)), _DIRECTORY_STACK: Variable(stack)})
    return [replace(state, directory=resolve_path(state.directory, target))]


def _execute_print(_: Shell, call: Invocation) -> list[State]:
    name, *arguments = call.arguments
    if not call.frame.captures_output:
        return [call.finish()]
    if name == "echo":
        output = " ".join(word for word in arguments if word not in ("-n", "-e")) + ("" if "-n" in arguments else "\n")
    elif arguments and len(pieces := re.split("%[sd]", arguments[0].replace("\\n", "\n"))) == len(arguments):
        output = "".join(piece + value for piece, value in zip(pieces, [*arguments[1:], ""], strict=True))
    else:
        output = derive_unknown(*arguments)
    return [call.finish(0, output)]


def _execute_path_utility(_: Shell, call: Invocation) -> list[State]:
    match [word for word in call.arguments if word[:1] != "-"]:
        case ["pwd"]:
            output = format_directory(call.state.directory)
        case ["dirname", path] if is_constant(path):
            output = posixpath.dirname(path) or "."
        case ["basename", path, *suffix] if is_constant(path):
            output = posixpath.basename(path.rstrip("/")).removesuffix("".join(suffix))
        case ["realpath" | "readlink", path]:
            output = format_directory(resolve_path(call.state.directory, path))
        case ["seq", *bounds] if len(bounds) in (1, 2) and all(re.fullmatch("[0-9]{1,3}", b) for b in bounds):
            output = "\n".join(map(str, range(int(bounds[0]) if bounds[1:] else 1, int(bounds[-1]) + 1)))
        case _:
            output = derive_unknown(*call.arguments) + NONEMPTY_TEXT
    return [call.finish(0, output + "\n")]


def read_file_content(shell: Shell, state: State, path: str) -> str:
    content = read_written_file(state, path)
    if content is None and is_dotenv_file(path):
        settings = shell.context.read_script(resolve_path(state.directory, path))
        content = f"{settings.text}{derive_unknown()}\n" if settings else None
    return derive_unknown(path, read_mentioned_files(state, path)) if content is None else content


def _execute_file_utility(shell: Shell, call: Invocation) -> list[State]:
    name, *paths = (word for word in call.arguments if word[:1] != "-")
    if name == "cat":
        return [
            call.finish(
                0,
                "".join(read_file_content(shell, call.state, p) for p in paths) if paths else call.frame.standard_input,
            )
        ]
    state = call.finish(0, call.frame.standard_input if name == "tee" else "")
    if name in ("cp", "mv"):
        content = "".join(read_file_content(shell, state, path) for path in paths[:-1])
        is_tracked = extract_taint(content) or any(map(is_dotenv_file, paths[-1:]))
        return [write_file(state, paths[-1], content, is_append=True) if is_tracked else state]
    for path in paths:
        if name == "rm":
            state = delete_file(state, path)
        else:
            content = call.frame.standard_input if name == "tee" else ""
            state = shell.context.write_file(state, path, content, is_append=name == "touch" or "-a" in call.arguments)
    return [state]


def _execute_read(_: Shell, call: Invocation) -> list[State]:
    value = Variable((derive_unknown(call.frame.standard_input),))
    call = replace(
        call, state=call.state.with_variables({word: value for word in call.arguments[1:] if word.isidentifier()})
    )
    return call.finish_unknown(extract_taint(value.text)) if call.frame.is_condition else [call.finish()]


def _execute_unset(_: Shell, call: Invocation) -> list[State]:
    variables = {name: value for name, value in call.state.variables.items() if name not in call.arguments[1:]}
    return [replace(call.finish(), variables=variables)]


def _execute_shift(_: Shell, call: Invocation) -> list[State]:
    count, arguments = int(call.arguments[-1]) if re.fullmatch("[0-9]", call.arguments[-1]) else 1, call.state.arguments
    return [replace(call.finish(), arguments=(*arguments[:1], *arguments[1 + count :]))]


def _execute_trap(_: Shell, call: Invocation) -> list[State]:
    handler, *signals = [word for word in call.arguments[1:] if word != "--"] or [""]
    names = ["EXIT" if signal == "0" else signal.upper() for signal in signals]
    variable = Variable(("" if handler == "-" else handler,))
    return [call.finish().with_variables({TRAP_PREFIX + name: variable for name in names if name in ("EXIT", "ERR")})]


def _execute_wait(_: Shell, call: Invocation) -> list[State]:
    if not call.arguments[1:]:
        return [call.finish()]
    codes = {name: value.text for name, value in call.state.variables.items() if name.startswith(BACKGROUND_PREFIX)}
    code = codes.get(BACKGROUND_PREFIX + call.arguments[-1], "")
    # With `-n` or an unknown process id, it may wait for any process.
    return [call.finish(int(code) if code.isdigit() else int(any(each != "0" for each in codes.values())))]


def _execute_eval(shell: Shell, call: Invocation) -> list[State]:
    return shell.execute_script(Script(" ".join(call.arguments[1:]), call.location), call)


def _execute_source(shell: Shell, call: Invocation) -> list[State]:
    reference = call.arguments[1] if call.arguments[1:] else ""
    if script := shell.context.read_script(resolve_path(call.state.directory, reference)):
        states = shell.execute_script(script, call)
        return [replace(state, jump="") if state.jump == "return" else state for state in states]
    if reference.endswith("/activate") or is_dotenv_file(reference):
        return [call.finish()]  # these set no shell option
    reason = describe_unknown_gate(call.location, "a sourced file is not read")
    shell.context.record_unread(reason, shell.context.files.read_reachable_text(reference))
    state = call.finish()
    return [state, replace(state, options=state.options | {"errexit", "pipefail"})]


BUILTINS: dict[str, Builtin] = {
    **dict.fromkeys((":", "true", "sleep", "mkdir", "chmod"), lambda _, call: [call.finish()]),
    "false": lambda _, call: [call.finish(1)],
    **dict.fromkeys(("set", "shopt"), _execute_set),
    **dict.fromkeys(("exit", "return"), _execute_exit),
    **dict.fromkeys(("break", "continue"), _execute_loop_jump),
    **dict.fromkeys(("test", "[", "[[", "(("), _execute_test),
    **dict.fromkeys(("cd", "pushd", "popd"), _execute_cd),
    **dict.fromkeys(("echo", "printf"), _execute_print),
    **dict.fromkeys(("pwd", "dirname", "basename", "realpath", "readlink", "seq", "mktemp"), _execute_path_utility),
    **dict.fromkeys(("cat", "tee", "touch", "rm", "cp", "mv"), _execute_file_utility),
    **dict.fromkeys(("read", "mapfile", "readarray", "getopts"), _execute_read),
    **dict.fromkeys(("source", "."), _execute_source),
    "unset": _execute_unset,
    "kill": _execute_kill,
    "shift": _execute_shift,
    "trap": _execute_trap,
    "wait": _execute_wait,
    "eval": _execute_eval,
}
