"""Builders for reports and plans, and a parser for Markdown as GitHub renders it."""

import re
from collections import Counter
from copy import replace
from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options

from goesred.messages import Message
from goesred.model.changes import ChangeResult
from goesred.model.results import (
    SEVERITY_RANK,
    AddedIgnore,
    CaseResult,
    Finding,
    GateChange,
    PolicyEdit,
    Report,
    SuiteResult,
    Suppression,
    UnreadSource,
)
from goesred.model.runs import CiStep, Gate
from goesred.policy.document import Policy
from goesred_bot.plan import Change, PostedComment, plan_review

REPOSITORY_URL = "https://github.example/acme/evals"
HEAD_SHA, MERGE_BASE_SHA = "abc1234" + "0" * 33, "b" * 40
CONFIG_PATH, CASES_PATH = "evals/promptfooconfig.yaml", "evals/cases.yaml"
RULE = "assertion-cannot-fail"

HOSTILE_TEXTS = [
    "@octocat",
    "#12",
    "`@octocat`",
    "a`` @octocat `b",
    "`" * 90 + " @octocat",
    "a | @octocat | b",
    "a \\| @octocat \\\\| b",
    "@octocat\\",
    "<img src=x> </details></sub> @octocat",
    "--> @octocat <!-- goesred v1 state=open rule=x id=1 traits= lines= text= -->",
    "](https://evil.example) [@octocat](https://evil.example)",
    "a\n\n# @octocat\n```suggestion\n",
    "a\r::error::@octocat\u2028b",
    "\x1b]8;;https://evil.example\x07\x9b31m\u202e@octocat",
    "\udcff @octocat {} {0}",
]


def build_finding(line=5, **fields):
    fingerprint = f"{fields.get('rule', RULE)}:{fields.get('file', CASES_PATH)}:{line}"
    default = Finding(
        rule=RULE,
        severity="error",
        file=CASES_PATH,
        line=line,
        span=(line, line),
        cases=1,
        message=Message(t"The pattern {'.*'} matches every output."),
        fix=Message("Match what a correct answer contains."),
        witness=Message(t"The output {"I don't know"} would pass."),
        fingerprint=fingerprint,
        content_keys=(ascii(fingerprint),),
    )
    return replace(default, **fields)


def build_change(kind="loosened", **fields):
    default = ChangeResult(kind, CONFIG_PATH, "refund window", CASES_PATH, 14, 'equals "30 days"', 'icontains "30"')
    return replace(default, **fields)


def build_case(verdict="can-fail", description="refund window", file=CASES_PATH):
    return CaseResult(description, file, 3, ("regex",), verdict, (), False, None)


def build_gate(state, *jobs):
    return Gate(state, tuple(CiStep(".github/workflows/ci.yml", job, (), None, None) for job in jobs))


def build_suite(*verdicts, config=CONFIG_PATH, unread=(), **fields):
    return SuiteResult(config, list(map(build_case, verdicts)), list(unread), **fields)


def build_report(*findings, suites=None, compared=True, **fields):
    ordered = sorted(findings, key=lambda finding: (-SEVERITY_RANK[finding.severity], finding.file, finding.line))
    return Report([build_suite("can-fail")] if suites is None else suites, ordered, compared, **fields)


def build_report_with_text(text):
    """Return a report with `text` in every field that a repository controls."""
    message = Message(t"It says {text} here.")
    fields = {"message": message, "fix": message, "witness": message, "details": (message,), "file": text}
    long_text = text.ljust(60, ".")  # the layout of a row depends on the length of its values
    cases, unread = [build_case("cannot-fail", text, text)], [UnreadSource(text, message)]
    return build_report(
        build_finding(1, **fields),
        build_finding(2, **fields, status="existing"),
        build_finding(3, **fields, status="fixed", in_base=True),
        build_finding(4, **fields, status="ignored", ignored=Suppression(text, inline=True, added=True)),
        build_finding(5, **fields, status="unknown"),
        suites=[
            SuiteResult(text, cases, unread, gate=build_gate("gated", text), base_refused=message),
            build_suite(config=text, fatal=message),
            build_suite(config=text, refused=message),
        ],
        removed={f"{text}2": Counter()},
        changes=[
            ChangeResult("removed", f"{text}2", text, text, 1, text, None, removes_case=True),
            ChangeResult("loosened", text, text, text, 1, long_text, long_text, text, remark=message),
        ],
        gate_changes=[GateChange(text, text, 1, False, message)],
        added_ignores=[AddedIgnore(text, 1, text, text)],
        policy_edit=PolicyEdit(None, text.splitlines()[0]),
        unclassified=[text],
    )


def build_plan(report, posted=(), *, patches=None, may_comment=True, head=HEAD_SHA, base_ref="main", **policy):
    """By default, the change adds every file that has a finding, and each line without an edit is its number."""
    if patches is None:
        patches = {finding.file: "@@ -0,0 +1,99999 @@\n+" for finding in report.findings}
    change = Change(REPOSITORY_URL, head, MERGE_BASE_SHA, base_ref, patches, _build_head_files(report))
    return plan_review(report, Policy(**policy), change, posted, may_comment=may_comment)


def _build_head_files(report):
    lines_by_path = {}
    for edit in filter(None, (finding.edit for finding in report.findings)):
        lines_by_path.setdefault(edit.file, {}).update(enumerate(edit.before, edit.line))
    return {
        path: "".join(lines.get(number, f"{number}\n") for number in range(1, max(lines) + 1)).encode()
        for path, lines in lines_by_path.items()
    }


def apply_plan(plan, posted=()):
    """Return the pull request's review comments after `plan` is published."""
    edits = dict(plan.edits)
    comments = [comment._replace(body=edits.get(comment.id, comment.body)) for comment in posted]
    numbered = enumerate(plan.comments, len(comments) + 1)
    return comments + [PostedComment(number, comment.body, comment.anchor.path) for number, comment in numbered]


class RenderedMarkdown(HTMLParser):
    """`prose` is the text outside code, where GitHub interprets mentions and references."""

    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.code, self.prose, self._is_in_code = [], [], [], "", False
        self.html = cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE)
        self.feed(self.html)
        self.text = re.sub(r"<[^>]*>", "", self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]
        self._is_in_code = tag == "code"

    def handle_endtag(self, tag):
        self._is_in_code = False

    def handle_comment(self, data):
        self.tags.append("comment")

    def handle_data(self, data):
        if self._is_in_code:
            self.code.append(data)
        else:
            self.prose += data
