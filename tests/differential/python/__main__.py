"""Checks goesred's verdicts against real deepeval, LangSmith and Braintrust. Exits 1 on any disagreement."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from tests.differential.python.run import ENVIRONMENT, compare_script, compare_suite
from tests.differential.python.scripts import SCRIPTS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential.python", description=__doc__)
    parser.add_argument("--tests", type=int, default=1000, help="tests for each deepeval version (default: 1000)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="write the suites to this directory")
    options = parser.parse_args()
    if not ENVIRONMENT.is_dir():
        parser.error("run scripts/install-python-evals first")
    mismatches, counts = [], Counter()
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = options.keep or Path(temporary_directory)
        for index in range(2):
            result = compare_suite(
                options.seed + index, options.tests, root / str(index), is_before_mirroring=bool(index)
            )
            mismatches += result[0]
            counts += result[1]
        for index, (source, command) in enumerate(SCRIPTS):
            state, went_red = compare_script(source, command, root / f"script-{index}")
            counts[f"script, {state}", went_red] += 1
            if state != ("gated" if went_red else "open"):
                mismatches.append(f"script {index} is {state} under `{command}`")
    for (verdict, went_red), count in sorted(counts.items()):
        print(f"{count:6} {verdict}, {'went red' if went_red else 'stayed green'}")
    print(*mismatches, f"{len(mismatches)} mismatches", sep="\n")
    raise SystemExit(bool(mismatches))


main()
