import pytest

from tests.support.suites import (
    CONFIG,
    build_config,
    list_new_findings,
    list_new_locations,
    list_new_rules,
    render_message,
    review_files,
)

GRADED, VACUOUS, ZERO_WEIGHT = (
    "graded-assertion-without-threshold",
    "assertion-cannot-fail",
    "assertion-weighted-to-zero",
)
ECHO, ALWAYS_MET, IGNORED_KEY, CANNOT_PASS = (
    "expected-output-is-in-the-input",
    "threshold-always-met",
    "ignored-key",
    "assertion-cannot-pass",
)
EFFECTIVE, RUBRIC, MATCHES_ALL = (
    "{type: contains, value: Pier 4}",
    "{type: llm-rubric, value: Is kind}",
    "{type: regex, value: a|}",
)


def create_test(assertions, extra=""):
    return f"tests: [{{vars: {{question: Is the night ferry running?}}, assert: [{assertions}], {extra}}}]"


def create_set(members, extra=""):
    return f"{{type: assert-set, assert: [{members}], {extra}}}"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (create_test(RUBRIC), {GRADED: "error"}),
        (create_test(f"{RUBRIC}, {EFFECTIVE}"), {GRADED: "warning"}),
        (create_test(create_set(RUBRIC)), {GRADED: "error"}),
        (create_test(create_set(RUBRIC, "threshold: 0.6")), {}),
        (create_test(RUBRIC, "threshold: 0.6"), {}),
        (create_test("{type: not-llm-rubric, value: Is rude}, {type: g-eval, value: Is kind}"), {}),
        (create_test(f"{MATCHES_ALL}, {EFFECTIVE}"), {VACUOUS: "error"}),
        (create_test("{type: bleu, value: Yes, threshold: 0}"), {VACUOUS: "error"}),
        (create_test("{type: bleu, value: Yes, threshold: 0}", "threshold: 0.5"), {}),
        (create_test("{type: not-regex, value: /sorry/i}"), {VACUOUS: "error"}),
        (create_test(create_set("")), {VACUOUS: "error"}),
        (create_test(EFFECTIVE, "providerOutput: Go to Pier 4"), {VACUOUS: "error"}),
        (create_test("{type: javascript, value: '1', metric: seen}"), {VACUOUS: "error"}),
        (create_test(f"{{type: javascript, value: '1', metric: seen}}, {EFFECTIVE}"), {}),
        (create_test("{type: javascript, value: 'file://absent.js'}"), {}),
        (create_test("", "options: {transform: JSON.parse(output)}"), {}),
        (create_test("{type: icontains, value: The Night Ferry}"), {ECHO: "error"}),
        (create_test("{type: contains, value: The Night Ferry}"), {}),
        (create_test(f"{{type: contains, value: the night ferry}}, {EFFECTIVE}"), {ECHO: "info"}),
        (create_test("{type: starts-with, value: Is the night ferry}"), {ECHO: "info"}),
        (create_test("{type: is-json, weight: 0, metric: m}"), {ZERO_WEIGHT: "error"}),
        (create_test(f"{{type: is-json, weight: 0}}, {EFFECTIVE}"), {ZERO_WEIGHT: "warning"}),
        (create_test(f"{{type: is-json, weight: 0, metric: m}}, {EFFECTIVE}"), {}),
        (create_test("{type: is-json, weight: 0}", "threshold: 0.5"), {ZERO_WEIGHT: "warning"}),
        (
            create_test("{type: is-json, weight: 0}", "assertScoringFunction: 'file://$SCORE.js'"),
            {"not-analysed": "info"},
        ),
        (create_test(create_set(EFFECTIVE, "weight: 0")), {}),
        (
            create_test("{type: g-eval, value: Kind, provider: {text: 'openai:gpt-4o'}}"),
            {"provider-not-pinned": "warning"},
        ),
        (create_test(f"{RUBRIC}, {EFFECTIVE}", "threshold: 0"), {ALWAYS_MET: "error"}),
        (create_test(create_set(EFFECTIVE, "threshold: 0")), {ALWAYS_MET: "error"}),
        (create_test(f"{MATCHES_ALL}, {EFFECTIVE}", "threshold: 0.5"), {ALWAYS_MET: "error", VACUOUS: "error"}),
        (create_test(MATCHES_ALL, "threshold: 0.5"), {VACUOUS: "error"}),
        (create_test(f"{EFFECTIVE}, {{type: is-json}}", "threshold: 0.5"), {"assertion-outvoted": "warning"}),
        (create_test(create_set(f"{EFFECTIVE}, {{type: is-json}}", "threshold: 0.5")), {}),
        (create_test("{type: regex, value: '^.*$'}"), {"case-accepts-any-text": "warning"}),
        (create_test("{type: word-count, value: {min: 1}}"), {"case-accepts-any-text": "warning"}),
        (create_test("{type: contains, value: '{{absent}}'}"), {CANNOT_PASS: "warning"}),
        (create_test("{type: contains, value: 'file://absent.txt'}"), {CANNOT_PASS: "warning"}),
        (create_test(f"{EFFECTIVE}, {{type: not-icontains, value: pier}}"), {CANNOT_PASS: "warning"}),
        (create_test(EFFECTIVE, "threshold: 80"), {CANNOT_PASS: "warning"}),
        (create_test("{type: contains, values: [a]}"), {IGNORED_KEY: "warning"}),
        (create_test("{type: llm-rubric, value: Is kind, config: {threshold: 0.8}}"), {IGNORED_KEY: "error"}),
        (create_test(RUBRIC, "threshold: '0.8'"), {IGNORED_KEY: "error"}),
        (create_test("{type: contains, value: a, negate: true}"), {IGNORED_KEY: "warning"}),
        (create_test("", "expected: Yes"), {IGNORED_KEY: "error"}),
        (create_test(EFFECTIVE, "expected: Yes"), {IGNORED_KEY: "warning"}),
        (create_test(EFFECTIVE, "id: 7, tags: [a], notes: b"), {}),
        (create_test("") + f"\ndefaultTests: {{assert: [{EFFECTIVE}]}}", {IGNORED_KEY: "error"}),
        (create_test(EFFECTIVE) + f"\nassert: [{EFFECTIVE}]", {IGNORED_KEY: "error"}),
        (f"asserts: &all [{EFFECTIVE}]\ntests: [{{assert: *all}}]", {}),
        (f"tests: {{assert: [{EFFECTIVE}]}}", {IGNORED_KEY: "error"}),
        ("tests: []", {"tests-never-run": "error"}),
        ("tests: cases.tsv", {"tests-never-run": "error"}),
        (create_test(RUBRIC, "prompts: []"), {"tests-never-run": "error"}),
        (create_test(EFFECTIVE) + "\nenv: {PROMPTFOO_FAILED_TEST_EXIT_CODE: 0}", {"gate-cannot-close": "error"}),
        ("tests: make.py\ndefaultTest: {threshold: 0}", {ALWAYS_MET: "error", "not-analysed": "info"}),
        ("redteam: {plugins: [pii]}", {}),
        (
            create_test("{type: not-javascript, value: '1'}", "threshold: 0.8"),
            {ALWAYS_MET: "error", CANNOT_PASS: "warning"},
        ),
        (
            create_test("{type: latency, threshold: 900}, {type: cost, threshold: 1}"),
            {"case-accepts-any-text": "warning"},
        ),
        (create_test(f"{{type: latency, threshold: 900}}, {EFFECTIVE}"), {}),
        (create_test("{type: latency, threshold: 900}", "options: {transform: JSON.parse(output)}"), {}),
        ("datasets: [cases/piers.yaml]", {IGNORED_KEY: "error"}),
        (create_test(EFFECTIVE) + f"\ntargets: [{{id: echo, assert: [{EFFECTIVE}]}}]", {IGNORED_KEY: "error"}),
        (create_test(EFFECTIVE) + "\ntargets: ['openai:gpt-4o']\nenv: {OPENAI_BASE_URL: x}", {}),
        (
            create_test(EFFECTIVE) + "\ntargets: ['openai:gpt-4o']\nenv: {XAI_API_HOST: x}",
            {"provider-not-pinned": "warning"},
        ),
    ],
)
def test_findings(body, expected):
    assert sorted((f.rule, f.severity) for f in review_files(body).findings) == sorted(expected.items())


@pytest.mark.parametrize(
    ("rows", "expected_reason"),
    [
        ("question;__expected\nWhere?;contains: Pier\n", "commas"),
        ("sep=;\nquestion;__expected\nWhere?;contains: Pier\n", "commas"),
        ("Ferry questions,\nquestion,__expected\nWhere?,contains: Pier\n", "first row"),
        ("question,__Expected\nWhere?,Pier\n", "as a variable"),
        ("question,expected\nWhere?,contains: Pier\n", "as a variable"),
        ("question,__expected,__expected\nWhere?,contains: Pier,\n", "repeated"),
    ],
)
def test_a_header_that_loses_the_assertions_is_the_one_finding(rows, expected_reason):
    (finding,) = review_files({CONFIG: build_config("tests: a.csv"), "a.csv": rows}).findings
    assert (finding.rule, finding.severity, finding.file, finding.line) == (IGNORED_KEY, "error", "a.csv", 1)
    assert expected_reason in render_message(finding.message)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("question: [Is the night ferry running?, When is the night ferry?]", ["error"]),
        ("question: [Is the night ferry running?, When is the bus?]", []),
        ("question: file://question.txt", ["error"]),
        ("question: file://letter.txt", []),
        ("question: When?, context: Take the night ferry.", ["info"]),
        ("question: Is the night ferry running?, context: Take the night ferry.", ["error"]),
        (f"question: When?, letter: Take the night ferry. {'Yours. ' * 7}", ["info"]),
        (f"question: Take the night ferry. {'Yours. ' * 7}", ["error"]),
        (f"question: Take the night ferry. {'Yours. ' * 50}", ["info"]),
    ],
)
def test_expected_text_is_an_error_unless_it_is_in_source_material(variables, expected):
    files = {
        CONFIG: "prompts: ['{{question}} {{context}} {{letter}}']\nproviders: [echo]\n"
        f"tests: [{{vars: {{{variables}}}, assert: [{{type: contains, value: the night ferry}}]}}]",
        "question.txt": "Is the night ferry running?",
        "letter.txt": "Take the night ferry." + " Yours." * 50,
    }
    assert [finding.severity for finding in review_files(files).findings] == expected


def test_a_cause_is_one_finding_with_its_count_and_its_worst_severity():
    body = f"defaultTest:\n  assert: [{RUBRIC}]\ntests: cases.yaml"
    files = {"a.yaml": build_config(body), "cases.yaml": f"- assert: [{EFFECTIVE}]\n- description: alone\n"}
    assert [(f.severity, f.file, f.line, f.cases) for f in review_files(files).findings] == [("error", "a.yaml", 4, 2)]


def test_a_file_that_several_configs_share_is_reported_once():
    files = {f"{name}.yaml": build_config("tests: cases.csv") for name in "abc"}
    (finding,) = review_files({**files, "cases.csv": "question\nWhere?\nWhen?\n"}).findings
    assert (finding.rule, finding.file, finding.cases) == ("test-asserts-nothing", "cases.csv", 2)


def test_no_message_says_that_a_case_which_can_fail_cannot():
    report = review_files(create_test(f"{MATCHES_ALL}, {RUBRIC}, {EFFECTIVE}, {{type: is-json, weight: 0}}"))
    assert len(report.findings) == 3
    assert not any("cannot fail" in render_message(finding.message) for finding in report.findings)


def test_a_script_file_is_read():
    body = build_config(create_test("{type: python, value: 'file://check.py'}"))
    assert list_new_rules({CONFIG: body, "check.py": "def get_assert(output, context):\n    return True\n"}) == [
        VACUOUS
    ]


def test_dotenv_is_read_for_promptfoo_settings_only():
    report = review_files(
        {
            CONFIG: build_config(create_test(EFFECTIVE)),
            ".env": "OPENAI_API_KEY=secret-value\nPROMPTFOO_PASS_RATE_THRESHOLD=0\n",
        }
    )
    assert [(f.rule, f.file, f.line) for f in list_new_findings(report)] == [("gate-cannot-close", ".env", 2)]
    assert "secret-value" not in repr(report)


def test_a_comment_in_a_workflow_script_is_an_ignore():
    workflow = "on: push\njobs:\n  e:\n    steps:\n      - run: |\n          {}\n          promptfoo eval || true\n"
    for comment, expected in (("# goesred: ignore[gate-cannot-close] advisory", []), ("# a", ["gate-cannot-close"])):
        assert (
            list_new_rules(
                {CONFIG: build_config(create_test(EFFECTIVE)), ".github/workflows/e.yml": workflow.format(comment)}
            )
            == expected
        )


IGNORE = f"# goesred: ignore[{GRADED}] a yes or a no"


@pytest.mark.parametrize(
    ("assertion", "expected"),
    [
        (f"{IGNORE}\n    - {RUBRIC}", []),
        (f"- type: llm-rubric\n      value: Is kind  {IGNORE}", []),
        (f"- type: llm-rubric\n      value: |  {IGNORE}\n        Is kind", []),
        (f"- type: llm-rubric\n      value: |\n        {IGNORE}", [(GRADED, "error", 5)]),
        (f"- {RUBRIC}  {IGNORE}\n    - {RUBRIC}", [(GRADED, "error", 6)]),
        (f"{IGNORE}\n    - {EFFECTIVE}", [("invalid-ignore", "warning", 5)]),
    ],
)
def test_an_inline_ignore_covers_its_own_assertion(assertion, expected):
    assert list_new_locations(f"tests:\n  - assert:\n    {assertion}\n") == expected
