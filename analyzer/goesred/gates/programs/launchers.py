"""Removes the programs that execute the rest of their command line and return its exit code."""

import posixpath
import re

from msgspec.structs import replace

from goesred.gates.context import TraceContext
from goesred.gates.shell.frame import Invocation
from goesred.gates.state import Variable
from goesred.languages.partial_text import resolve_path
from goesred.patterns import compile_lazily

# Each launcher, with those of its options that take a value.
_LAUNCHERS: dict[tuple[str, ...], str] = {
    ("npx",): "-p --package --prefix --registry -w --workspace",
    ("pnpx",): "--package",
    ("bunx",): "-p --package",
    ("corepack",): "",
    ("mise", "exec"): "-C --cd -j --jobs",
    ("dotenv-cli",): "-e -c -v",
    ("env",): "-u --unset -C --chdir",
    ("cross-env",): "",
    ("dotenv",): "-e -f -c -v",
    ("dotenvx", "run"): "-f --env-file -e --env",
    ("doppler", "run"): "-p --project -c --config",
    ("infisical", "run"): "--env --path --projectId",
    ("op", "run"): "--env-file",
    ("timeout",): "-k --kill-after -s --signal",
    ("time",): "-f -o",
    ("nice",): "-n",
    ("nohup",): "",
    ("stdbuf",): "",
    ("sudo",): "-u",
    ("xvfb-run",): "-s -n",
    ("uv", "run"): "--with --with-requirements --group --only-group --extra --python -p --project --directory "
    "--package --env-file",
    ("uvx",): "--from --with --python -p",
    ("pipx", "run"): "--spec --python",
    ("poetry", "run"): "-C --directory",
    ("pipenv", "run"): "",
    ("pdm", "run"): "",
    ("hatch", "run"): "",
    ("conda", "run"): "-n --name -p --prefix",
}
_DIRECTORY_OPTIONS = ("-C", "--chdir", "--directory")
_ASSIGNMENT = compile_lazily(r"([a-zA-Z_]\w*)=(.*)", re.DOTALL)


def remove_launcher(context: TraceContext, call: Invocation) -> Invocation | None:
    """Return the invocation that `call` launches, or None if it is not a launcher."""
    words = (posixpath.basename(call.arguments[0]), *call.arguments[1:2])
    launcher = next((prefix for prefix in (words, words[:1]) if prefix in _LAUNCHERS), None)
    if launcher is None:
        return None
    state, arguments = call.state, call.arguments[len(launcher) :][::-1]
    while arguments and (arguments[-1].startswith("-") or _ASSIGNMENT.fullmatch(arguments[-1])):
        word = arguments.pop()
        option, has_value, value = word.partition("=")
        if launcher == ("npx",) and option in ("-c", "--call"):
            return replace(call, arguments=["sh", "-c", *([value] if has_value else arguments[::-1])])
        if launcher == ("uv", "run") and option == "-m":
            arguments += ["-m", "python"]
            break
        if not word.startswith("-"):
            state = state.with_variables({option: Variable((value,), call.location)})
        elif option in _LAUNCHERS[launcher].split():
            value = value if has_value or not arguments else arguments.pop()
            if option in _DIRECTORY_OPTIONS:
                state = replace(state, directory=resolve_path(state.directory, value))
            elif option == "--env-file" or (launcher[0].startswith("dotenv") and option in ("-e", "-f")):
                state = context.load_dotenv_file(state, value, call.location)
            elif launcher == ("env",):
                state = state.with_variables({value: Variable(())})
    if launcher == ("timeout",):
        del arguments[-1:]
    if launcher == ("uv", "run") and arguments and arguments[-1].endswith(".py"):
        arguments.append("python")
    return replace(call, arguments=arguments[::-1], state=state) if arguments else None
