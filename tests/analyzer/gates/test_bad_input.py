import subprocess
import sys

import pytest

from goesred.frameworks.promptfoo.settings import parse_dotenv, parse_exit_code, parse_pass_rate
from goesred.pipeline.review import review_trees
from goesred.policy.document import Policy
from tests.support.suites import CONFIG, Repository, render_message
from tests.support.workflows import (
    EVAL,
    EXIT_CODE,
    RATE,
    SUITE,
    WORKFLOW,
    create_files,
    create_job,
    describe_gate,
    get_gates,
)

FAN_OUT = {f"s{level}": f"npm run s{level + 1} && " * 30 + "true" for level in range(6)} | {"s6": "promptfoo view"}


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({CONFIG: SUITE, WORKFLOW: "run: [promptfoo eval"}, "does not parse"),
        (create_files(EVAL + " " * (1 << 20)), "limit of 1 MB"),
        (create_files(EVAL + " <<E" * 50_000), "does not parse"),
        (create_files(EVAL + " | cat" * 50_000), "does not parse"),
        (create_files(f"if {EVAL}"), "does not parse"),
        (create_files("promptfoo eval " + "$(" * 3_000 + ")" * 3_000), "does not parse"),
        (create_files("bash a.sh", files={"a.sh": "bash a.sh # promptfoo"}), "recursive"),
        (create_files("make", files={"Makefile": "A = $(A)\nall:\n\tpromptfoo $(A)"}), "nested too deeply"),
        (create_files("npm run s0", scripts=FAN_OUT), "traced operations"),
        (create_files("bash a.sh", files={"a.sh": EVAL + " " * (1 << 20)}), "is not read"),
        (create_files(EVAL, job={"needs": "evals"}), "cycle"),
    ],
    ids=range(11),
)
def test_bad_input_makes_the_gate_unknown_and_says_why(files, reason):
    gate = get_gates(files)[CONFIG]
    assert gate.state == "unknown"
    assert reason in render_message(gate.reasons[0].message)


@pytest.mark.parametrize(
    "workflow",
    [
        "- promptfoo",
        "on: 3\njobs: {a: promptfoo, b: {steps: 3, needs: {}},"
        " c: {env: 1, steps: [1, {run: [x]}, {run: '', shell: ' '}]}}",
        "on: {push: {branches: 1, paths: {}}}\n"
        "jobs: {a: {uses: [promptfoo], with: 1, strategy: {matrix: {a: [], include: 1}}}}",
        "on: [[], push]\njobs: {a: {if: [], defaults: 1, steps: [{uses: ./, if: {}}, {name: promptfoo}, {run: null}]}}",
    ],
)
def test_a_workflow_of_any_shape_is_read(workflow):
    assert get_gates({CONFIG: SUITE, WORKFLOW: workflow})[CONFIG].state in ("not-run", "unknown")


def test_a_broken_workflow_hides_no_other():
    assert describe_gate(f"{EVAL} || true", files={".github/workflows/other.yml": "run: [promptfoo"}) == "or"


def test_a_long_script_and_a_long_chain_of_jobs_are_traced():
    assert describe_gate("echo 'a line of a long script'\n" * 5_000 + f"{EVAL} || true") == "or"
    jobs = {f"job{n}": create_job("echo a", needs=f"job{n - 1}" if n else "evals") for n in range(1_200)}
    assert describe_gate(f"{EVAL} || true", jobs=jobs) == "or"


def test_recursive_makefiles_and_functions_end():
    assert describe_gate("make", files={"Makefile": f"all: all\n\t{EVAL}\n\t$(MAKE) all"}) == "gated"
    assert describe_gate(f"f() {{ f; f; }}\n{EVAL}\nf") == "gated"
    assert describe_gate(f"{EVAL} || true\nwhile :; do x=$x$x.; done") == "unknown"


def test_windows_line_endings_and_a_byte_order_mark():
    files = {"Makefile": "\ufeffall:\r\n\tbash run.sh\r\n", "run.sh": f"set -e\r\n{EVAL} \\\r\n -j 1 || true\r\n"}
    assert describe_gate("make", files=files) == "or"


def list_fetched_paths(files):
    repository = Repository()
    tree = repository.build_tree(files)
    review_trees(tree, Policy())
    paths = {entry.oid: path for path, entry in tree.entries.items()}
    return [sorted(paths[oid] for oid in batch) for batch in repository.batches]


def test_each_level_of_references_is_one_request():
    scripts = {"a.sh": "make", "b.sh": "echo b", "unused.sh": "echo c", "Makefile": f"all:\n\t{EVAL}"}
    batches = list_fetched_paths(create_files("bash a.sh; bash b.sh", files=scripts))
    assert batches == [[WORKFLOW, CONFIG], ["a.sh", "b.sh"], ["Makefile"]]


def test_a_repository_without_suites_follows_no_reference():
    files = create_files("bash a.sh", files={"a.sh": "make"})
    del files[CONFIG]
    assert list_fetched_paths(files) == [[WORKFLOW]]


def test_a_monorepo_is_not_read_whole():
    manifests = {f"apps/{number}/package.json": {"name": number} for number in range(100)}
    batches = list_fetched_paths(create_files("npm test", files={**manifests, f"apps/7/test/{CONFIG}": SUITE + "\n"}))
    assert [path for batch in batches for path in batch if "package" in path] == ["apps/7/package.json"]


def test_the_tracer_is_not_imported_without_an_eval_command(tmp_path):
    for path, content in create_files("npm test", scripts={"test": "vitest"}).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content)
    command = [sys.executable, "-X", "importtime", "-m", "goesred", str(tmp_path)]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "goesred.gates.ci_files" in imports
    assert "goesred.gates.tracer" not in imports


def test_only_promptfoo_settings_are_read_from_a_dotenv_file():
    data = f'KEY="two\n{EXIT_CODE}=0\n"\r\n# {RATE}=1\nexport {RATE} = "0" # off\nPROMPTFOO_X=a # b\n'.encode()
    settings = {name: (item.value, item.location.line) for name, item in parse_dotenv(".env", data).items()}
    assert settings == {RATE: ("0", 5), "PROMPTFOO_X": ("a", 6)}


@pytest.mark.parametrize(
    ("value", "rate", "exit_code"),
    [("0.9", 0.9, 0), ("80%", 80, 80), ("256", 256, 0), ("", 100, 100), ("off", 100, 100), ("{{ env.R }}", None, None)],
)
def test_settings_are_parsed_as_promptfoo_does(value, rate, exit_code):
    assert (parse_pass_rate(value), parse_exit_code(value)) == (rate, exit_code)
