import json

import pytest

from tests.support.cases import PIER, build_case, build_repository, list_new_errors
from tests.support.suites import CONFIG, list_new_rules, review_files

WORKING = build_repository(build_case("pier", PIER))


def list_suites(head, base=None):
    return [suite.config for suite in review_files(head, base).suites]


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: "\ufeff" + text,
        lambda text: "# a comment\n\n---\n" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "".join("  " + line for line in text.splitlines(keepends=True)),
        lambda text: text.replace("providers:", '"providers" :'),
        lambda text: "x: &x\n  providers: [echo]\n<<: *x\n" + text.replace("providers: [echo]\n", ""),
        lambda _: "{prompts: [a], providers: [echo], tests: []}",
    ],
)
def test_a_config_is_recognised_however_its_keys_are_written(transform):
    assert list_suites({"help.yaml": transform(WORKING[CONFIG])}) == ["help.yaml"]


def test_a_changed_file_with_a_configs_keys_is_a_config_that_does_not_load():
    broken = {"help.yaml": WORKING[CONFIG] + "- 'open"}
    assert list_new_rules(broken, {}) == ["suite-does-not-load"]
    assert list_suites({**broken, "README": "a"}, broken) == []


@pytest.mark.parametrize(
    "content",
    [
        "{{- if .Values.on }}\nproviders: a\nprompts: b\n{{- end }}\n",
        "providers: {{ .Values.a }}\nprompts: [\n",
        "targets: [linux]\ntests: [\n",
    ],
)
def test_a_template_or_build_file_that_does_not_parse_is_no_config(content):
    assert list_suites({"chart.yaml": content}, {}) == []


def test_a_json_config_above_a_changed_test_file_is_found():
    files = {"evals/a.json": json.dumps({"prompts": ["a"], "providers": ["echo"], "tests": "file://t/cases.yaml"})}
    base = {**files, "evals/t/cases.yaml": "- assert: [{type: is-json}]"}
    assert list_new_errors({**files, "evals/t/cases.yaml": "- vars: {a: b}"}, base) == ["test-asserts-nothing"]


def test_a_prompt_named_like_a_config_is_none():
    text = WORKING[CONFIG].replace("'Answer: {{question}}'", "file://promptfooconfig.prompt.json")
    files = {CONFIG: text, "promptfooconfig.prompt.json": "[{% if a %}1{% endif %}]"}
    for head, base in ((files, None), (files, WORKING), (WORKING, files)):
        report = review_files(head, base)
        assert ([suite.config for suite in report.suites], report.removed) == ([CONFIG], {})
