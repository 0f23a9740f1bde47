"""The time and peak memory of whole processes."""

import subprocess
import sys
import time
from statistics import median
from typing import NamedTuple

_SETTLE_SECONDS = 0.3  # the kernel's cleanup after one process slows the next
# Linux counts a parent's memory towards its child's peak, so a small launcher starts the command.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
redirections = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0), (os.POSIX_SPAWN_DUP2, 1, 2)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=redirections)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure_commands(jobs, repeats):
    """Return the median cost of each (command, directory, exit codes). Runs alternate, to spread noise evenly."""
    samples = [[] for _ in jobs]
    for _ in range(repeats):
        for (command, directory, expected_exit_codes), job_samples in zip(jobs, samples, strict=True):
            time.sleep(_SETTLE_SECONDS)
            launch = [sys.executable, "-S", "-c", LAUNCHER, *command]
            seconds, megabytes, exit_code = subprocess.check_output(launch, cwd=directory, text=True).split()
            if int(exit_code) not in expected_exit_codes:
                sys.exit(f"{' '.join(command)} exited with {exit_code} in {directory}")
            job_samples.append((float(seconds), float(megabytes)))
    return [Cost(*map(median, zip(*job_samples, strict=True))) for job_samples in samples]


def format_growth(small, large):
    """Return the ratios of time and of memory."""
    return f"{large.seconds / small.seconds:.1f}x", f"{large.megabytes / small.megabytes:.1f}x"


def print_table(rows):
    for index, row in enumerate(rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
        if not index:
            print("|---" * len(row) + "|")
    print()
