"""Models code that is not interpreted: whether it may run a suite, and whether it can fail on a run's results."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from goesred.gates.context import TraceContext
from goesred.gates.shell.frame import Invocation
from goesred.gates.state import State, create_scenario_taint
from goesred.gates.written_files import ALL_RESULTS, UNNAMED_RESULTS, list_path_tokens, read_mentioned_files
from goesred.languages.partial_text import derive_unknown, extract_taint, replace_unknown_parts, resolve_path
from goesred.languages.workflow_expression import OTHER_KEYS
from goesred.model.diagnostics import Diagnostic
from goesred.patterns import compile_lazily

OUTPUT_FILE, ENVIRONMENT_FILE = "/github/file_commands/output", "/github/file_commands/env"

_RESULT_EXTENSIONS = (".json", ".jsonl", ".csv", ".xml", ".html", ".txt")
_FILE_NAME = compile_lazily(r"\.(?:ya?ml|json|py|[jt]s)$")
_CHECKER_NAME = compile_lazily(r"gate|result|eval|verdict|threshold|score|regression", re.IGNORECASE)
_RESULT_READER = compile_lazily(r"""\bresults\b|\bargv\b|\benviron\b|process\.env|\bglob\b|readdir""")


def find_input_taint(context: TraceContext, call: Invocation, source: str = "", *, reads_environment: bool) -> str:
    """Return the taint of the runs whose results or outcome `call` receives."""
    state = call.state
    texts = [*call.arguments, call.frame.standard_input]
    if reads_environment:
        texts += [variable.text for variable in state.variables.values() if variable.export_location]
    inputs = "\n".join(texts)
    inputs += read_mentioned_files(state, f"{inputs}\n{source}")
    taint = extract_taint(inputs)
    if not taint and UNNAMED_RESULTS in state.files and _names_generated_file(context, call, source):
        taint = state.files[UNNAMED_RESULTS]  # a config can name the result file too
    # An exit code or an outcome is a constant on each path. It shows as a difference from the passing paths.
    passing_inputs = context.passing_inputs.setdefault(_get_call_site(context, call), set())
    if state.is_passing:
        passing_inputs.add(inputs)
    elif passing_inputs and inputs not in passing_inputs:
        taint += create_scenario_taint(state.history.scenarios)
    return taint


def is_failure_handler(context: TraceContext, call: Invocation) -> bool:
    """Whether `call` is only executed after a run has failed. Valid after `find_input_taint`."""
    return not context.passing_inputs[_get_call_site(context, call)]


def _get_call_site(context: TraceContext, call: Invocation) -> object:
    return context.step, call.location, *call.arguments[:1]


def _names_generated_file(context: TraceContext, call: Invocation, source: str) -> bool:
    return any(
        token.endswith(_RESULT_EXTENSIONS)
        and "package" not in token
        and resolve_path(call.state.directory, token) not in context.files.tree.entries
        for token in list_path_tokens(" ".join((*call.arguments, call.frame.standard_input, source)))
    )


def execute_unread_code(
    context: TraceContext,
    call: Invocation,
    source: str | None,
    reason: Diagnostic,
    *,
    is_inline: bool = False,
    is_certain: bool = False,
) -> list[State]:
    """`source` is the program's text: empty for an installed program, None if it should exist but was not read.

    `is_inline` says that `source` is written in the CI files. `is_certain` says that it contains a way to fail.
    """
    state = call.state
    context.count_operations(len(source or "") // 2_000)
    taint = find_input_taint(context, call, source or "", reads_environment=True)
    if not taint:
        environment = (text for name in state.variables if _FILE_NAME.search(text := state.get_text(name)))
        command = " ".join((*call.arguments, call.frame.standard_input))
        reachable = context.files.read_reachable_text(f"{command} {source}" if is_inline else command)
        if source is None and "eval" in command:  # it cannot be searched for the name of a framework
            reachable += " ".join(context.framework_programs)
        context.record_unread(reason, replace_unknown_parts(" ".join((command, *environment, source or "", reachable))))
    call = replace(call, state=add_unknown_outputs(context, state, taint, sets_environment=may_set_environment(source)))
    output = derive_unknown(taint)
    if taint:
        return call.finish_unknown(taint, output)
    if is_failure_handler(context, call) and not state.is_passing:
        return call.finish_unknown(create_scenario_taint(state.history.scenarios), output, is_certain=is_certain)
    if ALL_RESULTS in state.files and _may_find_results(call.arguments, source):
        return call.finish_unknown(state.files[ALL_RESULTS], output, is_certain=False)
    return call.finish_unknown("", output) if call.frame.is_condition else [call.finish(0, output)]


def _may_find_results(arguments: Sequence[str], source: str | None) -> bool:
    has_checker_name = _CHECKER_NAME.search(" ".join(arguments)) is not None
    return has_checker_name and (not source or _RESULT_READER.search(source) is not None)


def may_set_environment(source: str | None) -> bool:
    return source is None or "GITHUB_ENV" in source or "exportVariable" in source


def add_unknown_outputs(context: TraceContext, state: State, taint: str, *, sets_environment: bool) -> State:
    """Allow for the step outputs and environment variables that a program may set."""
    entry = f"{OTHER_KEYS}={derive_unknown(taint)}\n"
    for path in (OUTPUT_FILE, ENVIRONMENT_FILE) if sets_environment else (OUTPUT_FILE,):
        if entry not in state.files.get(path, ""):
            state = context.write_file(state, path, entry, is_append=True)
    return state
