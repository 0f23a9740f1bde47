"""Local trees in each state that a git checkout can be in, through the CLI where the state affects its result."""

import shutil
import subprocess
import sys

import pytest

from goesred.repository.checkout import Checkout
from tests.support.examples import commit_files, run_git, write_files

CONFIG, POLICY = "evals/promptfooconfig.yaml", ".github/goesred.yml"
CLEAN = "prompts: ['{{q}}']\nproviders: [echo]\ntests:\n  - {vars: {q: Where?}, assert: [{type: is-json}]}\n"
WITH_ERROR = CLEAN + "  - {description: ferry times, vars: {q: When is the last crossing?}}\n"


def run_cli(directory, *arguments):
    return subprocess.run([sys.executable, "-m", "goesred", *arguments], cwd=directory, capture_output=True, text=True)


@pytest.fixture
def repository(tmp_path):
    commit_files(tmp_path / "origin", {CONFIG: CLEAN, "src/main.py": "", "README.md": "Ferries\n"})
    return tmp_path / "origin"


@pytest.fixture
def blobless_clone(repository):
    """The base and the head have the same finding, in different blobs."""
    commit_files(repository, {CONFIG: WITH_ERROR})
    commit_files(repository, {CONFIG: "# Ferry evals\n" + WITH_ERROR})
    run_git(repository, "config", "uploadpack.allowFilter", "true")
    run_git(repository.parent, "clone", "--filter=blob:none", repository.as_uri(), "clone")
    return repository.with_name("clone")


def test_the_base_tree_equals_the_commit_whatever_is_staged_or_modified(repository):
    names = ["committed", "staged", "modified", "both", "deleted", "removed", "untracked_now", "directory/file"]
    commit_files(repository, {name: name for name in names})
    run_git(repository, "tag", "base")
    commit_files(repository, {"committed": "2", "committed_new": "2"})
    write_files(repository, {"staged": "2", "both": "2", "staged_new": "2"})
    run_git(repository, "add", "--all")
    run_git(repository, "rm", "removed")
    run_git(repository, "rm", "--cached", "untracked_now")
    write_files(repository, {"modified": "2", "both": "3", "new": "2", "intent_to_add": "2"})
    run_git(repository, "add", "--intent-to-add", "intent_to_add")
    (repository / "deleted").unlink()
    shutil.rmtree(repository / "directory")
    (repository / "directory").symlink_to("src")

    checkout = Checkout(repository)
    head, base, expected = checkout.read_working_tree(), checkout.read_merge_base("base"), checkout.read_commit("base")
    assert {path: base.read(path) for path in base.entries} == {path: expected.read(path) for path in expected.entries}
    assert head.find_changed_paths(base) == {*names, "committed_new", "staged_new", "new", "intent_to_add", "directory"}


@pytest.mark.parametrize("options", [[], ["--sparse-index"]])
@pytest.mark.parametrize("arguments", [[], ["--base", "HEAD~1"]])
def test_a_sparse_checkout_gives_the_result_of_a_full_one(repository, options, arguments):
    commit_files(repository, {POLICY: "fail_on: warning\nrules: {test-asserts-nothing: warning}\n"})
    commit_files(repository, {CONFIG: WITH_ERROR})
    full = run_cli(repository, "--json", *arguments)
    run_git(repository, "sparse-checkout", "set", "--cone", *options, "src")
    sparse = run_cli(repository, "--json", *arguments)
    assert not (repository / CONFIG).exists()
    assert (sparse.returncode, sparse.stdout) == (1, full.stdout)


@pytest.mark.parametrize("base", ["main", "HEAD"])
def test_an_uncommitted_merge_does_not_introduce_the_findings_of_its_parents(repository, base):
    run_git(repository, "branch", "feature")
    commit_files(repository, {CONFIG: WITH_ERROR})
    run_git(repository, "switch", "feature")
    commit_files(repository, {"README.md": "Ferries and piers\n"})
    run_git(repository, "merge", "--no-commit", "main")
    assert run_cli(repository, "--base", base).returncode == 0
    write_files(repository, {CONFIG: WITH_ERROR + "  - {description: pets, vars: {q: May I bring a dog?}}\n"})
    assert run_cli(repository, "--base", base).returncode == 1


def test_a_blobless_clone_fetches_the_base(blobless_clone):
    assert run_cli(blobless_clone, "--base", "HEAD~1").returncode == 0


def test_a_blobless_clone_with_an_unreachable_remote_exits_2(repository, blobless_clone):
    shutil.rmtree(repository)
    result = run_cli(blobless_clone, "--base", "HEAD~1")
    assert (result.returncode, result.stdout) == (2, "")
    assert f"{CONFIG}: this partial clone lacks blob" in result.stderr


def test_a_blobless_clone_fetches_a_batch_in_one_pack(repository):
    commit_files(repository, {f"data/{number}.yaml": f"number: {number}" for number in range(5)})
    run_git(repository, "config", "uploadpack.allowFilter", "true")
    run_git(repository.parent, "clone", "--filter=blob:none", "--sparse", repository.as_uri(), "clone")
    clone = repository.with_name("clone")
    pack_count = len(list(clone.glob(".git/objects/pack/*.pack")))
    assert run_cli(clone).returncode == 0
    assert len(list(clone.glob(".git/objects/pack/*.pack"))) == pack_count + 1


def test_file_history_is_newest_first_and_limited(repository):
    for version in "123":
        commit_files(repository, {POLICY: version})
        commit_files(repository, {"README.md": version})
    run_git(repository, "rm", POLICY)
    commit_files(repository, {})
    history = Checkout(repository).read_file_history("main", POLICY, max_count=3)
    assert [content for _, content in history] == [None, b"3", b"2"]


def test_a_directory_outside_git_has_no_file_history(tmp_path):
    assert list(Checkout(tmp_path).read_file_history("HEAD", POLICY, max_count=10)) == []
