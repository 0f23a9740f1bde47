"""The pull requests that the demo can review: an example, or a branch of a local repository."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from goesred.limits import MAX_FILE_BYTES
from goesred.messages import format_count
from goesred.policy.document import POLICY_PATH
from goesred.repository.checkout import Checkout, CheckoutError
from goesred_bot.resources import get_resource_path
from goesred_bot.sandbox import Files, Installation, PullRequest, Symlink

_EXAMPLE_CONFIG_PATH = "evals/promptfooconfig.yaml"
_EXAMPLE_POLICY = "rules:\n  suite-weakened: error\n"
_EXAMPLE_WORKFLOW = f"""\
on: pull_request
jobs:
  evals:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: npx promptfoo eval -c {_EXAMPLE_CONFIG_PATH}
"""
_EXAMPLE_EDIT = "type: contains\n        value: Pier 4", "type: regex\n        value: Pier [0-9]"
_EXAMPLE_ADDED_CASE = """
  - description: allows dogs on deck
    vars:
      question: Can I bring my dog?
    assert:
      - type: icontains
        value: on a lead
        weight: 0
"""


class Scenario(NamedTuple):
    caption: str
    open_pull: Callable[[Installation], PullRequest]
    footer: str


def build_example_files() -> tuple[dict[str, str], dict[str, str]]:
    """Return the files of the example's base branch, and those that its pull request edits."""
    config = (get_resource_path("examples") / "red/promptfooconfig.yaml").read_text()
    base = {_EXAMPLE_CONFIG_PATH: config, POLICY_PATH: _EXAMPLE_POLICY, ".github/workflows/ci.yml": _EXAMPLE_WORKFLOW}
    return base, {_EXAMPLE_CONFIG_PATH: config.replace(*_EXAMPLE_EDIT) + _EXAMPLE_ADDED_CASE}


def create_example_scenario() -> Scenario:
    def open_pull(installation: Installation) -> PullRequest:
        base_files, edited_files = build_example_files()
        return installation.create_repository("help-desk", base_files).open_pull_request(edited_files)

    return Scenario(
        "A pull request loosens an assertion and adds a test that cannot fail",
        open_pull,
        "This example's policy makes weakening an error; by default it is a warning.\n"
        "To review a repository of yours, which is only read:  goesred-bot demo --repo DIR --base main",
    )


def create_checkout_scenario(directory: Path, base: str, head: str | None) -> Scenario:
    """Without `head`, the pull request proposes the working tree."""
    checkout = Checkout(directory)
    base_sha, head_sha = checkout.resolve_commit(base), checkout.resolve_commit(head or "HEAD")
    uncommitted_files = {} if head else _read_uncommitted_files(checkout)

    def open_pull(installation: Installation) -> PullRequest:
        repository = installation.import_repository("yours", checkout.root, base_sha)
        if repository.history.get_merge_base(base_sha, head_sha) is None:
            hint = "in a shallow clone, run `git fetch --unshallow`"
            raise CheckoutError(f"{base} and {head or 'HEAD'} share no commit; {hint}")
        branch = base.removeprefix("origin/")
        repository.branches[branch] = base_sha
        return repository.open_pull_request(uncommitted_files or None, base=branch, head=head_sha)

    source = f"{head}, without any uncommitted work," if head else "HEAD"
    if uncommitted_files:
        source += f" and {format_count(len(uncommitted_files), 'uncommitted file')}"
    return Scenario(
        f"A pull request proposes {source} for {base}",
        open_pull,
        "Your repository was only read. To get this on every pull request:  goesred-bot serve",
    )


def _read_uncommitted_files(checkout: Checkout) -> Files:
    tree = checkout.read_working_tree()
    files: dict[str, bytes | Symlink | None] = {}
    for path in tree.find_changed_paths(checkout.read_merge_base("HEAD")):
        file = checkout.root / path
        if path not in tree.entries:
            files[path] = None
        elif file.is_symlink():
            files[path] = Symlink(str(file.readlink()))
        elif file.is_file():
            with file.open("rb") as stream:
                files[path] = stream.read(MAX_FILE_BYTES + 1)  # a larger file is refused whatever it contains
    return files
