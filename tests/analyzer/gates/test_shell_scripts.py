import pytest

from tests.support.suites import CONFIG
from tests.support.workflows import EVAL, EXIT_CODE, RATE, SUITE, WORKFLOW, create_files, describe_gate, get_gates


@pytest.mark.parametrize(
    ("script", "subject"),
    [
        (f"{EVAL} || true", "or"),
        (f"{EVAL} || exit 0", "or"),
        (f"{EVAL} || kill $SERVER_PID", "or"),
        (f"{EVAL} \\\n  --no-cache || {{ echo failed; }}", "or"),
        (f"npm ci && {EVAL} > log 2>&1 || echo '${{{{ github.sha }}}} failed'", "or"),
        (f"{EVAL} || [ $? -eq 100 ]", "or"),
        (f'{EVAL} || c=$?\nif [ -z "$DEPLOY_KEY" ]; then exit 1; fi', "or"),
        (f"{EVAL} || true\nif [ ! -f out.json ]; then exit 1; fi", "or"),
        (f'{EVAL} || true\nn=$(jq .failures out.json)\nif [ $n -gt 0 ]; then echo bad; fi\n[ -n "$KEY" ]', "or"),
        (f"{EVAL} 2>&1 | tee log", "pipe"),
        (f"set +e\n{EVAL}\necho done", "carries-on"),
        (f"set +e\n{EVAL}\necho done\nexit $?", "carries-on"),
        (f"{EVAL} && echo passed\necho done", "carries-on"),
        (f"if {EVAL}; then echo passed; else echo failed; fi", "condition"),
        (f"if ! {EVAL}; then echo '::warning::failed'; fi", "condition"),
        (f"for i in 1 2 3; do {EVAL} && break; sleep 5; done", "carries-on"),
        (f"{EVAL} &\nwait", "background"),
        (f'echo "$({EVAL})"', "substitution"),
        (f"trap 'exit 0' EXIT\n{EVAL}", "trap"),
        (f"bash -c '{EVAL}; echo done'", "carries-on"),
        (f"bash <<END\n{EVAL} || true\nEND", "or"),
        (f"{RATE}=0 {EVAL}", "pass-rate"),
        (f"env {RATE}=0 {EVAL}", "pass-rate"),
        (f"{RATE}=0.9 {EVAL}", "pass-rate-fraction"),
        (f"export {EXIT_CODE}=256\n{EVAL}", "exit-code"),
    ],
)
def test_a_script_discards_the_failure(script, subject):
    assert describe_gate(script) == subject


@pytest.mark.parametrize(
    "script",
    [
        f"{EVAL}\necho done",
        f"{EVAL} && echo passed",
        f"npm ci && {EVAL}\n",
        f"rm out.json || true\n{EVAL}",
        f"{EVAL} || {{ cat out.json; exit 1; }}",
        f"{EVAL} || {EVAL}",
        f"{EVAL} || kill $$",
        f"{EVAL} || [ $? -eq 5 ]",
        f"{EVAL} || code=$?\necho done\nexit ${{code:-0}}",
        f'{EVAL} || FAILED=1\nif [ "$FAILED" = 1 ]; then exit 1; fi',
        f"{EVAL} || touch failed\ntest ! -f failed",
        f"for i in 1 2 3; do {EVAL} && exit 0; done\nexit 1",
        f"n=0\nuntil {EVAL}; do n=$((n+1)); [ $n -lt 3 ] || exit 1; done",
        f"set -euo pipefail\n{EVAL} | tee log",
        f"{EVAL} | tee log\nexit ${{PIPESTATUS[0]}}",
        f"{EVAL} | grep -q ' 0 failed'",
        f"{EVAL} | tee log\nif grep -q FAIL log; then exit 1; fi",
        f'if ! {EVAL} || [ -z "$KEY" ]; then echo failed; exit 1; fi',
        f"{EVAL} || true\npython3 - <<E\nimport json, sys\nsys.exit(json.load(open('out.json'))['failures'])\nE",
        f"{EVAL} || true\nc=0\n[ $(jq .a out.json) = 0 ] || c=1\n[ $(jq .b out.json) = 0 ] || echo b\nexit $c",
        f"{EVAL} || c=$?\npython3 gate.py ${{c:-0}}",
        f"trap 'exit $bad' EXIT\n{EVAL} || bad=1",
        f"{RATE}=0\n{EVAL}",
        f'if [ -n "$SHARE" ]; then {EVAL} --share; else {EVAL}; fi',
        f"if [ -z '${{{{ secrets.KEY }}}}' ]; then exit 0; fi\n{EVAL}",
        'args=(eval --no-cache)\n[[ -n "${FILTER:-}" ]] && args+=(-n 1)\nnpx --yes promptfoo@1 "${args[@]}"',
        "timeout 10m pnpm dlx promptfoo@latest eval",
        "dotenv -e .env -- yarn promptfoo eval",
        "./node_modules/.bin/promptfoo --env-file x.env eval",
    ],
)
def test_a_script_keeps_the_failure(script):
    assert describe_gate(script) == "gated"


@pytest.mark.parametrize(
    "script",
    [
        f'{EVAL} || c=$?\nif [ "$STRICT" = 1 ]; then exit ${{c:-0}}; fi',
        f'if [ -n "$NIGHTLY" ]; then {EVAL}; fi',
        f"source /opt/options.sh\n{EVAL} | tee log",
        f"{EVAL} || ./notify",
        f'{EVAL} -c "$SUITE"',
        f"{RATE}=$(cat /opt/rate) {EVAL}",
        "find . -name '*.yaml' | xargs -n1 npx promptfoo eval -c",
        f'{EVAL} "',
    ],
)
def test_what_is_not_constant_is_unknown(script):
    assert describe_gate(script) == "unknown"


@pytest.mark.parametrize(
    "script",
    [
        "promptfoo validate",
        "promptfoo eval --help",
        "npm install -g promptfoo",
        "echo promptfoo eval",
        "# promptfoo eval",
        f"exit 0\n{EVAL}",
        f"if false; then {EVAL}; fi",
        f"run() {{ {EVAL}; }}",
        f'if [ "$GITHUB_EVENT_NAME" = schedule ]; then {EVAL}; fi',
    ],
)
def test_a_script_executes_no_run(script):
    assert describe_gate(script) == "not-run"


def test_the_shell_decides_what_a_pipe_does():
    piped = f"{EVAL} | tee log"
    for shell, expected in {
        "sh": "pipe",
        "bash -e {0}": "pipe",
        "bash": "gated",
        "bash -eo pipefail {0}": "gated",
    }.items():
        assert describe_gate({"run": piped, "shell": shell}) == expected
    assert describe_gate(piped, workflow={"defaults": {"run": {"shell": "bash"}}}) == "gated"
    assert describe_gate(piped, job={"runs-on": "windows-latest"}) == "unknown"
    assert describe_gate(EVAL, job={"runs-on": "windows-latest"}) == "gated"


@pytest.mark.parametrize(
    ("step", "configs"),
    [
        ("promptfoo eval -c evals/a.yaml evals/b.yaml -j 1", "ab"),
        ("bunx promptfoo eval -c 'evals/*.yaml'", "ab"),
        ('for f in evals/*.yaml; do promptfoo eval --config="$f"; done', "ab"),
        ("for f in evals/{a,b}; do promptfoo eval -c ${f}.yaml; done", "ab"),
        ("cd evals\n../node_modules/.bin/promptfoo eval -c ./a.yaml", "a"),
        ("(cd evals; ls)\npromptfoo eval -c ${CONFIG:-evals/b.yaml}", "b"),
        ('pushd evals\npopd\npromptfoo eval -c "$GITHUB_WORKSPACE/evals/b.yaml"', "b"),
        ({"run": "promptfoo eval -c a.yaml", "working-directory": "${{ github.workspace }}/evals"}, "a"),
        ({"run": 'promptfoo eval -c "$SUITE"', "env": {"SUITE": "evals/a.yaml"}}, "a"),
        ("evals/run.sh b", "b"),
    ],
)
def test_the_command_line_selects_the_configs(step, configs):
    script = '#!/bin/bash\ncd "$(dirname "${BASH_SOURCE[0]}")"\nexec promptfoo eval -c "$1.yaml"\n'
    gates = get_gates(create_files(step, files={"evals/a.yaml": SUITE, "evals/b.yaml": SUITE, "evals/run.sh": script}))
    assert [path for path, gate in gates.items() if gate.state == "gated"] == [f"evals/{name}.yaml" for name in configs]


def test_a_sourced_file_sets_options_and_functions():
    files = {"lib.sh": "set -o pipefail\nrun() { promptfoo eval | tee log; }\n"}
    assert describe_gate("source lib.sh\nrun", files=files) == "gated"


def test_the_last_construct_that_discards_the_failure_is_the_cause():
    files = {"run.sh": f"{EVAL} || c=$?\nexit ${{c:-0}}\n"}
    assert describe_gate("bash run.sh | tee log", files=files) == "pipe"


def test_the_cause_is_at_its_line():
    step = "  - run: |\n     npm ci\n     promptfoo eval \\\n      -j 1 || true\n"
    workflow = f"on: pull_request\njobs:\n evals:\n  steps:\n{step}"
    [reason] = get_gates({CONFIG: SUITE, WORKFLOW: workflow})[CONFIG].reasons
    assert (reason.location.file, reason.location.line, reason.location.span) == (WORKFLOW, 8, (5, 8))
