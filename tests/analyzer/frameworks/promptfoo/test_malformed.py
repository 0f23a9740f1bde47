"""A value of the wrong type, anywhere in a suite, gives a finding or nothing: never an exception."""

import copy
import json
import random

import pytest
import yaml

from goesred.policy.document import Policy
from goesred.report import json_report, markdown_report
from goesred.report.outcome import ReviewOutcome
from tests.support.suites import CONFIG, review_files

ASSERTIONS = [
    {"type": "llm-rubric", "value": "Is kind", "provider": {"id": "openai:gpt-4o", "config": {}}, "treshold": 1},
    {"type": "contains-any", "value": ["{{question}}", "the night ferry"], "weight": 0, "metric": "m"},
    {"type": "assert-set", "threshold": 0.5, "assert": [{"type": "regex", "value": "a*"}, {"$ref": "#/x/0"}]},
    {"type": "javascript", "value": "return output", "transform": "output.trim()", "config": {"threshold": 1}},
    {"type": "word-count", "value": {"min": 0, "max": 3}},
    {"type": "factuality", "value": "file://value.txt"},
    {"type": "guardrails", "config": {"purpose": "redteam"}},
    {"type": "not-icontains", "value": "night"},
    {"type": "similar", "value": "Yes", "threshold": 0.9},
]
TEST = {
    "description": "night",
    "vars": {"question": "Is the night ferry running?", "port": ["a", "b"]},
    "threshold": 0.4,
    "options": {"transform": "output", "provider": "openai:gpt-4o", "factuality": {"disagree": 1}},
    "providers": ["echo"],
    "prompts": ["one"],
    "assert": ASSERTIONS,
}
SUITE = {
    "x": [{"type": "is-json"}],
    "env": {"PROMPTFOO_PASS_RATE_THRESHOLD": 90, "PROMPTFOO_CSV_DELIMITER": ","},
    "basePath": ".",
    "prompts": [{"raw": "Answer {{question}}", "label": "one"}, "file://value.txt"],
    "providers": ["echo", {"id": "openai:gpt-4o", "transform": "output", "prompts": ["one"]}, {"a:b": {"label": "c"}}],
    "commandLineOptions": {"envPath": ".env", "grader": "openai:gpt-4o", "repeat": 2},
    "extensions": ["file://hooks.js:afterAll"],
    "defaultTest": {"assert": ASSERTIONS[:2], "vars": {"a": "b"}, "options": {}},
    "tests": [TEST, {"vars": {"question": "a"}, "providerOutput": "b", "assert": ASSERTIONS[7:]}, "a.csv", "t.json"],
    "scenarios": [{"config": [{"vars": {"a": "c"}}], "tests": [TEST]}],
}
UNEXPECTED_VALUES = [
    *(
        None,
        True,
        0,
        -1,
        1.5,
        float("nan"),
        float("inf"),
        "",
        " ",
        "{{",
        "{{ a }}",
        "\0",
        "\ud800",
        "file://",
        "..",
        "*",
    ),
    *("file://gone.yaml", "file://value.txt", "file://t.json", "file://*.json", "file://a.csv", "https://a", "$A"),
    *([], {}, [None], [[]], [{}], ["a"], {"a": None}, {"type": None}, {"path": 1}, {"$ref": "https://a"}, {"id": []}),
]


def mutate_document(document, rng):
    document = json.loads(json.dumps(document))
    slots = []

    def collect_slots(node):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            slots.append((node, key))
            if isinstance(node[key], dict | list):
                collect_slots(node[key])

    collect_slots(document)
    for node, key in rng.sample(slots, rng.randint(1, 4)):
        other, other_key = rng.choice(slots)
        node[key] = copy.deepcopy(rng.choice(UNEXPECTED_VALUES) if rng.random() < 0.8 else other[other_key])
    return document


def generate_repository(rng):
    return {
        CONFIG: yaml.safe_dump(mutate_document(SUITE, rng), default_flow_style=rng.choice([None, False])),
        "t.json": json.dumps(mutate_document([TEST | {"assert": ASSERTIONS[:2] + ASSERTIONS[3:]}], rng)),
        "a.csv": "question,__expected\na,grade: b\n",
        "value.txt": "{{question}}",
    }


@pytest.mark.parametrize("seed", range(100))
def test_a_malformed_suite_gets_a_report(seed):
    rng = random.Random(seed)
    head = generate_repository(rng)
    report = review_files(head, rng.choice([None, generate_repository(rng)]), fixes=True)
    assert json.loads(json_report.render_json(ReviewOutcome(report, Policy())))["suites"][0]["config"] == CONFIG
    assert markdown_report.render_markdown_report(ReviewOutcome(report, Policy()), [])
    for finding in report.findings:
        assert finding.in_base or 1 <= finding.line <= len(head[finding.file].splitlines())
