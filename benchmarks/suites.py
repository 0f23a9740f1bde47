"""Generated suites: three assertions and about twelve lines a case, no two cases alike."""

import csv
import json
import random
from pathlib import Path

CONFIG = "promptfooconfig.yaml"
PREAMBLE = "prompts:\n  - 'You work for a ferry line. Answer: {{question}}'\nproviders:\n  - echo\n"
WORDS = "ticket pier deck cabin storm fare bicycle island harbour refund luggage timetable crossing parking".split()  # noqa: SIM905
GLOBBED_FILES = 1_000


def generate_cases(count, *, faulty=False, seed=0):
    """With `faulty`, each case has one finding, which has a fix."""
    rng = random.Random(seed)
    for number in range(count):
        a, b, c, d = rng.sample(WORDS, 4)
        rubric = {"type": "llm-rubric", "value": f"Explains the {a} rule for booking {number} and mentions the {b}"}
        third = rng.choice(
            [
                {"type": "javascript", "value": f"output.length < {400 + number} && !output.includes('{d}')"},
                {"type": "python", "value": f"len(output.split()) <= {40 + number}"},
                {"type": "regex", "value": f"{c}s? (no|number) ?{number}"},
                {"type": "not-icontains", "value": f"no {d} {number}"},
            ]
        )
        yield {
            "description": f"{a} and {b}, booking {number}",
            "vars": {"question": f"What happens to my {a} if the {c} changes before booking {number}?", "tier": d},
            "assert": [
                {"type": "icontains", "value": f"{b} {number}"},
                rubric | ({} if faulty else {"threshold": 0.7}),
                third,
            ],
        }


def format_yaml(tests, indent=""):
    lines = []
    for test in tests:
        lines += [f"- description: {test['description']}", "  vars:"]
        lines += [f"    {name}: {value}" for name, value in test["vars"].items()]
        lines.append("  assert:")
        for assertion in test["assert"][:2]:
            lines += [f"    {'- ' if key == 'type' else '  '}{key}: {value}" for key, value in assertion.items()]
        lines.append(
            "    - {{type: {type}, value: {0}}}".format(json.dumps(test["assert"][2]["value"]), **test["assert"][2])
        )
    return "".join(f"{indent}{line}\n" for line in lines)


def _format_cell(assertion):
    threshold = f"({assertion['threshold']})" if "threshold" in assertion else ""
    return f"{assertion['type']}{threshold}: {assertion['value']}"


def write_suite(directory: Path, layout, tests):
    directory.mkdir(parents=True, exist_ok=True)
    tests = list(tests)
    if layout == "YAML":
        source = "\n" + format_yaml(tests, "  ")
    elif layout == "CSV":
        source = " file://cases.csv\n"
        with open(directory / "cases.csv", "w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["__description", "question", "tier", "__expected1", "__expected2", "__expected3"])
            rows.writerows([t["description"], *t["vars"].values(), *map(_format_cell, t["assert"])] for t in tests)
    elif layout == "JSONL":
        source = " file://cases.jsonl\n"
        (directory / "cases.jsonl").write_text("".join(json.dumps(test) + "\n" for test in tests))
    else:
        source = " file://cases/*.yaml\n"
        (directory / "cases").mkdir()
        for index in range(GLOBBED_FILES):
            (directory / f"cases/{index}.yaml").write_text(format_yaml(tests[index::GLOBBED_FILES]))
    (directory / CONFIG).write_text(f"{PREAMBLE}tests:{source}")
    return directory
