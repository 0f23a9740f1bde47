"""Programs and packages beyond Python and git. A test that lacks one skips, and says which."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SEARCH_PATH = os.pathsep.join([str(ROOT / ".tools/conda/bin"), os.environ.get("PATH", "")])


def require_program(name):
    return shutil.which(name, path=SEARCH_PATH) or pytest.skip(f"needs {name}, which .ci/run installs")


def require_node_package(name):
    directory = ROOT / "tests/node/node_modules" / name
    return directory if directory.is_dir() else pytest.skip(f"needs the npm package {name}: run `npm ci` in tests/node")
