"""Executes the steps of a job or of a local composite action."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from goesred.formats import MappingNode, parse_yaml
from goesred.gates.actions.nodes import get_list, get_location, get_mapping
from goesred.gates.actions.remote_actions import execute_remote_action
from goesred.gates.actions.run_steps import execute_run_step, resolve_working_directory
from goesred.gates.actions.scope import Scope, list_labels, select_states
from goesred.gates.context import create_unreachable_state
from goesred.gates.references import ACTION_NAMES
from goesred.gates.shell.frame import Shell
from goesred.gates.shell.unread import ENVIRONMENT_FILE, OUTPUT_FILE
from goesred.gates.state import State, Variable, merge_states, unite_scenarios
from goesred.languages.partial_text import WORKSPACE, derive_unknown, is_constant
from goesred.languages.workflow_expression import OTHER_KEYS
from goesred.model.runs import describe_unknown_gate
from goesred.patterns import compile_lazily

_FILE_COMMAND = compile_lazily(r"^(?:([^=<\n]++)=(.*)|([^=<\n]++)<<(.++)\n((?:.*\n)*?)\4$|(.+))", re.MULTILINE)


def execute_steps(shell: Shell, steps: object, states: list[State], scope: Scope) -> tuple[list[State], list[State]]:
    """Return the states in which all steps succeed, and those in which one fails."""
    context, failed = shell.context, []
    for node in get_list(steps):
        if not isinstance(node, MappingNode) or context.step is None:
            continue
        context.count_operations(len(states))
        context.step_labels = list_labels(node)
        labels = (*scope.labels, *context.step_labels)
        step = replace(context.step, labels=labels, location=get_location(node, "run" if "run" in node else "uses"))
        selected, skipped, trigger = select_states(node, "step", states, scope)
        with context.enter_step(step), context.restrict_trigger(trigger):
            finals = [
                final
                for state in selected or [create_unreachable_state(each) for each in states[:1]]
                for final in _execute_step(shell, node, state, replace(scope, labels=labels))
                if selected
            ]
        succeeded = [final for final in finals if not final.exit_code]
        failed += [final for final in finals if final.exit_code]
        if selected and selected[0].is_passing and not any(state.is_passing for state in succeeded + skipped):
            # A failure that no run causes is assumed not to occur, so that later steps are still traced.
            failing_runs = unite_scenarios(finals) & ~unite_scenarios([*selected, *succeeded])
            succeeded += [final.with_exit_code(0) for final in finals if final.is_passing]
            reason = describe_unknown_gate(step.location, "the step appears to fail whatever the results")
            context.recorder.record_unknown(failing_runs, reason)
        states = merge_states(
            [*succeeded, *(_record_result(node, state, "skipped", "skipped", {}) for state in skipped)]
        )
    return states, failed


def _execute_step(shell: Shell, node: MappingNode, outer: State, scope: Scope) -> Iterator[State]:
    recorder, state = shell.context.recorder, scope.apply_environment(node, outer)
    flag = scope.evaluate_text(node.get("continue-on-error"), state)
    continues = flag.lower() not in ("", "false", "0") if is_constant(flag) else None
    location = get_location(node, "continue-on-error")
    reason = describe_unknown_gate(location, "`continue-on-error` is not constant") if continues is None else None
    finals: list[State] = []
    with recorder.track_runs(finals, reason):
        if "run" in node:
            finals += execute_run_step(shell, node, state, scope)
        else:
            finals += _execute_composite_action(shell, node, state, scope) or execute_remote_action(
                shell.context, node, state, scope
            )
    for final in finals:
        outcome = "failure" if final.exit_code else "success"
        if final.exit_code and continues:
            recorder.record_suppression(final, "step-continues-on-error", location)
            final = final.with_exit_code(0)
        variables = {
            name: Variable((text,), get_location(node, "run" if "run" in node else "uses"))
            for name, text in _parse_file_commands(final.files.get(ENVIRONMENT_FILE, "")).items()
        }
        outputs = _parse_file_commands(final.files.get(OUTPUT_FILE, ""))
        if variables or outputs:
            final = replace(
                final,
                files={key: text for key, text in final.files.items() if key not in (ENVIRONMENT_FILE, OUTPUT_FILE)},
            )
        final = replace(final, variables=outer.variables, directory="").with_variables(variables)
        yield _record_result(node, final, outcome, "success", outputs)


def _parse_file_commands(text: str) -> dict[str, str]:
    """Parse what a step wrote to `$GITHUB_OUTPUT` or `$GITHUB_ENV`."""
    entries: dict[str, str] = {}
    for name, value, block_name, _, block, other in _FILE_COMMAND.findall(text):
        if other or name == OTHER_KEYS:
            entries[OTHER_KEYS] = derive_unknown(entries.get(OTHER_KEYS, ""), other, value)
        else:
            entries[name or block_name] = value or block.removesuffix("\n")
    return entries


def _record_result(node: MappingNode, state: State, outcome: str, conclusion: str, outputs: dict[str, str]) -> State:
    step_id = node.get("id")
    referenced = _find_referenced_steps(node.source.text)
    if not isinstance(step_id, str) or referenced.isdisjoint((step_id.lower(), "")):
        return state  # an outcome that nothing reads would only keep paths from merging
    result = {"outcome": outcome, "conclusion": conclusion, "outputs": outputs}
    return replace(state, contexts={**state.contexts, "steps": {**state.contexts["steps"], step_id: result}})


@lru_cache(maxsize=8)
def _find_referenced_steps(text: str) -> frozenset[str]:
    """The empty string represents a reference that may be to any step."""
    return frozenset(re.findall(r"\bsteps(?:\.([\w-]*)|\s*[\[)])", text.lower()))


def _execute_composite_action(shell: Shell, node: MappingNode, outer: State, scope: Scope) -> list[State]:
    """Return no state unless the step uses a local composite action that can be read."""
    context, reference = shell.context, str(node.get("uses"))
    directory = resolve_working_directory(reference, scope) if reference.startswith("./") else None
    if directory is None:
        return []
    documents = (context.read_document(parse_yaml, posixpath.join(directory, name)) for name in ACTION_NAMES)
    action = next(filter(None, documents), None)
    if get_mapping(action, "runs").get("using") != "composite":
        return []
    inputs = {
        name: scope.evaluate_text(get_mapping(action, "inputs", name).get("default"), outer)
        for name in get_mapping(action, "inputs")
    }
    inputs |= {name: value.text for name, value in scope.evaluate_entries(get_mapping(node, "with"), outer).items()}
    action_path = posixpath.join(WORKSPACE, directory)
    github = {**scope.contexts["github"], "action_path": action_path}
    scope = replace(scope, contexts={**scope.contexts, "github": github, "inputs": inputs}, run_defaults={})
    inner = replace(outer, contexts={"steps": {}}).with_variables(
        {"GITHUB_ACTION_PATH": Variable((action_path,), node.location)}
    )
    with context.enter_call(directory) as is_entered:
        if not is_entered:
            return []
        succeeded, failed = execute_steps(shell, get_mapping(action, "runs").get("steps"), [inner], scope)
    finals = []
    for state in succeeded + failed:
        outputs = {
            name: scope.evaluate_text(get_mapping(action, "outputs", name).get("value"), state)
            for name in get_mapping(action, "outputs")
        }
        environment = {
            name: value.text for name, value in state.variables.items() if inner.variables.get(name) != value
        }
        for path, entries in ((OUTPUT_FILE, outputs), (ENVIRONMENT_FILE, environment)):
            if entries:
                text = "".join(f"{name}<<\0\n{value}\n\0\n" for name, value in entries.items())
                state = replace(state, files={**state.files, path: text})
        finals.append(replace(state, contexts=outer.contexts))
    return finals
