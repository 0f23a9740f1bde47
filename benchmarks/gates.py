"""How the cost of tracing gates grows with the size of the workflows.

python -m benchmarks.gates
"""

import tracemalloc
from time import process_time

from benchmarks.timing import print_table
from tests.support.suites import CONFIG
from tests.support.workflows import EVAL, SUITE, create_files, create_job, get_gates

SWALLOWED = f"{EVAL} || true"


def create_parallel_jobs(count):
    return create_files(SWALLOWED, jobs={f"job{index}": create_job("npm ci", "npm test") for index in range(count)})


def create_chained_jobs(count):
    jobs = {
        f"job{index}": create_job(SWALLOWED, needs=f"job{index - 1}" if index else "evals") for index in range(count)
    }
    return create_files(SWALLOWED, jobs=jobs)


def create_long_script(count):
    return create_files("".join(f'if [ -f "{index}" ]; then echo a; fi\n' for index in range(count)) + SWALLOWED)


def create_swallowed_steps(count):
    return create_files(*(f"promptfoo eval -o {index}.json || true" for index in range(count)))


def create_suite_loop(count):
    suites = {f"evals/{index}.yaml": SUITE for index in range(count)}
    return create_files(f"for f in evals/*.yaml; do {EVAL} -c $f || true; done; {SWALLOWED}", files=suites)


def create_make_targets(count):
    rules = "".join(f"t{index}:\n\techo $@\n" for index in range(count))
    goal = f"all: {' '.join(f't{index}' for index in range(count))}\n\t{SWALLOWED}\n"
    return create_files("make", files={"Makefile": goal + rules})


SHAPES = [
    ("Independent jobs", create_parallel_jobs, 100),
    ("Jobs chained by `needs`, each with a run", create_chained_jobs, 100),
    ("Lines of one script", create_long_script, 1_000),
    ("Steps that each discard a failure", create_swallowed_steps, 100),
    ("Suites in a loop", create_suite_loop, 100),
    ("Targets of a Makefile", create_make_targets, 300),
]


def measure_review(files):
    """Return the lowest CPU seconds of three reviews, and the peak of allocated megabytes."""
    seconds = []
    for _ in range(3):
        start = process_time()
        state = get_gates(files)[CONFIG].state
        seconds.append(process_time() - start)
        if state != "open":
            raise SystemExit(f"expected an open gate, got {state}")
    tracemalloc.start()
    get_gates(files)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(seconds), peak_bytes / 2**20


def main():
    rows = [("Input", "Count", "Cost", "At ten times the count", "Growth of time, memory")]
    for name, create, count in SHAPES:
        small, large = measure_review(create(count)), measure_review(create(count * 10))
        costs = (f"{seconds:.2f} s, {megabytes:.1f} MB" for seconds, megabytes in (small, large))
        rows.append((name, f"{count:,}", *costs, f"{large[0] / small[0]:.1f}, {large[1] / small[1]:.1f}"))
    print_table(rows)


if __name__ == "__main__":
    main()
