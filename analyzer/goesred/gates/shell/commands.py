"""Executes a simple command: assignments, declarations, functions, builtins and programs, with redirections."""

from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from goesred.gates.shell.builtins import BUILTINS, TRAP_PREFIX, read_file_content
from goesred.gates.shell.expansion import MAX_FIELD_COUNT, Expander, execute_substitutions
from goesred.gates.shell.frame import Frame, Invocation, Shell
from goesred.gates.state import State, Variable
from goesred.languages.partial_text import derive_unknown
from goesred.languages.shell.syntax import Arithmetic, Assignment, Command, Redirected, Text
from goesred.location import Location

type ProgramExecutor = Callable[[Shell, Invocation], list[State]]

_DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")
_OUTPUT_OPERATORS = (">", ">>", ">|", "1>", "1>>", "&>", "&>>")
_SHADOWED_PREFIX = "\0shadowed "  # marks a variable that the current function declared `local`
_MAX_VARIABLE_COUNT = 1_000


def execute_command(
    shell: Shell, command: Command, state: State, frame: Frame, execute_program: ProgramExecutor
) -> Iterator[State]:
    location = replace(frame.script.get_location(command.row), column=command.index)
    words = [*command.words, *(value for assignment in command.assignments for value in assignment.values)]
    for current, outputs, substituted in execute_substitutions(shell, words, state, frame):
        expander = Expander(shell, current, outputs)
        if command.words[:1] == ((Text("[[", False),),):
            arguments = [*map(expander.expand_text, command.words)]
        else:
            arguments = expander.expand_fields(command.words)
        if arguments and substituted and substituted.exit_code:
            shell.context.recorder.record_suppression(substituted, "substitution", location)
        if arguments[:1] == ["let"]:
            arguments = ["((", expander.expand_text((Arithmetic((Text(arguments[-1], True),)),))]

        is_declaration = not arguments or arguments[0] in _DECLARATIONS
        is_exported = not is_declaration or arguments[:1] == ["export"] or "-x" in arguments
        names = [*(each.name for each in command.assignments), *(arguments[1:] if is_declaration else ())]
        outer_variables = expander.state.variables
        if arguments[:1] == ["local"]:
            expander.state = expander.state.with_variables({_SHADOWED_PREFIX + name: Variable(()) for name in names})
        for assignment in command.assignments:
            _assign_variable(expander, assignment, location, is_exported=is_exported)
        shell.context.count_operations(len(names) * len(outer_variables) // _MAX_VARIABLE_COUNT)
        current = expander.state
        if not is_declaration:
            states = _call_command(shell, Invocation(arguments, current, frame, location), execute_program)
            yield from (_restore_variables(each, outer_variables, names) for each in states)
            continue
        for word in arguments[1:] if is_exported else ():
            name, has_value, value = word.partition("=")
            if has_value or name in current.variables:
                current = current.with_variables(
                    {name: Variable((value if has_value else current.get_text(name),), location)}
                )
        yield current.with_exit_code(substituted.exit_code if substituted and not arguments else 0, location)


def _assign_variable(expander: Expander, assignment: Assignment, location: Location, *, is_exported: bool) -> None:
    name, has_subscript, _ = assignment.name.partition("[")
    previous = expander.state.variables.get(name, Variable(()))
    if assignment.is_array or has_subscript:
        fields = expander.expand_fields(assignment.values)
        values = (*(previous.values if assignment.is_append or has_subscript else ()), *fields)
        values = values if len(values) <= MAX_FIELD_COUNT else (derive_unknown(*values),)
    else:
        prefix = Text(previous.text if assignment.is_append else "", True)
        values = (expander.expand_text((prefix, *(part for word in assignment.values for part in word))),)
    is_exported = is_exported or previous.export_location is not None or "allexport" in expander.state.options
    expander.assign(name, values, Variable((), location if is_exported else None))


def _restore_variables(state: State, outer_variables: Mapping[str, Variable], names: list[str]) -> State:
    if not names:
        return state
    variables = {name: variable for name, variable in state.variables.items() if name not in names}
    return replace(
        state, variables=variables | {name: outer_variables[name] for name in names if name in outer_variables}
    )


def _call_command(shell: Shell, call: Invocation, execute_program: ProgramExecutor) -> list[State]:
    name, *arguments = call.arguments
    if name in call.state.functions:
        return _call_function(shell, call)
    if name == "exec":
        states = execute_program(shell, replace(call, arguments=arguments)) if arguments else []
        no_trap = {TRAP_PREFIX + signal: Variable(()) for signal in ("EXIT", "ERR")}
        return [replace(state.with_variables(no_trap), jump="exit") for state in states] or [call.finish()]
    if name in ("time", "command", "builtin") and arguments and arguments[0][:1] != "-":
        return _call_command(shell, replace(call, arguments=arguments), execute_program)
    return BUILTINS.get(name.removeprefix("/usr").removeprefix("/bin/"), execute_program)(shell, call)


def _call_function(shell: Shell, call: Invocation) -> list[State]:
    outer = call.state
    body, script = outer.functions[call.arguments[0]]
    hidden_names = [name for name in outer.variables if name.startswith(_SHADOWED_PREFIX)]
    if TRAP_PREFIX + "ERR" in outer.variables and "errtrace" not in outer.options:
        hidden_names.append(TRAP_PREFIX + "ERR")
    inner = replace(_restore_variables(outer, {}, hidden_names), arguments=(*outer.arguments[:1], *call.arguments[1:]))
    states: list[State] = []
    with shell.context.enter_call(body) as is_entered, shell.context.recorder.track_runs(states):
        if not is_entered:
            return call.finish_unknown("")
        states += shell.execute(body, [inner], replace(call.frame, script=script, is_condition=False))
    results = []
    for state in states:
        markers = [name for name in state.variables if name.startswith(_SHADOWED_PREFIX)]
        names = [*hidden_names, *markers, *(marker.removeprefix(_SHADOWED_PREFIX) for marker in markers)]
        state = replace(_restore_variables(state, outer.variables, names), arguments=outer.arguments)
        results.append(
            replace(state, jump="").with_exit_code(state.exit_code, call.location) if state.jump == "return" else state
        )
    return results


def execute_redirected(shell: Shell, statement: Redirected, state: State, frame: Frame) -> Iterator[State]:
    targets = [redirect.target for redirect in statement.redirects]
    for current, outputs, _ in execute_substitutions(shell, targets, state, frame):
        expander, inner_frame = Expander(shell, current, outputs), frame
        output_path, is_append = None, False
        for operator, target in statement.redirects:
            text = expander.expand_text(target)
            if operator in ("<<", "<"):
                standard_input = text if operator == "<<" else read_file_content(shell, current, text)
                inner_frame = replace(inner_frame, standard_input=standard_input)
            elif operator in _OUTPUT_OPERATORS or (operator, text) in ((">&", "2"), ("1>&", "2")):
                output_path, is_append = "/dev/stderr" if "&" in operator[1:] else text, operator.endswith(">>")
        if output_path is None:
            yield from shell.execute(statement.body, [current], inner_frame)
            continue
        for final in shell.execute(
            statement.body, [replace(current, output="")], replace(inner_frame, captures_output=True)
        ):
            yield replace(
                shell.context.write_file(final, output_path, final.output, is_append=is_append), output=current.output
            )
