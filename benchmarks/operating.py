"""Times the commands that an operator runs, as whole processes: python -m benchmarks.operating"""

import argparse
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks import suites
from benchmarks.history import generate_history
from benchmarks.timing import format_growth, measure_commands, print_table
from goesred_bot.sandbox import Sandbox
from tests.support.bot import Bot
from tests.support.pull_files import BASE_FILES, build_cases_file, build_weak_case

BOT = str(Path(sys.executable).with_name("goesred-bot"))
AUDIT = [BOT, "audit", "acme"]
LATENCY = 0.1
READ_HISTORY = """
import gc, os, sqlalchemy
gc.disable()
with sqlalchemy.create_engine(os.environ["GOESRED_DATABASE_URL"]).connect() as connection:
    for table in ("reviews", "pull_requests", "findings"):
        connection.exec_driver_sql(f"SELECT * FROM goesred_{table}").all()
"""


def generate_repositories(directory, count=200):
    """One repository in four has a suite, with a finding in each of its 100 cases."""
    for index in range(count):
        files = {f"deploy/{n}.yaml": f"kind: Service\nname: s{index}-{n}\n" for n in range(20)}
        if index % 4 == 0:
            cases = suites.generate_cases(100, faulty=True, seed=index)
            files |= read_files(suites.write_suite(directory / str(index), "YAML", cases))
        yield files


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


@contextmanager
def serve_organization(repositories):
    """Yield a sandbox in which `acme` has `repositories`, and point the environment at it."""
    with Sandbox() as github:
        installation = github.install_app("acme")
        for index, files in enumerate(repositories):
            installation.create_repository(f"repo{index}", files)
        time.sleep(3)  # a repository with a push in the last 2 s is checked again by the next audit
        os.environ.update(github.get_environment())
        yield github


def measure_first_audit(github, directory, repeat_count):
    """Return the median cost without a cache. `github.requests` has those of the last run."""
    costs = []
    for _ in range(repeat_count):
        github.requests.clear()
        os.environ["GOESRED_DATA_DIR"] = tempfile.mkdtemp(dir=directory)
        costs += measure_commands([(AUDIT, directory, [0])], 1)
    return sorted(costs)[repeat_count // 2]


def measure_audit(label, repositories, directory, repeat_count):
    with serve_organization(repositories) as github:
        github.faults.latency = LATENCY
        first_cost = measure_first_audit(github, directory, repeat_count)
        first_count = len(github.requests)
        (second_cost,) = measure_commands([(AUDIT, directory, [0])], repeat_count)
        second_count = (len(github.requests) - first_count) // repeat_count
    yield (
        f"`audit`, {len(repositories)} {label} repositories, {LATENCY * 1000:.0f} ms latency",
        first_cost,
        f"{first_count:,} requests, {first_count * LATENCY:.0f} s one at a time",
    )
    yield (
        "The same `audit` again",
        second_cost,
        f"{second_count:,} requests, {second_count / first_count:.1%} of the first",
    )


def measure_audit_growth(directory, repeat_count, counts=(100, 1_000)):
    costs = []
    for count in counts:
        with serve_organization(generate_repositories(directory, count)) as github:
            costs.append(measure_first_audit(github, directory, repeat_count))
    comparison = "{} the time and {} the memory of {}".format(*format_growth(*costs), counts[0])
    return f"`audit`, {counts[1]:,} generated repositories, no latency", costs[1], comparison


def measure_report(review_count, directory, repeat_count):
    os.environ["GOESRED_DATABASE_URL"] = url = f"sqlite:///{directory}/history-{review_count}.sqlite"
    generate_history(url, review_count)
    output_formats = ("text", "json", "html")
    commands = [[sys.executable, "-c", READ_HISTORY], *([BOT, "report", "--format", name] for name in output_formats)]
    baseline, *costs = measure_commands([(command, directory, [0]) for command in commands], repeat_count)
    del os.environ["GOESRED_DATABASE_URL"]
    for name, cost in zip(output_formats, costs, strict=True):
        comparison = f"{cost.seconds / baseline.seconds:.1f} times a process that only reads the rows"
        yield f"`report --format {name}`, {review_count:,} reviews", cost, comparison


def measure_recording(directory):
    """Count a review's requests with a working history, and again with one that cannot be written."""
    request_counts = []
    with Sandbox() as github, Bot(github, directory / "recording") as bot:
        repository = github.install_app("acme").create_repository("shop", BASE_FILES)
        for index in range(3):  # the first review fills the caches
            if index == 2:
                with closing(sqlite3.connect(directory / "recording/jobs.sqlite", timeout=30)) as connection:
                    connection.execute("DROP TABLE goesred_repositories")
            bot.wait_until_idle()
            github.requests.clear()
            repository.open_pull_request(build_cases_file(build_weak_case(f"case{index}")))
            bot.wait_until_idle()
            request_counts.append(len(github.requests))
    return "A review that is recorded", f"{request_counts[1]} requests", f"{request_counts[2]} if it is not recorded"


def generate_rows(directory, real_directory, repeat_count):
    yield "Command", "Measured", "For comparison"
    import_command = [sys.executable, "-c", "import goesred_bot.commands.serve"]
    demo, start = measure_commands([([BOT, "demo"], directory, [0]), (import_command, directory, [0])], repeat_count)
    yield "`demo`, from start to exit", demo, f"importing the server: {start.seconds:.2f} s"
    for review_count in (10_000, 100_000):
        yield from measure_report(review_count, directory, repeat_count)
    yield measure_recording(directory)
    yield from measure_audit("generated", list(generate_repositories(directory)), directory, repeat_count)
    yield measure_audit_growth(directory, repeat_count)
    if real_directory:
        yield from measure_audit(
            "real", list(map(read_files, sorted(real_directory.iterdir()))), directory, repeat_count
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--real", type=Path, help="a directory with one subdirectory for each real repository")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        print_table(generate_rows(Path(directory), options.real, options.repeats))


if __name__ == "__main__":
    main()
