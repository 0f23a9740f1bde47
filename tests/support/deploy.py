"""Helpers for the tests of the deployment files."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.tools import ROOT

VENV_BIN = Path(sys.executable).parent


def run_command(*command, cwd=ROOT, expected_status=0, **variables):
    """Return stdout and stderr together. Keyword arguments are environment variables."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GOESRED_")} | variables
    result = subprocess.run(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert result.returncode == expected_status, result.stdout
    return result.stdout


def read_code_block(page, substring):
    """Return the first fenced block of docs/`page` that contains `substring`."""
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return next(block for block in blocks if substring in block)
