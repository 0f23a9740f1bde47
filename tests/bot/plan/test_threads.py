"""A comment across pushes: never repeated, and always up to date."""

from copy import replace
from pathlib import Path

import pytest

from goesred.messages import Message
from goesred.model.results import Edit, Suppression
from goesred_bot.plan import PostedComment
from tests.support.reports import CASES_PATH, RULE, apply_plan, build_finding, build_plan, build_report

FIX = Edit(CASES_PATH, 5, ("a\n",), ("b\n",))
ORIGINAL = build_finding(match_keys=("description", "vars"), edit=FIX)
LATER_SHA = "fed4321" + "0" * 33


def simulate_pushes(*reports, **policy):
    """Return the comment bodies after ORIGINAL and then each report."""
    posted = apply_plan(build_plan(build_report(ORIGINAL)))
    for report in reports:
        posted = apply_plan(build_plan(report, posted, head=LATER_SHA, **policy), posted)
        again = build_plan(report, posted, **policy)
        assert (again.comments, again.edits) == ([], [])
    return [comment.body for comment in posted]


def test_a_moved_finding_gets_no_second_comment():
    moved = build_finding(
        40, fingerprint=ORIGINAL.fingerprint, match_keys=ORIGINAL.match_keys, edit=replace(FIX, line=40)
    )
    assert simulate_pushes(build_report(moved)) == simulate_pushes()


def test_a_fixed_comment_names_the_commit_and_loses_its_suggestion():
    (body,) = simulate_pushes(build_report())
    assert body.partition("\n")[2] == "✅ Fixed in `fed4321`.\n\n> **Error:** The pattern `.*` matches every output."


def test_a_finding_that_the_report_calls_fixed_closes_its_comment():
    assert "Fixed in" in simulate_pushes(build_report(build_finding(status="fixed")))[0]


def test_a_comment_is_reopened_when_its_finding_returns():
    assert simulate_pushes(build_report(), build_report(ORIGINAL)) == simulate_pushes()


def test_a_stale_suggestion_is_withdrawn():
    (body,) = simulate_pushes(
        build_report(build_finding(match_keys=ORIGINAL.match_keys, edit=Edit(CASES_PATH, 5, ("other\n",), ("b\n",))))
    )
    assert "suggestion" not in body and "**Fix:**" in body


def test_repeated_edits_to_an_unfixed_case_neither_repeat_nor_close_its_comment():
    first = build_finding(fingerprint="1", match_keys=("description", "new vars"))
    second = build_finding(
        fingerprint="2", match_keys=("new description", "new vars"), message=Message("Still matches all.")
    )
    (body,) = simulate_pushes(build_report(first), build_report(second))
    assert "Still matches all." in body and "Fixed" not in body


def test_a_second_copy_of_a_case_gets_its_own_comment():
    assert len(simulate_pushes(build_report(ORIGINAL, build_finding(9, match_keys=ORIGINAL.match_keys)))) == 2


def test_the_closer_of_two_matches_keeps_the_comment():
    far = build_finding(1, match_keys=("description",), message=Message("Far."))
    close = build_finding(2, match_keys=ORIGINAL.match_keys, message=Message("Close."))
    old, new = simulate_pushes(build_report(far, close))
    assert "Close." in old and "Far." in new


@pytest.mark.parametrize(
    "other", [{"match_keys": ("unrelated",)}, {"match_keys": ORIGINAL.match_keys, "rule": "ignored-key"}]
)
def test_another_finding_does_not_inherit_the_comment(other):
    old, new = simulate_pushes(build_report(build_finding(9, **other)))
    assert "Fixed in" in old and "Fixed in" not in new


def test_a_finding_in_an_unreadable_file_is_not_called_fixed():
    assert simulate_pushes(build_report(unreadable=frozenset([CASES_PATH]))) == simulate_pushes()


def test_a_finding_that_reached_the_base_branch_is_not_called_fixed():
    assert "Fixed" not in simulate_pushes(build_report(build_finding(status="existing")))[0]


def test_an_ignored_finding_is_called_ignored_until_it_is_fixed():
    ignored = build_report(build_finding(status="ignored", ignored=Suppression("smoke test", inline=True, added=True)))
    assert "**Ignored** inline as of `fed4321`: `smoke test`" in simulate_pushes(ignored)[0]
    assert (
        simulate_pushes(ignored, build_report())[0].partition("\n")[2]
        == simulate_pushes(build_report())[0].partition("\n")[2]
    )
    assert simulate_pushes(ignored, build_report(ORIGINAL)) == simulate_pushes()


@pytest.mark.parametrize("policy", [{"rules": {RULE: "off"}}, {"exclude": ("evals",)}])
def test_a_finding_that_the_policy_dropped_is_not_called_fixed(policy):
    assert "No longer checked" in simulate_pushes(build_report(), **policy)[0]


def test_fixing_one_finding_allows_a_comment_on_the_next():
    posted = apply_plan(build_plan(build_report(*map(build_finding, range(1, 6)))))
    assert [
        comment.anchor.line for comment in build_plan(build_report(*map(build_finding, range(2, 6))), posted).comments
    ] == [4]


def build_shared_rubric_report(*names):
    return build_report(
        *(build_finding(line, fingerprint=name, match_keys=(name, "rubric")) for line, name in enumerate(names, 1))
    )


@pytest.mark.parametrize(
    ("later", "fixed", "comments"),
    [
        pytest.param(["bcde"], [True, False, False], 4, id="one-fixed"),
        pytest.param(["Abcde"], [False, False, False], 3, id="one-edited"),
        pytest.param(["abcdefg", "bcdefg"], [True, False, False], 4, id="more-added-then-one-fixed"),
        pytest.param(["abc", "Abc"], [False, False, False], 3, id="others-fixed-then-one-edited"),
        pytest.param(["", "z"], [True, True, True], 4, id="all-fixed-then-another-added"),
    ],
)
def test_cases_that_share_a_rubric_are_distinguished(later, fixed, comments):
    posted = []
    for names in ["abcde", *later]:
        posted = apply_plan(build_plan(build_shared_rubric_report(*names), posted), posted)
    assert (["Fixed in" in comment.body for comment in posted[:3]], len(posted)) == (fixed, comments)


@pytest.mark.parametrize("prefix", ["> ", "\n", "quoted `"])
def test_a_marker_counts_only_at_the_very_start(prefix):
    plan = build_plan(build_report(ORIGINAL), [PostedComment(1, prefix + simulate_pushes()[0], CASES_PATH)])
    assert (len(plan.comments), plan.edits) == (1, [])


def test_a_body_that_github_normalized_is_not_edited():
    assert (
        build_plan(
            build_report(ORIGINAL), [PostedComment(1, simulate_pushes()[0].replace("\n", "\r\n"), CASES_PATH)]
        ).edits
        == []
    )


@pytest.mark.parametrize(
    "current", [build_finding(fingerprint="sample"), build_finding(fingerprint="edited", match_keys=("vars",))]
)
def test_a_version_1_comment_is_still_recognized(current):
    posted = [PostedComment(7, (Path(__file__).parent / "samples/comment-v1.md").read_text(), CASES_PATH)]
    assert build_plan(build_report(current), posted).comments == []
    assert "Fixed in" in dict(build_plan(build_report(), posted).edits)[7]


def test_renaming_hundreds_of_cases_that_share_a_rubric_keeps_their_comments():
    def build_version(prefix):
        fields = ({"fingerprint": f"{prefix}{n}", "match_keys": (f"{prefix}{n}", "rubric")} for n in range(500))
        return build_report(*(build_finding(n, edit=replace(FIX, line=n), **item) for n, item in enumerate(fields, 1)))

    posted = apply_plan(build_plan(build_version("old")))
    plan = build_plan(build_version("new"), posted)
    assert (len(posted), plan.comments) == (5, [])
    assert all("fixes all 100" in edit.body for edit in plan.edits)
