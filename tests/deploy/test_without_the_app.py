"""The pre-commit hook and the action, configured as documented. These tests download the package's dependencies."""

import sys
from pathlib import Path

import pytest
import yaml

from tests.support.deploy import VENV_BIN, read_code_block, run_command
from tests.support.examples import CONFIG, GREEN, RED, commit_files, run_git, write_files
from tests.support.tools import ROOT, require_program

PAGE = "without-the-app.md"


@pytest.fixture
def relocated_python(tmp_path):
    """Like a setup-python build outside a hosted runner's tool cache, it starts only with LD_LIBRARY_PATH."""
    prefix = tmp_path / "tool-cache"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "lib").symlink_to(Path(sys.base_prefix, "lib"))
    python = prefix / "bin/python"
    python.write_text(
        f"#!{require_program('bash')}\n"
        f'[[ ":$LD_LIBRARY_PATH:" == *":{prefix}/lib:"* ]] || {{ echo "cannot load libpython" >&2; exit 127; }}\n'
        f'exec -a "$0" "{Path(sys.executable).resolve()}" "$@"\n'
    )
    python.chmod(0o755)
    return python


def test_pre_commit_hook_rejects_only_new_errors(source_repository, clone, tmp_path):
    config = read_code_block(PAGE, "repos:").replace("GOESRED_GIT_URL", str(source_repository))
    commit_files(
        clone, {".pre-commit-config.yaml": config.replace("COMMIT", run_git(source_repository, "rev-parse", "HEAD"))}
    )
    command, variables = (VENV_BIN / "pre-commit", "run"), {"PRE_COMMIT_HOME": str(tmp_path / "hooks")}
    for suite, status, expected in ((GREEN, 1, "new errors"), (RED, 0, "Passed")):
        write_files(clone, {CONFIG: suite})
        run_git(clone, "add", "--all")
        assert expected in run_command(*command, cwd=clone, expected_status=status, **variables)


def test_action_fails_on_new_errors_in_a_container_job(source_repository, clone, relocated_python, tmp_path):
    _, install_step, review_step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    summary_path = tmp_path / "summary.md"

    def run_step(step, expected_status=0, fail_on=""):
        values = {"PYTHON": str(relocated_python), "BASE": "origin/main", "TARGET": ".", "FAIL_ON": fail_on}
        return run_command(
            *(require_program("bash"), "-eo", "pipefail", "-c", step["run"]),
            cwd=clone,
            expected_status=expected_status,
            RUNNER_TEMP=str(tmp_path),
            GITHUB_ACTION_PATH=str(source_repository),
            GITHUB_STEP_SUMMARY=str(summary_path),
            GIT_TEST_ASSUME_DIFFERENT_OWNER="1",
            **{name: values[name] for name in step["env"]},
        )

    run_step(install_step)
    run_command(tmp_path / "goesred/bin/goesred", "--version", expected_status=127)
    commit_files(clone, {CONFIG: GREEN})
    assert "5 new errors" in run_step(review_step, expected_status=1)
    assert summary_path.read_text().startswith("## Failed: 5 new errors")
    commit_files(clone, {CONFIG: RED.replace("gpt-4o-mini-2024-07-18", "gpt-4o-mini")})
    run_step(review_step)
    run_step(review_step, expected_status=1, fail_on="warning")


def test_action_and_documented_workflow_pass_their_linters(tmp_path):
    workflow = read_code_block(PAGE, "jobs:").replace("OWNER/goesred@COMMIT", "./")
    commit_files(tmp_path, {".github/workflows/evals.yml": workflow, "action.yml": (ROOT / "action.yml").read_text()})
    run_command(require_program("actionlint"), cwd=tmp_path)
    run_command(VENV_BIN / "check-jsonschema", "--builtin-schema", "vendor.github-actions", "action.yml")
