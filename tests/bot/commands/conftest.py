import subprocess

import pytest

from goesred_bot.sandbox import Sandbox
from tests.support.bot import COMMAND, build_environment


@pytest.fixture
def github():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def run_command(github, tmp_path):
    """Return a function that runs `goesred-bot` with the sandbox's credentials and extra variables."""

    def run(*arguments, **settings):
        settings = github.get_environment() | {"GOESRED_DATA_DIR": str(tmp_path / "data")} | settings
        result = subprocess.run([*COMMAND, *arguments], env=build_environment(settings), capture_output=True, text=True)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run
