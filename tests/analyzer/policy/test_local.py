"""Layers and fallback, through the CLI."""

import json
import subprocess
import sys

import pytest

from goesred.policy.document import POLICY_PATH
from tests.support.examples import CONFIG, GREEN, RED, commit_files, write_files

RULE = "test-asserts-nothing"
RULE_OFF = f"rules: {{{RULE}: off}}\n"


def run_cli(directory, *arguments, **options):
    command = [sys.executable, "-m", "goesred", "--json", *map(str, arguments)]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, **options)


def list_new_rules(directory, *arguments, **options):
    findings = json.loads(run_cli(directory, *arguments, **options).stdout)["findings"]
    return {finding["rule"] for finding in findings if finding["status"] == "new"}


def test_the_policy_option_supplies_the_organizations_layer(tmp_path):
    commit_files(tmp_path, {CONFIG: GREEN, POLICY_PATH: "rules: {provider-not-pinned: off}"})
    rules = list_new_rules(tmp_path)
    assert RULE in rules and "provider-not-pinned" not in rules
    assert list_new_rules(tmp_path, "--policy", "/dev/stdin", input=RULE_OFF) == rules - {RULE}
    assert list_new_rules(tmp_path, "--policy", "/dev/stdin", input="locked: [rules]") == {
        *rules,
        "provider-not-pinned",
    }


@pytest.mark.parametrize(("name", "error"), [("missing.yml", "no such file"), ("evals", "not a file")])
def test_a_policy_option_that_names_no_file_is_a_usage_error(tmp_path, name, error):
    write_files(tmp_path, {CONFIG: RED})
    result = run_cli(tmp_path, "--policy", name)
    assert (result.returncode, result.stderr) == (2, f"goesred: --policy {name}: {error}\n")


def test_a_base_policy_that_does_not_parse_is_replaced_by_its_last_version_that_does(tmp_path):
    commit_files(tmp_path, {CONFIG: RED, POLICY_PATH: RULE_OFF})
    commit_files(tmp_path, {POLICY_PATH: "rules: ["})
    write_files(tmp_path, {CONFIG: GREEN})
    rules = list_new_rules(tmp_path, "--base", "main")
    assert "assertion-cannot-fail" in rules and RULE not in rules


def test_an_organization_policy_in_a_clone_falls_back_too(tmp_path):
    commit_files(tmp_path / ".github", {POLICY_PATH: RULE_OFF})
    commit_files(tmp_path / ".github", {POLICY_PATH: "rules: ["})
    commit_files(tmp_path / "app", {CONFIG: GREEN})
    rules = list_new_rules(tmp_path / "app", "--policy", f"../.github/{POLICY_PATH}")
    assert "assertion-cannot-fail" in rules and RULE not in rules


def test_an_ignore_added_to_the_organizations_repository_is_not_reported_as_unused(tmp_path):
    commit_files(tmp_path, {POLICY_PATH: "mode: observe\n"})
    write_files(
        tmp_path, {POLICY_PATH: f"ignore: [{{rule: {RULE}, path: scratch, reason: outputs are only collected}}]"}
    )
    assert list_new_rules(tmp_path, "--base", "main") == set()


@pytest.mark.parametrize("mode", ["observe", "comment", "block"])
def test_a_change_that_makes_the_policy_invalid_fails_in_every_mode(tmp_path, mode):
    commit_files(tmp_path, {POLICY_PATH: f"mode: {mode}\nexclude: ['**']\n"})
    write_files(tmp_path, {POLICY_PATH: f"mode: {mode}\n  fail_on: error\n"})
    assert json.loads(run_cli(tmp_path, "--base", "main").stdout)["conclusion"] == "failure"
