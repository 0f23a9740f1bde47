"""Runs a real `goesred-bot` process and observes it from outside."""

import json
import os
import random
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from select import select

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from goesred_bot.sandbox import delay_response, wait_until

COMMAND = [sys.executable, "-m", "goesred_bot"]
HTTP = httpx.Client(trust_env=False, timeout=30)
METRICS_TOKEN = "a-metrics-token"


def build_environment(settings):
    return {name: value for name, value in os.environ.items() if not name.startswith("GOESRED_")} | settings


def find_free_port():
    """Stay below the ephemeral range, from which an outgoing connection could take the port during a restart."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Bot:
    """Keeps its port, data directory and log across restarts. Keyword arguments are settings: `lease=2`."""

    def __init__(self, github, data_directory, command="serve", *, credentials=None, **settings):
        self.github, self.data_directory, self.command = github, Path(data_directory), command
        self.settings = github.get_environment() if credentials is None else credentials
        defaults = {"data_dir": data_directory, "sweep_interval": 86400, "metrics_token": METRICS_TOKEN}
        self.settings |= {f"GOESRED_{name.upper()}": str(value) for name, value in (defaults | settings).items()}
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self._log = _LogPipe()

    def __enter__(self):
        if self.command == "serve":  # before the start, at which the server requests its missed deliveries
            self.github.webhooks.set_target_urls(self.url + "/webhook")
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._log.close()

    def start(self):
        self.spawn_process()
        self.wait_until_listening()

    def spawn_process(self):
        self._previous_start_count = len(self.get_log_events("listening"))
        command, output = [*COMMAND, self.command, "--port", str(self.port)], self._log.write_descriptor
        self.process = subprocess.Popen(command, env=build_environment(self.settings), stdout=output, stderr=output)

    def wait_until_listening(self):
        def is_listening():
            assert self.process.poll() is None, self.output
            return len(self.get_log_events("listening")) > self._previous_start_count

        wait_until(is_listening, "the server to listen")

    def kill(self):
        analysis_pids = self.list_analysis_pids()
        self.process.kill()
        self.process.wait()
        for pid in analysis_pids:  # a process that a test has stopped would never see its pipe close
            send_signal(pid, signal.SIGCONT)

    def terminate(self):
        self.process.terminate()
        return self.process.wait(60)

    def set_disk_full(self, is_full):
        """Simulate a full disk for this process alone: with a file size limit of 0, every file write fails."""
        limit = 0 if is_full else resource.RLIM_INFINITY
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    def list_analysis_pids(self):
        if self.process.poll() is not None:
            return []
        return [child.pid for child in psutil.Process(self.process.pid).children()]

    @property
    def output(self):
        return self._log.read_text()

    def get_log_events(self, event):
        lines = self.output.split("\n")[:-1]
        return [json.loads(line) for line in lines if f'"event": "{event}"' in line]

    def get(self, path):
        return HTTP.get(self.url + path)

    def get_metrics_text(self):
        headers = {"Authorization": f"Bearer {METRICS_TOKEN}"}
        return HTTP.get(f"{self.url}/metrics", headers=headers).raise_for_status().text

    def get_metric(self, name, **labels):
        """Return the sum of the samples that have `labels`."""
        families = text_string_to_metric_families(self.get_metrics_text())
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def wait_until_idle(self, timeout=60):
        """Wait until every delivery has a response and every job has ended."""
        self.github.webhooks.wait_for_responses()
        deadline = time.monotonic() + timeout
        while job_count := self.get_metric("goesred_queue_jobs"):
            assert time.monotonic() < deadline, f"{job_count:.0f} jobs are unfinished:\n{self.output[-5000:]}"
            time.sleep(min(0.03 * job_count, 1))


class _LogPipe:
    """Collects output in memory, so that it is complete even while the process cannot write to files."""

    def __init__(self):
        self._read_descriptor, self.write_descriptor = os.pipe()
        os.set_blocking(self._read_descriptor, False)
        self._data, self._lock, self._is_closed = bytearray(), threading.Lock(), False
        self._thread = threading.Thread(target=self._read_until_closed, daemon=True)
        self._thread.start()

    def read_text(self):
        self._read_available()
        return bytes(self._data).decode(errors="replace")

    def close(self):
        self._read_available()
        self._is_closed = True
        os.close(self.write_descriptor)
        self._thread.join()
        os.close(self._read_descriptor)

    def _read_until_closed(self):
        while not self._is_closed:
            select([self._read_descriptor], [], [], 1)
            self._read_available()

    def _read_available(self):
        with self._lock, suppress(BlockingIOError):
            while not self._is_closed and (chunk := os.read(self._read_descriptor, 1 << 16)):
                self._data += chunk


def send_signal(pid, signal_number):
    """Signal a child process that may have exited."""
    with suppress(ProcessLookupError):
        os.kill(pid, signal_number)


def run_until_blocked(github, pattern, action, **fault_options):
    """Return the result of `action` once its job is blocked in a request that matches `pattern`."""
    fault = github.faults.inject(pattern, delay_response(600, **fault_options))
    result = action()
    wait_until(lambda: fault.trigger_count, f"a request that matches {pattern}")
    return result
