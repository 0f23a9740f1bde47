"""The resource limits and the environment of the analysis processes."""

import re
import signal
from pathlib import Path

import pytest

from goesred_bot.sandbox import run_before_response
from tests.support.bot import send_signal
from tests.support.pull_files import WEAK_CHANGE


def test_analysis_processes_are_limited_and_have_no_credentials(bot, repo):
    if not Path("/proc/self/limits").exists():
        pytest.skip("needs Linux's /proc")
    repo.open_pull_request(WEAK_CHANGE).wait_for_check()
    processes = [Path(f"/proc/{pid}") for pid in bot.list_analysis_pids()]
    limits = [(process / "limits").read_text() for process in processes]
    assert any(re.search(rf"cpu time +\d+ .*data size +{2 << 30} ", text, re.DOTALL) for text in limits)
    assert not any(b"GOESRED" in (process / "environ").read_bytes() for process in processes)


def test_the_cpu_limit_fails_the_check_and_names_the_limit(bot, github, repo):
    def send_cpu_limit_signal():
        for pid in bot.list_analysis_pids():
            send_signal(pid, signal.SIGXCPU)

    github.faults.inject("/graphql", run_before_response(send_cpu_limit_signal))
    run = repo.open_pull_request(WEAK_CHANGE).wait_for_check()
    assert run.conclusion == "failure"
    assert "exceeded its CPU time limit" in run.summary
