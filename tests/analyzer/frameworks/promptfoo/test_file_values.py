"""Verdicts that depend on files, list variables and transforms. The differential test checks the same kinds."""

import pytest

from tests.support.suites import CONFIG, build_config, load_suite, render_message, review_files

FILES = {
    "pier.txt": "Pier 4\n",
    "blank.txt": " \n",
    "blank.yaml": "''\n",
    "invalid.yaml": "{{pier}}",
    "none.js": "module.exports = () => [];",
    "with_blank.js": "const WORDS = ['pier', ''];\nmodule.exports = () => WORDS;",
    "either.js": "module.exports = (output) => [output.length > 9 ? '' : 'pier', 'pier'];",
    "verdict.py": "def get_assert(output, context):\n    return 'pier' in output\n",
    "length.js": "module.exports = (output) => output.length;",
    "criteria.js": "module.exports = (output) => `Is as kind as ${output}`;",
}


def get_verdicts(*tests):
    items = "".join(f"\n- {{{test}}}" for test in tests)
    return [test.verdict for test in load_suite({CONFIG: build_config(f"tests:{items}"), **FILES}).tests]


@pytest.mark.parametrize(
    ("assertion", "expected"),
    [
        ("type: contains-any, value: [file://pier.txt, file://blank.txt]", "cannot-fail"),
        ("type: contains-any, value: [file://pier.txt, deck]", "can-fail"),
        ("type: contains-any, value: [file://pier.txt, file://missing.txt]", "cannot-pass"),
        ("type: contains-any, value: [file://none.js]", "cannot-pass"),
        ("type: not-contains-any, value: file://none.js", "cannot-fail"),
        ("type: contains-any, value: file://with_blank.js", "cannot-fail"),
        ("type: contains-any, value: file://either.js", "can-fail"),
        ("type: contains, value: file://verdict.py", "cannot-pass"),
        ("type: llm-rubric, value: file://criteria.js", "grader-flag-only"),
        ("type: llm-rubric, value: file://length.js", "can-fail"),
        ("type: contains, value: 'file://{{name}}.txt'", "cannot-pass"),
        ("type: not-moderation, value: [file://missing.txt]", "cannot-pass"),
        ("type: llm-rubric, value: [file://missing.txt]", "cannot-pass"),
        ("type: llm-rubric, value: 'Names {{ name | join }}'", "cannot-pass"),
        ("type: not-similar, value: pier, threshold: -1", "can-fail"),
        ("type: is-json, transform: return output", "cannot-pass"),
    ],
)
def test_values_from_files(assertion, expected):
    assert get_verdicts(f"vars: {{name: pier}}, assert: [{{{assertion}}}]") == [expected]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("file://pier.txt", "can-fail"),
        ("file://blank.txt", "cannot-fail"),
        ("file://blank.yaml", "can-fail"),
        ("file://none.js", "can-fail"),
        ("[file://blank.txt, '']", "cannot-fail"),
        ("[file://blank.txt, file://pier.txt]", "can-fail"),
    ],
)
def test_variables_from_files(value, expected):
    assert get_verdicts(f"vars: {{a: {value}}}, assert: [{{type: contains-any, value: ['{{{{a}}}}']}}]") == [expected]


@pytest.mark.parametrize("value", ["file://invalid.yaml", "[pier, file://missing.txt]"])
def test_a_variable_file_that_cannot_be_loaded_is_red_without_assertions(value):
    assert get_verdicts(f"vars: {{a: {value}}}", "vars: {a: b}") == ["can-fail", "cannot-fail"]


def test_join_errors_on_an_expanded_list_variable():
    test = """vars: {days: [Monday, Friday]}, assert: [{type: contains-all, value: "{{ days | join(',') }}"}]"""
    assert get_verdicts(test, test + ", options: {disableVarExpansion: true}") == ["cannot-pass", "can-fail"]


def test_a_variable_whose_template_throws_is_red_without_assertions():
    assert get_verdicts("vars: {a: pier, b: '{{ a | join }}'}", "vars: {b: join us}") == ["can-fail", "cannot-fail"]


def test_a_stored_output_defines_only_its_own_variable():
    test = "assert: [{type: contains-any, value: ['{{%s}}']}]"
    verdicts = get_verdicts("options: {storeOutputAs: pier}", test % "pier", test % "peir")
    assert verdicts[1:] == ["can-fail", "cannot-fail"]


@pytest.mark.parametrize("transform", ['"output.trim()\\n"', "return output", "'try { a() } catch (e) {}'"])
@pytest.mark.parametrize("owner", ["defaultTest: {options: {transform: %s}}", "targets: [{id: echo, transform: %s}]"])
def test_a_transform_that_always_errors_is_one_finding(owner, transform):
    report = review_files(
        owner % transform + "\ntests: [{assert: [{type: is-json}, {type: is-xml}]}, {description: a}]"
    )
    (finding,) = report.findings
    assert (finding.rule, finding.line, finding.cases) == ("assertion-cannot-pass", 3, 2)
    assert "`transform` errors on every output" in render_message(finding.message)
    assert {test.verdict for test in report.suites[0].tests} == {"cannot-pass"}


def test_a_transform_that_expects_an_object_can_pass():
    assert get_verdicts("options: {transform: output.answer}, assert: [{type: is-json}]") == ["can-fail"]
