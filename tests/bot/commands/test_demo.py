import re

import pytest

from tests.support.bot import COMMAND
from tests.support.examples import CONFIG, GREEN, commit_files, run_git, write_files
from tests.support.terminal import run_on_terminal


@pytest.fixture
def clone(tmp_path):
    directory = tmp_path / "clone"
    commit_files(directory, {"README.md": ""})
    run_git(directory, "switch", "--quiet", "--create", "change")
    return directory


def snapshot_files(directory):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in directory.rglob("*") if file.is_file()}


def test_the_example_is_blocked_fixed_and_accepted_without_the_operators_settings(github, run_command, tmp_path):
    result = run_command("demo", GOESRED_DATABASE_URL=f"sqlite:///{tmp_path}/production")
    assert re.findall(r"[✗✓] goesred: \w+  (.*?)  ", result.stdout) == [
        "Blocked: 2 new errors; 1 case weakened",
        "Blocked: 1 new error; 1 case weakened",
        "Blocked: 1 new error; 1 case weakened; acceptance refused",
        "Not blocked: 1 finding accepted; 1 case weakened",
    ]
    assert re.search(r"Answer that now passes +`Pier \d`", result.stdout) and "+        weight: 1" in result.stdout
    assert (github.requests, list(tmp_path.iterdir())) == ([], [])


def test_a_local_repository_is_reviewed_and_left_unchanged(clone, run_command):
    commit_files(clone, {CONFIG: GREEN})
    run_git(clone, "gc", "--quiet")
    before = snapshot_files(clone)
    result = run_command("demo", "--repo", str(clone), "--base", "main", "--head", "change")
    assert re.findall(r"Blocked: (\d) new errors", result.stdout)[:2] == ["5", "3"], "two findings have a fix"
    assert snapshot_files(clone) == before


def test_uncommitted_work_is_included_unless_head_is_given(clone, run_command):
    write_files(clone, {CONFIG: GREEN})
    before = snapshot_files(clone)
    output = run_command("demo", "--repo", str(clone), "--base", "main").stdout
    assert "HEAD and 1 uncommitted file" in output and "Blocked: 5 new errors" in output
    output = run_command("demo", "--repo", str(clone), "--base", "main", "--head", "change").stdout
    assert "without any uncommitted work" in output and "no eval suite touched" in output
    assert snapshot_files(clone) == before


def test_repository_text_cannot_inject_escape_codes(clone):
    suite = GREEN.replace("- type: llm-rubric", '- metric: "\\e[2J\u202e"\n        type: llm-rubric')
    commit_files(clone, {"a\x1b]0;title\x07\n::error::b/promptfooconfig.yaml": suite})
    output = run_on_terminal([*COMMAND, "demo", "--repo", str(clone), "--base", "main"], {})
    assert r"a\x1b]0;title\x07\n::error::b/promptfooconfig.yaml" in output
    assert "\x1b[1;31m✗ goesred: failure" in output
    assert re.sub(r"\x1b\[[\d;]+m|\r\n", "", output).isprintable()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "need --base"), (["--base", "nowhere"], "nowhere is not a commit"), (["--base", "apart"], "share no commit")],
)
def test_bad_references_get_one_line(clone, run_command, arguments, message):
    run_git(clone, "branch", "apart", run_git(clone, "commit-tree", "-m", "Apart", "HEAD^{tree}"))
    result = run_command("demo", "--repo", str(clone), *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n"), message in result.stderr) == (2, "", 1, True)
