"""Checks goesred's classification of generated edits against real promptfoo. Exits 1 on any disagreement."""

import argparse
import tempfile
from pathlib import Path

from tests.differential.__main__ import find_program
from tests.differential.edits.comparison import compare_edits
from tests.support.tools import ROOT


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.differential.edits", description=__doc__)
    parser.add_argument("--edits", type=int, default=5000, help="number of edits (default: 5000)")
    parser.add_argument("--seed", type=int, default=0, help="seed of the first edit; the others are consecutive")
    parser.add_argument("--misses", action="store_true", help="list the observed loosenings that are not reported")
    options = parser.parse_args()
    seeds, package = range(options.seed, options.seed + options.edits), ROOT / "tests/node/node_modules/promptfoo"
    with tempfile.TemporaryDirectory() as directory:
        comparison = compare_edits(seeds, Path(directory), find_program("node"), package)
    for description in comparison.missed_loosenings if options.misses else ():
        print("MISSED", description)
    for mismatch in comparison.mismatches:
        print("MISMATCH", mismatch)
    print(f"{options.edits:,} edits, by weakest kind: {dict(comparison.kind_counts.most_common())}")
    print(f"{comparison.sample_count:,} answers graded on both sides")
    print(f"{comparison.witness_count:,} witnesses; an unmodelled assertion rejects {comparison.partial_witness_count}")
    print(
        f"{comparison.observed_loosening_count:,} observed loosenings; {len(comparison.missed_loosenings)} not reported"
    )
    print(f"{len(comparison.mismatches):,} mismatches")
    return bool(comparison.mismatches)


if __name__ == "__main__":
    raise SystemExit(main())
