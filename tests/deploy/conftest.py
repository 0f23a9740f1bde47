import shutil

import pytest

from tests.support.examples import commit_files, run_git
from tests.support.tools import ROOT


@pytest.fixture
def source_repository(tmp_path):
    """A git repository with a copy of the working tree, including uncommitted changes."""
    directory = tmp_path / "source"
    ignore = shutil.ignore_patterns(".git", ".venv", ".tools", ".*cache", "tests", "*.pyc")
    shutil.copytree(ROOT, directory, ignore=ignore)
    commit_files(directory, {})
    return directory


@pytest.fixture
def clone(tmp_path):
    """A clone whose main branch already has a finding, which must not be reported as new."""
    commit_files(
        tmp_path / "origin", {"old/promptfooconfig.yaml": "prompts: [a]\nproviders: [echo]\ntests: [{vars: {}}]\n"}
    )
    run_git(tmp_path, "clone", "--quiet", "origin", "clone")
    return tmp_path / "clone"
