"""Finds the CI runs of both revisions, and the gate of each suite."""

import posixpath
from collections.abc import Collection, Iterable

from msgspec.structs import replace

from goesred.gates.ci_files import CiFiles
from goesred.limits import LimitExceededError
from goesred.messages import Message
from goesred.model.runs import CiCommand, CiTrace, Coverage, Run, UnreadCommand
from goesred.model.suite import Suite
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.isolation import isolate_step
from goesred.repository.tree import Tree
lazy from goesred.gates.status import evaluate_gate
lazy from goesred.gates.tracer import Tracer, describe_unread_workflow, list_new_remote_calls


def trace_revisions(context: ReviewContext, suite_paths: Collection[str]) -> tuple[CiTrace, CiTrace]:
    """Return the traces of the head and of the base. `suite_paths` are those that discovery found on either side."""
    head, base = context.head, context.base
    head_trace = _trace_tree(context, head, suite_paths)
    # Adding or deleting a file can change what a glob, a test for a file or a default name selects.
    if base is None or all(
        path not in head_trace.paths and path in head.entries and path in base.entries for path in context.changed_paths
    ):
        return head_trace, head_trace
    base_trace = _trace_tree(context, base, suite_paths)
    # A suite that lost its runs is loaded as before, so that only its gate is reported.
    remaining = {path for run in head_trace.runs for path in run.suite_paths}
    former_runs = (
        replace(run, command=replace(run.command, step=None))
        for run in base_trace.runs
        if run.command.step and remaining.isdisjoint(run.suite_paths) and run.suite_paths
        if all(path in head.entries for path in run.suite_paths)
    )
    # A run that is gone may have moved to a workflow of another repository that the base did not call.
    stopped_paths = _list_started_paths(base_trace) - _list_started_paths(head_trace)
    programs = {*context.get_framework(path).programs for path in stopped_paths}
    new_calls = list_new_remote_calls(CiFiles(base), CiFiles(head), sorted(programs)) if programs else []
    unread_commands = (*head_trace.unread_commands, *new_calls)
    return CiTrace((*head_trace.runs, *former_runs), unread_commands, head_trace.paths), base_trace


def _list_started_paths(trace: CiTrace) -> set[str]:
    return {*run.suite_paths for run in trace.runs if run.command.step and run.command.step.trigger.state != "never"}


def _trace_tree(context: ReviewContext, tree: Tree, suite_paths: Collection[str]) -> CiTrace:
    in_use = {context.get_framework(path).name for path in suite_paths}
    frameworks = [each for each in context.frameworks if each.name in in_use or each.runs_identify_suites]
    programs = [*framework.programs for framework in frameworks]
    keywords = {*programs, *(keyword for framework in frameworks for keyword in framework.command_keywords)}
    keywords.update(posixpath.basename(path).lower() for path in suite_paths)
    files = CiFiles(tree)
    entry_paths = files.find_relevant_paths(keywords, has_suites=bool(suite_paths))
    if not entry_paths:
        return CiTrace(paths=frozenset(files.accessed_paths))

    def parse_run(command: CiCommand) -> Run | None:
        return next(filter(None, (framework.parse_run(tree, command) for framework in frameworks)), None)

    try:
        with isolate_step(context.get_step_timeout() / 2):
            return Tracer(files, parse_run, programs).trace([p for p in entry_paths if p in files.workflow_paths])
    except LimitExceededError as error:
        command = describe_unread_workflow(entry_paths[0], Message(f"was not traced: {error.reason}"), programs)
        return CiTrace((), (command,), frozenset(files.accessed_paths))


def has_gate_change(context: ReviewContext, base: CiTrace, head: CiTrace, path: str) -> bool:
    """Whether the change touches a run of the suite at `path`, or a command that may be one."""
    runs = _list_runs(context, head, path)
    if any(not run.source_paths.isdisjoint(context.changed_paths) for run in runs if run.suite_paths):
        return True
    return base is not head and (
        runs != _list_runs(context, base, path)
        or _list_unread_commands(context, base, path) != _list_unread_commands(context, head, path)
    )


def assign_gates(context: ReviewContext, trace: CiTrace, suites: Iterable[Suite]) -> None:
    for suite in suites if trace.runs or trace.unread_commands else ():
        runs = _list_runs(context, trace, suite.path)
        coverages = suite.coverage
        if not coverages and not suite.is_parsed:  # its runs alone decide
            coverages = [Coverage(run) for run in runs if run.suite_paths]
        unattributed = [run for run in runs if not run.suite_paths]
        suite.gate = evaluate_gate(coverages, unattributed, _list_unread_commands(context, trace, suite.path))


def _list_runs(context: ReviewContext, trace: CiTrace, path: str) -> list[Run]:
    """Return the runs that execute the suite at `path`, or may do so."""
    name = context.get_framework(path).name
    return [run for run in trace.list_runs(path) if run.framework == name]


def _list_unread_commands(context: ReviewContext, trace: CiTrace, path: str) -> list[UnreadCommand]:
    """Return the unread commands that name the suite at `path` or its framework."""
    names = (posixpath.basename(path).lower(), *context.get_framework(path).programs)
    return [command for command in trace.unread_commands if any(name in command.text for name in names)]
