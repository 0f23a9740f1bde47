"""Verdicts that depend on a detail of promptfoo. The differential test checks the same kinds against promptfoo."""

import random
from copy import replace

import pytest

from goesred.frameworks.promptfoo.grading.inputs import MODEL_OUTPUT
from goesred.frameworks.promptfoo.grading.text_assertions import grade_text
from tests.support.suites import CONFIG, build_config, load_suite, render_message


def get_verdict(test):
    (case,) = load_suite(f"tests: [{{{test}}}]").tests
    return case.verdict


@pytest.mark.parametrize(
    "assertion",
    [
        "type: g-eval, value: {tone: kind}",
        "type: levenshtein, value: []",
        "type: rouge-l, value: [a, b]",
        "type: bleu, value: [a, 7]",
        "type: factuality, value: {a: b}",
        "type: classifier, value: [a]",
        "type: moderation, value: hate",
        "type: moderation, value: []",
        "type: is-sql, value: MySQL",
        "type: word-count, value: few",
        "type: tool-call-f1, value: '{{typo}}'",
        "type: search-rubric",
    ],
)
def test_a_value_that_its_type_rejects_is_red_under_any_threshold(assertion):
    assert get_verdict(f"threshold: 0, assert: [{{{assertion}}}]") == "cannot-pass"


@pytest.mark.parametrize(
    ("assertion", "expected"),
    [
        ("type: is-json, value: {required: [id], properties: {id: {type: number}}}", "cannot-fail"),
        ("type: is-json, value: {properties: {id: {typ: number}}}", "can-fail"),
        ("type: tool-call-f1, value: search", "cannot-fail"),
        ("type: tool-call-f1, value: '{% if a %}search{% endif %}'", "can-fail"),
        ("type: llm-rubric, value: 'Says {{ word }}'", "cannot-fail"),
        ("type: llm-rubric, value: 'Says {{ word'", "can-fail"),
        ("type: word-count, value: '0x10'", "can-fail"),
        ("type: is-sql, value: 100", "can-fail"),
        ("type: context-recall, value: a, contextTransform: output", "cannot-fail"),
        ("type: context-recall, value: a, contextTransform: JSON.parse(output).context", "can-fail"),
        ("type: answer-relevance, transform: '7'", "can-fail"),
        ("type: guardrails, config: {purpose: redteam}, transform: JSON.parse(output)", "can-fail"),
    ],
)
def test_a_value_that_may_be_rejected_can_fail(assertion, expected):
    assert get_verdict(f"threshold: 0, assert: [{{{assertion}}}]") == expected


@pytest.mark.parametrize(
    ("assertion", "called", "recorded"),
    [("type: perplexity", "cannot-fail", "cannot-pass"), ("type: latency, threshold: 0.5", "cannot-pass", "can-fail")],
)
def test_a_recorded_output_has_no_measurements(assertion, called, recorded):
    assert get_verdict(f"assert: [{{{assertion}}}]") == called
    assert get_verdict(f"providerOutput: Yes, assert: [{{{assertion}}}]") == recorded


def test_a_variable_whose_file_is_missing_is_an_error_row():
    assert get_verdict("vars: {a: 'file://absent.txt'}, options: {disableVarExpansion: true}") == "can-fail"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ("vars: {query: a, context: b}", "cannot-fail"),
        ("vars: {query: a, context: ''}", "can-fail"),
        ("vars: {context: b}", "cannot-pass"),
        ("vars: {context: b}, options: {storeOutputAs: query}", "can-fail"),
    ],
)
def test_a_context_check_errors_without_its_variables(variables, expected):
    assert get_verdict(f"{variables}, assert: [{{type: context-faithfulness, threshold: 0}}]") == expected


def test_a_variable_loses_its_last_line_break():
    script = """assert: [{type: javascript, value: "output.includes('{{word}}')"}]"""
    assert get_verdict(f'vars: {{word: "refund\\n"}}, {script}') == "can-fail"
    assert get_verdict(f'vars: {{word: "\\n"}}, {script}') == "cannot-fail"


def test_null_in_a_scenarios_test_hides_its_entrys_threshold():
    body = "scenarios: [{config: [{threshold: 0}], tests: [{assert: [{type: is-json}], %s}]}]"
    assert [load_suite(body % extra).tests[0].verdict for extra in ("", "threshold: null")] == [
        "cannot-fail",
        "can-fail",
    ]


def load_from_test_file(test):
    files = {"cases.yaml": f"- {{{test}}}\n", "check.js": "// never\nmodule.exports = () => false;\n"}
    return load_suite({CONFIG: build_config("tests: file://cases.yaml\n"), **files})


def test_a_test_file_inlines_a_negated_script():
    assert (
        load_from_test_file("assert: [{type: not-javascript, value: 'file://check.js'}]").tests[0].verdict
        != "cannot-fail"
    )


def test_a_scoring_function_in_a_test_file_needs_its_name():
    test = "assert: [{type: is-json}], assertScoringFunction: 'file://%s'"
    assert "is not a reference" in render_message(load_from_test_file(test % "check.js").fatal)
    assert load_from_test_file(test % "check.js:score").fatal is None


def test_a_transform_that_throws_is_red_even_with_only_an_empty_set():
    empty = "threshold: 0, assert: [{type: assert-set, assert: []}]"
    assert get_verdict(empty) == "cannot-fail"
    assert get_verdict(f"options: {{transform: JSON.parse(output)}}, {empty}") == "can-fail"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("module.exports = () => false;", "cannot-fail"),
        ("module.exports = () => true && () => true;", "can-fail"),
        ("function check() { return true; }", "can-fail"),
    ],
)
def test_a_script_file_that_may_not_load_is_red_under_any_threshold(body, expected):
    tests = "tests: [{threshold: 0, assert: [{type: javascript, value: 'file://check.js'}]}]"
    result = load_suite({CONFIG: build_config(tests), "check.js": body})
    assert result.tests[0].verdict == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"^\s*$", "cannot-fail"),
        ("^$", "cannot-fail"),
        (r"\s*$|^x", "cannot-pass"),
        (r"^\s+", "can-fail"),
        (r"^[\s.]*$", "can-fail"),
    ],
)
def test_forbidding_blank_output_checks_nothing_else(pattern, expected):
    assert get_verdict(f"assert: [{{type: not-regex, value: '{pattern}'}}]") == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("""providerOutput: '{"id": 7}', assert: [{type: is-json}, {type: contains-json}]""", "cannot-fail"),
        ("providerOutput: Pier 4, assert: [{type: is-json}]", "cannot-pass"),
        ("""providerOutput: 'See {"id": 7}', assert: [{type: contains-json}]""", "can-fail"),
        ("vars: {a: Pier 4}, assert: [{type: contains, value: Pier, transform: context.vars.a}]", "cannot-fail"),
        ("vars: {a: Pier 4}, options: {transform: context.vars.a}, assert: [{type: equals, value: x}]", "cannot-pass"),
        ("vars: {a: [Pier, x]}, assert: [{type: contains, value: Pier, transform: context.vars.a}]", "can-fail"),
    ],
)
def test_an_input_that_is_independent_of_the_model_gives_one_verdict(test, expected):
    assert get_verdict(test) == expected


def test_normalizing_the_words_of_a_pattern_does_not_change_its_grade():
    rng = random.Random(0)
    tokens = ["ab", "a", "b", "ba7", " ", ".", "*", "+", "?", "|", "(", ")", "^", "$"]
    for _ in range(2000):
        pattern = "".join(rng.choices(tokens, k=rng.randint(1, 7)))
        # Only the model's own output takes the normalized pattern.
        exact = grade_text("regex", pattern, False, replace(MODEL_OUTPUT, is_unchanged=False))
        assert grade_text("regex", pattern, False, MODEL_OUTPUT).reason == exact.reason, pattern
