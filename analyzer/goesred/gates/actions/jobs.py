"""Executes the jobs of a workflow in the order of their `needs`, including local reusable workflows."""

from collections import Counter
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from msgspec.structs import replace

from goesred.formats import MappingNode, parse_yaml
from goesred.gates.actions.matrix import expand_matrix
from goesred.gates.actions.nodes import get_list, get_location, get_mapping
from goesred.gates.actions.scope import Scope, list_labels, select_states
from goesred.gates.actions.steps import execute_steps
from goesred.gates.context import create_unreachable_state
from goesred.gates.shell.frame import Frame, Invocation, Shell
from goesred.gates.shell.unread import execute_unread_code
from goesred.gates.state import History, Script, State, merge_states
from goesred.gates.written_files import list_transferable_files
from goesred.languages.partial_text import UNKNOWN_TEXT, extract_taint, resolve_path
from goesred.languages.workflow_expression import OTHER_KEYS, evaluate_template
from goesred.messages import Message
from goesred.model.runs import describe_unknown_gate


def execute_jobs(
    shell: Shell, workflow: MappingNode, entry: State, scope: Scope, *, is_called: bool = False
) -> dict[str, list[State]]:
    """Return the final states of each job that do not fail it. Their `contexts` is its entry in `needs`."""
    context, jobs = shell.context, get_mapping(workflow, "jobs")
    needs = {
        name: [each for each in map(str, get_list(get_mapping(jobs, name).get("needs"))) if each in jobs]
        for name in jobs
    }
    results: dict[str, list[State]] = {}
    dependent_counts = Counter(name for names in needs.values() for name in names)
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError:
        raise InvalidWorkflowError from None
    for name in order:
        job = get_mapping(jobs, name)
        if not job or context.step is None:
            results[name] = [entry]
            continue
        states = combine_results({each: results[each] for each in needs[name]}, entry)
        for each in () if is_called else needs[name]:  # a caller reads every result
            dependent_counts[each] -= 1
            if not dependent_counts[each]:
                del results[each]
        context.count_operations(len(states) * (1 + len(needs[name])))
        job_scope = replace(scope, labels=(*scope.labels, name, *list_labels(job)))
        selected, skipped, trigger = select_states(job, "job", states, job_scope)
        step = replace(
            context.step, job=context.step.job if is_called else name, labels=job_scope.labels, location=job.location
        )
        with context.enter_step(step), context.restrict_trigger(trigger):
            if "uses" in job:
                finals = [
                    final
                    for state in selected or map(create_unreachable_state, states[:1])
                    for final in _call_workflow(shell, job, state, job_scope)
                ]
            else:
                finals = list(
                    _execute_job(
                        shell, workflow, job, selected or [create_unreachable_state(states[0])], skipped, job_scope
                    )
                )
        skipped = [_create_result(state, {}, "skipped") for state in skipped]
        results[name] = merge_states([*(finals if selected else ()), *skipped]) or [_create_result(states[0], {})]
    return results


class InvalidWorkflowError(Exception):
    """The `needs` of its jobs form a cycle."""


def combine_results(results: Mapping[str, list[State]], entry: State) -> list[State]:
    """Return the states in which a job that needs `results` starts. Only one of those jobs varies at a time."""
    if not results:
        return [replace(entry, contexts={"needs": {}})]
    files: dict[str, str] = {}
    history = History(0)
    for first, *_ in results.values():
        shared = {key: extract_taint(files[key], first.files[key]) for key in files.keys() & first.files.keys()}
        files |= {**first.files, **shared}
        history = history.merge(first.history)
    needs = {name: states[0].contexts for name, states in results.items()}
    variants = [
        State(
            files={**files, **state.files}, contexts={"needs": {**needs, name: state.contexts}}, history=state.history
        )
        for name, states in results.items()
        for state in states[1:]
    ]
    return merge_states([State(files=files, contexts={"needs": needs}, history=history), *variants])


def _create_result(state: State, outputs: Mapping[str, str], result: str = "success") -> State:
    history = replace(state.history, executed_suites=0)
    return State(files=list_transferable_files(state), contexts={"result": result, "outputs": outputs}, history=history)


def _list_instances(job: MappingNode, state: State, scope: Scope) -> Iterator[Scope]:
    for matrix in expand_matrix(get_mapping(job, "strategy").get("matrix"), scope.get_contexts(state)):
        yield replace(scope, contexts={**scope.contexts, "matrix": matrix})


def _execute_job(
    shell: Shell, workflow: MappingNode, job: MappingNode, states: list[State], skipped: list[State], job_scope: Scope
) -> Iterator[State]:
    recorder = shell.context.recorder
    for scope in _list_instances(job, states[0], job_scope):
        scope = _configure_runner(workflow, job, states[0], scope)
        entries = [scope.apply_environment(job, scope.apply_environment(workflow, state)) for state in states]
        entries = [replace(state, contexts={**state.contexts, "steps": {}}) for state in entries]
        with recorder.track_runs([]):
            succeeded, failed = execute_steps(shell, job.get("steps"), entries, scope)
            recorder.record_job(succeeded, skipped, failed)
        for state in succeeded:
            outputs = scope.evaluate_entries(get_mapping(job, "outputs"), state)
            yield _create_result(state, {name: value.text for name, value in outputs.items()})


def _configure_runner(workflow: MappingNode, job: MappingNode, state: State, scope: Scope) -> Scope:
    runner = str(evaluate_template(job.get("runs-on"), scope.get_contexts(state))).lower()
    operating_system = "Windows" if "windows" in runner else "macOS" if "macos" in runner else "Linux"
    defaults = {"shell": "pwsh"} if operating_system == "Windows" else {}
    defaults |= get_mapping(workflow, "defaults", "run") | get_mapping(job, "defaults", "run")
    checkouts = [
        get_mapping(step, "with")
        for step in get_list(job.get("steps"))
        if str(get_mapping(step).get("uses")).startswith("actions/checkout")
    ]
    paths = [scope.evaluate_text(inputs.get("path"), state) for inputs in checkouts if "repository" not in inputs]
    contexts = {**scope.contexts, "runner": {OTHER_KEYS: UNKNOWN_TEXT, "os": operating_system, "temp": "/runner/temp"}}
    return Scope(contexts, defaults, scope.labels, resolve_path("", min(paths, key=len, default="")) or "")


def _call_workflow(shell: Shell, job: MappingNode, state: State, job_scope: Scope) -> Iterator[State]:
    context, reference = shell.context, str(job["uses"])
    path = resolve_path("", reference) if reference.startswith("./") else None
    workflow = path and context.read_document(parse_yaml, path)
    interface = get_mapping(workflow, "on", "workflow_call")
    for scope in _list_instances(job, state, job_scope):
        contexts = scope.get_contexts(state)
        inputs: dict[str, Any] = {
            name: get_mapping(interface, "inputs", name).get("default") for name in get_mapping(interface, "inputs")
        }
        inputs = {
            name: evaluate_template(value, contexts) for name, value in (inputs | get_mapping(job, "with")).items()
        }
        with context.enter_call(path) as is_entered:
            if not (workflow and is_entered):
                yield from _call_unread_workflow(shell, job, state, inputs, path)
                continue
            scope = replace(scope, contexts={**job_scope.contexts, "inputs": inputs})
            results = execute_jobs(shell, workflow, state, scope, is_called=True)
        for final in combine_results(results, state):
            final = replace(final, contexts={"jobs": final.contexts["needs"]})
            outputs = {
                name: scope.evaluate_text(get_mapping(interface, "outputs", name).get("value"), final)
                for name in get_mapping(interface, "outputs")
            }
            yield _create_result(final, outputs)


def _call_unread_workflow(
    shell: Shell, job: MappingNode, state: State, inputs: Mapping[str, Any], path: str | None
) -> list[State]:
    context, reference, location = shell.context, str(job["uses"]), get_location(job, "uses")
    call = Invocation([reference, *map(str, inputs.values())], state, Frame(Script("", location)), location)
    reason = describe_unknown_gate(location, Message(t"the workflow {reference} is not read"))
    context.step_labels = list_labels(job)
    finals = execute_unread_code(context, call, context.files.read_text(path) if path else None, reason)
    succeeded = [final for final in finals if not final.exit_code]
    with context.recorder.track_runs([]):
        context.recorder.record_job(succeeded, [], [final for final in finals if final.exit_code])
    return [_create_result(final, {OTHER_KEYS: UNKNOWN_TEXT}) for final in succeeded]
