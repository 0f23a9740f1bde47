"""The lexical context of a statement, and the interface between the interpreter and the programs that it calls."""

from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from goesred.gates.context import TraceContext
from goesred.gates.state import Script, State
from goesred.languages.shell.syntax import Statement
from goesred.location import Location


class Frame(Struct, frozen=True):
    script: Script
    ignores_errexit: bool = False  # as on the left of `&&`
    is_condition: bool = False  # the exit code selects a branch, so a program that is not read may also fail
    captures_output: bool = False
    standard_input: str = ""


class Invocation(Struct, frozen=True):
    """A simple command after expansion."""

    arguments: list[str]
    state: State
    frame: Frame
    location: Location

    def finish(self, exit_code: int = 0, output: str = "") -> State:
        state = self.state.with_exit_code(exit_code, self.location)
        return replace(state, output=state.output + output) if output and self.frame.captures_output else state

    def finish_unknown(self, taint: str, output: str = "", *, is_certain: bool = True) -> list[State]:
        """Return a success and a failure. `taint` identifies the runs whose results decide between them."""
        passed, failed = self.finish(0, output).split(self.location, taint, is_certain=is_certain)
        return [passed, failed.with_exit_code(1, self.location)]


class Shell(Protocol):
    context: TraceContext

    def execute(self, statement: Statement, states: list[State], frame: Frame) -> list[State]: ...

    def execute_subshell(self, statement: Statement, state: State, frame: Frame) -> list[State]: ...

    def execute_script(self, script: Script, call: Invocation) -> list[State]:
        """Execute `script` in the shell of `call`, as `source` does."""

    def execute_process(self, script: Script, call: Invocation, options: frozenset[str]) -> list[State]:
        """Execute `script` in a new shell, whose `$0` and parameters are the arguments of `call`."""
