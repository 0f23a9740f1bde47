"""The abstract state of a job on one execution path, and how paths are merged.

The tracer executes a workflow once. At each run, the path splits into one on which the run passes and one on which it
fails. Paths whose states become equal are merged, so the cost does not grow with the number of swallowed failures.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from goesred.languages.partial_text import create_taint, derive_unknown, extract_taint
from goesred.languages.shell.syntax import Statement
from goesred.languages.workflow_expression import format_value
from goesred.location import Location

ALL_PASS = 1  # the scenario in which no run fails. Scenario `1 << n` is the one in which run `n` fails
_MAX_PASSING_STATES = 8
_MAX_FAILING_STATES = 48


class Script(Struct, frozen=True):
    text: str
    location: Location
    first_line: int | None = None  # of `text` in its file; None if its lines are not those of the file

    def get_location(self, row: int) -> Location:
        file, line, (first, last) = self.location.file, self.location.line, self.location.span
        if self.first_line is None:
            return Location(file, line, (first, last))
        line = self.first_line + row
        return Location(file, line, (first, last) if first <= line <= last else (line, line))


class Variable(Struct, frozen=True):
    values: tuple[str, ...]  # several for an array
    export_location: Location | None = None  # None unless it is exported

    @property
    def text(self) -> str:
        return self.values[0] if self.values else ""


class Branch(Struct, frozen=True):
    """One outcome of a condition that depends on the results of runs."""

    location: Location
    is_taken: bool
    taint: str  # identifies those runs
    is_certain: bool = True  # false if the condition only may depend on them


class History(Struct, frozen=True):
    """What happened on a path. It does not affect the execution, so it does not prevent a merge."""

    scenarios: int  # bit set of the scenarios that reach this state; 0 in unreachable code
    executed_suites: int = 0  # bit set of the suites that ran on all merged paths
    branches: frozenset[Branch] = frozenset()

    def merge(self, other: History) -> History:
        passing = [side.executed_suites for side in (self, other) if side.scenarios & ALL_PASS] or [0]
        return History(self.scenarios | other.scenarios, passing[0] & passing[-1], self.branches | other.branches)


class State(Struct, frozen=True):
    """Its mappings are shared between states and never mutated."""

    exit_code: int = 0
    exit_location: Location | None = None  # of the command that failed or exited
    jump: Literal["", "exit", "return", "break", "continue"] = ""
    jump_depth: int = 0  # the number of loops that `break` or `continue` has yet to leave
    pipe_exit_codes: tuple[int, ...] = ()
    directory: str | None = ""
    options: frozenset[str] = frozenset()
    arguments: tuple[str, ...] = ()  # from `$0`
    output: str = ""  # the standard output, while it is captured
    variables: Mapping[str, Variable] = frozendict()
    functions: Mapping[str, tuple[Statement, Script]] = frozendict()
    files: Mapping[str, str] = frozendict()  # what the job wrote; see `written_files`
    contexts: Mapping[str, Any] = frozendict()  # the expression contexts that vary by path
    history: History = History(ALL_PASS)

    @property
    def is_passing(self) -> bool:
        return bool(self.history.scenarios & ALL_PASS)

    def with_exit_code(self, exit_code: int, location: Location | None = None) -> State:
        if not (exit_code or self.exit_code or self.pipe_exit_codes or self.exit_location):
            return self
        return replace(self, exit_code=exit_code, exit_location=location if exit_code else None, pipe_exit_codes=())

    def with_variables(self, variables: Mapping[str, Variable]) -> State:
        return replace(self, variables={**self.variables, **variables}) if variables else self

    def get_text(self, name: str) -> str:
        return self.variables[name].text if name in self.variables else ""

    def split(self, location: Location, taint: str, *, is_certain: bool = True) -> tuple[State, State]:
        """Return the states on which an unknown condition at `location` is true and false."""
        if not taint:
            return self, self
        outcomes = [Branch(location, is_taken, taint, is_certain) for is_taken in (True, False)]
        others = self.history.branches.difference(outcomes)
        taken, skipped = (replace(self, history=replace(self.history, branches=others | {each})) for each in outcomes)
        return taken, skipped


def unite_scenarios(states: Iterable[State]) -> int:
    return reduce(or_, (state.history.scenarios for state in states), 0)


def list_run_indexes(scenarios: int) -> list[int]:
    indexes, scenarios = [], scenarios & ~ALL_PASS
    while scenarios:
        indexes.append(scenarios.bit_length() - 1)
        scenarios ^= 1 << indexes[-1]
    return indexes


def create_scenario_taint(scenarios: int) -> str:
    return "".join(map(create_taint, list_run_indexes(scenarios)))


def merge_states(states: Sequence[State]) -> list[State]:
    """Merge equal states, and widen the rest if there are too many. Passing states come first."""
    if len(states) < 2:
        return list(states)
    groups: dict[tuple[object, ...], list[State]] = {}
    for state in states:
        group = groups.setdefault((state.exit_code, state.exit_location, state.jump, state.jump_depth), [])
        for index, other in enumerate(group):
            if replace(other, history=state.history) == state:
                group[index] = replace(other, history=other.history.merge(state.history))
                break
        else:
            group.append(state)
            if len(group) > _MAX_PASSING_STATES:
                group[:] = _widen_group(group)
    return sorted((state for group in groups.values() for state in group), key=lambda state: not state.is_passing)


def _widen_group(states: list[State]) -> list[State]:
    passing, failing = ([state for state in states if state.is_passing == expected] for expected in (True, False))
    return [
        *([_widen_states(passing)] if len(passing) > _MAX_PASSING_STATES else passing),
        *([_widen_states(failing)] if len(failing) > _MAX_FAILING_STATES else failing),
    ]


def _widen_states(states: list[State]) -> State:
    """Return one state in which each value that differs is unknown, and tainted by whatever may have caused that."""
    first, history = states[0], reduce(History.merge, (state.history for state in states))
    common_branches = frozenset.intersection(*(state.history.branches for state in states))
    taint = extract_taint(*(branch.taint for branch in history.branches - common_branches))
    taint += "" if first.is_passing else create_scenario_taint(history.scenarios)

    def join(values: Sequence[Any]) -> Any:
        if all(value == values[0] for value in values):
            return values[0]
        present = [value for value in values if value is not None]
        if all(isinstance(value, Mapping) for value in present):
            return {key: join([value.get(key) if value else None for value in values]) for key in _list_keys(present)}
        if isinstance(present[0], Variable):
            unknown = derive_unknown(taint, *(text for value in present for text in value.values))
            return Variable((unknown,), next((v.export_location for v in present if v.export_location), None))
        return derive_unknown(taint, *map(format_value, present))

    return replace(
        first,
        directory=first.directory if len({state.directory for state in states}) == 1 else None,
        options=reduce(or_, (state.options for state in states)),
        arguments=first.arguments if len({state.arguments for state in states}) == 1 else (derive_unknown(),) * 2,
        output=join([state.output for state in states]),
        variables=join([state.variables for state in states]),
        files=join([state.files for state in states]),
        contexts=join([state.contexts for state in states]),
        history=history,
    )


def _list_keys(mappings: Iterable[Mapping[str, Any]]) -> list[str]:
    return list({key: None for mapping in mappings for key in mapping})
