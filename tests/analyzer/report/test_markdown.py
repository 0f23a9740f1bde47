"""The table of edits and the other sections that describe a change."""

from collections import Counter

import pytest

from goesred.model.results import AddedIgnore, PolicyEdit
from goesred.policy.document import Policy
from goesred.report.diffs import diff_words
from goesred.report.markdown_report import render_markdown_report
from goesred.report.outcome import ReviewOutcome
from tests.support.reports import CONFIG_PATH, build_change, build_finding, build_gate, build_report, build_suite


def render_report(*findings, **fields):
    return render_markdown_report(ReviewOutcome(build_report(*findings, **fields), Policy()), [])


def test_the_table_of_edits_precedes_the_findings_and_shows_the_witness():
    output = render_report(build_finding(), changes=[build_change(witness="30"), build_change("tightened", line=20)])
    row = '| **loosened** | `refund window`<br><sub>`evals/cases.yaml:14`</sub> | `equals "30 days"` → `icontains "30"`'
    assert output.index(f"{row} | `30` |") < output.index("Other edits: 1 tightened.") < output.index("### 1 error")


def test_one_edit_to_many_cases_is_one_row_even_if_several_suites_load_them():
    changes = [build_change(config=config, case=f"case {n}", line=n) for config in "ab" for n in range(12)]
    output = render_report(changes=changes)
    assert output.count("**loosened**") == 1 and "12 cases, such as `case 0`" in output


def test_many_removed_cases_are_one_row_and_all_are_listed():
    removals = [build_change("removed", case=f"c{n}", before=f"{n}", after=None, removes_case=True) for n in range(27)]
    output = render_report(changes=[*removals, build_change()])
    assert output.count("**removed**") == 1 and output.index("**loosened**") < output.index("<details>")
    assert all(f" `c{number}`\n" in output for number in range(27))


def test_a_deleted_suite_is_the_headline():
    output = render_report(build_finding(status="fixed"), suites=[], removed={CONFIG_PATH: Counter({"can-fail": 3})})
    assert output.startswith("## Passed: 1 suite deleted\n")


def test_policy_edits_and_all_added_ignores_come_first_and_are_not_collapsed():
    ignores = [AddedIgnore("a.yaml", line, "ignored-key", "on purpose") for line in range(1, 16)]
    edit = PolicyEdit("mode: block\n", "mode: observe\n")
    top = render_report(policy_edit=edit, added_ignores=ignores, changes=[build_change()]).partition("### Edits")[0]
    assert "-mode: block\n+mode: observe\n" in top and top.count("on purpose") == 15 and "<details>" not in top


@pytest.mark.parametrize(("before_count", "is_shown"), [(9, True), (14, False), (20, False)])
def test_the_stock_answer_is_shown_only_if_more_cases_pass_it(before_count, is_shown):
    counts = {"stock_passes": Counter({"no-idea": 14}), "stock_passes_before": Counter({"no-idea": before_count})}
    output = render_report(suites=[build_suite(*["can-fail"] * 60, **counts)])
    assert ("14 of 60 cases pass “I have no idea.”, up from 9" in output, "no idea" in output) == (is_shown, is_shown)


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        (build_gate("gated", "evals", "evals"), "gated by job `evals`"),
        (build_gate("open", "a", "b"), "not gated (jobs `a`, `b`)"),
        (build_gate("not-run"), "not run on pull requests"),
    ],
)
def test_a_suite_row_names_the_gate_and_its_job(gate, expected):
    assert f"| {expected} |" in render_report(suites=[build_suite("can-fail", gate=gate)])


def test_a_word_diff_finds_one_changed_number_in_a_long_script():
    padding = " ".join(f"step{number}" for number in range(500))
    segments = diff_words(f"{padding} limit 0.9 {padding}", f"{padding} limit 0.5 {padding}")
    assert [operation for operation, _ in segments] == ["omit", "equal", "delete", "insert", "equal", "omit"]
    assert (segments[2].text, segments[3].text) == ("0.9", "0.5")


def test_many_rewrites_are_collapsed_below_a_weakening():
    rewrites = [build_change("rewritten", after=f"value {number}") for number in range(8)]
    expanded, _, collapsed = render_report(changes=[build_change(), *rewrites]).partition("<details>")
    assert "**loosened**" in expanded and "rewritten" not in expanded and collapsed.count("| rewritten |") == 8
