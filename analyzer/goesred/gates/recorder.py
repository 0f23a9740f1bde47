"""Collects the runs of one workflow execution, and decides from each job's final states what their failure does."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from goesred.gates.state import ALL_PASS, Branch, State, list_run_indexes, unite_scenarios
from goesred.gates.suppressions import SuppressionKind, describe_suppression
from goesred.languages.partial_text import create_taint, list_taint_sources
from goesred.location import Location
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import Propagation, Run, Trigger, describe_unknown_gate


class RunRecorder:
    """Sets of runs are integers in which bit `n` is the run with index `n`, as in `History.scenarios`."""

    def __init__(self) -> None:
        self._runs: dict[int, Run] = {}
        self._indexes: dict[Hashable, int] = {}
        self._suite_bits: dict[Hashable, int] = {}
        self._retry_groups: dict[Hashable, int] = defaultdict(int)
        self._suppressions: dict[int, tuple[SuppressionKind, Location]] = {}
        self._unknown_reasons: dict[int, Diagnostic] = {}
        self._started = 0  # in the innermost `track_runs`
        self._unexplained = 0  # no construct has discarded their exit code yet
        self._executed = self._unconditional = self._propagated = self._possibly_propagated = self._checked = 0

    def execute_run(self, run: Run, state: State) -> tuple[str, State | None, State | None]:
        """Return the taint of the run's results, and the states in which it passes and fails."""
        index = self._indexes.setdefault(run.command, len(self._indexes) + 1)
        self._runs[index] = run
        bit, history = 1 << index, state.history
        retry_key = run.framework, run.suite_paths, run.options
        retried = 0 if state.is_passing else history.scenarios & self._retry_groups[retry_key]
        self._retry_groups[retry_key] |= bit
        if not (state.is_passing or retried):
            return create_taint(index), state, None
        self._started |= bit | retried
        self._executed |= bit
        self._unexplained |= bit | retried
        history = replace(history, executed_suites=history.executed_suites | self._get_suite_bit(run))
        remaining = history.scenarios & ~retried  # a run that failed once also fails when it is retried
        return (
            create_taint(index),
            replace(state, history=replace(history, scenarios=remaining)) if remaining else None,
            replace(state, history=replace(history, scenarios=bit | retried)),
        )

    def record_suppression(self, state: State, kind: SuppressionKind, location: Location) -> None:
        if not state.is_passing and (scenarios := state.history.scenarios & self._unexplained):
            self._suppressions |= dict.fromkeys(list_run_indexes(scenarios), (kind, location))
            self._unexplained &= ~scenarios

    def record_unknown(self, runs: int, reason: Diagnostic) -> None:
        self._unknown_reasons |= dict.fromkeys(list_run_indexes(runs), reason)

    @contextmanager
    def track_runs(self, final_states: list[State], unknown_reason: Diagnostic | None = None) -> Iterator[None]:
        """Enclose a script or function. A failure that is in its `final_states` was restored, if it was discarded."""
        outer, self._started = self._started, 0
        yield
        for state in final_states:
            if state.exit_code and not state.is_passing:
                self._unexplained |= state.history.scenarios & self._started
        if unknown_reason:
            self.record_unknown(self._started, unknown_reason)
        self._started |= outer

    def record_job(self, succeeded: Sequence[State], skipped: Sequence[State], failed: Sequence[State]) -> None:
        """Record the final states of a job. The innermost `track_runs` encloses exactly that job."""
        surviving = unite_scenarios((*succeeded, *skipped))
        always_executed = -1
        for state in succeeded:
            always_executed &= state.history.executed_suites if state.is_passing else -1
        for index in list_run_indexes(self._started):
            self._unconditional |= 1 << index if always_executed & self._get_suite_bit(self._runs[index]) else 0

        surviving_branches = {branch for state in (*succeeded, *skipped) for branch in state.history.branches}
        failures: dict[Location | None, list[State]] = defaultdict(list)
        for state in failed:
            failures[state.exit_location].append(state)
        for states in failures.values():
            # A failure that also occurs when all runs pass is unrelated, unless a scenario cannot avoid it.
            scenarios = unite_scenarios(states)
            self._propagated |= scenarios & ~surviving
            self._possibly_propagated |= 0 if scenarios & ALL_PASS else scenarios
            branches = {branch for state in states for branch in state.history.branches}
            for branch in branches:
                if branch not in surviving_branches or replace(branch, is_taken=not branch.is_taken) not in branches:
                    self._record_check(branch)

    def list_runs(self) -> list[Run]:
        executed = {_get_call_site(self._runs[index]) for index in list_run_indexes(self._executed)}
        return [
            self._complete_run(index, run)
            for index, run in self._runs.items()
            if self._executed >> index & 1 or _get_call_site(run) not in executed
        ]

    def _get_suite_bit(self, run: Run) -> int:
        return self._suite_bits.setdefault((run.framework, run.suite_paths), 1 << len(self._suite_bits))

    def _record_check(self, branch: Branch) -> None:
        runs = sum(1 << index for index in set(list_taint_sources(branch.taint))) & ~ALL_PASS
        if branch.is_certain:
            self._checked |= runs
        else:
            reason = describe_unknown_gate(branch.location, "a later command may or may not check the results")
            self.record_unknown(runs & ~self._propagated, reason)

    def _complete_run(self, index: int, run: Run) -> Run:
        bit, command = 1 << index, run.command
        if command.step and command.step.trigger.state == "always" and not self._unconditional & bit:
            reason = describe_unknown_gate(command.location, "the eval runs under a condition that is not constant")
            trigger = Trigger("unknown", reason, command.step.trigger.path_filters)
            run = replace(run, command=replace(command, step=replace(command.step, trigger=trigger)))
        if not self._executed & bit:
            return replace(run, propagation=Propagation((), command.step.trigger.reason if command.step else None))
        propagation = Propagation((), self._unknown_reasons.get(index), bool(self._checked & bit))
        if propagation.unknown_reason is None and not self._propagated & bit:
            kind, location = self._suppressions.get(index, ("carries-on", command.location))
            if self._possibly_propagated & bit:
                reason = describe_unknown_gate(
                    location, "the eval's failure fails the job only under a condition that is not constant"
                )
                propagation = replace(propagation, unknown_reason=reason)
            else:
                propagation = replace(propagation, suppressions=(describe_suppression(kind, location),))
        return replace(run, propagation=propagation)


def _get_call_site(run: Run) -> Hashable:
    step = run.command.step
    return step and (step.job, step.location), run.command.location, run.suite_paths
