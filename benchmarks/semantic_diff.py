"""Times `goesred --base` with every case edited, against the head alone: python -m benchmarks.semantic_diff"""

import argparse
import re
import tempfile
from pathlib import Path

from benchmarks import suites
from benchmarks.command import GOESRED, commit_all
from benchmarks.timing import format_growth, measure_commands, print_table


def shorten_substring(test):
    test["assert"][0]["value"] = test["assert"][0]["value"][2:]


def replace_substring(test):
    test["assert"][0]["value"] = "the " + test["assert"][0]["value"].replace(" ", " number ")


def lower_threshold(test):
    test["assert"][1]["threshold"] = 0.5


def loosen_third_assertion(test):
    """Raise a script's limit, widen a regex, or lengthen a forbidden substring."""
    assertion = test["assert"][2]
    if assertion["type"] in ("javascript", "python"):
        assertion["value"] = re.sub(r"\d+", lambda number: str(int(number[0]) + 10), assertion["value"])
    else:
        assertion["value"] = assertion["value"].replace("(no|", "(no|nr|") + " today" * (assertion["type"] != "regex")


def rename_product(test):
    """Reword the description, the question and the rubric, so that the case pairs only by similarity."""
    test["description"] = test["description"].replace("booking", "order")
    test["vars"]["question"] = test["vars"]["question"].replace("booking", "order")
    test["assert"][1]["value"] = test["assert"][1]["value"].replace("booking", "order")


def loosen_every_assertion(test):
    for edit in (shorten_substring, lower_threshold, loosen_third_assertion):
        edit(test)


FORMATS = {"Text": [GOESRED], "`--json`": [GOESRED, "--json"]}
MIXED_EDITS = [shorten_substring, replace_substring, lower_threshold, loosen_third_assertion]
EDITS = {
    "A shorter substring": [shorten_substring],
    "Another substring": [replace_substring],
    "A lower threshold": [lower_threshold],
    "A laxer script, regex or `not-icontains`": [loosen_third_assertion],
    "Each of these in turn": MIXED_EDITS,
    "Three edits: every assertion loosened": [loosen_every_assertion],
    "Three edits: description, question and rubric reworded": [rename_product],
}


def create_repository(directory, case_count, edits):
    commit_all(suites.write_suite(directory, "YAML", suites.generate_cases(case_count)))
    tests = list(suites.generate_cases(case_count))
    for index, test in enumerate(tests):
        edits[index % len(edits)](test)
    return suites.write_suite(directory, "YAML", tests)


def measure_edits(scratch, case_count, repeats):
    yield "Edit to every case", *FORMATS
    for index, (name, edits) in enumerate(EDITS.items()):
        directory = create_repository(scratch / str(index), case_count, edits)
        cells = []
        for command in FORMATS.values():
            jobs = [([*command, *arguments], directory, (0, 1)) for arguments in ([], ["--base", "HEAD"])]
            head, compared = measure_commands(jobs, repeats)
            cells.append(f"{compared.seconds / head.seconds:.2f}x: {compared.seconds:.2f} s for {head.seconds:.2f} s")
        yield name, *cells


def measure_growth(scratch, case_count, repeats):
    """The JSON report lists every edit, with its witness."""
    counts = case_count, 10 * case_count
    directories = [create_repository(scratch / f"growth-{count}", count, MIXED_EDITS) for count in counts]
    small, large = measure_commands(
        [([GOESRED, "--base", "HEAD", "--json"], path, (0, 1)) for path in directories], repeats
    )
    yield "Input", *(f"{count:,} cases" for count in counts), "Time", "Memory"
    yield "`--base --json`, every case edited", small, large, *format_growth(small, large)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for measure_rows in (measure_edits, measure_growth):
            print_table(measure_rows(Path(scratch), options.cases, options.repeats))


if __name__ == "__main__":
    main()
