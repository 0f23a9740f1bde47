"""Executes blocks, conditionals and loops."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from goesred.gates.context import create_unreachable_state
from goesred.gates.shell.expansion import Expander, execute_substitutions
from goesred.gates.shell.frame import Frame, Shell
from goesred.gates.state import State, Variable, merge_states, unite_scenarios
from goesred.languages.partial_text import derive_unknown, extract_taint, is_constant
from goesred.languages.shell.conditions import match_pattern
from goesred.languages.shell.syntax import AndOrList, Block, Case, For, If, Statement, While
from goesred.languages.ternary import evaluate_any
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import Trigger, describe_unknown_gate

_MAX_ITERATIONS = 12  # of a `while` loop, before the variables that it changes become unknown


def _discover_runs(shell: Shell, statement: Statement, state: State, frame: Frame, location: Location) -> None:
    """Find the runs in code that no path reaches because of the construct at `location`."""
    message = Message("The script never reaches the eval on a pull request, so failing tests cannot fail it.")
    trigger = Trigger(
        "never", Diagnostic(replace(location, column=None), "unreachable", message, Message("Run it on pull requests."))
    )
    if state.jump and state.exit_code:
        trigger = Trigger("unknown", describe_unknown_gate(location, "the script appears to fail before the eval"))
    if (key := (shell.context.step, statement)) not in shell.context.discovered_statements:
        shell.context.discovered_statements.add(key)
        with shell.context.restrict_trigger(trigger):
            shell.execute(statement, [create_unreachable_state(state)], frame)


def _execute_branch(
    shell: Shell, statement: Statement, states: list[State], entry: State, frame: Frame, row: int
) -> list[State]:
    if not states:
        _discover_runs(shell, statement, entry, frame, frame.script.get_location(row))
    return shell.execute(statement, states, frame)


def _record_continuation(shell: Shell, states: Sequence[State]) -> None:
    for state in states:
        if state.exit_code and state.exit_location:
            shell.context.recorder.record_suppression(state, "carries-on", state.exit_location)


def execute_block(shell: Shell, block: Block, states: list[State], frame: Frame) -> list[State]:
    jumped: list[State] = []
    for index, statement in enumerate(block.statements):
        if index:
            _record_continuation(shell, states)
        results = shell.execute(statement, states, frame)
        states = [state for state in results if not state.jump]
        jumped += [state for state in results if state.jump]
        if not states:
            if results and results[0].exit_location and results[0].history.scenarios:
                rest = Block(block.statements[index + 1 :])
                _discover_runs(shell, rest, results[0], frame, results[0].exit_location)
            break
    return [*states, *jumped] if block.statements else [state.with_exit_code(0) for state in states]


def execute_and_or_list(shell: Shell, statement: AndOrList, states: list[State], frame: Frame) -> list[State]:
    operands = [("", 0, statement.first), *statement.rest]
    entry = states[0]
    for index, (operator, row, operand) in enumerate(operands):
        next_operator = operands[index + 1][0] if index + 1 < len(operands) else ""
        operand_frame = replace(
            frame,
            ignores_errexit=frame.ignores_errexit or bool(next_operator),
            is_condition=frame.is_condition or next_operator == "||",
        )
        selected: list[State] = []
        skipped: list[State] = []
        for state in states:
            is_selected = not state.jump and (not operator or (operator == "||") == bool(state.exit_code))
            (selected if is_selected else skipped).append(state)
            if is_selected and operator == "||":
                shell.context.recorder.record_suppression(state, "or", frame.script.get_location(row))
        states = merge_states([*_execute_branch(shell, operand, selected, entry, operand_frame, row), *skipped])
    return states


def _execute_condition(
    shell: Shell, statement: If | While, states: list[State], frame: Frame
) -> tuple[list[State], list[State], list[State]]:
    """Return the states in which the condition is true, is false, and has left the statement."""
    results = shell.execute(statement.condition, states, replace(frame, ignores_errexit=True, is_condition=True))
    for state in results:
        if not state.jump:
            shell.context.recorder.record_suppression(state, "condition", frame.script.get_location(statement.row))
    return (
        [state for state in results if not state.jump and not state.exit_code],
        [state for state in results if not state.jump and state.exit_code],
        [state for state in results if state.jump],
    )


def execute_if(shell: Shell, statement: If, states: list[State], frame: Frame) -> list[State]:
    true_states, false_states, jumped = _execute_condition(shell, statement, states, frame)
    return [
        *_execute_branch(shell, statement.consequence, true_states, states[0], frame, statement.row),
        *_execute_branch(shell, statement.alternative, false_states, states[0], frame, statement.row),
        *jumped,
    ]


def execute_case(shell: Shell, statement: Case, states: list[State], frame: Frame) -> list[State]:
    selected: list[list[State]] = [[] for _ in statement.items]
    results = []
    location = frame.script.get_location(statement.row)
    for state in states:
        for current, outputs, _ in execute_substitutions(shell, [statement.subject], state, frame):
            expander = Expander(shell, current, outputs)
            subject = expander.expand_text(statement.subject)
            for index, (patterns, _) in enumerate(statement.items):
                is_match = evaluate_any([match_pattern(subject, expander.expand_text(each)) for each in patterns])
                if is_match:
                    selected[index].append(current)
                    break
                if is_match is None:
                    matched, current = current.split(replace(location, column=("case", index)), extract_taint(subject))
                    selected[index].append(matched)
            else:
                results.append(current.with_exit_code(0))
    for (_, body), item_states in zip(statement.items, selected, strict=True):
        results += _execute_branch(shell, body, item_states, states[0], frame, statement.row)
    return results


def _execute_iteration(
    shell: Shell, body: Statement, states: list[State], frame: Frame, exits: list[State]
) -> list[State]:
    """Return the states that continue with the next iteration, and add the others to `exits`."""
    _record_continuation(shell, states)
    continuing: list[State] = []
    for state in shell.execute(body, states, frame):
        if state.jump_depth > 1:
            exits.append(replace(state, jump_depth=state.jump_depth - 1))
        elif state.jump in ("exit", "return"):
            exits.append(state)
        else:
            (exits if state.jump == "break" else continuing).append(replace(state, jump="", jump_depth=0))
    return merge_states(continuing)


def execute_for(shell: Shell, statement: For, states: list[State], frame: Frame) -> list[State]:
    groups: dict[tuple[str, ...], list[State]] = {}
    for state in states:
        for current, outputs, _ in execute_substitutions(shell, statement.values, state, frame):
            values = Expander(shell, current, outputs).expand_fields(statement.values)
            groups.setdefault(tuple(values), []).append(current)
    exits: list[State] = []
    for items, current_states in groups.items():
        # An unknown item may be several, and only the exit code of the last iteration is that of the loop.
        for item in (*[text] * (1 if is_constant(text) else 2) for text in items):
            variables = {statement.name: Variable((item,))}
            current_states = [state.with_variables(variables) for state in current_states]
            current_states = _execute_iteration(shell, statement.body, current_states, frame, exits)
        exits += current_states if items else [state.with_exit_code(0) for state in current_states]
    return exits


def execute_while(shell: Shell, statement: While, states: list[State], frame: Frame) -> list[State]:
    exits: list[State] = []
    entry_variables = states[0].variables
    for iteration in range(_MAX_ITERATIONS + 2):
        if iteration >= _MAX_ITERATIONS:
            states = merge_states([_forget_changes(state, entry_variables) for state in states])
        previous_states, entering = states, []
        for state in states:
            updated = [state]
            if iteration and statement.update:
                updated = shell.execute(statement.update, updated, replace(frame, ignores_errexit=True))
            true_states, false_states, jumped = _execute_condition(shell, statement, updated, frame)
            entering += true_states
            exit_code = state.exit_code if iteration else 0  # that of the last iteration
            exits += [*(each.with_exit_code(exit_code, state.exit_location) for each in false_states), *jumped]
        states = _execute_iteration(shell, statement.body, merge_states(entering), frame, exits)
        if not states or states == previous_states:
            break
    # A loop that never ends fails the job by its timeout.
    ended, location = unite_scenarios(exits), frame.script.get_location(statement.row)
    endless = [state for state in states if not state.history.scenarios & ended]
    return exits + [replace(state.with_exit_code(1, location), jump="exit") for state in endless]


def _forget_changes(state: State, entry_variables: Mapping[str, Variable]) -> State:
    return state.with_variables(
        {
            name: replace(variable, values=(derive_unknown(*variable.values),))
            for name, variable in state.variables.items()
            if name.isidentifier() and entry_variables.get(name) != variable and state.is_passing
        }
    )
