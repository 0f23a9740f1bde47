"""The limits of GitHub code scanning. `tests/test_cli.py` validates real output against the schema."""

import json

from goesred.messages import Message
from goesred.policy.document import Policy
from goesred.report.outcome import ReviewOutcome
from goesred.report.sarif_report import render_sarif
from tests.support.reports import CASES_PATH, build_finding, build_report, build_suite
from tests.support.suites import Repository


def render_run(report, files=None):
    head = Repository().build_tree(files or {CASES_PATH: ""})
    return json.loads(render_sarif(ReviewOutcome(report, Policy()), head))["runs"][0]


def test_results_are_capped_at_25000_and_new_ones_are_kept():
    existing = [build_finding(line, status="existing") for line in range(1, 25_002)]
    run = render_run(build_report(*existing, build_finding(30_000, severity="warning")))
    assert (len(run["results"]), run["results"][0]["baselineState"]) == (25_000, "new")
    assert "2 findings are omitted" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_a_refused_suite_is_a_result_and_does_not_fail_the_upload():
    run = render_run(build_report(suites=[build_suite(refused=Message("too large"))]))
    assert run["invocations"][0]["executionSuccessful"]
    assert [(result["ruleId"], result["level"]) for result in run["results"]] == [("not-analysed", "error")]


def test_a_location_is_a_whole_line_of_the_symlink_target():
    files = {CASES_PATH: ("120000", "real.yaml"), "evals/real.yaml": "a\r\nnaïve\r\n"}
    location = render_run(build_report(build_finding(2)), files)["results"][0]["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "evals/real.yaml"
    assert location["region"] == {"startLine": 2, "startColumn": 1, "endLine": 2, "endColumn": 6}


def test_every_rule_has_the_required_descriptions():
    for rule in render_run(build_report())["tool"]["driver"]["rules"]:
        assert 0 < len(rule["shortDescription"]["text"]) < len(rule["fullDescription"]["text"]) <= 1_024
        assert rule["help"]["text"]
