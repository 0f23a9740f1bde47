import json
import subprocess
import sys

import pytest

from goesred.model.rule_ids import RULE_IDS
from tests.support.suites import CONFIG, list_new_locations
from tests.support.tools import ROOT


def run_example(example):
    command = [sys.executable, "-m", "goesred", f"examples/{example}", "--json"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return done.returncode, json.loads(done.stdout)


def test_green_triggers_the_first_six_rules():
    code, report = run_example("green")
    assert (code, sorted(f["rule"] for f in report["findings"])) == (1, sorted(RULE_IDS[:6]))


def test_red_is_the_same_cases_and_silent():
    code, report = run_example("red")
    green, red = (each["suites"][0]["tests"] for each in (run_example("green")[1], report))
    assert (code, report["findings"]) == (0, [])
    assert [test["description"] for test in red] == [test["description"] for test in green]
    assert [test["verdict"] for test in red] == ["can-fail"] * 6


@pytest.mark.parametrize(
    ("example", "rules"),
    [
        ("deepeval", ["test-asserts-nothing", "assertion-cannot-fail", "assertion-cannot-fail"]),
        ("langsmith", ["test-asserts-nothing", "assertion-cannot-fail"]),
        ("braintrust", ["test-asserts-nothing"]),
    ],
)
def test_only_the_last_test_of_a_python_example_can_fail(example, rules):
    code, report = run_example(example)
    assert (code, [finding["rule"] for finding in report["findings"]]) == (1, rules)
    assert [test["verdict"] for test in report["suites"][0]["tests"]] == ["cannot-fail"] * len(rules) + ["can-fail"]


def test_a_default_threshold_that_outvotes_nothing_is_silent_too():
    red = (ROOT / "examples/red" / CONFIG).read_text()
    assert (
        list_new_locations({CONFIG: red.replace("        threshold: 0.5\n", "") + "defaultTest:\n  threshold: 0.7\n"})
        == []
    )


def test_fingerprints_stay_those_that_posted_comments_store():
    assert [f["fingerprint"] for f in run_example("green")[1]["findings"]] == [
        "ef9ba6abcc41849d",
        "b2d6e3e25b75b693",
        "61f5eb4a625f7dc0",
        "a37657328689afa1",
        "e15af7fb8781772f",
        "ecae3107648e9b4f",
    ]
