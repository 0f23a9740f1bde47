"""Turns the tests of a file into cases."""

from collections.abc import Sequence

from goesred.frameworks.python.abstract.trace import Trace
from goesred.frameworks.python.abstract.values import Constant, Record, Value, get_text
from goesred.frameworks.python.cases import PythonCase, PythonSuite
from goesred.frameworks.python.collection import Row, Test, collect_tests, is_ignored_by
from goesred.frameworks.python.execution import TestRunner
from goesred.frameworks.python.grading import Grader
from goesred.frameworks.python.interpreter.calls import Interpreter
from goesred.frameworks.python.project import Project
from goesred.frameworks.python.settings import Settings
from goesred.frameworks.python.syntax import ParsedFile
from goesred.frameworks.python.versions import Features
from goesred.limits import MAX_CASES, LimitExceededError
from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic
from goesred.model.semantics import AnswerSource

_LITERAL_ANSWERS = (
    "a test with literal answers",
    Message("it grades no answer of the system, so it tests the judge"),
    Message("To evaluate the system, pass its output as the answer."),
)
_MAX_ID_LENGTH = 60


def load_tests(
    suite: PythonSuite,
    project: Project,
    file: ParsedFile,
    conftest_paths: Sequence[str],
    features: Features,
    settings: Settings,
) -> bool:
    """Set the cases and problems of `suite`. Return whether some test uses an eval library."""
    interpreter = Interpreter(project, {file.path, *conftest_paths})
    conftests = [interpreter.load_module(path) for path in conftest_paths]
    module = interpreter.execute_module(file, file.path)
    module_skip = interpreter.trace.skipped_at
    tests = list(collect_tests(interpreter, module, settings))
    runner = TestRunner(interpreter, [*filter(None, conftests), module])
    executions = []
    for test in tests:
        executions += [(test, row, runner.execute_test(test, row)) for row in test.iter_rows()]
        if len(executions) > MAX_CASES:
            raise LimitExceededError(f"the suite exceeds the limit of {MAX_CASES:,} cases", file.path)
    # Grading comes last, because any test may modify a metric that the others use.
    cases: list[PythonCase] = []
    replaced = {}
    for test, row, trace in executions:
        case = _create_case(test, row, trace, features, settings)
        case.suite_path, case.index, case.skipped_by = file.path, len(cases), module_skip or case.skipped_by
        case.has_hidden_assertions |= None in conftests
        if not test.replaced_at:
            cases.append(case)
        elif case.is_counted and not case.skipped_by:
            replaced[test.location] = _describe_replacement(test, test.replaced_at)
    suite.cases, suite.is_ignored = cases, any(is_ignored_by(scope, file.path) for scope in conftests if scope)
    suite.problems.never_run += replaced.values()
    suite.computed_tests = {test.names for test, row, _ in executions if row.is_computed}
    if literal_case := next((case for case in cases if case.literal_answer), None):
        suite.problems.unread.append(Diagnostic(literal_case.location, *_LITERAL_ANSWERS))
    record_sources(suite, project)
    return any(trace.evaluation_site for _, _, trace in executions)


def record_sources(suite: PythonSuite, project: Project) -> None:
    """Add the files in which a finding about a case can be located, so that their ignore comments are found."""
    assertions = [*case.assertions for case in suite.cases]
    locations = [item.location for item in assertions] + [item.get_key_location("threshold") for item in assertions]
    locations += [*(case.location, *(model.location for model in case.models)) for case in suite.cases]
    for file in filter(None, map(project.parse, {location.file for location in locations})):
        suite.dependencies.sources[file.path] = file.source


def _create_case(test: Test, row: Row, trace: Trace, features: Features, settings: Settings) -> PythonCase:
    marks, name = test.marks + row.marks, "::".join(test.names)
    inputs = {parameter: _get_input(value) for parameter, value in row.arguments.items()}
    if inputs and not row.is_computed:
        name += f"[{'-'.join(map(str, inputs.values()))[:_MAX_ID_LENGTH]}]"
    if trace.inputs and not (inputs and trace.inputs[0].origins):  # the same in a test and in a row that replaces it
        inputs = {"input": _get_input(trace.inputs[0])}
    case = PythonCase(name, test.location, 0, inputs, models=trace.models, node_names=test.names)
    case.mark_names = frozenset(mark.name for mark in marks)
    has_custom_id = any("ids" in mark.fields or "id" in mark.fields for mark in marks)
    case.has_unknown_id = row.is_computed or has_custom_id
    case.skipped_by = next(
        (mark.location or test.location for mark in marks if _is_unconditional_skip(mark)), trace.skipped_at
    )
    has_literal_answers = bool(trace.answers) and not any(answer.origins for answer in trace.answers)
    case.is_counted = trace.evaluation_site is not None and not has_literal_answers
    if trace.evaluation_site and has_literal_answers:
        location = getattr(trace.answers[0], "location", None) or test.location
        case.literal_answer = AnswerSource(trace.answers[0].key, location, is_bypass=True)

    filters = [*map(get_text, mark.fields.values()) for mark in marks if mark.name == "filterwarnings"]
    are_warnings_errors = any(
        "error" in (item or "error") for item in (*filters, *settings.filterwarnings, *settings.addopts)
    )
    grader = Grader(trace, features, are_warnings_errors=are_warnings_errors)
    case.assertions = [*grader.grade_check(check) for check in trace.list_answer_checks()]
    checking_calls, dropped_calls = trace.list_checking_calls()
    case.hidden_assertion_keys = frozenset(call.key for call in checking_calls) | trace.iterable_keys
    if any(check.list_aggregated_metrics() for check in trace.checks):  # it can replace any number of checks
        case.hidden_assertion_keys |= {"aggregate"}
    has_constant_check = any(not check.origins and not check.swallowed_at for check in trace.checks)
    case.has_hidden_assertions = bool(trace.has_other_check or has_constant_check or checking_calls or dropped_calls)
    if trace.answers and not checking_calls and not row.is_computed:
        case.answer_key = frozenset(
            [*(answer.key for answer in trace.answers), *(key for _, key in trace.measurements)]
        )
    return case


def _get_input(value: Value) -> object:
    return get_text(value) or value.key


def _is_unconditional_skip(mark: Record) -> bool:
    condition = mark.fields.get(0) or mark.fields.get("condition")
    flag = None
    # A flag that is defined elsewhere is a condition: other code can change it.
    if isinstance(condition, Constant) and condition.location and mark.location:
        first_line, last_line = mark.location.span
        is_inline = condition.location.file == mark.location.file and first_line <= condition.location.line <= last_line
        flag = condition.value if is_inline else None
    if mark.name in ("skipif", "xfail"):
        return (condition is None or flag is True) and "raises" not in mark.fields
    return mark.name == "skip" or (mark.name == "skipunless" and flag is False)


def _describe_replacement(test: Test, location: Location) -> Diagnostic:
    name, line = test.names[-1], test.location.line
    message = Message(t"This definition of {name} replaces the test on line {line}, which therefore never runs.")
    return Diagnostic(location, "::".join(test.names), message, Message("Rename one of the two."))
