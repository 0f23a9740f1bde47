"""The example suites, as files for a repository, and a local git repository that contains them."""

import os
import subprocess

from tests.support.tools import ROOT

CONFIG = "evals/promptfooconfig.yaml"
GREEN, RED = ((ROOT / "examples" / name / "promptfooconfig.yaml").read_text() for name in ("green", "red"))


def run_git(directory, *arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "gc.auto=0"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.check_output(["git", "-C", directory, *settings, *arguments], env=environment, text=True).strip()


def write_files(directory, files):
    for path, text in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_text(text)
    return directory


def commit_files(directory, files):
    write_files(directory, files)
    if not (directory / ".git").exists():
        run_git(directory, "init", "--quiet", "--initial-branch=main")
    run_git(directory, "add", "--all")
    run_git(directory, "commit", "--quiet", "--message=Edit")
    return run_git(directory, "rev-parse", "HEAD")
