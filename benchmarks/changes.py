"""Opens real changes as pull requests on a running server, and compares each check with `goesred --base`.

python -m benchmarks.changes DIRECTORY    # the files are in DIRECTORY/NAME/base and .../head; either may be absent
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from goesred_bot.plan.marker import parse_markers
from goesred_bot.sandbox import Sandbox
from tests.support.bot import Bot
from tests.support.examples import run_git


def commit_revisions(change_directory, clone):
    """Create a repository with the base and head commits, and return their ids. The head stays checked out."""
    clone.mkdir()
    run_git(clone, "init", "--initial-branch=main")
    for revision in ("base", "head"):
        run_git(clone, "rm", "-r", "--ignore-unmatch", ".")
        if (source := change_directory / revision).is_dir():
            shutil.copytree(source, clone, dirs_exist_ok=True, symlinks=True, copy_function=shutil.copyfile)
        run_git(clone, "add", "--all", "--force")
        run_git(clone, "commit", "--allow-empty", "--message", revision)
    return run_git(clone, "rev-parse", "HEAD~", "HEAD").split()


def iter_differences(pull, clone):
    if (statuses := [run.status for run in pull.check_runs]) != ["completed"]:
        yield f"expected one completed check, found {statuses}"
        return
    (run,) = pull.check_runs
    command = [sys.executable, "-m", "goesred", str(clone), "--base", pull.base_sha, "--json"]
    result = subprocess.run(command, capture_output=True, text=True)
    status_line = result.stderr.partition("\n")[0]
    has_same_headline = run.title.partition(": ")[2] == status_line.partition(": ")[2]
    if (run.conclusion == "failure") != bool(result.returncode) or not has_same_headline:
        yield f"the check is {run.conclusion}, {run.title!r}; the CLI exits {result.returncode}, {status_line!r}"
        return
    expected = Counter((f["rule"], f["file"]) for f in json.loads(result.stdout)["findings"] if f["status"] == "new")
    actual = Counter((marker.rule, comment.path) for comment in pull.comments for marker in parse_markers(comment.body))
    actual += Counter((annotation["title"], annotation["path"]) for annotation in run.annotations)
    if expected != actual:
        yield f"only the CLI shows {dict(expected - actual)}; only the app shows {dict(actual - expected)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    change_directories = sorted(path for path in parser.parse_args().directory.glob("*") if path.is_dir())
    if not change_directories:
        parser.error("the directory contains no changes")
    with Sandbox() as github, tempfile.TemporaryDirectory() as temp, Bot(github, Path(temp, "data")) as bot:
        pulls = {}
        for index, directory in enumerate(change_directories):
            base_sha, head_sha = commit_revisions(directory, clone := Path(temp, f"clone-{index}"))
            repo = github.install_app(f"org{index}").import_repository("evals", clone, base_sha)
            pulls[directory.name] = repo.open_pull_request(head=head_sha), clone
        bot.wait_until_idle(600)
        errors = [f"{name}: {text}" for name, (pull, clone) in pulls.items() for text in iter_differences(pull, clone)]
        errors += [f"422 for {request.method} {request.path}" for request in github.requests if request.status == 422]
    conclusions = Counter(run.conclusion for pull, _ in pulls.values() for run in pull.check_runs)
    comment_count = sum(len(pull.comments) for pull, _ in pulls.values())
    totals = f"{len(pulls)} pull requests: {dict(conclusions)}, {comment_count} comments, {len(errors)} errors"
    print(*errors, totals, sep="\n")
    return bool(errors)


if __name__ == "__main__":
    sys.exit(main())
