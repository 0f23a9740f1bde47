"""Runs a command on a pseudoterminal."""

import os
import pty
import subprocess
from contextlib import suppress

from tests.support.bot import build_environment


def run_on_terminal(command, settings):
    """Return everything that `command` writes to a colour terminal, including escape codes."""
    master, slave = pty.openpty()
    variables = build_environment(settings) | {"TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen(command, env=variables, stdout=slave, stderr=slave), open(master, "rb", 0) as reader:
        os.close(slave)
        output = b""
        with suppress(OSError):  # Linux reports a closed slave end with EIO
            while chunk := reader.read(4096):
                output += chunk
    return output.decode()
