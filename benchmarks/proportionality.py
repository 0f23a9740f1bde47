"""Checks that cost follows the size of the change and of the output: python -m benchmarks.proportionality"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks import suites
from benchmarks.command import GOESRED, commit_all
from benchmarks.timing import measure_commands, print_table
from tests.support.examples import write_files

UNTOUCHED_CONFIG_COUNT, SHARED_ROW_COUNT = 80, 20_000


def build_untouched_files():
    """Return configs that share one large CSV file."""
    rows = "".join(f"Where is booking {number}?,icontains: pier {number}\n" for number in range(SHARED_ROW_COUNT))
    config = suites.PREAMBLE + "tests: file://../shared.csv\n"
    configs = {
        f"teams/{number}/{suites.CONFIG}": f"# team {number}\n{config}" for number in range(UNTOUCHED_CONFIG_COUNT)
    }
    return {"teams/shared.csv": "question,__expected\n" + rows, **configs}


def write_one_case_change(directory, other_files):
    commit_all(write_files(suites.write_suite(directory, "YAML", suites.generate_cases(10)), other_files))
    return suites.write_suite(directory, "YAML", suites.generate_cases(11))


def write_ignored_findings(directory, finding_count):
    """A tenth of the findings have a policy ignore each, by glob and description."""
    tests = list(suites.generate_cases(finding_count, faulty=True))
    entries = [
        {
            "rule": "graded-assertion-without-threshold",
            "path": f"**/{number % suites.GLOBBED_FILES}.y*ml",
            "test": test["description"],
            "reason": "agreed",
        }
        for number, test in list(enumerate(tests))[::10]
    ]
    policy = {".github/goesred.yml": json.dumps({"ignore": entries})}
    return write_files(suites.write_suite(directory, "1,000 globbed files", tests), policy)


def write_removed_rows(directory, step):
    tests = list(suites.generate_cases(60_000))
    commit_all(suites.write_suite(directory, "CSV", tests))
    return suites.write_suite(directory, "CSV", [test for index, test in enumerate(tests) if index % step])


def write_one_line_json(directory, tests):
    config = {"prompts": ["Answer: {{question}}"], "providers": ["echo"], "tests": list(tests)}
    return write_files(directory, {"promptfooconfig.json": json.dumps(config)})


def measure_rows(scratch, repeats):
    def compare(label, baseline_label, job, baseline_job):
        jobs = [([GOESRED, *arguments], directory, [0]) for directory, *arguments in (job, baseline_job)]
        cost, baseline = measure_commands(jobs, repeats)
        return label, cost, baseline_label, baseline, f"{cost.seconds / baseline.seconds:.1f}x"

    yield "Input", "Measured", "Compared with", "Baseline", "Ratio"
    yield compare(
        "A one-case change beside 80 untouched configs that share a 20,000-row CSV",
        "The change alone",
        (write_one_case_change(scratch / "beside", build_untouched_files()), "--base", "HEAD"),
        (write_one_case_change(scratch / "alone", {}), "--base", "HEAD"),
    )
    yield compare(
        "6,000 of 60,000 CSV rows removed",
        "One row removed",
        (write_removed_rows(scratch / "many", 10), "--base", "HEAD"),
        (write_removed_rows(scratch / "one", 60_000), "--base", "HEAD"),
    )
    yield compare(
        "2,000 policy ignores and 20,000 findings",
        "A tenth of both",
        (write_ignored_findings(scratch / "ignores", 20_000),),
        (write_ignored_findings(scratch / "tenth", 2_000),),
    )
    tests = list(suites.generate_cases(20_000, faulty=True))
    for layout, directory in (
        ("YAML", suites.write_suite(scratch / "yaml", "YAML", tests)),
        ("one line of JSON", write_one_line_json(scratch / "json", tests)),
    ):
        for name in ("sarif", "patch"):
            label = f"`--format {name}`, 20,000 fixes in {layout}"
            yield compare(label, "`--json`", (directory, "--format", name), (directory, "--json"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    with tempfile.TemporaryDirectory() as scratch:
        print_table(measure_rows(Path(scratch), parser.parse_args().repeats))


if __name__ == "__main__":
    main()
