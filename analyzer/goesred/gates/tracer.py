"""Executes every workflow for each event that a pull request causes, and collects the runs."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from goesred.formats import MappingNode, parse_yaml
from goesred.gates.actions.events import create_github_context, create_runner_variables, list_events
from goesred.gates.actions.jobs import InvalidWorkflowError, execute_jobs
from goesred.gates.actions.scope import Scope
from goesred.gates.ci_files import CiFiles
from goesred.gates.context import MAX_TRACE_OPERATIONS, TraceContext, TraceLimitError
from goesred.gates.programs.dispatch import execute_program
from goesred.gates.programs.packages import execute_named_script, get_scripts
from goesred.gates.shell.frame import Frame, Invocation
from goesred.gates.shell.interpreter import Interpreter
from goesred.gates.state import History, Script, State
from goesred.languages.partial_text import NONEMPTY_TEXT, UNKNOWN_TEXT
from goesred.languages.workflow_expression import OTHER_KEYS
from goesred.limits import MAX_CANDIDATE_BYTES
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import CiCommand, CiStep, CiTrace, Run, Trigger, UnreadCommand, describe_unknown_gate
from goesred.patterns import compile_lazily

_REMOTE_CALL = compile_lazily(r"""^[ -]*+uses: ++["']?([\w.-]++/[\w.-]++/\.github/[\w./-]++)@""", re.MULTILINE)


class Tracer:
    def __init__(self, files: CiFiles, parse_run: Callable[[CiCommand], Run | None], programs: Collection[str]) -> None:
        self._files, self._parse_run, self._programs = files, parse_run, programs
        self._documents: dict[str, MappingNode | None] = {}
        self._runs: list[Run] = []
        self._unread_commands: list[UnreadCommand] = []

    def trace(self, workflow_paths: list[str]) -> CiTrace:
        for path in workflow_paths:
            self._trace_workflow(path)
        # A reusable workflow that has a caller is not also a workflow that never starts.
        triggered = {
            run.command.location
            for run in self._runs
            if run.command.step and run.command.step.workflow != run.command.step.location.file
        }
        runs = [run for run in self._runs if not (run.command.location in triggered and _is_uncalled(run))]
        runs += self._trace_unused_scripts({run.command.location for run in runs})
        return CiTrace(tuple(runs), tuple(dict.fromkeys(self._unread_commands)), frozenset(self._files.accessed_paths))

    def _create_shell(self) -> Interpreter:
        return Interpreter(TraceContext(self._files, self._parse_run, self._documents, self._programs), execute_program)

    def _trace_workflow(self, path: str) -> None:
        workflow = self._create_shell().context.read_document(parse_yaml, path)
        if workflow is None:
            is_read = self._files.read_text(path) is not None
            problem = (
                "does not parse" if is_read else f"is unreadable or exceeds the limit of {MAX_CANDIDATE_BYTES >> 20} MB"
            )
            self._record_unread_workflow(path, Trigger(), problem)
            return
        for event, trigger in list_events(workflow):
            shell, github = self._create_shell(), create_github_context(event, trigger)
            context = shell.context
            context.runner_variables = create_runner_variables(github)
            context.step = CiStep(path, "", (), Location.at(path), trigger)
            inputs = {} if event else UNKNOWN_TEXT
            scope = Scope(
                {
                    "github": github,
                    "secrets": {OTHER_KEYS: NONEMPTY_TEXT},
                    "inputs": inputs,
                    "job": {OTHER_KEYS: UNKNOWN_TEXT, "status": "success"},
                }
            )
            try:
                execute_jobs(shell, workflow, State(), scope)
            except TraceLimitError:
                self._record_unread_workflow(
                    path, trigger, f"exceeds the limit of {MAX_TRACE_OPERATIONS:,} traced operations"
                )
            except RecursionError:
                self._record_unread_workflow(path, trigger, "is nested too deeply")
            except InvalidWorkflowError:
                self._record_unread_workflow(path, trigger, "has a cycle of `needs`")
            else:
                self._runs += context.recorder.list_runs()
                self._unread_commands += context.unread_commands

    def _record_unread_workflow(self, path: str, trigger: Trigger, problem: str) -> None:
        if trigger.state != "never":
            self._unread_commands.append(describe_unread_workflow(path, Message(problem), self._programs))

    def _trace_unused_scripts(self, used_locations: set[Location]) -> list[Run]:
        """Return the runs of the package scripts that no workflow calls. They show how a suite is meant to load."""
        shell = self._create_shell()
        with suppress(TraceLimitError, RecursionError):
            for directory, scripts, name in self._list_scripts(shell.context):
                location = scripts.get_location(name)
                call = Invocation(
                    [], State(directory=directory, history=History(0)), Frame(Script("", location)), location
                )
                execute_named_script(shell, call, scripts, name, ())
        return [run for run in shell.context.recorder.list_runs() if run.command.location not in used_locations]

    def _list_scripts(self, context: TraceContext) -> Iterator[tuple[str, MappingNode, str]]:
        for path in self._files.manifest_paths:
            directory, text = posixpath.dirname(path), self._files.read_text(path) or ""
            if any(program in text for program in self._programs) and (scripts := get_scripts(context, directory)):
                yield from (
                    (directory, scripts, name)
                    for name in scripts
                    if any(program in str(scripts[name]) for program in self._programs)
                )


def describe_unread_workflow(path: str, problem: Message, programs: Collection[str]) -> UnreadCommand:
    """A workflow is only traced if it reaches the name of a framework or suite, so it may execute any of `programs`."""
    reason = describe_unknown_gate(Location.at(path), Message(t"the workflow {path} {problem}"))
    return _create_unread_command(reason, programs)


def list_new_remote_calls(base: CiFiles, head: CiFiles, programs: Collection[str]) -> list[UnreadCommand]:
    """Return the calls of workflows and actions under another repository's `.github` that only `head` has."""
    known = {*_REMOTE_CALL.findall(base.read_text(path) or "") for path in base.workflow_paths}
    commands = []
    for path in head.workflow_paths:
        for line, text in enumerate((head.read_text(path) or "").split("\n"), 1):
            if (call := _REMOTE_CALL.match(text)) and call[1] not in known:
                reason = describe_unknown_gate(Location.at(path, line), Message(t"{call[1]} is not read"))
                commands.append(_create_unread_command(reason, programs))
    return commands


def _create_unread_command(reason: Diagnostic, programs: Collection[str]) -> UnreadCommand:
    return UnreadCommand(CiStep(reason.location.file, "", (), reason.location, Trigger()), reason, " ".join(programs))


def _is_uncalled(run: Run) -> bool:
    step = run.command.step
    return bool(
        step
        and step.trigger.reason
        and step.trigger.reason.subject == "no-trigger"
        and step.workflow == step.location.file
    )
