"""Executes the scripts of `package.json`, as npm, pnpm, Yarn and Bun do."""

import posixpath
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from goesred.formats import MappingNode, parse_json
from goesred.gates.context import TraceContext
from goesred.gates.shell.frame import Invocation, Shell
from goesred.gates.state import Script, State, merge_states
from goesred.languages.partial_text import resolve_path

PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
POSIX_OPTIONS = frozenset({"inherit_errexit"})

_DIRECTORY_OPTIONS = ("--prefix", "-C", "--dir", "--cwd")
_PACKAGE_OPTIONS = ("--filter", "-F", "--workspace", "workspace")
_RECURSIVE_OPTIONS = ("-r", "--recursive", "--workspaces", "-ws")
_NPM_SHORTCUTS = {"test": "test", "t": "test", "start": "start"}


class PackageCommand(Struct, frozen=True):
    directories: list[str | None]  # where it works; several for a recursive command
    words: list[str]  # from the subcommand on


def get_scripts(context: TraceContext, directory: str) -> MappingNode | None:
    scripts = _read_manifest(context, directory).get("scripts")
    return scripts if isinstance(scripts, MappingNode) else None


def _read_manifest(context: TraceContext, directory: str) -> MappingNode:
    return context.read_document(parse_json, posixpath.join(directory, "package.json")) or MappingNode()


def find_package_root(context: TraceContext, directory: str | None) -> str | None:
    while directory is not None and posixpath.join(directory, "package.json") not in context.files.tree.entries:
        directory = posixpath.dirname(directory) if directory else None
    return directory


def parse_package_command(context: TraceContext, call: Invocation) -> PackageCommand:
    manager, directory = call.arguments[0], call.state.directory
    selected: list[str | None] = []
    words: list[str] = []
    remaining = iter(call.arguments[1:])
    for word in remaining:
        option, _, value = word.partition("=")
        if word == "--" or (manager != "npm" and words not in ([], ["run"])):  # only npm reads options after the name
            words += [word, *remaining]
        elif option in _DIRECTORY_OPTIONS:
            directory = resolve_path(directory, value or next(remaining, ""))
        elif option in _PACKAGE_OPTIONS or (option, manager) == ("-w", "npm"):
            selected += list(_find_workspaces(context, directory, value or next(remaining, ""))) or [None]
        elif option in _RECURSIVE_OPTIONS:
            selected += [each for each in _find_workspaces(context, directory, "*") if each != directory]
        elif not word.startswith("-"):
            words.append(word)
    return PackageCommand(selected or [directory], words)


def _find_workspaces(context: TraceContext, directory: str | None, selector: str) -> Iterator[str]:
    path = resolve_path(directory, selector)
    roots = [posixpath.dirname(manifest) for manifest in context.files.manifest_paths]
    for root in dict.fromkeys([*roots, *([path] if path and find_package_root(context, path) == path else [])]):
        name = str(_read_manifest(context, root).get("name"))
        if (
            selector in (name, name.rpartition("/")[2])
            or fnmatchcase(name, selector)
            or fnmatchcase(root, path or "\0")
        ):
            yield root


def execute_package_script(shell: Shell, call: Invocation, command: PackageCommand) -> list[State] | None:
    """Return None unless `command` names a script that exists."""
    manager, words = call.arguments[0], command.words
    is_explicit = words[:1] in (["run"], ["run-script"])
    name, *arguments = words[is_explicit:] or [""]
    if manager == "npm" and not is_explicit:
        name = _NPM_SHORTCUTS.get(name, "")
    if "--" in arguments:
        arguments.remove("--")
    roots = (find_package_root(shell.context, directory) for directory in command.directories)
    packages = [
        (root, scripts)
        for root in roots
        if root is not None and (scripts := get_scripts(shell.context, root)) and name in scripts
    ]
    states = [call.finish()]
    for root, scripts in packages:
        for script_name, extra in ((f"pre{name}", []), (name, arguments), (f"post{name}", [])):
            if script_name not in scripts:
                continue
            calls = [replace(call, state=replace(state, directory=root)) for state in states if not state.exit_code]
            finals = [*execute_named_script(shell, each, scripts, script_name, extra) for each in calls]
            states = merge_states([*finals, *(state for state in states if state.exit_code)])
    return states if packages else None


def execute_named_script(
    shell: Shell, call: Invocation, scripts: MappingNode, name: str, arguments: Sequence[str]
) -> list[State]:
    script = Script(f"{scripts[name]} {shlex.join(arguments)}", scripts.get_location(name))
    return shell.execute_process(script, replace(call, arguments=["sh"]), POSIX_OPTIONS)
