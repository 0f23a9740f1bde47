import pytest

from tests.support.suites import CONFIG, build_config, list_new_findings, render_message, review_files
from tests.support.workflows import EVAL, RATE, SUITE, WORKFLOW, create_files, create_job

GATED = create_files(EVAL)
OPENED, WEAKENED = [("gate-cannot-close", "error")], [("suite-weakened", "warning")]


def list_findings(head, base=GATED):
    return [(finding.rule, finding.severity) for finding in list_new_findings(review_files(head, base))]


@pytest.mark.parametrize(
    ("command", "expected"),
    [(f"{EVAL} || true", OPENED), (f"{EVAL} -n 1", WEAKENED), ("npm test", WEAKENED), (f"{EVAL} --no-cache", [])],
)
def test_a_gate_under_an_existing_condition_is_compared(command, expected):
    job = {"if": "github.actor != 'dependabot[bot]'"}
    assert list_findings(create_files(command, job=job), create_files(EVAL, job=job)) == expected


@pytest.mark.parametrize(("command", "expected"), [("true", WEAKENED), (f"{EVAL} -c luggage.yaml", [])])
def test_cases_that_move_to_another_suite_need_its_gate(command, expected):
    *remaining, moved = SUITE.splitlines(keepends=True)
    files = {CONFIG: "".join(remaining), "luggage.yaml": build_config("tests:\n") + moved}
    assert list_findings(create_files(EVAL, command, files=files)) == expected


@pytest.mark.parametrize(
    ("head", "file", "message"),
    [
        (create_files(f"{EVAL} || true"), WORKFLOW, "`||` replaces"),
        (create_files({"run": EVAL, "if": False}), WORKFLOW, "never true"),
        (create_files(EVAL, on="workflow_dispatch"), WORKFLOW, "does not start on pull requests"),
        (create_files(f"exit 0\n{EVAL}"), WORKFLOW, "never reaches"),
        (create_files(f"{EVAL} --filter-pattern Ferry"), WORKFLOW, "selects no test"),
        (create_files(f"{EVAL} --filter-providers openai"), WORKFLOW, "selects no test"),
        (create_files(f"{RATE}=0.9 {EVAL}"), WORKFLOW, "only 0.9% of the tests"),
        (create_files(f"! {EVAL}"), WORKFLOW, "`!`"),
        (create_files("npm test"), CONFIG, "No pull request runs this suite"),
        (create_files(EVAL, files={".env": f"{RATE}=0"}), ".env", "pass rate of 0%"),
    ],
)
def test_opening_a_gate_is_one_error(head, file, message):
    report = review_files(head, GATED)
    [finding] = list_new_findings(report)
    assert (finding.rule, finding.severity, finding.file, finding.cases) == (*OPENED[0], file, 3)
    assert message in render_message(finding.message)
    assert [(change.config, change.file) for change in report.gate_changes] == [(CONFIG, file)]


@pytest.mark.parametrize(
    ("head", "message"),
    [
        (create_files(f"{EVAL} --filter-pattern ^ferry"), "1 case of"),
        (create_files(f"{EVAL} --filter-metadata topic=lug"), "2 cases of"),
        (create_files(f"{EVAL} --filter-range 1:"), "1 case of"),
        (create_files(f"{EVAL} --filter-sample 1"), "2 cases of"),
        (create_files(f"{EVAL} -n 1", f"{EVAL} || true"), "2 cases of"),
        (create_files(f"{EVAL} -n 1", f"{RATE}=50 {EVAL}"), "from 100 to 50"),
        (create_files(EVAL, on={"pull_request": {"paths-ignore": ["*.yaml"]}}), "does not start the run"),
        (create_files(EVAL, job={"if": "vars.RUN"}), "could not be confirmed"),
    ],
)
def test_narrowing_a_gate_weakens_the_suite(head, message):
    [finding] = list_new_findings(review_files(head, GATED))
    assert (finding.rule, finding.file) == ("suite-weakened", WORKFLOW)
    assert message in render_message(finding.message)


@pytest.mark.parametrize(
    "head",
    [
        create_files(f"{EVAL} --filter-range :1", f"{EVAL} --filter-range 1:"),
        create_files(f"{EVAL} --filter-metadata topic=ferry,luggage"),
        create_files(EVAL, f"{EVAL} --repeat 3 || true"),
        create_files(EVAL, on={"pull_request": {"paths": ["*.yaml"]}}),
        create_files("make", files={"Makefile": f"all:\n\t{EVAL}"}),
    ],
)
def test_a_gate_that_still_covers_the_suite_is_not_reported(head):
    assert list_findings(head) == []


def test_editing_a_case_out_of_the_filter_weakens_the_suite():
    base = create_files(f"{EVAL} --filter-metadata topic=ferry")
    assert list_findings({**base, CONFIG: SUITE.replace("topic: ferry", "topic: boat", 1)}, base) == WEAKENED


def test_a_gate_that_was_open_is_neither_new_nor_fixed_after_a_move():
    head = create_files("make", files={"Makefile": f"all:\n\t-{EVAL}"})
    findings = review_files(head, create_files(f"{EVAL} || true")).findings
    assert [(finding.status, finding.severity) for finding in findings] == [("existing", "warning")]


def test_closing_a_gate_fixes_its_finding():
    assert [finding.status for finding in review_files(GATED, create_files(f"{EVAL} || true")).findings] == ["fixed"]


def test_a_first_run_that_discards_the_failure_is_a_warning():
    assert list_findings(create_files(f"{EVAL} || true"), {CONFIG: SUITE}) == [("gate-cannot-close", "warning")]
    assert list_findings(create_files(f"{EVAL} || true", on="schedule"), {CONFIG: SUITE}) == []


def test_a_renamed_suite_keeps_its_history():
    head = create_files(f"{EVAL} -c renamed.yaml || true", files={"renamed.yaml": SUITE})
    del head[CONFIG]
    assert list_findings(head) == OPENED


def test_an_inline_ignore_covers_the_error():
    step = f"  - run: {EVAL} || true  # goesred: ignore[gate-cannot-close] the provider is down\n"
    assert list_findings({CONFIG: SUITE, WORKFLOW: f"on: pull_request\njobs:\n evals:\n  steps:\n{step}"}) == []


def test_a_suite_that_loses_its_run_gets_no_other_finding():
    files = {
        CONFIG: build_config("tests: file://cases.csv"),
        "cases.csv": "question;__expected\nWhere?;contains:Pier 4\n",
    }
    base = create_files(f"PROMPTFOO_CSV_DELIMITER=';' {EVAL}", files=files)
    assert list_findings(files, base) == OPENED


def test_tests_from_the_command_line_are_analysed_beside_the_configs_own():
    files = {"ci/extra.yaml": "- vars: {question: Where?}"}
    nightly = {"nightly": create_job(f"{EVAL} -t ci/extra.yaml")}
    report = review_files(create_files(EVAL, jobs=nightly, files=files))
    assert [test.file for test in report.suites[0].tests] == [CONFIG] * 3 + ["ci/extra.yaml"]
    assert [
        test.file for test in review_files(create_files(f"{EVAL} -v ci/extra.yaml", files=files)).suites[0].tests
    ] == ["ci/extra.yaml"]


def test_a_variable_from_the_command_line_reaches_assertions():
    files = {CONFIG: build_config("tests: [{assert: [{type: regex, value: '{{pattern}}'}]}]")}
    verdicts = [
        review_files(create_files(f"{EVAL} --var 'pattern={pattern}'", files=files)).suites[0].tests[0].verdict
        for pattern in (".*", "Pier")
    ]
    assert verdicts == ["cannot-fail", "can-fail"]


def test_only_a_new_remote_workflow_may_have_taken_over_the_run():
    caller = {".github/workflows/ci.yml": "on: pull_request\njobs:\n  a:\n    uses: acme/ci/.github/workflows/a.yml@v1"}
    head = create_files("npm test", files=caller)
    assert list_findings(head) == WEAKENED
    assert list_findings(head, create_files(EVAL, files=caller)) == OPENED
