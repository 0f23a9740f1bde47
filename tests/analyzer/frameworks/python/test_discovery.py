"""Which Python files are read, and what becomes of those that cannot be."""

import subprocess
import sys

import pytest

from goesred.messages import Message
from goesred.pipeline.review import review_trees
from goesred.policy.document import POLICY_PATH, parse_policy
from tests.support.examples import CONFIG, RED, write_files
from tests.support.python_suites import SUITE_PATH, build_repository, build_test, build_workflow
from tests.support.suites import Repository, list_new_locations, list_new_rules, render_message, review_files

EMPTY_TEST = build_test("evaluate([case], [BiasMetric()])")
WORKING_TEST = build_test("assert_test(case, [BiasMetric()])")
EVAL_FREE = {
    "tests/test_units.py": "def test_sum():\n    assert 1\n",
    "scripts/release.py": "print()\n",
    "shop.py": "",
    **build_workflow("pytest", "python scripts/release.py"),
}


@pytest.mark.parametrize(
    "encode",
    [
        lambda source: source.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda source: source.replace("\n", "\r").encode(),
        lambda source: f"# coding: latin-1, å\n{source.partition('\n')[2]}".encode("latin-1"),
        lambda source: source.replace("    ", "\t").encode(),
    ],
)
def test_a_file_is_decoded_as_python_does(encode):
    files = build_repository(EMPTY_TEST)
    assert list_new_locations(files | {SUITE_PATH: encode(files[SUITE_PATH])}) == [("test-asserts-nothing", "error", 8)]


def test_a_suite_that_stops_parsing_does_not_load_and_loses_no_case():
    base = build_repository(WORKING_TEST)
    assert list_new_locations(build_repository(WORKING_TEST, "def (:\n"), base) == [
        ("suite-does-not-load", "warning", 12)
    ]
    assert list_new_rules(build_repository(WORKING_TEST, "def (:\n")) == ["suite-does-not-load"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("x = " + "(" * 5000 + ")" * 5000, "nesting"),
        ("x = " + "-" * 100_000 + "1", "nesting"),
        ("x = " + "a + " * 100_000 + "a", "nesting"),
        ("x = [1]\n" + "x.extend(x)\n" * 60, "steps"),
        ("x = a" + ".b" * 200_000, "nesting"),
        ("if a: pass\n" + "elif a: pass\n" * 20_000, "nesting"),
        ("x = 1\n" * 200_000, "1 MB"),
        ("L = [0] + [*(1, 2, 3, 4, 5, 6, 7, 8, 9)]\nx = [a " + "for a in L " * 9 + "]", "steps"),
        ("x = [1]\n" + "x = x + x\n" * 60, "steps"),
    ],
    ids=range(9),
)
def test_source_that_exhausts_the_parser_is_refused_in_its_own_suite(source, reason):
    other = {"tests/test_other.py": build_repository(EMPTY_TEST)[SUITE_PATH]}
    report = review_files(build_repository(WORKING_TEST, source, files=other), {})
    assert [finding.file for finding in report.findings] == list(other)
    assert reason in render_message(report.suites[1].refused)


def test_an_imported_module_that_exhausts_the_parser_is_unread_code():
    files = build_repository(EMPTY_TEST, files={"bot.py": "answer = " + "(" * 5000})
    assert list_new_rules(files) == ["test-asserts-nothing"]


def test_the_policy_can_include_and_exclude_python_files():
    files = build_repository(EMPTY_TEST)
    files["checks/support.py"] = files[SUITE_PATH]
    policies = ("{}", "include: ['checks/**']", "exclude: ['**/*.py']")
    suites = [[suite.config for suite in review_files(files | {POLICY_PATH: policy}).suites] for policy in policies]
    assert suites == [[SUITE_PATH], ["checks/support.py", SUITE_PATH], []]


@pytest.mark.parametrize("change", [{"README.md": "Edited."}, {"shop.py": "PRICE = 2\n"}])
def test_a_warm_review_of_an_eval_free_repository_fetches_no_python_file(change):
    policy, non_suites = parse_policy(None, Message("")), set()
    for base in ({}, EVAL_FREE):
        repository = Repository()
        review_trees(
            repository.build_tree(EVAL_FREE | change), policy, base=repository.build_tree(base), non_configs=non_suites
        )
    assert [[repository.blobs[oid].decode() for oid in batch] for batch in repository.batches] == [
        list(build_workflow("pytest", "python scripts/release.py").values())
    ]


@pytest.mark.parametrize(
    ("base", "added", "is_fetched"),
    [
        ("import os\n", "import re\n", False),
        ("import os\n", "import deepeval\n", True),
        ("import os\n", "import re\n# the patch lacks this line\n", True),
        ("import deepeval\n", "import re\n", True),
    ],
)
def test_a_changed_test_file_is_not_fetched_if_its_patch_proves_that_it_names_no_library(base, added, is_fetched):
    policy, non_suites, repository = parse_policy(None, Message("")), set(), Repository()
    review_trees(Repository().build_tree({SUITE_PATH: base}), policy, non_configs=non_suites)
    head_tree, base_tree = repository.build_tree({SUITE_PATH: base + added}), repository.build_tree({SUITE_PATH: base})
    patches = {SUITE_PATH: f"@@ -1,0 +2 @@\n+{added.splitlines()[0]}"}
    review_trees(head_tree, policy, base=base_tree, non_configs=non_suites, patches=patches)
    assert bool(repository.batches) == is_fetched


def test_a_repository_without_python_evals_imports_no_python_analysis(tmp_path):
    write_files(tmp_path, EVAL_FREE | {CONFIG: RED})
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "goesred", tmp_path], capture_output=True, text=True
    )
    modules = {line.rpartition(".")[2] for line in process.stderr.splitlines() if "frameworks.python." in line}
    assert (process.returncode, modules) == (0, {"framework", "discovery"})
