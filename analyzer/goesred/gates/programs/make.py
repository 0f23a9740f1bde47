"""Executes `make`: the recipes of the goals and of their prerequisites, each line in a shell of its own."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from goesred.gates.context import TraceContext, create_unreachable_state
from goesred.gates.programs.packages import POSIX_OPTIONS
from goesred.gates.references import MAKEFILE_NAMES
from goesred.gates.shell.builtins import apply_options
from goesred.gates.shell.expansion import format_directory
from goesred.gates.shell.frame import Invocation, Shell
from goesred.gates.state import Script, State, Variable, merge_states
from goesred.languages.makefile import Makefile, MakeRule, RecipeLine
from goesred.languages.makefile_expansion import MakeVariable, Scope
from goesred.languages.partial_text import is_constant, resolve_path
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import Trigger, describe_unknown_gate

_FAILURE_EXIT_CODE = 2
_LONG_FLAGS = {"--ignore-errors": "i", "--dry-run": "n", "--just-print": "n", "--always-make": "B"}
_OVERRIDES_VARIABLE = "MAKEOVERRIDES"  # passes the flags and assignments of the command line to a recursive `make`


class _Options(Struct, frozen=True):
    directory: str | None
    makefiles: list[str]
    goals: list[str]
    overrides: dict[str, str]
    flags: str


class _Step(Struct, frozen=True):
    target: str
    line: RecipeLine
    scope: Scope
    is_up_to_date: bool


def _parse_options(call: Invocation) -> _Options:
    directory, makefiles, goals, overrides, flags = call.state.directory, [], [], {}, ""
    inherited = call.state.variables.get(_OVERRIDES_VARIABLE, Variable(())).values
    remaining = iter([*call.state.get_text("MAKEFLAGS").split(), *inherited, *call.arguments[1:]])
    for word in remaining:
        name, has_value, value = word.partition("=")
        if match := re.fullmatch(r"-([a-zA-Z]*?)([Cf])(.*)", word):
            flags, name, value = flags + match[1], f"-{match[2]}", match[3]
        if name in ("-C", "--directory"):
            directory = resolve_path(directory, value or next(remaining, ""))
        elif name in ("-f", "--file", "--makefile"):
            makefiles.append(value or next(remaining, ""))
        elif word.startswith("-"):
            flags += _LONG_FLAGS.get(word, "") if word.startswith("--") else word
        elif has_value:
            overrides[name] = value
        elif not word.isdigit():  # the argument of `-j`
            goals.append(word)
    return _Options(directory, makefiles, goals, overrides, flags)


def _read_makefile(context: TraceContext, state: State, options: _Options) -> Makefile | None:
    def read_file(reference: str) -> tuple[str, str] | None:
        script = context.read_script(resolve_path(options.directory, reference))
        return (script.location.file, script.text) if script else None

    def expand_glob(pattern: str) -> list[str]:
        exists = resolve_path(options.directory, pattern) in context.files.tree.entries
        return [pattern] if exists else context.expand_glob(options.directory, pattern)

    environment = {name: variable.text for name, variable in state.variables.items() if variable.export_location}
    environment.pop("SHELL", None)
    makefile = Makefile(environment, options.overrides, read_file, expand_glob, context.count_operations)
    builtins = {"MAKE": "make", "CURDIR": format_directory(options.directory), "MAKECMDGOALS": " ".join(options.goals)}
    makefile.variables = {
        **{name: MakeVariable(text) for name, text in (*context.runner_variables.items(), *builtins.items())},
        **makefile.variables,
    }
    is_read = (
        all(map(makefile.include, options.makefiles))
        if options.makefiles
        else any(map(makefile.include, MAKEFILE_NAMES))
    )
    return makefile if is_read and not makefile.has_syntax_error else None


def _find_rule(makefile: Makefile, target: str) -> tuple[MakeRule | None, str]:
    """Return the rule that has the recipe of `target`, and the text that `%` matches."""
    rule = makefile.rules.get(target)
    if rule is None or not rule.recipe:
        for pattern, candidate in makefile.rules.items():
            prefix, is_pattern, suffix = pattern.partition("%")
            if is_pattern and candidate.recipe and target.startswith(prefix) and target.endswith(suffix):
                return candidate, target.removeprefix(prefix).removesuffix(suffix)
    return rule, rule.stem if rule else ""


def _list_steps(
    context: TraceContext, makefile: Makefile, options: _Options, target: str, scope: Scope, visited: set[str]
) -> Iterator[_Step]:
    rule, stem = _find_rule(makefile, target) if target not in visited else (None, "")
    visited.add(target)
    if not is_constant(target) or (rule is None and makefile.has_unknown_rules):
        reason = describe_unknown_gate(makefile.location, "a rule of the Makefile is not constant")
        context.record_unread(reason, context.files.read_reachable_text(f"make {makefile.location.file}"))
        return
    if rule is None:
        return
    context.count_operations()
    scope = {**scope, **rule.variables}
    prerequisites = [name.replace("%", stem) for name in rule.prerequisites]
    for prerequisite in prerequisites:
        yield from _list_steps(context, makefile, options, prerequisite, scope, visited)
    path, tree = resolve_path(options.directory, target), context.files.tree
    is_up_to_date = (
        not prerequisites
        and "B" not in options.flags
        and bool(path and (path in tree.entries or tree.is_directory(path)))
        and target not in makefile.rules.get(".PHONY", MakeRule()).prerequisites
    )
    automatic = {"@": target, "*": stem, "<": "".join(prerequisites[:1]), "^": " ".join(prerequisites)}
    scope |= {name: MakeVariable(text) for name, text in automatic.items()}
    recipe = rule.recipe
    if ".ONESHELL" in makefile.rules and recipe:
        first, *rest = recipe
        text = "\n".join([first.text, *(line.text.lstrip("@-+ \t") for line in rest)])
        recipe = [RecipeLine(text, first.location, any(line.is_conditional for line in recipe))]
    yield from (_Step(target, line, scope, is_up_to_date) for line in recipe)


def execute_make(shell: Shell, call: Invocation) -> list[State] | None:
    """Return None if the Makefile or a goal is not found."""
    context, options = shell.context, _parse_options(call)
    if (makefile := _read_makefile(context, call.state, options)) is None:
        return None
    goals = options.goals or makefile.expand("$(.DEFAULT_GOAL)").split()
    goals = goals or [target for target in makefile.rules if target[0] != "." and "%" not in target][:1]
    if not all(_find_rule(makefile, goal)[0] for goal in goals):
        return None
    inherited = (
        *(f"{name}={text}" for name, text in options.overrides.items()),
        *(["-i"] if "i" in options.flags else []),
    )
    state = replace(call.finish(), directory=options.directory)
    states = [state.with_variables({_OVERRIDES_VARIABLE: Variable(inherited, call.location)})]
    failed: list[State] = []
    visited: set[str] = set()
    for step in (step for goal in goals for step in _list_steps(context, makefile, options, goal, {}, visited)):
        finals = [
            final
            for each in states
            for final in _execute_step(shell, replace(call, state=each), makefile, options, step)
        ]
        states = merge_states([final for final in finals if not final.exit_code])
        failed += [final.with_exit_code(_FAILURE_EXIT_CODE, final.exit_location) for final in finals if final.exit_code]
    return states + failed


def _execute_step(shell: Shell, call: Invocation, makefile: Makefile, options: _Options, step: _Step) -> list[State]:
    context, location = shell.context, step.line.location
    text = makefile.expand(step.line.text, step.scope)
    command = text.lstrip("@-+ \t")
    exported = {}
    for name in makefile.variables if makefile.exports_all else makefile.exported_names:
        variable = step.scope.get(name) or makefile.variables.get(name)
        if variable and (variable.location or name in options.overrides):
            exported[name] = Variable((makefile.expand(variable.text, step.scope),), variable.location or call.location)
    state = call.state.with_variables(exported)
    program = makefile.expand("$(SHELL) $(.SHELLFLAGS)", step.scope).split()
    shell_options = apply_options(
        frozenset() if any(posixpath.basename(word) == "bash" for word in program) else POSIX_OPTIONS, program
    )
    shell_options |= {"errexit"} if ".POSIX" in makefile.rules else set()

    trigger = None
    if step.is_up_to_date or "n" in options.flags:
        state, trigger = create_unreachable_state(state), _describe_skipped_recipe(step, location)
    elif step.line.is_conditional:
        trigger = Trigger(
            "unknown", describe_unknown_gate(location, "the recipe is under a conditional that is not constant")
        )
    with context.restrict_trigger(trigger):
        invocation = replace(call, arguments=["sh"], state=state)
        finals = shell.execute_process(Script(command, location, location.line), invocation, shell_options)
    if trigger and trigger.state == "never":
        return [call.state]

    ignoring_rule = makefile.rules.get(".IGNORE")
    is_ignored_by_line = "-" in text.removesuffix(command) or (
        ignoring_rule is not None and step.target in (ignoring_rule.prerequisites or [step.target])
    )
    flags = options.flags + "".join(
        _LONG_FLAGS.get(word, "") if word[:2] == "--" else word for word in makefile.expand("$(MAKEFLAGS)").split()
    )
    if is_ignored_by_line or "i" in flags:
        for final in finals:
            if final.exit_code:
                context.recorder.record_suppression(
                    final, "make-ignores-errors", call.location if "i" in options.flags else location
                )
        finals = [final.with_exit_code(0) for final in finals]
    return [replace(final, variables=call.state.variables) for final in finals]


def _describe_skipped_recipe(step: _Step, location: Location) -> Trigger:
    if step.is_up_to_date:
        message = Message(t"`make` skips this recipe, because {step.target} exists and is not `.PHONY`.")
        return Trigger("never", Diagnostic(location, "unreachable", message, Message("Add the target to `.PHONY`.")))
    message = Message("`make -n` prints this recipe and does not execute it.")
    return Trigger("never", Diagnostic(location, "unreachable", message, Message("Remove the `-n`.")))
