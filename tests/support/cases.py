"""Builders for promptfoo tests and the repositories that contain them."""

import yaml

from tests.support.suites import CONFIG, build_config, review_files

PIER, FARE = {"type": "contains", "value": "Pier 4"}, {"type": "icontains", "value": "euros"}
RUBRIC = {"type": "llm-rubric", "value": "Is kind"}
VACUOUS = {"type": "regex", "value": ".*"}


def build_case(name, *assertions, **keys):
    return {"description": name, "vars": {"question": f"About {name}?"}, "assert": list(map(dict, assertions)), **keys}


def build_repository(*tests, path=CONFIG, **keys):
    return {path: build_config(yaml.safe_dump({**keys, "tests": list(tests)}, sort_keys=False))}


def list_statuses(head, base):
    return sorted((finding.rule, finding.status) for finding in review_files(head, base).findings)


def list_new_errors(head, base):
    findings = review_files(head, base).findings
    return [finding.rule for finding in findings if (finding.status, finding.severity) == ("new", "error")]
