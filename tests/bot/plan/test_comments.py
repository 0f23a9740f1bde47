"""Which findings get a comment, where it is anchored and what it says."""

import pytest

from goesred.messages import Message
from goesred.model.results import Edit, Suppression
from goesred.policy.document import parse_policy
from goesred.policy.paths import PathIndex
from goesred_bot.plan import Anchor, Annotation
from tests.support.reports import (
    CASES_PATH,
    RULE,
    RenderedMarkdown,
    apply_plan,
    build_finding,
    build_plan,
    build_report,
)

TWO_HUNKS = {CASES_PATH: "@@ -8,4 +10,5 @@ tests:\n+@@ -1,99 +1,99 @@\n@@ -20 +20 @@\n-a\n+b"}


def get_anchors(plan):
    return [comment.anchor for comment in plan.comments]


def test_a_comment_says_what_is_wrong_what_would_pass_and_the_fix():
    plan = build_plan(build_report(build_finding(cases=3)))
    visible, _, collapsed = plan.comments[0].body.partition("\n")[2].partition("<details>")
    assert visible == (
        "**Error (3 cases):** The pattern `.*` matches every output.\n\n"
        "The output `I don't know` would pass.\n\n"
        "**Fix:** Match what a correct answer contains.\n\n"
    )
    for part in ("Every output satisfies", "**Accept**", "`# goesred: ignore[assertion-cannot-fail] your reason`"):
        assert part in collapsed
    assert plan.review_body == "Eval tests at `abc1234`: 1 new error. The `goesred` check has the full report."
    assert plan.annotations == []


def test_nothing_is_posted_on_a_clean_pull_request():
    ignored = build_finding(3, status="ignored", ignored=Suppression("fine", inline=True, added=True))
    plan = build_plan(build_report(build_finding(1, status="existing"), build_finding(2, status="fixed"), ignored))
    assert (plan.comments, plan.review_body, plan.annotations, plan.edits) == ([], "", [], [])


def test_observe_mode_writes_only_the_summary():
    plan = build_plan(
        build_report(build_finding(2)), apply_plan(build_plan(build_report(build_finding(1)))), mode="observe"
    )
    assert (plan.comments, plan.annotations, plan.edits) == ([], [], [])


@pytest.mark.parametrize(
    ("line", "span", "expected"),
    [(12, (10, 14), 12), (8, (8, 11), 10), (16, (13, 17), 14), (19, (14, 20), 20), (20, (20, 20), 20)],
)
def test_a_comment_is_anchored_on_the_nearest_line_of_the_span_in_the_patch(line, span, expected):
    assert get_anchors(build_plan(build_report(build_finding(line, span=span)), patches=TWO_HUNKS)) == [
        Anchor(CASES_PATH, expected, "RIGHT")
    ]


@pytest.mark.parametrize(
    ("line", "patches"),
    [(9, TWO_HUNKS), (15, TWO_HUNKS), (21, TWO_HUNKS), (12, {}), (4, {CASES_PATH: "@@ -5,2 +4,0 @@\n-a\n-b"})],
)
def test_a_finding_outside_the_patch_gets_an_annotation_instead(line, patches):
    plan = build_plan(build_report(build_finding(line)), patches=patches)
    assert plan.comments == []
    assert plan.annotations == [
        Annotation(
            CASES_PATH,
            line,
            "failure",
            RULE,
            "The pattern `.*` matches every output.\nThe output `I don't know` would pass.\n"
            "Fix: Match what a correct answer contains.",
        )
    ]


def test_a_deleted_file_is_commented_on_its_old_side():
    plan = build_plan(build_report(build_finding(1, in_base=True)), patches={CASES_PATH: "@@ -1,2 +0,0 @@\n-a\n-b"})
    assert get_anchors(plan) == [Anchor(CASES_PATH, 1, "LEFT")]


def test_three_comments_for_a_rule_in_a_file_and_annotations_for_the_rest():
    plan = build_plan(
        build_report(
            *map(build_finding, range(1, 6)), build_finding(6, rule="ignored-key"), build_finding(7, severity="info")
        )
    )
    assert [comment.anchor.line for comment in plan.comments] == [1, 2, 3, 6]
    assert [(a.line, a.level) for a in plan.annotations] == [
        (4, "failure"),
        (5, "failure"),
        (7, "notice"),
    ]
    assert "6 new errors, 1 new note" in plan.review_body


def test_twenty_comments_errors_first_and_no_more_on_the_next_push():
    warnings = [build_finding(file=f"a{n}.yaml", severity="warning") for n in range(15)]
    report = build_report(*warnings, *(build_finding(file=f"z{n}.yaml") for n in range(15)))
    first = build_plan(report)
    assert [comment.anchor.path[0] for comment in first.comments] == ["z"] * 15 + ["a"] * 5
    again = build_plan(report, apply_plan(first))
    assert (again.comments, again.edits, again.annotations) == ([], [], first.annotations)


def test_without_may_comment_only_uncommented_findings_are_annotated():
    posted = apply_plan(build_plan(build_report(build_finding(1), build_finding(2))))
    plan = build_plan(build_report(build_finding(1), build_finding(3)), posted, may_comment=False)
    assert (plan.comments, [a.line for a in plan.annotations]) == ([], [3])
    assert [id for id, _ in plan.edits] == [2]


@pytest.mark.parametrize(
    ("edit", "anchor", "suggested"),
    [
        (Edit(CASES_PATH, 13, ("a\n",), ("a\n", "b\n")), Anchor(CASES_PATH, 13, "RIGHT"), "a\nb\n"),
        (Edit(CASES_PATH, 13, ("a\n", "b"), ("c",)), Anchor(CASES_PATH, 14, "RIGHT", start_line=13), "c\n"),
        (Edit(CASES_PATH, 13, ("a\n",), ("```\n", "@octocat\n")), Anchor(CASES_PATH, 13, "RIGHT"), "```\n@octocat\n"),
    ],
)
def test_a_suggestion_is_anchored_on_exactly_the_lines_it_replaces(edit, anchor, suggested):
    plan = build_plan(build_report(build_finding(12, edit=edit)), patches=TWO_HUNKS)
    assert get_anchors(plan) == [anchor]
    assert suggested in RenderedMarkdown(plan.comments[0].body).code


def test_a_suggestion_that_deletes_is_empty():
    assert (
        "```suggestion\n```"
        in build_plan(build_report(build_finding(edit=Edit(CASES_PATH, 5, ("a\n",), ())))).comments[0].body
    )


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(Edit(CASES_PATH, 14, ("a\n", "b\n"), ("c\n",)), id="leaves-the-hunk"),
        pytest.param(Edit(CASES_PATH, 14, ("a\n",) * 7, ("c\n",)), id="spans-two-hunks"),
        pytest.param(Edit(CASES_PATH, 12, ("a\r\n",), ("c\r\n",)), id="crlf"),
        pytest.param(Edit(CASES_PATH, 12, ("a\n",), ("\x1b[0m\n",)), id="terminal-escape"),
        pytest.param(Edit(CASES_PATH, 12, ("a\n",), ("`" * 300 + "\n",)), id="unfenceable"),
        pytest.param(Edit(CASES_PATH, 12, ("a\n",), ("c" * 70_000,)), id="too-long"),
    ],
)
def test_a_fix_that_github_cannot_apply_is_not_suggested(edit):
    report = build_report(build_finding(12, edit=edit))
    plan = build_plan(report, patches=TWO_HUNKS)
    assert get_anchors(plan) == [Anchor(CASES_PATH, 12, "RIGHT")]
    assert "```suggestion" not in plan.comments[0].body
    assert build_plan(report, apply_plan(plan), patches=TWO_HUNKS).edits == []


@pytest.mark.parametrize(("file", "inline"), [("a b/[x].csv", True), ("tests.json", True), (CASES_PATH, False)])
def test_where_no_inline_ignore_works_the_comment_gives_a_policy_entry_that_does(file, inline):
    document = RenderedMarkdown(
        build_plan(build_report(build_finding(file=file)), inline_ignores=inline).comments[0].body
    )
    assert "applies once merged" in document.prose
    entry = next(span for span in document.code if span.startswith("{rule:"))
    (ignore,) = parse_policy(f"ignore: [{entry}]".encode(), Message("here")).ignores
    assert ignore.rule == RULE and PathIndex([(ignore.path, 1)]).find_values(file)


@pytest.mark.parametrize(("file", "marker"), [("config.ts", "//"), ("test_answers.py", "#")])
def test_the_advised_inline_ignore_uses_the_files_comment_syntax(file, marker):
    assert f"`{marker} goesred: ignore[" in build_plan(build_report(build_finding(file=file))).comments[0].body
