"""Times the `goesred` command, as a whole process, beside its baselines: python -m benchmarks.command"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import suites
from benchmarks.timing import format_growth, measure_commands, print_table
from tests.support.examples import commit_files, run_git
from tests.support.tools import ROOT, SEARCH_PATH

GOESRED = str(Path(sys.executable).with_name("goesred"))
READ_EVERYTHING = """
import os
for directory, subdirectories, names in os.walk("."):
    subdirectories[:] = [name for name in subdirectories if name != ".git"]
    for name in names:
        if name.endswith(".yaml"):
            with open(os.path.join(directory, name), "rb") as file:
                file.read()
"""


def commit_all(directory):
    commit_files(directory, {})


def compare_with_promptfoo(scratch, repeats):
    entry = ROOT / "tests/node/node_modules/promptfoo/dist/src/entrypoint.js"
    if not entry.exists():
        sys.exit("promptfoo is not installed: run .ci/install-test-peers")
    settings = [
        "env",
        "PROMPTFOO_DISABLE_TELEMETRY=1",
        "PROMPTFOO_DISABLE_UPDATE=1",
        f"PROMPTFOO_CONFIG_DIR={scratch}/home",
    ]
    validate = [
        "unshare",
        "-rn",
        *settings,
        shutil.which("node", path=SEARCH_PATH),
        str(entry),
        "validate",
        "-c",
        suites.CONFIG,
    ]
    yield "Cases", "Size", "`goesred`", "`promptfoo validate`", "Faster by", "Share of its memory"
    for count in (100, 5_000, 50_000):
        directory = suites.write_suite(scratch / str(count), "YAML", suites.generate_cases(count))
        goesred_cost, promptfoo_cost = measure_commands(
            [([GOESRED], directory, [0]), (validate, directory, [0])], repeats
        )
        size = f"{(directory / suites.CONFIG).stat().st_size / 1e6:.2g} MB"
        yield (
            f"{count:,}",
            size,
            goesred_cost,
            promptfoo_cost,
            f"{promptfoo_cost.seconds / goesred_cost.seconds:.1f}x",
            f"{goesred_cost.megabytes / promptfoo_cost.megabytes:.0%}",
        )


def write_moved_cases(directory, count):
    """Every case moves from the config to a JSONL file, in reverse order."""
    tests = list(suites.generate_cases(count, faulty=True))
    commit_all(suites.write_suite(directory, "YAML", tests))
    return suites.write_suite(directory, "JSONL", reversed(tests))


def measure_growth(scratch, repeats):
    def write_both_sizes(name, write_input):
        return [write_input(scratch / f"{name}-{count}", count) for count in (5_000, 50_000)]

    def measure_row(label, directories, *arguments):
        small, large = measure_commands([([GOESRED, *arguments], directory, [0]) for directory in directories], repeats)
        return label, small, large, *format_growth(small, large)

    yield "Input", "5,000 cases", "50,000 cases", "Time", "Memory"
    for layout in ("YAML", "CSV", "JSONL", "1,000 globbed files"):
        for faulty in (False, True):
            directories = write_both_sizes(
                f"{layout}{faulty}",
                lambda path, count, layout=layout, faulty=faulty: suites.write_suite(
                    path, layout, suites.generate_cases(count, faulty=faulty)
                ),
            )
            yield measure_row(f"{layout}, {'a finding in every case' if faulty else 'clean'}", directories)
            for output_format in ("json", "markdown", "sarif", "patch") if faulty and layout == "YAML" else ():
                yield measure_row(f"The same, `--format {output_format}`", directories, "--format", output_format)
    yield measure_row("`--base`, every case moved", write_both_sizes("moved", write_moved_cases), "--base", "HEAD")


def measure_large_repository(scratch, repeats):
    directory = suites.write_suite(scratch / "big", "YAML", suites.generate_cases(100))
    for number in range(100_000):
        parent = directory / f"services/s{number // 1000}/m{number // 50}"
        parent.mkdir(parents=True, exist_ok=True)
        if number % 20:
            (parent / f"f{number}.py").write_text(f"VALUE = {number % 500}\n")
        else:
            (parent / f"f{number}.yaml").write_text(
                f"kind: Service\nname: s{number}\n" + "".join(f"port{n}: {n}\n" for n in range(100))
            )
    commit_all(directory)
    time.sleep(1)  # git rehashes every file that is as new as its index
    run_git(directory, "status")
    commands = [[sys.executable, "-c", READ_EVERYTHING], [GOESRED], [GOESRED, "--base", "HEAD"]]
    floor, *costs = measure_commands([(command, directory, [0]) for command in commands], repeats)
    yield "100,000 files, 5,000 of them YAML", "Command", "Listing and reading in Python", "Ratio"
    for label, cost in zip(("`goesred`", "`goesred --base`"), costs, strict=True):
        yield label, cost, floor, f"{cost.seconds / floor.seconds:.1f}x"


def measure_real_suites(directories, repeats):
    yield f"{len(directories)} real repositories", "Median", "Slowest"
    for label, arguments in (("`goesred`", []), ("`--format patch`", ["--format", "patch"])):
        costs = sorted(
            measure_commands([([GOESRED, *arguments], directory, [0, 1, 2]) for directory in directories], repeats)
        )
        yield label, costs[len(costs) // 2], costs[-1]


def main():
    parts = {"promptfoo": compare_with_promptfoo, "growth": measure_growth, "repository": measure_large_repository}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=[*parts, "real"], action="append")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--real", type=Path, help="a directory with one subdirectory for each real repository")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name, part in parts.items():
            if name in (options.only or parts):
                print_table(part(Path(scratch), options.repeats))
    if options.real:
        print_table(measure_real_suites(sorted(options.real.resolve().iterdir()), options.repeats))


if __name__ == "__main__":
    main()
