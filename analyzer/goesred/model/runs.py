"""How CI executes a suite, and whether a failing case fails a pull request.

`gates` traces the workflows into `CiCommand`s. A framework parses a command into a `Run`, and `gates` adds the
`Propagation` of that run's failure. The loader records a `Coverage` for each run of a suite; these decide its `Gate`.
"""

from collections.abc import Sequence, Set
from typing import Literal

from msgspec import Struct

from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic

type GateState = Literal["gated", "open", "not-run", "unknown"]


class Setting(Struct, frozen=True):
    """The value of an environment variable or of an action input."""

    value: str | None  # None if it is set, but not to a constant
    location: Location


class PathFilter(Struct, frozen=True):
    """The `paths` of an event. `paths-ignore` is represented as `**` followed by the negated patterns."""

    patterns: tuple[str, ...]
    location: Location


class Trigger(Struct, frozen=True):
    """Whether a step executes for pull requests, given the workflow's events and every `if` and `needs` on the way."""

    state: Literal["always", "never", "unknown"] = "always"
    reason: Diagnostic | None = None  # set unless `state` is "always"
    path_filters: tuple[PathFilter, ...] = ()  # a file that any of them matches starts the workflow; empty: any file


class CiStep(Struct, frozen=True):
    """A workflow step. For a local composite action or reusable workflow, the job and workflow are the caller's."""

    workflow: str  # repository path
    job: str  # the job's id
    labels: tuple[str, ...]  # the `id` and `name` of the step and of its job, and those of their callers
    location: Location  # of its `run` or `uses` key
    trigger: Trigger


class CiCommand(Struct, frozen=True):
    """A program invocation or `uses` step, after expansion of variables, package scripts, `make` and shell scripts."""

    # The program first, without launchers such as `npx`, `env` or `uv run`. A part of an argument that is not constant
    # is `UNKNOWN_TEXT`; `languages.partial_text` also has `resolve_path`. For a `uses` step, only the action's
    # lowercase name, without `@ref`.
    arguments: tuple[str, ...]
    directory: str | None  # the working directory, relative to the repository root; None if unknown
    environment: frozendict[str, Setting]
    location: Location  # where the command is written
    step: CiStep | None  # None for a package script that no workflow runs
    inputs: frozendict[str, Setting] | None = None  # the `with` of a `uses` step; None for a program


class Propagation(Struct, frozen=True):
    """What becomes of a run's failure."""

    suppressions: tuple[Diagnostic, ...] = ()  # why its exit code provably does not fail the job
    unknown_reason: Diagnostic | None = None  # why that cannot be decided
    has_results_check: bool = False  # a later command reads what the run wrote and can fail, whatever the exit code


class Run(Struct, frozen=True):
    """A command that executes eval suites."""

    command: CiCommand
    framework: str
    suite_paths: tuple[str, ...]  # the suite files, or directories of them, that it executes; empty if unknown
    options: object = None  # the framework's parsed command line; hashable, and equal for a retry
    exit_code: int = 1  # the command's exit code when a case fails
    output_paths: tuple[str, ...] = ()  # the result files that its arguments name, as written
    propagation: Propagation = Propagation()  # set by `gates`
    is_eval: bool = False  # it executes some eval suite even if `suite_paths` is empty, unlike `pytest`

    @property
    def source_paths(self) -> set[str]:
        """The files in which a finding about the run can be located."""
        step = self.command.step
        reasons = filter(None, (*self.propagation.suppressions, step and step.trigger.reason))
        paths = {self.command.location.file, *(reason.location.file for reason in reasons)}
        return paths | {step.workflow, step.location.file} if step else paths

    def includes(self, suite_path: str) -> bool:
        return any(path in ("", suite_path) or suite_path.startswith(f"{path}/") for path in self.suite_paths)


class UnreadCommand(Struct, frozen=True):
    """A program, action, script or workflow that pull requests may execute and that the tracer does not follow."""

    step: CiStep
    reason: Diagnostic
    text: str  # its arguments, source and step name in lowercase; searched for the name of a framework or suite


class CiTrace:
    def __init__(
        self, runs: Sequence[Run] = (), unread_commands: Sequence[UnreadCommand] = (), paths: Set[str] = frozenset()
    ) -> None:
        self.runs, self.unread_commands = tuple(runs), unread_commands
        self.paths = paths  # the files that were looked up, whether or not they exist
        self._indexes_by_path: dict[str, list[int]] = {}
        for index, run in enumerate(runs):
            for path in run.suite_paths or ("",):
                self._indexes_by_path.setdefault(path, []).append(index)

    def list_runs(self, suite_path: str) -> list[Run]:
        """Return the runs that include `suite_path`, and those whose suites are unknown."""
        parts = suite_path.split("/")
        prefixes = ("/".join(parts[:length]) for length in range(len(parts) + 1))
        return [self.runs[index] for index in sorted({*self._indexes_by_path.get(path, ()) for path in prefixes})]


class Coverage(Struct, frozen=True):
    """What one run enforces of one suite, given the run's options and the suite's own settings."""

    run: Run | None  # None for a run with no options, which only the suite's own settings affect
    case_indexes: frozenset[int] | None = None  # the selected `Suite.cases`; None for all
    selection_location: Location | None = None  # of the option that selects cases
    pass_rate: float = 100  # the percentage of the selected cases that must pass
    pass_rate_location: Location | None = None
    suppressions: tuple[Diagnostic, ...] = ()  # why no failing case changes the exit code, as with a pass rate of 0
    unknown_reason: Diagnostic | None = None  # why that cannot be decided, as with a pass rate from a secret
    is_gate_expected: bool = True  # if False, it is only reported as open when the change opens it


class Gate(Struct, frozen=True):
    """Whether a failing case of a suite fails a pull request."""

    state: GateState = "not-run"
    steps: tuple[CiStep, ...] = ()  # of the runs that have this state
    reasons: tuple[Diagnostic, ...] = ()  # why it is not "gated"; empty if the suite has no run


def describe_unknown_gate(location: Location, reason: Message | str) -> Diagnostic:
    """`reason` is a clause that says why the gate cannot be determined."""
    message = Message(reason) if isinstance(reason, str) else reason
    return Diagnostic(location, "unknown", message, Message("Check that failing tests still fail the job."))
