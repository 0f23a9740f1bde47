"""Runs generated suites and scripts under the real libraries, and compares the outcomes with goesred's verdicts."""

import json
import subprocess
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from goesred.frameworks.python.metrics import DEFAULT_THRESHOLDS
from tests.differential.python.scripts import SCRIPT_PATH
from tests.differential.python.suites import generate_suite
from tests.support.examples import write_files
from tests.support.python_suites import build_workflow
from tests.support.suites import review_files
from tests.support.tools import ROOT

ENVIRONMENT = ROOT / ".tools/python-evals"
_RUNTIME = Path(__file__).parent / "runtime"
_SCENARIOS = ("yes-good", "no-bad", "mixed-bad", "yes-bad")
_REFUTED_BY = {"cannot-fail": "red", "skipped": "red", "cannot-pass": "green"}


class _MockServer(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"{}")

    do_POST = do_PATCH = do_GET

    def log_message(self, *arguments):
        pass


@contextmanager
def _create_variables(directory, *library_paths):
    """Yield the whole environment of a subprocess: no credentials, no telemetry, and a mock server on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _MockServer) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield {
                "PATH": f"{ENVIRONMENT}/bin",
                "HOME": str(directory),
                "PYTHONPATH": ":".join(map(str, (_RUNTIME, *library_paths))),
                "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
                "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
                "LANGSMITH_TEST_TRACKING": "false",
                **dict.fromkeys(("LANGSMITH_API_KEY", "BRAINTRUST_API_KEY"), "unused"),
                **dict.fromkeys(("LANGSMITH_ENDPOINT", "BRAINTRUST_APP_URL", "BRAINTRUST_API_URL"), url),
            }
        finally:
            server.shutdown()


def compare_suite(seed, test_count, directory, *, is_before_mirroring=False):
    """Return the mismatches, and the number of cases by verdict and by whether they went red."""
    packages = next(ENVIRONMENT.glob("lib/*/site-packages"))
    packages = ENVIRONMENT / "before-4.2" if is_before_mirroring else packages
    version = next(packages.glob("deepeval-*.dist-info")).stem.removeprefix("deepeval-")
    files = {"test_generated.py": generate_suite(seed, test_count), "requirements.txt": f"deepeval=={version}\n"}
    write_files(directory, files)
    with _create_variables(directory, packages) as variables:
        command = ["python", _RUNTIME / "driver.py", *_SCENARIOS]
        process = subprocess.run(command, cwd=directory, env=variables, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout[-3000:] + process.stderr[-3000:]
    observed = json.loads((directory / "observed.json").read_text())
    mismatches = [
        f"the default threshold of {name} is {observed['thresholds'][name]}"
        for name, threshold in DEFAULT_THRESHOLDS.items()
        if observed["thresholds"].get(name, threshold) != threshold
    ]
    counts = Counter()
    (suite,) = review_files(files).suites
    assert len(suite.tests) == test_count
    for test in suite.tests:
        verdict = "skipped" if test.skipped else test.verdict
        outcomes = observed["outcomes"][f"test_generated.py::{test.description}"]
        counts[verdict, "red" in outcomes] += 1
        if (outcome := _REFUTED_BY.get(verdict)) in outcomes:
            location = f"{directory}/test_generated.py:{test.line}"
            mismatches.append(f"{location} is {verdict}, and went {outcome}: {outcomes[outcome][:200]}")
    return mismatches, counts


def compare_script(source, command, directory):
    """Return the state of the gate, and whether a bad answer changes the exit code."""
    write_files(directory, {SCRIPT_PATH: source})
    with _create_variables(directory) as variables:
        good, bad = (
            subprocess.run(command.split(), cwd=directory, env=variables | {"SCENARIO": scenario}, capture_output=True)
            for scenario in _SCENARIOS[:2]
        )
    assert good.returncode == 0, good.stderr.decode()
    (suite,) = review_files({SCRIPT_PATH: source, **build_workflow(command)}).suites
    return suite.gate.state, bad.returncode != 0
