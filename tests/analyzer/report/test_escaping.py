"""Repository text is never interpreted: the output has the same structure whatever the text contains."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goesred.messages import Message
from goesred.model.results import Suppression
from goesred.policy.document import Policy, parse_policy
from goesred.report.escaping import quote_markdown
from goesred.report.json_report import render_json
from goesred.report.markdown_report import render_markdown_report
from goesred.report.outcome import ReviewOutcome
from goesred.report.terminal import Terminal
from goesred.report.text_report import render_text
from goesred_bot.plan import plan_failure
from tests.support.reports import (
    HOSTILE_TEXTS,
    REPOSITORY_URL,
    RenderedMarkdown,
    apply_plan,
    build_change,
    build_finding,
    build_plan,
    build_report,
    build_report_with_text,
)

parametrize_hostile_text = pytest.mark.parametrize("text", HOSTILE_TEXTS, ids=ascii)


def render_markdown_documents(text):
    report = build_report_with_text(text)
    plan = build_plan(report, base_ref=text)
    posted = apply_plan(plan)
    ignored = build_finding(1, file=text, status="ignored", ignored=Suppression(text, inline=True, added=True))
    invalid_policy = parse_policy(f"{json.dumps(text)}: 1".encode(), Message(t"{text}"))
    return [
        plan.summary,
        plan.review_body,
        plan.comments[0].body,
        plan.conversation.body,
        build_plan(build_report(), posted).edits[0].body,
        build_plan(build_report(ignored), posted).edits[0].body,
        plan_failure(Message(t"{text} is missing"), Policy()).summary,
        render_markdown_report(ReviewOutcome(report, invalid_policy), ["--base", text]),
    ]


@parametrize_hostile_text
def test_markdown_keeps_its_structure_and_contains_no_mention(text):
    for hostile, benign in zip(render_markdown_documents(text), render_markdown_documents("benign"), strict=True):
        actual, expected = RenderedMarkdown(hostile), RenderedMarkdown(benign)
        assert (actual.tags, actual.prose) == (expected.tags, expected.prose)
        assert all(link.startswith(REPOSITORY_URL + "/blob/") for link in actual.links)
        assert hostile.replace("\n", "").isprintable()


@parametrize_hostile_text
def test_a_word_diff_keeps_repository_text_inside_code_spans(text):
    change = build_change(before=f"{text} one two three old", after=f"{text} one two three {text}", is_prose=True)
    document = RenderedMarkdown(build_plan(build_report(changes=[change])).conversation.body)
    assert "octocat" not in document.prose and "#12" not in document.prose and "img" not in document.tags
    assert (document.tags.count("td"), document.tags.count("ins")) == (3, 1)


@given(st.text(" `\\|<>*&@#a", min_size=1).filter(str.strip))
def test_a_code_span_shows_exactly_its_text(text):
    document = RenderedMarkdown(f"before {quote_markdown(text)} after")
    assert (document.code, document.prose.split()) == ([text], ["before", "after"])


@pytest.mark.parametrize("text", ["", "  "])
def test_blank_text_is_shown_in_quotes(text):
    assert RenderedMarkdown(quote_markdown(text)).code == [f'"{text}"']


@parametrize_hostile_text
def test_the_text_report_has_no_control_character_and_no_extra_line(text):
    def render_lines(text):
        outcome = ReviewOutcome(build_report_with_text(text), Policy())
        return render_text(outcome, Terminal(color=False, width=None), verbose=True).split("\n")

    assert all(line.isprintable() for line in render_lines(text))
    assert len(render_lines(text)) == len(render_lines("benign"))
    assert not any(line.lstrip().startswith("::") for line in render_lines("::error::" + text))


@parametrize_hostile_text
def test_json_is_printable_ascii_and_preserves_the_text(text):
    output = render_json(ReviewOutcome(build_report_with_text(text), Policy()))
    assert output.isascii() and output.rstrip("\n").isprintable()
    assert json.loads(output)["suites"][0]["tests"][0]["description"] == text


@parametrize_hostile_text
def test_titles_contain_no_repository_text_and_annotations_no_control_character(text):
    plan = build_plan(build_report_with_text(text), may_comment=False)
    assert plan.title == build_plan(build_report_with_text("benign")).title
    assert [line.isprintable() for line in plan.annotations[0].message.split("\n")] == [True] * 4
