import pytest

from goesred.gates.path_filters import match_patterns
from tests.support.suites import CONFIG
from tests.support.workflows import (
    ACTION,
    EVAL,
    EXIT_CODE,
    RATE,
    SUITE,
    create_files,
    create_job,
    describe_gate,
    get_gates,
)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (["schedule", "pull_request_target"], "gated"),
        ("merge_group", "gated"),
        ("push", "gated"),
        ({"push": {"branches-ignore": ["main"]}}, "gated"),
        ({"push": {"branches": ["**"]}}, "gated"),
        ({"pull_request": {"branches": ["main"], "types": ["opened", "synchronize"]}}, "gated"),
        ({"push": {"branches": ["main", "release/*"]}}, "not-run"),
        ({"push": {"tags": ["v*"]}}, "not-run"),
        ({"pull_request": {"types": ["closed"]}}, "not-run"),
        ({"workflow_dispatch": None, "workflow_call": None}, "not-run"),
        ({"pull_request": {"types": ["labeled"]}}, "unknown"),
        ({"pull_request": {"branches": ["legacy"]}}, "unknown"),
        ({"push": {"branches": ["feature/**"]}}, "unknown"),
    ],
)
def test_events(events, expected):
    assert describe_gate(EVAL, on=events) == expected


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("always()", "gated"),
        ("${{ !cancelled() }}", "gated"),
        ("github.event_name == 'PULL_REQUEST' || vars.FORCE", "gated"),
        ("github.event.pull_request.draft == false", "gated"),
        ("${{ !github.event.pull_request.head.repo.fork }}", "gated"),
        ("github.event.pull_request.head.repo.full_name == github.repository", "gated"),
        ("github.repository_owner == 'acme' && secrets.KEY != ''", "gated"),
        ('contains(fromJSON(\'["push", "pull_request"]\'), github.event_name)', "gated"),
        ("${{ false }} && true", "gated"),  # a non-empty string
        (False, "not-run"),
        (0, "not-run"),
        ("${{ '' }}", "not-run"),
        ("false && vars.RUN", "not-run"),
        ("failure()", "not-run"),
        ("github.ref == 'refs/heads/main'", "not-run"),
        ("startsWith(github.ref, 'refs/tags/')", "not-run"),
        ("github.event.pull_request.merged == true", "not-run"),
        ("inputs.run_evals", "not-run"),
        ("contains(github.event.pull_request.labels.*.name, 'evals')", "unknown"),
        ("github.actor != 'dependabot[bot]'", "unknown"),
        ("vars.RUN == 'true'", "unknown"),
        ("((", "unknown"),
    ],
)
def test_conditions(condition, expected):
    assert describe_gate({"if": condition, "run": EVAL}) == describe_gate(EVAL, job={"if": condition}) == expected


def test_a_condition_on_the_environment():
    step = {"if": "env.KEY != ''", "run": EVAL}
    assert describe_gate({**step, "env": {"KEY": "${{ secrets.KEY }}"}}) == "gated"
    assert describe_gate({"uses": "acme/load-secrets@v1"}, step) == "unknown"
    assert describe_gate({"uses": "actions/checkout@v4"}, step) == "not-run"


@pytest.mark.parametrize(("name", "expected"), [("llm-evals", "unknown"), ("security", "not-run")])
def test_a_workflow_of_another_repository(name, expected):
    assert describe_gate(jobs={"call": {"uses": f"acme/ci/.github/workflows/{name}.yml@v1"}}) == expected


def test_a_push_to_the_default_branch_is_no_pull_request():
    assert describe_gate(EVAL, on="push", job={"if": "github.ref == 'refs/heads/main'"}) == "not-run"


@pytest.mark.parametrize(
    ("first", "condition", "expected"),
    [
        ({"if": False}, None, "not-run"),
        ({"if": False}, "always()", "gated"),
        ({"if": "vars.RUN"}, None, "unknown"),
        ({"outputs": {"key": "${{ steps.k.outputs.key }}"}}, "needs.first.outputs.key == 'true'", "gated"),
        ({"outputs": {"key": "${{ steps.k.outputs.key }}"}}, "needs.first.outputs.key == 'false'", "not-run"),
    ],
)
def test_needs(first, condition, expected):
    step = {
        "id": "k",
        "env": {"KEY": "${{ secrets.KEY }}"},
        "run": '[ -z "$KEY" ] || echo key=true >> "$GITHUB_OUTPUT"',
    }
    job = {"needs": "first", **({"if": condition} if condition else {})}
    assert describe_gate(EVAL, job=job, jobs={"first": create_job(step, **first)}) == expected


@pytest.mark.parametrize(
    ("matrix", "states"),
    [
        ({"suite": ["a", "b"], "exclude": [{"suite": "b"}]}, ["gated", "not-run"]),
        ({"include": [{"suite": "a"}, {"suite": "b", "trial": True}]}, ["gated", "open"]),
        ({"suite": ["a", "b"], "include": [{"suite": "a", "trial": True}]}, ["open", "gated"]),
        ({"suite": "${{ fromJSON('[\"b\"]') }}"}, ["not-run", "gated"]),
        ("${{ fromJSON(vars.MATRIX) }}", ["unknown", "unknown"]),
    ],
)
def test_matrices(matrix, states):
    step = {"run": "promptfoo eval -c ${{ matrix.suite }}.yaml", "continue-on-error": "${{ matrix.trial == true }}"}
    gates = get_gates(
        create_files(step, job={"strategy": {"matrix": matrix}}, files={"a.yaml": SUITE, "b.yaml": SUITE})
    )
    assert [gates["a.yaml"].state, gates["b.yaml"].state] == states


def test_the_precedence_of_environments():
    zero, high = {"env": {RATE: 0}}, {"env": {RATE: 90}}
    assert describe_gate(EVAL, workflow=zero) == describe_gate({"run": EVAL, **zero}, job=high) == "pass-rate"
    assert describe_gate(EVAL, workflow=zero, job=high) == "gated"
    assert describe_gate(f"echo {RATE}=0 >> $GITHUB_ENV", EVAL, job=high) == "pass-rate"
    assert describe_gate(f"echo {RATE}=0 >> $GITHUB_ENV", {"run": EVAL, **high}) == "gated"
    assert describe_gate(EVAL, job=high, files={".env": f"{RATE}=0"}) == "gated"
    assert (
        describe_gate(f"{EVAL} --env-file a.env,b.env", job=high, files={"a.env": "", "b.env": f"{RATE}=0"})
        == "pass-rate"
    )
    assert describe_gate(EVAL, job=zero, files={CONFIG: f"env: {{{RATE}: 90}}\n{SUITE}"}) == "gated"


def test_the_action():
    def create_step(threshold):
        return {**ACTION, "with": {"config": CONFIG, "fail-on-threshold": threshold}}

    assert describe_gate(create_step(0)) == describe_gate({**ACTION, "env": {RATE: 0}}) == "pass-rate"
    assert (
        describe_gate({**create_step(80), "env": {RATE: 0}})
        == describe_gate({**ACTION, "env": {EXIT_CODE: 0}})
        == "gated"
    )
    assert describe_gate(create_step("${{ vars.RATE }}")) == "unknown"


def test_a_checkout_into_a_directory():
    checkout = {"uses": "actions/checkout@v4", "with": {"path": "source"}}
    assert describe_gate(checkout, {"run": EVAL, "working-directory": "source"}) == "gated"


def test_a_composite_action_has_inputs_and_outputs():
    step = {"id": "e", "shell": "bash", "run": "promptfoo eval -c ${{ inputs.config }}", "continue-on-error": True}
    action = {
        "inputs": {"config": {"default": CONFIG}},
        "outputs": {"outcome": {"value": "${{ steps.e.outcome }}"}},
        "runs": {"using": "composite", "steps": [step]},
    }
    call, files = {"id": "call", "uses": "./ci/evals"}, {"ci/evals/action.yml": action}
    assert describe_gate(call, files=files) == "step-continues-on-error"
    assert describe_gate(call, "test ${{ steps.call.outputs.outcome }} = success", files=files) == "gated"


def test_a_reusable_workflow_gets_inputs_but_not_the_environment():
    step = {"run": EVAL, "continue-on-error": "${{ !inputs.strict }}"}
    called = {"on": {"workflow_call": {"inputs": {"strict": {"default": True}}}}, "jobs": {"inner": create_job(step)}}
    options = {"files": {".github/workflows/called.yml": called}, "workflow": {"env": {RATE: 0}}}
    call = {"uses": "./.github/workflows/called.yml"}
    assert describe_gate(jobs={"call": call}, **options) == "gated"
    assert describe_gate(jobs={"call": {**call, "with": {"strict": False}}}, **options) == "step-continues-on-error"
    assert describe_gate(jobs={"call": {**call, "if": False}}, **options) == "not-run"


@pytest.mark.parametrize(
    ("patterns", "path", "expected"),
    [
        (["evals/*"], "evals/a/b.yaml", False),
        (["evals/**"], "evals/a/b.yaml", True),
        (["**/b.yaml"], "b.yaml", True),
        (["**.yaml"], "evals/b.yaml", True),
        (["*.ya?ml"], "b.yml", True),
        (["v[0-9]+.txt"], "v12.txt", True),
        (["**", "!evals/**"], "evals/b.yaml", False),
        (["**", "!evals/**", "evals/b.*"], "evals/b.yaml", True),
        (["*a" * 100 + "b"], "a" * 200, False),
    ],
)
def test_filter_patterns(patterns, path, expected):
    assert match_patterns(patterns, path) == expected
