"""Checks goesred's verdicts against real promptfoo on generated suites. Exits 1 on any disagreement."""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.differential.comparison import REFUTED_BY
from tests.differential.run import compare_suites
from tests.support.tools import ROOT, SEARCH_PATH


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.differential", description=__doc__)
    parser.add_argument(
        "--suites", type=int, default=1200, help="number of suites; each has about 9 cases (default: 1200)"
    )
    parser.add_argument(
        "--seed", type=int, default=0, help="seed of the first suite; the others are consecutive (default: 0)"
    )
    parser.add_argument(
        "--promptfoo",
        default=str(ROOT / "tests/node/node_modules/promptfoo"),
        help="the directory of a promptfoo package, or a version to install from npm (default: the pinned one)",
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="number of concurrent promptfoo processes")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="write the suites to this new directory")
    parser.add_argument("--misses", action="store_true", help="list the cases whose verdict goesred could not prove")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists already")
    return options


def find_program(name):
    if path := shutil.which(name, path=SEARCH_PATH):
        return path
    raise SystemExit(f"needs {name}, from Node.js 26 or later")


def resolve_promptfoo_package(requested, temporary_directory):
    if os.sep in requested or Path(requested).is_dir():
        if not Path(requested, "dist/src/index.js").is_file():
            raise SystemExit(f"{requested} is not a promptfoo package; `npm ci` in tests/node installs the pinned one")
        return Path(requested).resolve()
    command = [
        find_program("npm"),
        "install",
        "--silent",
        "--prefix",
        temporary_directory,
        f"promptfoo@{requested}",
        "read-excel-file",
    ]
    if subprocess.run(command, env=os.environ | {"PATH": SEARCH_PATH}).returncode:
        raise SystemExit(f"npm could not install promptfoo@{requested}")
    return temporary_directory / "node_modules/promptfoo"


def main():
    options = parse_arguments()
    with tempfile.TemporaryDirectory() as temporary_directory:
        package = resolve_promptfoo_package(options.promptfoo, Path(temporary_directory))
        directory = (options.keep or Path(temporary_directory, "suites")).resolve()
        comparison = compare_suites(
            range(options.seed, options.seed + options.suites), directory, find_program("node"), package, options.jobs
        )
    for verdict, cases in comparison.misses.items() if options.misses else ():
        print(*(f"MISSED {verdict} {case}" for case in cases), sep="\n")
    for mismatch in comparison.mismatches:
        print("MISMATCH", mismatch)
    print(
        f"{comparison.reported_counts.total():,} cases in {comparison.suite_count:,} suites; "
        f"{comparison.rejected_count:,} suites rejected by both"
    )
    print(f"{'':18}{'goesred':>8}{'observed':>10}{'missed':>8}")
    for verdict in REFUTED_BY:
        missed = len(comparison.misses.get(verdict, ()))
        print(
            f"{verdict:18}{comparison.reported_counts[verdict]:8,}{comparison.observed_counts[verdict]:10,}{missed:8,}"
        )
    print(f"{comparison.witness_count:,} witnesses tried; {len(comparison.mismatches):,} mismatches")
    return bool(comparison.mismatches)


if __name__ == "__main__":
    raise SystemExit(main())
