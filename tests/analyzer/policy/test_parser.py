import json
import pickle
import re
from pathlib import Path

import jsonschema
import pytest

from goesred.formats import parse_yaml
from goesred.messages import Message
from goesred.model.rule_ids import RULE_IDS
from goesred.policy.document import POLICY_PATH, Policy, parse_policy
from goesred.policy.parser import LOCKABLE_KEYS, PolicyIgnore
from goesred.report.escaping import render_plain
from tests.support.suites import review_files

ROOT = Path(__file__).parents[3]
SCHEMA = json.loads((ROOT / "analyzer/policy.schema.json").read_text())
FULL_POLICY = """\
mode: comment
fail_on: warning
on_error: neutral
accept_by: nobody
rules: {provider-not-pinned: off, ignored-key: error}
include: [ci/odd-name.yaml]
exclude: ["examples/**"]
inline_ignores: false
ignore:
  - {rule: test-asserts-nothing, path: evals/*.csv, test: explore, reason: only collected}
"""


def parse_text(text):
    return parse_policy(text.encode(), Message("here"))


def matches_schema(text):
    return jsonschema.Draft202012Validator(SCHEMA).is_valid(parse_yaml("policy.yml", text.encode()))


def test_no_file_gives_the_strict_defaults():
    policy = parse_policy(None, Message("here"))
    assert policy == Policy()
    assert (policy.mode, policy.fail_on, policy.on_error, policy.accept_by) == ("block", "error", "fail", "reviewer")


def test_reads_every_key_and_survives_pickling():
    policy = pickle.loads(pickle.dumps(parse_text(FULL_POLICY)))
    assert (policy.mode, policy.fail_on, policy.on_error, policy.accept_by) == (
        "comment",
        "warning",
        "neutral",
        "nobody",
    )
    assert policy.rules == {"provider-not-pinned": "off", "ignored-key": "error"}
    assert policy.includes("ci/odd-name.yaml") and policy.excludes("examples/a/b.yaml") and not policy.inline_ignores
    assert policy.ignores == (PolicyIgnore("test-asserts-nothing", "evals/*.csv", "explore", "only collected", 10),)


@pytest.mark.parametrize(
    "text", [FULL_POLICY, "", "# nothing yet\n", "rules:\nexclude:\nignore:\n", f"locked: {list(LOCKABLE_KEYS)}"]
)
def test_the_parser_and_the_schema_accept_a_valid_policy(text):
    assert parse_text(text).problems == ()
    assert matches_schema(text)


def test_the_manuals_examples_are_valid():
    examples = re.findall(r"```yaml\n(# \.github/goesred\.yml\n.*?)```", (ROOT / "docs/policy.md").read_text(), re.S)
    assert examples and all(matches_schema(text) and not parse_text(text).problems for text in examples)


def test_the_schema_lists_every_rule():
    assert SCHEMA["$defs"]["rule"]["enum"] == list(RULE_IDS)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("mode: blok", "`mode` must be one of `block`, `comment`, `observe`, not `blok`."),
        ("mode: [block]", "`mode` must be one of `block`, `comment`, `observe`."),
        ("fail-on: error", "`fail-on` is not a policy key. Did you mean `fail_on`?"),
        ("inline_ignores: no", "`inline_ignores` must be `true` or `false`."),
        ("rules: [ignored-key]", "`rules` must map rule names to severities."),
        ("rules: {ignord-key: off}", "`ignord-key` is not a rule. Did you mean `ignored-key`?"),
        ("rules: {ignored-key: false}", "`ignored-key` must be one of `off`, `info`, `warning`, `error`."),
        ("accept_by: author", "`accept_by` must be one of `reviewer`, `anyone`, `nobody`, not `author`."),
        ("locked: [rule]", "`rule` is not a key that can be locked. Did you mean `rules`?"),
        ("locked: mode", "`locked` must be a list."),
        ("exclude: examples", "`exclude` must be a list."),
        ("include: [1]", "A path must be text, such as `evals/**`."),
        ("ignore: [ignored-key]", "An ignore must have a `rule`, `path` and `reason`."),
        ("ignore: [{rule: ignored-key, pth: a, reason: b}]", "`pth` is not a key of an ignore. Did you mean `path`?"),
        ("ignore: [{rule: ignored-key, test: 1, reason: b}]", "`test` must be text."),
    ],
)
def test_an_invalid_key_is_explained_and_the_valid_ones_still_apply(text, problem):
    policy = parse_text(f"on_error: neutral\n{text}\n")
    assert [(line, render_plain(message)) for line, message, _ in policy.problems] == [(2, problem)]
    assert policy == Policy(on_error="neutral", repository_layer=policy.repository_layer)
    assert not matches_schema(text)


def test_a_glob_with_too_many_alternatives_is_dropped():
    policy = parse_text("exclude: ['{1..99999}', examples]")
    assert policy.exclude == ("examples",) and "too complex" in render_plain(policy.problems[0][1])


@pytest.mark.parametrize("text", ["mode: [", "- mode", "[" * 500, "#" * 2_000_000], ids=lambda text: text[:8])
def test_an_unparseable_policy_sets_nothing(text):
    policy = parse_text(text)
    assert (policy.repository_layer.is_parsed, policy.mode, len(policy.problems)) == (False, "block", 1)


def test_ignores_without_a_reason_or_a_known_rule_are_kept_for_their_own_rule_to_report():
    policy = parse_text("ignore:\n- {rule: nope, reason: x}\n- {rule: ignored-key, reason: ' '}\n- {path: a}\n")
    assert [(entry.rule, entry.reason, entry.line) for entry in policy.ignores] == [
        ("nope", "x", 2),
        ("ignored-key", None, 3),
        (None, None, 4),
    ]
    assert policy.problems == ()


def test_a_reworded_problem_keeps_its_stored_fingerprint():
    report = review_files({POLICY_PATH: "a: " + "[" * 200 + "]" * 200})
    assert [finding.fingerprint for finding in report.findings] == ["76181251e7f06f02"]
