"""Generates suites, and runs the `goesred` CLI and promptfoo on them."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from tests.differential.comparison import Comparison
from tests.differential.suites import write_suite

BATCH_SIZE = 200  # suites per promptfoo process


def compare_suites(seeds, directory, node, promptfoo, jobs=1):
    """Generate one suite per seed in `directory`, and return the comparison of the results."""

    def run_batch(batch):
        root = directory / f"from-{batch[0]}"
        configs = [write_suite(seed, root / f"seed-{seed}") for seed in batch]
        reports = run_goesred(root, configs)
        return zip(configs, reports, run_promptfoo(root, configs, reports, node, promptfoo), strict=True)

    comparison = Comparison()
    with ThreadPoolExecutor(jobs) as pool:
        for results in pool.map(
            run_batch, [seeds[start : start + BATCH_SIZE] for start in range(0, len(seeds), BATCH_SIZE)]
        ):
            for config, reported, observed in results:
                comparison.add(config.parent.name, reported, observed)
    return comparison


def run_goesred(root, configs):
    command = [shutil.which("goesred", path=Path(sys.executable).parent), root, "--json"]
    process = subprocess.run(command, capture_output=True, text=True)
    if not process.stdout:
        raise RuntimeError(f"goesred printed no report:\n{process.stderr}")
    suites = {Path(suite["config"]).parts[-2:]: suite for suite in json.loads(process.stdout)["suites"]}
    return [suites[config.parts[-2:]] for config in configs]


def run_promptfoo(root, configs, reports, node, promptfoo):
    jobs = [
        {"config": str(config), "witnesses": [test["witness"] for test in suite["tests"]]}
        for config, suite in zip(configs, reports, strict=True)
    ]
    home = root.with_name(f"{root.name}-promptfoo")
    return run_driver(Path(__file__).with_name("driver.mjs"), jobs, home, node, promptfoo)


def run_driver(driver, jobs, home, node, promptfoo):
    """Run the Node.js script `driver` on `jobs` in the new directory `home`, and return its results."""
    home.mkdir()
    (home / "jobs.json").write_text(json.dumps(jobs))
    # Not inherited, so that none of the caller's API keys or promptfoo settings reaches the process.
    environment = {
        "PATH": os.defpath,
        "PROMPTFOO_CONFIG_DIR": str(home),
        "PROMPTFOO_PYTHON": sys.executable,
        "PROMPTFOO_CACHE_ENABLED": "false",
        "PROMPTFOO_DISABLE_TELEMETRY": "true",
        "PROMPTFOO_DISABLE_REMOTE_GENERATION": "true",
    }
    command = [
        *get_network_isolation_prefix(),
        node,
        driver,
        promptfoo,
        "jobs.json",
        "results.json",
    ]
    process = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(f"the promptfoo driver failed:\n{process.stderr[-2000:]}")
    return json.loads((home / "results.json").read_bytes())


@cache
def get_network_isolation_prefix():
    """Return an `unshare` command prefix if the system permits one. Otherwise the driver only disables `fetch`."""
    unshare = shutil.which("unshare")
    for flags in ("-n", "-rn") if unshare else ():
        if subprocess.run([unshare, flags, "true"], capture_output=True).returncode == 0:
            return [unshare, flags]
    return []
