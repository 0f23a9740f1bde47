"""The conclusion, the title and the summary."""

from collections import Counter

import pytest

from goesred.messages import Message
from goesred.model.results import Edit, Suppression, UnreadSource
from goesred.model.rule_ids import RULE_IDS
from goesred.policy.document import Policy, parse_policy
from goesred_bot.plan import plan_failure
from tests.support.reports import (
    CASES_PATH,
    HEAD_SHA,
    MERGE_BASE_SHA,
    REPOSITORY_URL,
    RenderedMarkdown,
    build_finding,
    build_plan,
    build_report,
    build_suite,
)

FATAL = build_suite(fatal=Message("`tests` is not a list"))
PARTIAL = build_suite("can-fail", unread=[UnreadSource("file://gen.py", Message("it is a generator"))])
REFUSED = build_suite(refused=Message("the file is over the limit of 32 MB"))
WARNING = build_finding(severity="warning")


@pytest.mark.parametrize(
    ("report", "policy", "conclusion", "title"),
    [
        (build_report(suites=[]), {}, "success", "Not blocked: no eval suite touched"),
        (build_report(), {}, "success", "Not blocked: no new findings"),
        (build_report(build_finding(status="existing")), {}, "success", "Not blocked: no new findings"),
        (
            build_report(build_finding(status="fixed")),
            {},
            "success",
            "Not blocked: no new findings; 1 finding resolved",
        ),
        (build_report(WARNING), {}, "success", "Not blocked: 1 new warning"),
        (build_report(WARNING), {"fail_on": "warning"}, "failure", "Blocked: 1 new warning"),
        (
            build_report(build_finding(1), build_finding(2), WARNING),
            {},
            "failure",
            "Blocked: 2 new errors, 1 new warning",
        ),
        (build_report(build_finding(), suites=[]), {}, "failure", "Blocked: 1 new error"),
        (build_report(build_finding()), {"mode": "comment"}, "neutral", "Not blocked: 1 new error"),
        (build_report(build_finding()), {"mode": "observe"}, "neutral", "Not blocked: 1 new error"),
        (build_report(suites=[FATAL]), {}, "neutral", "Not blocked: 1 suite failing to load"),
        (build_report(suites=[PARTIAL]), {}, "neutral", "Not blocked: 1 suite not read in full"),
        (
            build_report(build_finding(), suites=[PARTIAL]),
            {},
            "failure",
            "Blocked: 1 new error; 1 suite not read in full",
        ),
        (build_report(suites=[REFUSED]), {}, "failure", "Blocked: 1 suite not analysed"),
        (build_report(suites=[REFUSED]), {"on_error": "neutral"}, "neutral", "Not blocked: 1 suite not analysed"),
        (build_report(suites=[REFUSED]), {"mode": "comment"}, "neutral", "Not blocked: 1 suite not analysed"),
        (
            build_report(build_finding(), suites=[REFUSED]),
            {"on_error": "neutral"},
            "failure",
            "Blocked: 1 new error; 1 suite not analysed",
        ),
        (
            build_report(suites=[build_suite(refused=Message("big"), touched=False)]),
            {},
            "success",
            "Not blocked: no new findings; 1 file not read",
        ),
    ],
)
def test_conclusion_and_title(report, policy, conclusion, title):
    plan = build_plan(report, **policy)
    assert (plan.conclusion, plan.title) == (conclusion, title)


@pytest.mark.parametrize(
    ("policy", "conclusion"),
    [({}, "failure"), ({"on_error": "neutral"}, "neutral"), ({"mode": "comment"}, "neutral")],
)
def test_an_unfinished_review_gives_the_cause_and_the_way_to_rerun(policy, conclusion):
    plan = plan_failure(Message("GitHub answered 502"), Policy(**policy))
    assert plan.conclusion == conclusion
    assert "GitHub answered 502" in plan.summary and "Re-run" in plan.summary


def test_the_summary_is_complete_without_the_comments():
    document = RenderedMarkdown(
        build_plan(
            build_report(build_finding(), build_finding(9, in_base=True, file="old b.csv", severity="warning"))
        ).summary
    )
    for part in (
        "blocked by 1 new error",
        "matches every output",
        "would pass",
        "Match what a correct answer contains",
    ):
        assert part in document.prose
    assert f"{REPOSITORY_URL}/blob/{HEAD_SHA}/evals/cases.yaml#L5" in document.links
    assert f"{REPOSITORY_URL}/blob/{MERGE_BASE_SHA}/old%20b.csv?plain=1#L9" in document.links
    assert "goesred --base origin/main\n" in document.code


def test_text_shared_by_the_findings_of_a_rule_appears_once():
    summary = build_plan(build_report(build_finding(1), build_finding(2))).summary
    assert (summary.count("matches every output"), summary.count("**Fix:**"), summary.count("#L")) == (1, 1, 2)
    summary = build_plan(
        build_report(build_finding(1), build_finding(2, message=Message("Other."), fix=Message("Otherwise.")))
    ).summary
    assert "matches every output" in summary and "Other." in summary and summary.count("**Fix:**") == 2


def test_the_summary_offers_the_patch_only_if_there_is_one():
    assert "git apply" not in build_plan(build_report(build_finding())).summary
    assert (
        "--format patch | git apply"
        in build_plan(build_report(build_finding(edit=Edit(CASES_PATH, 5, ("a",), ("b",))))).summary
    )


def test_an_unread_source_is_listed_once_unless_it_blocks():
    report = build_report(build_finding(rule="not-analysed", severity="info"), suites=[PARTIAL])
    assert "`not-analysed`" not in build_plan(report).summary
    assert "`not-analysed`" in build_plan(report, fail_on="info").summary


def test_the_command_quotes_the_branch_for_a_shell():
    assert "goesred --base 'origin/$(x)'\n" in build_plan(build_report(), base_ref="$(x)").summary


def test_the_summary_counts_cases_before_and_after():
    suites = [
        build_suite("can-fail", "cannot-fail", before=Counter({"can-fail": 2})),
        build_suite(config="other", touched=False),
    ]
    summary = build_plan(build_report(suites=suites, removed={"gone.yaml": Counter({"can-fail": 3})})).summary
    assert "| Suite | Cases | Can fail | Cannot fail |" in summary
    assert ") | 2 | 2&nbsp;→&nbsp;**1** | 0&nbsp;→&nbsp;**1** |" in summary
    assert "(deleted) | 3&nbsp;→&nbsp;**0** | 3&nbsp;→&nbsp;**0** | 0 |" in summary
    assert "`other`" not in summary


@pytest.mark.parametrize(("incomplete", "reason"), [(FATAL, "not a list"), (PARTIAL, "generator"), (REFUSED, "32 MB")])
def test_the_summary_names_what_was_not_analyzed(incomplete, reason):
    section = build_plan(build_report(suites=[incomplete])).summary.partition("### Not analysed")[2]
    assert "evals/promptfooconfig.yaml" in section and reason in section


def test_old_findings_are_collapsed_and_only_new_ignores_listed():
    added = build_finding(3, status="ignored", ignored=Suppression("added now", inline=True, added=True))
    old = build_finding(4, status="ignored", ignored=Suppression("added long ago", inline=True, added=False))
    plan = build_plan(build_report(build_finding(1, status="existing"), build_finding(2, status="fixed"), added, old))
    assert RenderedMarkdown(plan.summary).tags.count("details") == 4
    assert "added now" in plan.summary and "added long ago" not in plan.summary
    assert "1 newly ignored" in plan.title


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (None, "<sub>The default policy applies."),
        (b"mode: comment", "<sub>The repository's policy, the file, sets `mode: comment`."),
        (b"\nmode: blok", "> the file is invalid at line 2: `mode` must be"),
    ],
)
def test_the_summary_names_the_policy_used(data, expected):
    layer = parse_policy(data, Message("the file")).repository_layer
    assert expected in build_plan(build_report(), repository_layer=layer).summary


@pytest.mark.parametrize("text", ["short", "🙂" * 500, "\U000e0001" * 500], ids=["short", "wide", "escaped"])
def test_everything_fits_githubs_limits_at_10000_findings(text):
    message = Message(t"{text} and {text} and {text}")
    statuses = ["new", "new", "existing", "fixed", "new"]
    findings = [
        build_finding(
            n + 1,
            file=f"{text}/{n % 50}.csv",
            rule=RULE_IDS[n % len(RULE_IDS)],
            severity=("error", "warning", "info")[n // 100 % 3],
            status=statuses[n % 5],
            message=message,
            fix=message,
            witness=message,
            details=(message,) * (0 if n % 997 else 200),
        )
        for n in range(10_000)
    ]
    suites = [
        build_suite("cannot-fail", config=f"{text}/{n}.yaml", unread=[UnreadSource(text, message)])
        for n in range(1_000)
    ]
    plan = build_plan(build_report(*findings, suites=suites), may_comment=text != "short")
    assert 50_000 < len(plan.summary.encode()) <= 65_535
    assert len(plan.title.encode()) < 255
    assert all(len(comment.body.encode()) <= 60_000 for comment in plan.comments)
    assert len(plan.annotations) == 1_000
    assert all(len(annotation.message.encode()) <= 64_000 for annotation in plan.annotations)
    document = RenderedMarkdown(plan.summary)
    assert document.html.count("<details>") == document.html.count("</details>")
    assert all(rule in document.code for rule in RULE_IDS)
    assert "omitted for length" in document.prose and "goesred --base origin/main\n" in document.code


def test_many_findings_of_one_rule_do_not_hide_another():
    summary = build_plan(
        build_report(*map(build_finding, range(1, 10_000)), build_finding(file="z.yaml", rule="ignored-key"))
    ).summary
    assert "z.yaml:5" in summary
    shown = summary.count("`evals/cases.yaml:")
    assert f"{9_999 - shown:,} more omitted" in summary
