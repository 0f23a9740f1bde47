"""A part that is broken, missing or too large hides no other part. An untouched suite is only scanned."""

import pytest

from goesred.formats.cache import DocumentCache
from goesred.frameworks.promptfoo import source_files
from goesred.frameworks.promptfoo.load import load_suite
from goesred.model.framework import LoadRequest
from goesred.model.suite import Dependencies
from goesred.pipeline.review import review_trees
from goesred.policy.document import Policy
from goesred.repository.checkout import Checkout
from tests.differential.suites import write_suite
from tests.support.suites import (
    CONFIG,
    Repository,
    build_config,
    list_new_locations,
    list_new_rules,
    render_message,
    review_files,
)

UNCHECKED = "- description: ferry times\n  vars: {question: When is the last crossing?}\n"
CHECKED = "- description: pier\n  assert: [{type: contains, value: Pier 4}]\n"
DOES_NOT_LOAD, ASSERTS_NOTHING = "suite-does-not-load", "test-asserts-nothing"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", UNCHECKED + "- description: 'open\n"),
        ("a.json", '[\n{"vars": {}},\n{"vars": {]'),
        ("a.jsonl", '{"vars": {}}\n{"vars": \n'),
        ("a.csv", "question,__expected\nWhen?,\nWhere?,Pier 4,extra\n"),
    ],
)
def test_the_cases_before_a_syntax_error_are_checked(name, content):
    assert list_new_rules({CONFIG: build_config(f"tests: [{name}]"), name: content}) == [ASSERTS_NOTHING, DOES_NOT_LOAD]


def test_an_ignore_before_a_syntax_error_applies():
    content = "# goesred: ignore[test-asserts-nothing] collected\n" + UNCHECKED + "- description: 'open\n"
    assert list_new_rules({CONFIG: build_config("tests: a.yaml"), "a.yaml": content}) == [DOES_NOT_LOAD]


def test_no_finding_rests_on_the_part_of_a_config_after_a_syntax_error():
    tests = UNCHECKED + "- assert: [{$ref: '#/later'}]\n- {providers: [later], assert: [{type: llm-rubric}]}\n"
    assert list_new_locations("tests:\n" + tests + "- a: b: c\n") == [(DOES_NOT_LOAD, "warning", 8)]


def test_a_repair_does_not_excuse_a_deletion_before_the_error():
    assert list_new_rules(
        "tests:\n- description: a\n  assert: [{type: is-xml}]\n", f"tests:\n{CHECKED}- description: 'a\n"
    ) == ["suite-weakened"]


@pytest.mark.parametrize("oversized", ["question\n" + "a\n" * 100_001, "a" * (33 << 20)], ids=["cases", "bytes"])
def test_a_file_that_exceeds_a_limit_hides_no_other_dependency(oversized):
    base = {CONFIG: build_config("tests: [big.csv, a.yaml]"), "big.csv": oversized, "a.yaml": "- file://b.yaml"}
    (result,) = review_files({**base, "b.yaml": "description: b"}, {**base, "b.yaml": "description: a"}).suites
    assert result.touched
    assert "exceeds the limit" in render_message(result.refused)


def test_an_exception_in_one_file_hides_no_other_dependency(monkeypatch):
    monkeypatch.setattr(source_files, "parse_csv", lambda *_: 1 / 0)
    files = {
        CONFIG: build_config("tests: [a.csv, a.yaml]"),
        "a.csv": "file://",
        "a.yaml": "- file://b.yaml",
        "b.yaml": "a: 1",
    }
    repository = Repository()
    report = review_trees(
        repository.build_tree({**files, "b.yaml": "a: 2"}), Policy(), base=repository.build_tree(files)
    )
    assert report.suites[0].touched
    assert "(ZeroDivisionError) (`a.csv`" in render_message(report.suites[0].refused)


@pytest.mark.parametrize(
    "setting", ["extensions: [file://code.js:beforeEach]", "defaultTest: {assertScoringFunction: file://code.js:score}"]
)
def test_a_missing_hook_or_scoring_file_adds_no_assertion(setting):
    files = {CONFIG: build_config(f"{setting}\ntests: [{{assert: [{{type: is-json, weight: 0}}]}}]")}
    assert list_new_rules(files) == ["assertion-weighted-to-zero", DOES_NOT_LOAD]
    assert DOES_NOT_LOAD not in list_new_rules({**files, "code.js": ""}) + list_new_rules(
        {**files, ".gitignore": "[a-Z]\ncode.js"}
    )


def test_a_default_in_a_path_applies_unless_the_config_sets_the_variable():
    body = """tests: "{{ env.SET | default('a') }}.yaml"\n"""
    files = {"a.yaml": UNCHECKED, "b.yaml": CHECKED}
    assert list_new_rules({CONFIG: build_config(body), **files}) == [ASSERTS_NOTHING]
    assert list_new_rules({CONFIG: build_config(body + "env: {SET: b}"), **files}) == []
    assert list_new_rules({CONFIG: build_config(body)}) == []


@pytest.mark.parametrize(
    ("name", "content", "dependency"),
    [
        ("a.yaml", CHECKED + "- vars: {a: file://b.txt}", "b.txt"),
        ("a.yaml", CHECKED + "- vars: data/b", "data/b"),
        ("a.yaml", CHECKED + "- vars:\n  - data/b", "data/b"),
        ("a.yaml", CHECKED + "- provider: {file://b.js: {}}", "b.js"),
        ("a.yaml", CHECKED + "- b.yaml", "b.yaml"),
        ("a.yaml", CHECKED + "- assert: [{$ref: 'b.yaml#/0'}]", "b.yaml"),
        ("a.yaml", CHECKED + "- {provider: 'python:b.py'}", "b.py"),
        ("a.yaml", CHECKED + "- assert: [{type: contains-any, value: [file://b.txt]}]", "b.txt"),
        ("a.json", '[{"assert": [{"type": "python", "value": "file:\\/\\/b.py"}]}]', "b.py"),
        ("a.csv", "question,__expected\nWhen?,is-json\nWhere?,file://b.js\n", "b.js"),
    ],
)
def test_a_change_to_a_file_that_a_test_names_touches_the_suite(name, content, dependency):
    base = {CONFIG: build_config(f"tests: [{name}]"), name: content, dependency: "[]", "other.txt": ""}
    assert review_files({**base, dependency: "[ ]"}, base).suites[0].touched
    assert not review_files({**base, "other.txt": "a"}, base).suites[0].touched


@pytest.mark.parametrize(("cell", "expected_count"), [("is-json", 0), ("file://check.js", 1)])
def test_a_table_that_untouched_suites_share_is_parsed_at_most_once(monkeypatch, cell, expected_count):
    paths, parse_csv = [], source_files.parse_csv
    monkeypatch.setattr(source_files, "parse_csv", lambda path, *others: paths.append(path) or parse_csv(path, *others))
    base = {f"{number}.yaml": build_config("tests: a.csv") for number in range(5)} | {"a.csv": f"__expected\n{cell}\n"}
    review_files({**base, "other.txt": ""}, base)
    assert len(paths) == expected_count


def test_a_scan_finds_every_dependency_of_a_generated_suite(tmp_path):
    configs = [write_suite(seed, tmp_path / str(seed)) for seed in range(150)]
    tree = Checkout(tmp_path).read_working_tree()
    for path in (str(config_path.relative_to(tmp_path)) for config_path in configs):
        loaded, scanned = (
            load_suite(LoadRequest(tree, path, [], DocumentCache(), Dependencies(path), False, needs_cases))
            for needs_cases in (True, False)
        )
        assert loaded.dependencies.paths <= scanned.dependencies.paths, path
