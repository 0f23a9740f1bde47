from collections import Counter

import pytest

from goesred.messages import Message
from goesred.model.results import AddedIgnore, PolicyEdit, Suppression, UnreadSource
from goesred.policy.document import Policy
from goesred.report.outcome import ReviewOutcome
from goesred.report.terminal import Terminal
from goesred.report.text_report import render_text
from tests.support.reports import CONFIG_PATH, build_change, build_finding, build_gate, build_report, build_suite


def render_report(report, *, verbose=False, width=None):
    return render_text(ReviewOutcome(report, Policy()), Terminal(color=False, width=width), verbose=verbose)


def test_the_report_starts_with_the_counts_and_the_bar():
    suite = build_suite("can-fail", "can-fail", "grader-flag-only", "cannot-fail", gate=build_gate("gated", "evals"))
    assert render_report(build_report(build_finding(), suites=[suite], compared=False)) == (
        "4 test cases in 1 suite\n"
        "████████████████████▒▒▒▒▒▒▒▒▒▒░░░░░░░░░░  75% can go red\n"
        "█ 2 can fail\n"
        "▒ 1 can fail only on the grader's flag\n"
        "░ 1 cannot fail\n"
        "\n"
        "suite evals/promptfooconfig.yaml: 3 of 4 can go red; gated by job `evals`\n"
        "\n"
        "error evals/cases.yaml:5  assertion-cannot-fail\n"
        "    The pattern `.*` matches every output.\n"
        "    The output `I don't know` would pass.\n"
        "    Fix: Match what a correct answer contains.\n"
        "\n"
        "Failed: 1 error\n"
    )


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (["grader-flag-only"], "▒  100% can go red"),
        (["can-fail"] * 999 + ["cannot-fail"], "█" * 39 + "░  99% can go red"),
        (["can-fail"] + ["cannot-fail"] * 999, "█" + "░" * 39 + "  <1% can go red"),
        (["cannot-fail"], "░  0% can go red"),
    ],
)
def test_the_percentage_is_0_or_100_only_if_that_is_exact(verdicts, expected):
    assert expected in render_report(build_report(suites=[build_suite(*verdicts)]))


def test_only_verbose_lists_cases_and_findings_that_are_not_new():
    ignored = build_finding(2, status="ignored", ignored=Suppression("smoke test", inline=True, added=False))
    report = build_report(build_finding(1, status="existing"), ignored, suites=[build_suite("can-fail", "cannot-fail")])
    for part in ("cannot-fail       evals/cases.yaml:3  `refund window`", "existing", "Ignored: `smoke test`"):
        assert part in render_report(report, verbose=True)
        assert part not in render_report(report)
    assert render_report(report).endswith("the base has too (--verbose lists them).\nPassed: no new findings\n")


@pytest.mark.parametrize(
    ("fields", "reason", "last_line"),
    [
        ({"fatal": Message("bad YAML")}, "Does not load: bad YAML", "Incomplete: 1 suite failing to load"),
        ({"refused": Message("too large")}, "Refused: too large", "Refused: 1 suite not analysed"),
        (
            {"unread": [UnreadSource("file://gen.py", Message("it is a generator"))]},
            "`file://gen.py` was not read: it is a generator",
            "Incomplete: 1 suite not read in full",
        ),
        (
            {"refused": Message("too large"), "touched": False},
            "Refused: too large",
            "Passed: no new findings; 1 file not read",
        ),
    ],
)
def test_a_suite_that_was_not_read_is_named(fields, reason, last_line):
    output = render_report(build_report(suites=[build_suite(**fields)]))
    assert reason in output and output.splitlines()[-1] == last_line


def test_a_finding_is_not_attributed_to_a_base_that_was_not_analyzed():
    suite = build_suite("cannot-fail", base_refused=Message("it has too many cases"))
    output = render_report(build_report(build_finding(status="unknown"), suites=[suite]))
    assert "The base was not analysed: it has too many cases." in output and "base has too" not in output
    assert output.endswith("Incomplete: 1 finding that may be new; 1 suite not analysed at the base\n")


def test_the_edits_show_their_values_and_witness():
    rubrics = {"before": "Names the fee and the deadline", "after": "Names the fee", "is_prose": True}
    changes = [build_change(witness="30"), build_change("rewritten", **rubrics), build_change("added")]
    assert (
        "loosened evals/cases.yaml:14  `refund window`\n"
        '    before      equals "30 days"\n'
        '    after       icontains "30"\n'
        "    now passes  `30`\n"
        "rewritten evals/cases.yaml:14  `refund window`\n"
        "    diff        Names the fee [-and the deadline-]\n"
        "Other edits: 1 added\n"
    ) in render_report(build_report(changes=changes))


def test_verbose_lists_every_case_of_a_deleted_suite():
    changes = [build_change("removed", case=f"case {n}", line=n, after=None, removes_case=True) for n in range(27)]
    removed = {CONFIG_PATH: Counter({"can-fail": 27})}
    report = build_report(build_finding(status="fixed"), suites=[], changes=changes, removed=removed)
    assert render_report(report).endswith("Passed: 1 suite deleted\n")
    assert all(f"`case {number}`" in render_report(report, verbose=True) for number in range(27))


def test_policy_edits_and_added_ignores_are_shown():
    edit, ignore = PolicyEdit("mode: block\n", "mode: observe\n"), AddedIgnore("a.yaml", 3, "ignored-key", "on purpose")
    output = render_report(build_report(policy_edit=edit, added_ignores=[ignore]))
    assert "    | -mode: block\n    | +mode: observe\n" in output
    assert "ignore added a.yaml:3  `ignored-key`: `on purpose`\n" in output


def test_lines_are_wrapped_to_the_terminal_without_losing_a_word():
    report = build_report(build_finding(message=Message("word " * 40 + "end.")))
    assert max(map(len, render_report(report, width=90).splitlines())) <= 90
    assert render_report(report, width=90).split() == render_report(report).split()
