"""Runs the tests of the working directory once for each scenario in the arguments, and writes observed.json."""

import inspect
import json
import os
import sys
from pathlib import Path

import pytest
import scripted  # noqa: F401 (it blocks the network before the libraries load)
from deepeval import metrics


class OutcomeRecorder:
    def __init__(self):
        self.outcomes = {}

    def pytest_runtest_logreport(self, report):
        if report.when == "call" or not report.passed:
            outcome = "red" if report.failed else "green"
            self.outcomes.setdefault(report.nodeid, {}).setdefault(outcome, report.longreprtext)


def list_default_thresholds():
    signatures = {
        name: inspect.signature(cls).parameters
        for name, cls in inspect.getmembers(metrics, inspect.isclass)
        if hasattr(cls, "measure")
    }
    return {
        name: parameters["threshold"].default for name, parameters in signatures.items() if "threshold" in parameters
    }


recorder = OutcomeRecorder()
for os.environ["SCENARIO"] in sys.argv[1:]:
    exit_code = pytest.main(["-q", "--tb=line", "-p", "no:cacheprovider", "-p", "langsmith.pytest_plugin"], [recorder])
    if exit_code not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        sys.exit(exit_code)
Path("observed.json").write_text(json.dumps({"outcomes": recorder.outcomes, "thresholds": list_default_thresholds()}))
