import pytest

from tests.support.suites import CONFIG
from tests.support.workflows import EVAL, RATE, SUITE, create_files, create_job, describe_gate, get_gates

SWALLOWED = {"id": "e", "run": EVAL, "continue-on-error": True}
FILES = {
    "gate.js": "process.exit(require('./out.json').failures)",
    "check_results.js": "process.exit(read(process.env.FILE).failures)",
    "deploy.js": "upload()",
    "other.yaml": SUITE,
}


def create_script_step(script):
    return {"uses": "actions/github-script@v7", "with": {"script": script}}


@pytest.mark.parametrize(
    "later",
    [
        "jq -e '.results.stats.failures == 0' out.json",
        "cat *.json | python3 -m json_gate",
        "cp out.json copy.json && ./missing copy.json",
        "node gate.js",
        {"run": "node deploy.js", "env": {"RESULTS": "out.json"}},
        {"run": "node deploy.js", "env": {"OUTCOME": "${{ steps.e.outcome }}"}},
        {"if": "steps.e.outcome == 'failure'", "run": "exit 1"},
        {"if": "contains(steps.*.outcome, 'failure')", "run": "exit 1"},
        {"if": "steps.e.outcome != 'success'", **create_script_step("core.setFailed('red')")},
        create_script_step("if (require('./out.json').failures) core.setFailed('red')"),
        {"uses": "acme/test-report@v1", "with": {"path": "out.json"}},
        create_script_step("await require('./gate.js')({core})"),
        f"{EVAL} --filter-failing out.json",
    ],
)
def test_a_later_check_restores_the_failure(later):
    assert describe_gate(SWALLOWED, later, files=FILES) == "gated"


def test_a_result_file_may_have_a_name_that_is_not_constant():
    name = "out-${{ github.sha }}.json"
    assert describe_gate(f"npx promptfoo eval -o {name} || true", f"jq -e .passed {name}") == "gated"


def test_pretty_printing_the_results_is_no_check():
    assert describe_gate(f"{EVAL} || true", "python -m json.tool out.json") == "or"


@pytest.mark.parametrize(
    "later",
    [
        "cat out.json | jq .results >> $GITHUB_STEP_SUMMARY",
        "if [ -f out.json ]; then echo saved; else exit 1; fi",
        "node gate.js || true",
        "node deploy.js",
        "node -e 'console.log(require(\"./out.json\").results)'",
        "npm test",
        "npx promptfoo share",
        "npx promptfoo eval -c other.yaml",
        {"run": "node gate.js", "continue-on-error": True},
        {"run": "node gate.js", "if": "github.event_name == 'push'"},
        {"if": "failure()", "run": "exit 1"},
        {"if": "steps.e.conclusion == 'failure'", "run": "exit 1"},
        {"if": "steps.e.outcome == 'failure'", "run": "echo '::warning::failed'"},
        {"uses": "actions/upload-artifact@v4", "with": {"path": "out.json"}},
        create_script_step("console.log(require('./out.json'))"),
    ],
)
def test_an_unrelated_step_restores_nothing(later):
    assert describe_gate(SWALLOWED, later, files=FILES) == "step-continues-on-error"


def test_a_program_that_may_find_the_results_is_unknown():
    assert describe_gate(SWALLOWED, "node check_results.js", files=FILES) == "unknown"


def test_a_check_also_makes_up_for_a_pass_rate_of_zero():
    assert describe_gate(f"{RATE}=0 {EVAL}", "node gate.js", files=FILES) == "gated"


def test_results_that_only_the_config_names():
    assert describe_gate("promptfoo eval || true", "jq -e .passed results/latest.json") == "gated"


def test_results_pass_through_step_outputs():
    extract = {"id": "x", "run": 'echo "failures=$(jq .failures out.json)" >> $GITHUB_OUTPUT'}
    assert describe_gate(SWALLOWED, extract, {"if": "steps.x.outputs.failures > 0", "run": "exit 1"}) == "gated"


def test_a_check_covers_only_the_run_whose_results_it_reads():
    runs = [f"promptfoo eval -c {path} -o {path[:5]}/out.json || true" for path in (CONFIG, "other.yaml")]
    gates = get_gates(create_files(*runs, "jq -e .passed other/out.json", files=FILES))
    assert (gates[CONFIG].state, gates["other.yaml"].state) == ("open", "gated")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([{"uses": "actions/download-artifact@v4"}, "jq -e .passed results/out.json"], "gated"),
        (["test '${{ needs.evals.outputs.outcome }}' = success"], "gated"),
        (["test '${{ needs.evals.result }}' = success"], "step-continues-on-error"),
        (["node deploy.js"], "step-continues-on-error"),
    ],
)
def test_a_job_that_needs_the_eval_job(steps, expected):
    job, jobs = {"outputs": {"outcome": "${{ steps.e.outcome }}"}}, {"verdict": create_job(*steps, needs="evals")}
    assert describe_gate(SWALLOWED, job=job, jobs=jobs, files=FILES) == expected


def test_a_job_that_continues_on_error_still_fails_its_check():
    assert describe_gate(EVAL, job={"continue-on-error": True}) == "gated"


def test_many_saved_exit_codes_are_still_followed():
    configs = {f"suite{number}.yaml": SUITE for number in range(80)}
    script = "\n".join(f"promptfoo eval -c {path} || failed+=({path})" for path in configs)
    for last_line, expected in (("exit ${#failed[@]}", "gated"), ("echo ${#failed[@]}", "open")):
        gates = get_gates(create_files(f"{script}\n{last_line}", files=configs))
        assert {gates[path].state for path in configs} == {expected}
