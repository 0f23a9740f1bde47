"""The package, installed outside the checkout. These tests download its dependencies."""

import re
import shutil
import sys

import pytest

from tests.support.deploy import run_command
from tests.support.examples import CONFIG, GREEN, write_files
from tests.support.tools import ROOT


@pytest.fixture
def uv():
    path = ROOT / ".tools/uv/bin/uv"
    return path if path.exists() else pytest.skip("needs uv, which scripts/install installs")


def list_package_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(directory) for path in paths}


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_package_works_without_the_source(origin, uv, source_repository, tmp_path):
    requirement = f"git+{source_repository.as_uri()}"
    if origin == "wheel":  # built from the source distribution
        run_command(uv, "build", "--out-dir", tmp_path / "dist", cwd=source_repository)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    run_command(uv, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run_command(uv, "pip", "install", "--python", "venv", requirement, cwd=tmp_path)
    shutil.rmtree(source_repository)
    project = tmp_path / "project"
    write_files(project, {CONFIG: GREEN})

    assert "test-asserts-nothing" in run_command(tmp_path / "venv/bin/goesred", cwd=project, expected_status=1)
    output = run_command(tmp_path / "venv/bin/goesred-bot", "demo", cwd=project)
    conclusions = re.findall(r"goesred: (failure|success)", output)
    assert ("failure" in conclusions, conclusions[-1]) == (True, "success")
    (site_packages,) = tmp_path.glob("venv/lib/*/site-packages")
    assert (site_packages / "goesred/policy.schema.json").is_file()
    for package in (ROOT / "analyzer/goesred", ROOT / "bot/goesred_bot"):
        assert list_package_files(package) - list_package_files(site_packages / package.name) == set()
