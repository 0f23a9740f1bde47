"""Builds repositories with a workflow, and reads the gate of their suite."""

import json

from tests.support.suites import CONFIG, build_config, review_files

WORKFLOW = ".github/workflows/evals.yml"
EVAL = "npx promptfoo eval -o out.json"
RATE, EXIT_CODE = "PROMPTFOO_PASS_RATE_THRESHOLD", "PROMPTFOO_FAILED_TEST_EXIT_CODE"
ACTION = {"uses": "promptfoo/promptfoo-action@v1", "with": {"config": CONFIG}}
SUITE = build_config("""
    tests:
      - {description: ferry times, metadata: {topic: ferry}, assert: [{type: contains, value: Pier 4}]}
      - {description: ferry fares, metadata: {topic: ferry}, assert: [{type: contains, value: euros}]}
      - {description: lost luggage, metadata: {topic: luggage}, assert: [{type: contains, value: desk}]}
    """)


def create_job(*steps, **keys):
    """A step that is a string is a script."""
    return {"runs-on": "ubuntu-latest", "steps": [{"run": s} if isinstance(s, str) else s for s in steps], **keys}


def create_files(*steps, on="pull_request", job=(), jobs=(), workflow=(), files=(), scripts=None):
    """Return a repository with `SUITE` and a workflow whose job `evals` has `steps`. A mapping is written as JSON."""
    document = {"on": on, "jobs": {"evals": create_job(*steps, **dict(job)), **dict(jobs)}, **dict(workflow)}
    package = {"package.json": {"scripts": scripts}} if scripts else {}
    contents = {CONFIG: SUITE, WORKFLOW: document, **package, **dict(files)}
    return {path: json.dumps(value, indent=1) if isinstance(value, dict) else value for path, value in contents.items()}


def get_gates(files):
    return {suite.config: suite.gate for suite in review_files(files).suites}


def describe_gate(*steps, **options):
    """Return the state of the gate; for an open one, the subjects of its reasons."""
    gate = get_gates(create_files(*steps, **options))[CONFIG]
    return ", ".join(reason.subject for reason in gate.reasons) if gate.state == "open" else gate.state
