"""Executes statements on sets of states, and applies the rules for exit codes: `errexit`, `pipefail` and traps."""

from collections.abc import Iterator

from msgspec.structs import replace

from goesred.gates.context import TraceContext
from goesred.gates.shell import control_flow
from goesred.gates.shell.builtins import BACKGROUND_PREFIX, TRAP_PREFIX
from goesred.gates.shell.commands import ProgramExecutor, execute_command, execute_redirected
from goesred.gates.shell.frame import Frame, Invocation
from goesred.gates.shell.unread import execute_unread_code
from goesred.gates.state import Script, State, Variable, merge_states
from goesred.languages.shell import syntax
from goesred.languages.shell.parser import ShellSyntaxError, parse_script
from goesred.languages.shell.syntax import Statement
from goesred.model.runs import describe_unknown_gate

_TRAP_NAMES = (TRAP_PREFIX + "EXIT", TRAP_PREFIX + "ERR")


class Interpreter:
    def __init__(self, context: TraceContext, execute_program: ProgramExecutor) -> None:
        self.context, self._execute_program = context, execute_program
        self._statements: dict[str, Statement | None] = {}

    def execute(self, statement: Statement, states: list[State], frame: Frame) -> list[State]:
        """`states` have no pending jump."""
        if not states:
            return []
        self.context.count_operations(len(states))
        match statement:
            case syntax.Block():
                results = control_flow.execute_block(self, statement, states, frame)
            case syntax.AndOrList():
                results = control_flow.execute_and_or_list(self, statement, states, frame)
            case syntax.If():
                results = control_flow.execute_if(self, statement, states, frame)
            case syntax.Case():
                results = control_flow.execute_case(self, statement, states, frame)
            case syntax.For():
                results = control_flow.execute_for(self, statement, states, frame)
            case syntax.While():
                results = control_flow.execute_while(self, statement, states, frame)
            case syntax.Negation():
                results = self._execute_negation(statement, states, frame)
            case syntax.Function(name, body):
                function = {name: (body, frame.script)}
                results = [
                    replace(state.with_exit_code(0), functions={**state.functions, **function}) for state in states
                ]
            case syntax.Redirected():
                results = [final for state in states for final in execute_redirected(self, statement, state, frame)]
            case _:
                finals = [final for state in states for final in self._execute_checked(statement, state, frame)]
                results = [result for final in finals for result in self._apply_errexit(final, frame)]
        return merge_states(results)

    def execute_subshell(self, statement: Statement, state: State, frame: Frame) -> list[State]:
        inner, inherited = state, _TRAP_NAMES[1:] if "errtrace" in state.options else ()
        if traps := [name for name in _TRAP_NAMES if name in state.variables and name not in inherited]:
            inner = state.with_variables(dict.fromkeys(traps, Variable(())))
        return self._leave_shell(self.execute(statement, [inner], frame), state, frame)

    def execute_script(self, script: Script, call: Invocation) -> list[State]:
        if script.text not in self._statements:
            try:
                self._statements[script.text] = parse_script(script.text)
            except ShellSyntaxError:
                self._statements[script.text] = None
        statement = self._statements[script.text]
        with self.context.enter_call((statement, *call.arguments)) as is_entered:
            if statement and is_entered:
                return self.execute(statement, [call.state], replace(call.frame, script=script))
        problem = (
            "is recursive or nested too deeply" if statement else "does not parse, or uses syntax that is not supported"
        )
        reason = describe_unknown_gate(script.location, f"a script {problem}")
        return execute_unread_code(self.context, call, script.text, reason, is_inline=True)

    def execute_process(self, script: Script, call: Invocation, options: frozenset[str]) -> list[State]:
        outer = call.state
        inner = State(
            directory=outer.directory,
            options=options,
            arguments=tuple(call.arguments),
            output=outer.output,
            variables={name: variable for name, variable in outer.variables.items() if variable.export_location},
            files=outer.files,
            contexts=outer.contexts,
            history=outer.history,
        )
        frame = Frame(script, captures_output=call.frame.captures_output, standard_input=call.frame.standard_input)
        states: list[State] = []
        with self.context.recorder.track_runs(states):
            states += self._leave_shell(
                self.execute_script(script, replace(call, state=inner, frame=frame)), outer, frame
            )
        return states

    def _leave_shell(self, states: list[State], outer: State, frame: Frame) -> list[State]:
        """Run the `EXIT` trap, and keep only what a child process can change."""
        return [
            replace(outer, output=final.output, files=final.files, history=final.history).with_exit_code(
                final.exit_code, final.exit_location
            )
            for state in states
            for final in self._execute_trap("EXIT", replace(state, jump="", jump_depth=0), frame)
        ]

    def _execute_trap(self, signal: str, state: State, frame: Frame) -> list[State]:
        name = TRAP_PREFIX + signal
        if not (handler := state.get_text(name)):
            return [state]
        location = frame.script.get_location(frame.script.text.partition("trap ")[0].count("\n"))
        call = Invocation(
            [], state.with_variables({name: Variable(())}), replace(frame, ignores_errexit=False), location
        )
        results = []
        for final in self.execute_script(Script(handler, location), call):
            if final.jump != "exit":
                final = final.with_exit_code(state.exit_code, state.exit_location)
            elif state.exit_code and not final.exit_code:
                self.context.recorder.record_suppression(final, "trap", location)
            results.append(final.with_variables({name: state.variables[name]}))
        return results

    def _apply_errexit(self, state: State, frame: Frame) -> list[State]:
        if not state.exit_code or state.jump or frame.ignores_errexit:
            return [state]
        states = self._execute_trap("ERR", state, frame)
        return [replace(each, jump="exit") if "errexit" in each.options else each for each in states]

    def _execute_checked(
        self, statement: syntax.Command | syntax.Pipeline | syntax.Subshell, state: State, frame: Frame
    ) -> Iterator[State]:
        """Execute a statement whose failure triggers `errexit`."""
        if isinstance(statement, syntax.Command):
            yield from execute_command(self, statement, state, frame, self._execute_program)
        elif isinstance(statement, syntax.Pipeline):
            yield from self._execute_pipeline(statement, state, frame)
        elif not statement.is_background:
            states: list[State] = []
            with self.context.recorder.track_runs(states):
                states += self.execute_subshell(statement.body, state, replace(frame, is_condition=False))
            yield from states
        else:
            process_id = str(1 + sum(name.startswith(BACKGROUND_PREFIX) for name in state.variables))
            for final in self.execute_subshell(statement.body, state, replace(frame, is_condition=False)):
                if final.exit_code:
                    self.context.recorder.record_suppression(
                        final, "background", frame.script.get_location(statement.row)
                    )
                variables = {"!": process_id, BACKGROUND_PREFIX + process_id: str(final.exit_code)}
                yield final.with_exit_code(0).with_variables(
                    {name: Variable((text,)) for name, text in variables.items()}
                )

    def _execute_negation(self, statement: syntax.Negation, states: list[State], frame: Frame) -> list[State]:
        location, results = frame.script.get_location(statement.row), []
        for state in self.execute(statement.body, states, replace(frame, ignores_errexit=True)):
            if state.exit_code and not state.jump and not frame.is_condition:
                self.context.recorder.record_suppression(state, "negation", location)
            codes = state.pipe_exit_codes or (state.exit_code,)
            negated = replace(state.with_exit_code(int(not state.exit_code), location), pipe_exit_codes=codes)
            results.append(state if state.jump else negated)
        return results

    def _execute_pipeline(self, pipeline: syntax.Pipeline, state: State, frame: Frame) -> Iterator[State]:
        paths: list[tuple[State, tuple[State, ...]]] = [(replace(state, output=frame.standard_input), ())]
        for stage in pipeline.stages:
            is_last = stage is pipeline.stages[-1]
            stage_frame = replace(frame, captures_output=True, is_condition=frame.is_condition and is_last)
            paths = [
                (replace(state, output=final.output, files=final.files, history=final.history), (*finals, final))
                for current, finals in paths
                for final in merge_states(
                    self.execute_subshell(
                        stage, replace(current, output=""), replace(stage_frame, standard_input=current.output)
                    )
                )
            ]
        for current, finals in paths:
            failed = [index for index, final in enumerate(finals) if final.exit_code]
            deciding = finals[failed[-1] if failed and "pipefail" in state.options else -1]
            if failed and not deciding.exit_code:
                location = frame.script.get_location(pipeline.operator_rows[failed[0]])
                self.context.recorder.record_suppression(current, "pipe", location)
            yield replace(
                current.with_exit_code(deciding.exit_code, deciding.exit_location),
                pipe_exit_codes=tuple(final.exit_code for final in finals),
                output=state.output + current.output if frame.captures_output else state.output,
            )
