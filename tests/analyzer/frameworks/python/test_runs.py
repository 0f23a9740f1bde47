"""Which commands gate a Python suite or script."""

import pytest

from tests.support.python_suites import IMPORTS, build_repository, build_test, build_workflow
from tests.support.suites import list_new_findings, list_new_rules, review_files

ASSERT_TEST = "assert_test(case, [FaithfulnessMetric()])"
TESTS = "@pytest.mark.slow\n", build_test(ASSERT_TEST), build_test(ASSERT_TEST, "test_parcel", question="'Where?'")
UNIT_TESTS = {"unit/test_units.py": "def test_sum():\n    assert 1\n"}
OPENED, WEAKENED = [("gate-cannot-close", "error")], [("suite-weakened", "warning")]


def compare(base, head):
    """Return the head's gate, and the new findings."""
    report = review_files(head, base)
    return report.suites[0].gate.state, [(finding.rule, finding.severity) for finding in list_new_findings(report)]


@pytest.mark.parametrize(
    ("command", "files", "state", "expected"),
    [
        ("uv run python -m pytest -q --cov unit --maxfail 2", {}, "gated", []),
        ("poetry run deepeval test run tests/test_support.py -c -n 4", {}, "gated", []),
        ("coverage run --source src -m pytest", {}, "gated", []),
        ("cd tests && coverage run -m pytest test_*.py", {}, "gated", []),
        ("make evals", {"Makefile": "evals:\n\tpytest tests -k 'refund or parcel'\n"}, "gated", []),
        ("pytest -m 'not slow'", {}, "gated", WEAKENED),
        ("pytest tests/test_support.py::test_parcel", {}, "gated", WEAKENED),
        ("pytest --deselect tests/test_support.py::test_parcel", {}, "gated", WEAKENED),
        ("pytest -v", {"pytest.ini": "[pytest]\naddopts = -k 'not refund'\n"}, "gated", WEAKENED),
        ("pytest unit", {}, "not-run", OPENED),
        ("pytest --ignore=tests", {}, "not-run", OPENED),
        ("pytest -k absent", {}, "not-run", OPENED),
        ("pytest --collect-only", {}, "not-run", OPENED),
        ("pytest", {"pyproject.toml": "[tool.pytest.ini_options]\ntestpaths = ['unit']\n"}, "not-run", OPENED),
        ("pytest", {"conftest.py": "collect_ignore = ['tests/']\n"}, "not-run", OPENED),
        ("pytest", {"tests/conftest.py": "collect_ignore_glob = ['*_support.py']\n"}, "not-run", OPENED),
        ("pytest tests/test_support.py", {"conftest.py": "collect_ignore = ['tests']\n"}, "gated", []),
        ("pytest", {"conftest.py": "import os\nif os.getenv('A'):\n    collect_ignore = ['tests']\n"}, "gated", []),
        ("pytest", {"pytest.ini": "[pytest]\nnorecursedirs = tests\n"}, "not-run", OPENED),
        ("pytest tests", {"pytest.ini": "[pytest]\nnorecursedirs = tests\n"}, "gated", []),
        ("pytest | tee log", {}, "open", OPENED),
        ("pytest ${{ vars.TESTS }}", {}, "unknown", WEAKENED),
        ("tox", {}, "unknown", WEAKENED),
        ("hatch test", {}, "unknown", WEAKENED),
        ("python ci/run.py", {"ci/run.py": "import pytest\nraise SystemExit(pytest.main())\n"}, "unknown", WEAKENED),
        ("pytest -svk refund", {}, "gated", WEAKENED),
        (
            "pytest -m evals",
            {"conftest.py": "def pytest_itemcollected(item):\n    item.add_marker('evals')\n"},
            "unknown",
            WEAKENED,
        ),
    ],
)
def test_a_change_to_the_pytest_command(command, files, state, expected):
    base = build_repository(*TESTS, files=UNIT_TESTS | build_workflow("pytest"))
    assert compare(base, base | files | build_workflow(command)) == (state, expected)


def test_a_python_program_that_reads_the_results_restores_a_gate():
    base = build_repository(*TESTS, files=build_workflow("pytest"))
    program = {"check.py": "import sys\nsys.exit('<failure' in open(sys.argv[1]).read())\n"}
    head = base | program | build_workflow("pytest --junitxml=out.xml || true", "python check.py out.xml")
    assert compare(base, head) == ("gated", [])


def build_script(ending, *commands, name="Evals"):
    start = "def main():\n    result = evaluate([LLMTestCase(input='a', actual_output=answer('a'))], [BiasMetric()])\n"
    mean = "    mean = sum(row.score for row in result.test_results) / len(result.test_results)\n"
    source = f"{IMPORTS}{start}{mean}    {ending}\nif __name__ == '__main__':\n    sys.exit(main())\n"
    return {"ci/quality.py": source, **build_workflow(*(commands or ["python ci/quality.py"]), name=name)}


@pytest.mark.parametrize(
    ("ending", "state", "expected"),
    [
        ("assert mean >= 0.8", "gated", []),
        ("return 0 if mean >= 0.8 else 1", "gated", []),
        ("return int(mean < 0.9)", "gated", []),
        ("assert result.test_results[0].success", "gated", []),
        ("if mean >= 0.5:\n        return 0\n    return 1", "gated", WEAKENED),
        ("import gate; gate.enforce(mean)", "unknown", WEAKENED),
        ("if mean < 0.8:\n        print('low')", "open", OPENED),
        ("if not result.test_results:\n        sys.exit(1)", "open", OPENED),
        ("if len(result.test_results) == 0:\n        sys.exit(1)", "open", OPENED),
        ("if mean < 0.8:\n        sys.exit(0)", "open", OPENED),
        ("import json; json.dump(mean, open('scores.json', 'w'))", "open", OPENED),
    ],
)
def test_a_change_to_a_gated_script(ending, state, expected):
    assert compare(build_script("if mean < 0.8:\n        sys.exit(1)"), build_script(ending)) == (state, expected)


def test_a_later_step_that_reads_what_a_script_wrote_gates_it():
    ending = "import json; json.dump(mean, open('scores.json', 'w'))"
    head = build_script(ending, "python -m ci.quality", "jq -e '. > 0.8' scores.json")
    assert compare(build_script("assert mean >= 0.8"), head) == ("gated", [])


@pytest.mark.parametrize(("name", "is_reported"), [("Eval gate", True), ("quality_gate", True), ("Aggregate", False)])
def test_a_new_open_run_is_reported_only_if_it_is_called_a_gate(name, is_reported):
    assert list_new_rules(build_script("print(mean)", name=name), {}) == ["gate-cannot-close"] * is_reported


def test_a_script_whose_step_is_removed_loses_its_gate():
    base = build_script("assert mean >= 0.8")
    assert compare(base, base | build_workflow("echo done")) == ("not-run", OPENED)


def test_an_experiment_can_be_edited_or_deleted():
    base = build_script("print(mean)")
    assert list_new_rules(build_script("pass"), base) == list_new_rules(build_workflow("echo done"), base) == []


def test_a_script_that_no_run_executes_is_no_suite():
    assert review_files(build_script("assert mean >= 0", "cat ci/quality.py")).suites == []


@pytest.mark.parametrize(
    ("command", "state"),
    [("braintrust eval evals", "unknown"), ("braintrust eval evals/eval_a.py", "open"), ("bt eval", "unknown")],
)
def test_a_reporter_in_another_file_of_the_run_may_apply(command, state):
    source = "from braintrust import Eval, Reporter\nfrom bot import answer\nEval('a', [], answer, [])\n"
    files = {"evals/eval_a.py": source, "evals/eval_b.py": source + "Reporter('a', grade, decide)\n"}
    assert review_files(files | build_workflow(command)).suites[0].gate.state == state


def test_a_task_that_sets_metadata_passes_no_score_to_unread_code():
    source = "from braintrust import Eval\ndef task(row, hooks):\n    hooks.metadata[0] = row\nEval('a', [], task)\n"
    assert review_files({"eval_a.py": source} | build_workflow("python eval_a.py")).suites[0].gate.state == "open"
