"""Runs `goesred-bot serve` as a child process that is configured for the sandbox only."""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from goesred_bot.sandbox import Sandbox, SandboxError, wait_until

_METRICS_TOKEN = secrets.token_hex()


@contextmanager
def start_server(github: Sandbox) -> Iterator[str]:
    """Yield the server's URL once the sandbox delivers webhooks to it."""
    # The operator's own settings are removed, because they may name the production database.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GOESRED_")}
    environment |= github.get_environment() | dict.fromkeys(["NO_PROXY", "no_proxy"], "*")
    environment |= {"GOESRED_DATA_DIR": str(github.directory / "data"), "GOESRED_METRICS_TOKEN": _METRICS_TOKEN}
    log_path = github.directory / "server.log"
    with log_path.open("wb") as log_file:
        command = [sys.executable, "-P", "-m", "goesred_bot", "serve", "--port", "0"]
        process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log_file, stderr=log_file)

    def find_server_url() -> str | None:
        if process.poll() is not None:
            raise SandboxError(f"the server exited: {log_path.read_text(errors='replace').strip()}")
        lines = log_path.read_bytes().split(b"\n")[:-1]
        return next((json.loads(line)["url"] for line in lines if b'"event": "listening"' in line), None)

    try:
        url = wait_until(find_server_url, "the server to start")
        github.webhooks.set_target_urls(f"{url}/webhook")
        yield url
    finally:
        process.kill()  # its data is discarded, so there is nothing to drain
        process.wait()


def wait_until_idle(url: str, timeout: float) -> None:
    def is_idle() -> bool:
        lines = client.get(f"{url}/metrics").raise_for_status().text.split("\n")
        return not any(float(line.split()[-1]) for line in lines if line.startswith("goesred_queue_jobs"))

    headers = {"Authorization": f"Bearer {_METRICS_TOKEN}"}
    with httpx.Client(trust_env=False, timeout=timeout, headers=headers) as client:
        wait_until(is_idle, "the server to finish", timeout)
