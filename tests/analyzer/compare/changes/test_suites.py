import pytest

from goesred.report.weakenings import count_weakenings
from goesred.verdict import implication
from tests.support.edits import create_assertion, create_files, create_test
from tests.support.suites import CONFIG, list_new_findings, list_new_rules, render_message, review_files

PIER, FARE = create_assertion("contains", "Pier 4"), create_assertion("icontains", "euros")
RUBRIC = create_assertion("llm-rubric", "Is kind", threshold=0.5)
ROUTE = create_test(PIER, description="route", question="Where do I board?")
PRICE = create_test(FARE, description="price", question="What does it cost?")
MOCK = "def call_api(prompt, options, context):\n    return {'output': %s}\n"


def create_provider_files(expression):
    files = create_files(ROUTE, files={"provider.py": MOCK % expression})
    return files | {CONFIG: files[CONFIG].replace("openai:gpt-4o-2024-08-06", "file://provider.py")}


@pytest.mark.parametrize(
    ("base", "head", "message", "fix"),
    [
        (
            create_files(create_test(create_assertion("equals", "30 days"))),
            create_files(create_test(create_assertion("icontains", "30"))),
            '`refund` now accepts `30`, which failed before: `equals "30 days"` was loosened to `icontains "30"`.',
            'Restore `equals "30 days"`.',
        ),
        (
            create_files(create_test(PIER, RUBRIC)),
            create_files(create_test(PIER), path="moved.yml"),
            'In `refund`, `llm-rubric "Is kind", threshold 0.5` was removed',
            "Restore `llm-rubric",
        ),
        (
            create_files(create_test(PIER, FARE)),
            create_files(create_test(PIER, FARE | {"weight": 0, "metric": "m"})),
            '`icontains "euros"` was removed',
            "Restore",
        ),
        (
            create_files(create_test(RUBRIC, threshold=0.9)),
            create_files(create_test(RUBRIC, threshold=0.6)),
            "`test threshold 0.9` was loosened to `test threshold 0.6`",
            "Restore `test threshold 0.9`.",
        ),
        (
            create_files(ROUTE, defaultTest={"assert": [FARE]}),
            create_files(ROUTE),
            "`route` now accepts `Pier 4`",
            "Restore",
        ),
        (create_files("$SHEET", defaultTest={"assert": [FARE]}), create_files("$SHEET"), "Every test now", "Restore"),
        (
            create_files(ROUTE, PRICE, create_test(RUBRIC)),
            create_files(ROUTE),
            "2 cases (`price`, `refund`) were removed",
            "each removed case",
        ),
        (create_files(ROUTE), create_files("file://make.py"), "was replaced by `file://make.py`", "Keep the cases"),
        (
            create_files(ROUTE, "file://make.py"),
            create_files(ROUTE),
            "the tests of `file://make.py` were removed",
            "Restore",
        ),
        (create_files("file://make.py"), {}, "the whole suite was deleted", "Restore the suite"),
        (create_files(ROUTE), {}, "`route` was deleted with the whole suite", "Restore the suite"),
        (
            create_provider_files("ask(prompt)"),
            create_provider_files("'Pier 4'"),
            "now returns a constant",
            "call the model",
        ),
    ],
)
def test_weakening_has_a_message_and_a_fix(base, head, message, fix):
    (finding,) = list_new_findings(review_files(head, base))
    assert finding.rule == "suite-weakened"
    assert message in render_message(finding.message)
    assert fix in render_message(finding.fix)


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (create_files(create_test(PIER, FARE)), create_files(create_test(PIER), defaultTest={"assert": [FARE]})),
        (create_files(create_test(PIER, create_assertion("regex", ".*"))), create_files(create_test(PIER))),
        (create_files(ROUTE, create_test()), create_files(ROUTE)),
        (create_files("file://make.py"), create_files("file://../make.py", path="a/help.yml")),
        (create_files(create_test(PIER, FARE, threshold=0.5)), create_files(create_test(PIER, FARE))),
        (create_files(create_test(PIER, FARE)), create_files(create_test(PIER), create_test(FARE, description="fare"))),
        (
            create_files(create_test(PIER), create_test(RUBRIC, description="tone")),
            create_files(create_test(PIER, RUBRIC | {"value": "Is very kind"})),
        ),
        (
            create_files(create_test(create_assertion("contains", "Acme Cloud"), question="Is Acme Cloud down?")),
            create_files(create_test(create_assertion("contains", "Acme"), question="Is Acme down?")),
        ),
        (create_provider_files("ask(prompt)"), create_provider_files("ask(prompt).strip()")),
    ],
)
def test_no_weakening(base, head):
    assert list_new_rules(head, base) == []


def test_every_removed_case_is_listed():
    tests = [create_test(PIER, description=f"case {index}", question=f"Question {index}") for index in range(30)]
    changes = review_files(create_files(*tests[:3]), create_files(*tests)).changes
    assert {(change.kind, change.removes_case, change.before) for change in changes} == {
        ("removed", True, 'contains "Pier 4"')
    }
    assert {change.case for change in changes} == {test["description"] for test in tests[3:]}


def test_weakening_that_another_finding_reports_is_only_listed():
    report = review_files(create_files(create_test(create_assertion("regex", ".+"))), create_files(create_test(PIER)))
    assert [finding.rule for finding in list_new_findings(report)] == ["case-accepts-any-text"]
    assert [(change.kind, change.witness) for change in report.changes] == [("loosened", "x")]


def test_ignore_covers_only_the_weakening_that_it_is_added_with():
    comment = "# goesred: ignore[suite-weakened] the route closed\n"
    first = create_files(ROUTE, PRICE, create_test(RUBRIC))
    second, third = ({CONFIG: comment + files[CONFIG]} for files in (create_files(ROUTE, PRICE), create_files(PRICE)))
    assert (list_new_rules(second, first), list_new_rules(third, second)) == ([], ["suite-weakened"])


def test_a_renamed_config_is_not_counted_as_deleted():
    route, price = (create_files(test)[CONFIG] for test in (ROUTE, PRICE))
    report = review_files({"c.yaml": route}, {"a.yaml": route, "b.yaml": price})
    assert (set(report.removed), report.renamed) == ({"a.yaml", "b.yaml"}, {"a.yaml"})
    assert count_weakenings(report) == [("suite", "deleted", 1)]


def test_each_of_many_edited_cases_gets_its_own_witness():
    def build_files(template):
        tests = []
        for n in range(600):  # more than one batch, in which the assertion types alternate
            assertion = create_assertion(("icontains", "contains")[n % 2], template.format(n))
            tests.append(create_test(assertion, description=f"{n}", question=f"Where is {n}?"))
        return create_files(*tests)

    changes = review_files(build_files("pier {}"), build_files("at pier {}")).changes
    assert [(change.case, change.witness) for change in changes] == [(f"{n}", f"pier {n}") for n in range(600)]


def test_breaking_an_assertion_under_a_threshold_is_no_loosening():
    def build_files(script):
        return create_files(create_test(PIER, FARE, create_assertion("not-javascript", script), threshold=0.5))

    report = review_files(build_files("output.length >= 0"), build_files("output.length > 20"))
    assert [change.kind for change in report.changes] == ["rewritten"]


def test_many_expensive_cases_do_not_hide_the_loosening_that_they_share(monkeypatch):
    monkeypatch.setattr(implication, "_MAX_SHARED_STEPS", 200_000)

    def build_files(pattern):
        tests = [
            create_test(create_assertion("regex", f"^x{{{n}}}"), description=f"{n}", question=f"{n}?")
            for n in range(1, 40)
        ]
        return create_files(*tests, defaultTest={"assert": [create_assertion("regex", pattern)]})

    report = review_files(build_files("^(x|y){0,30}(x|y){0,31}ok$"), build_files("^[xy]{0,60}ok$"))
    assert "loosened" in {change.kind for change in report.changes}
