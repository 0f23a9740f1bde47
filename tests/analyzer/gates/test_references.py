"""Runs and settings that a workflow reaches indirectly."""

import pytest

from tests.support.workflows import ACTION, EVAL, RATE, describe_gate

SCRIPT_FILES = {
    "ci/suite.sh": EVAL,
    "ci/outer.sh": 'DIRECTORY=$(dirname "$0")\n"$DIRECTORY/suite.sh"',
    "run-suite": EVAL,
}


@pytest.mark.parametrize(
    "step",
    [
        "$GITHUB_WORKSPACE/ci/suite.sh",
        "ci/outer.sh",
        'for script in ci/s*.sh; do bash "$script"; done',
        "name=suite; ci/$name.sh",
        "bash run-suite",
        "for ((i = 0; i < 2; i++)); do ci/suite.sh; done",
        f'cd "$(git rev-parse --show-toplevel)" && {EVAL}',
        "node node_modules/.bin/promptfoo eval",
        "mise exec -- promptfoo eval",
        {"run": EVAL, "shell": "nix develop --command bash -e {0}"},
    ],
)
def test_an_indirect_run_is_followed(step):
    assert describe_gate(step, files=SCRIPT_FILES) == "gated"


def test_a_composite_action_is_found_in_the_checkout_directory():
    step = {"run": EVAL, "shell": "bash", "working-directory": "app"}
    files = {"ci/action.yml": {"runs": {"using": "composite", "steps": [step]}}}
    checkout = {"uses": "actions/checkout@v5", "with": {"path": "app"}}
    assert describe_gate(checkout, {"uses": "./app/ci"}, files=files) == "gated"


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        ('source "$ROOT/ci/suite.sh"', SCRIPT_FILES, "unknown"),
        ("npx turbo test", {"turbo.json": {"tasks": {"test": {"dependsOn": ["eval"]}}}}, "unknown"),
        ("npx turbo test", {"turbo.json": {"tasks": {"test": {}, "eval": {}}}}, "not-run"),
        ("npx nx check", {"project.json": {"targets": {"check": {"command": EVAL}}}}, "unknown"),
        ("deno task check", {"deno.json": {"tasks": {"check": EVAL}}}, "unknown"),
        ("docker compose up --exit-code-from a", {"compose.yaml": {"services": {"a": {"command": EVAL}}}}, "unknown"),
        (f"{EVAL} --filter-failing old.json", {"old.json": "{}"}, "unknown"),
    ],
)
def test_a_run_in_a_file_that_is_not_interpreted(command, files, expected):
    assert describe_gate(command, files=files, scripts={"eval": EVAL}) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([f"set -a; . ./.env.ci; {EVAL}"], "pass-rate"),
        ([f". ./.env.ci; {EVAL}"], "gated"),  # not exported
        ([f"npx dotenv-cli -e .env.ci -- {EVAL}"], "pass-rate"),
        ([f"{RATE}=100 npx dotenv-cli -e .env.ci -- {EVAL}"], "gated"),
        (["cp .env.ci .env", EVAL], "pass-rate"),
        (["cat .env.ci >> $GITHUB_ENV", EVAL], "pass-rate"),
        ([f"echo {RATE}=0 > .env", EVAL], "pass-rate"),
        ([f"echo {RATE}=0 > .env", f"{RATE}=100 {EVAL}"], "gated"),
        (["make"], "pass-rate"),
        ([{**ACTION, "env": {RATE: 100}, "with": {**ACTION["with"], "env-files": ".env.ci"}}], "pass-rate"),
    ],
)
def test_a_setting_from_a_dotenv_file(steps, expected):
    files = {".env.ci": f"KEY=secret\r\n{RATE}=0\r\n", "Makefile": f"include .env.ci\nexport\nevals:\n\t{EVAL}"}
    assert describe_gate(*steps, files=files) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("github.repository != 'acme/template'", "unknown"),
        ("github.base_ref != 'develop'", "unknown"),
        ("github.event.action == 'opened'", "unknown"),
        ("github.event.action == 'closed'", "not-run"),
        ("github.event.pull_request.head.repo.full_name != github.repository", "not-run"),
    ],
)
def test_a_condition_that_only_the_sample_event_makes_false_is_unknown(condition, expected):
    assert describe_gate(EVAL, job={"if": condition}) == expected
