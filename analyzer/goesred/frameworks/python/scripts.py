"""Decides whether a score can change the exit code of an eval script."""

from collections.abc import Sequence

from msgspec.structs import replace

from goesred.frameworks.python.abstract.trace import Site, Trace
from goesred.frameworks.python.abstract.values import SCORE, SCORE_ORIGINS, Condition, Function, ListValue
from goesred.frameworks.python.assertion import PythonAssertion
from goesred.frameworks.python.cases import PythonCase, PythonSuite
from goesred.frameworks.python.commands import Options, Runner
from goesred.frameworks.python.grading import Grader
from goesred.frameworks.python.interpreter.calls import Interpreter
from goesred.frameworks.python.libraries.deepeval_metrics import TEST_RESULTS
from goesred.frameworks.python.libraries.results import Result
from goesred.frameworks.python.project import Project
from goesred.frameworks.python.syntax import ParsedFile
from goesred.frameworks.python.tests import record_sources
from goesred.frameworks.python.versions import Features
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import Coverage, Run, describe_unknown_gate
from goesred.patterns import compile_lazily

_GATE_WORD = compile_lazily(r"(?<![a-zA-Z])(?i:gate)(?![a-z])|(?<=[a-z])Gate(?![a-z])")
_RESULT_KEYS = ("evaluate()", "Eval()", TEST_RESULTS)
_NO_EXIT = (
    Message("the script exits with 0 whatever the scores are"),
    Message("Make it exit with another code on a low score, through `sys.exit` or `assert_test`."),
)
_UNUSED_REPORTER = (
    Message("only `braintrust eval` calls a `Reporter`"),
    Message("Run the script with `braintrust eval`."),
)
_NO_REPORTER = (
    Message("`braintrust eval` exits with 0 on any score, unless the `report_run` of a `Reporter` returns false"),
    Message("Add a `Reporter` whose `report_run` returns whether the scores are high enough."),
)


def load_script(
    suite: PythonSuite, project: Project, file: ParsedFile, features: Features, runs: Sequence[Run]
) -> bool:
    """Set the coverage of `suite`, and its one case. Return False if no run executes it as a script."""
    assertions: dict[str, PythonAssertion] = {}
    for run in runs:
        assert isinstance(run.options, Options)
        if file.path not in run.suite_paths or (run.options.runner in ("pytest", "wrapper") and suite.cases):
            continue
        coverage, gating = _assess_run(project, file, features, run, run.options.runner)
        step = run.command.step
        is_gate_expected = step is not None and any(map(_GATE_WORD.search, step.labels))
        suite.coverage.append(replace(coverage, is_gate_expected=is_gate_expected))
        if step and step.trigger.state != "never" and not run.propagation.suppressions:
            assertions |= {assertion.identity_key: assertion for assertion in gating}
    if not suite.coverage:
        return False
    case = PythonCase("script", Location.at(file.path), 0, suite_path=file.path, is_counted=bool(assertions))
    # With this key, a lost check is never reported as removed: of a script, only a loosened bound is.
    case.assertions, case.hidden_assertion_keys = list(assertions.values()), frozenset([repr(sorted(assertions))])
    suite.cases = [case]
    record_sources(suite, project)
    return True


def _assess_run(
    project: Project, file: ParsedFile, features: Features, run: Run, runner: Runner
) -> tuple[Coverage, list[PythonAssertion]]:
    """Return the coverage, and the assertions through which a score can fail `run`."""
    location = run.command.location
    if runner == "bt":
        return Coverage(run, unknown_reason=describe_unknown_gate(location, "`bt eval` may not call a `Reporter`")), []
    interpreter = Interpreter(project, {file.path})
    interpreter.execute_module(file, "__main__" if runner == "python" else file.path)
    trace = interpreter.trace
    site, explanation = trace.evaluation_site, _UNUSED_REPORTER if trace.reporters else _NO_EXIT
    if site and runner == "braintrust":
        trace, explanation = _execute_reporters(interpreter, project, run, site), _NO_REPORTER
    grader = Grader(trace, features)
    checks = [check for check in trace.checks if SCORE in check.origins or not check.origins.isdisjoint(trace.graded)]
    checks = [check for check in checks if not _requires_only_a_result(check.condition)]
    assertions = [
        item for check in checks for item in grader.grade_check(check) if not item.grade.outcomes.always_passes
    ]
    if assertions:
        return Coverage(run), assertions
    if site is None or _may_gate_elsewhere(trace):
        reason = "the script leaves the scores to code that is not read"
        return Coverage(run, unknown_reason=describe_unknown_gate(location, reason)), []
    message = Message(t"No score of {file.path} can fail this step: {explanation[0]}.")
    return Coverage(run, suppressions=(Diagnostic(location, "no-score-gate", message, explanation[1]),)), []


def _requires_only_a_result(condition: Condition) -> bool:
    """Return whether `condition` is that the evaluation has some row, which no score affects."""
    value, truth = condition.value, condition.truth
    return truth and (isinstance(value, Result | ListValue) and value.key in _RESULT_KEYS)


def _execute_reporters(interpreter: Interpreter, project: Project, run: Run, site: Site) -> Trace:
    """Return what happens after the import: under `braintrust eval`, `Eval` only registers the evaluation."""
    module_trace = interpreter.trace
    reporting_paths = {
        path for path in {*run.suite_paths, *project.importable_paths} if b"Reporter(" in (project.read(path) or b"")
    }
    for path in reporting_paths:
        interpreter.load_module(path)
    trace = interpreter.start_trace()
    reporters = module_trace.reporters + interpreter.imported_reporters
    if module_trace.has_checking_task or (reporting_paths - {site.path} and not reporters):
        trace.record_unread_call("task or reporter", SCORE_ORIGINS)  # the `Reporter` of another file applies too
    for reporter in reporters:
        callbacks = [
            reporter.fields.get(key) or reporter.fields.get(index)
            for index, key in ((1, "report_eval"), (2, "report_run"))
        ]
        results = [(callback, interpreter.invoke(site, callback, SCORE_ORIGINS)) for callback in callbacks if callback]
        if len(results) < 2:
            trace.record_unread_call("reporter", SCORE_ORIGINS)
        elif results[1][1].origins:
            for callback, result in results:
                source = Site(callback.scope.file.path, callback.node) if isinstance(callback, Function) else site
                result.origins |= SCORE_ORIGINS if result is results[1][1] else frozenset()
                trace.require("Reporter", source, Condition(result))
    return trace


def _may_gate_elsewhere(trace: Trace) -> bool:
    """Return whether unread code can see the scores, or the script fails on something that it reads after them."""
    checking, dropped = trace.list_checking_calls()
    calls = checking + [call for call in dropped if call.follows_evaluation]
    origins = (*check.origins for check in trace.checks if not check.swallowed_at)
    return any(not call.is_standard_library for call in calls) or any(origin.follows_evaluation for origin in origins)
