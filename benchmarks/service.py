"""Measures the app's latency and request counts, each beside a baseline. Prints a Markdown table.

python -m benchmarks.service [--repeats 7]
"""

import argparse
import re
import statistics
import tempfile
import time
from contextlib import contextmanager

import jwt
import psutil
from github import Auth, Github

from benchmarks.proportionality import build_untouched_files
from benchmarks.timing import print_table
from goesred_bot.sandbox import Sandbox
from tests.support.bot import Bot
from tests.support.pull_files import (
    BASE_FILES,
    CONFIG_PATH,
    WEAK_CHANGE,
    build_cases_file,
    build_config,
    build_valid_case,
    build_weak_case,
)

LATENCY = 0.1


@contextmanager
def start_warm_server():
    """Yield a server that has already reviewed a pull request, in another installation."""
    with Sandbox() as github, tempfile.TemporaryDirectory() as data_directory, Bot(github, data_directory) as bot:
        github.install_app("first").create_repository("shop", BASE_FILES).open_pull_request(WEAK_CHANGE)
        bot.wait_until_idle()
        github.faults.latency = LATENCY
        yield bot


def prepare_pull(repo, files):
    """Return a pull request and its unsent delivery. The diff is computed first, because that is GitHub's time."""
    with repo.github.webhooks.hold_deliveries() as deliveries:
        pull = repo.open_pull_request(files)
    pull.get_changes()
    return pull, deliveries[0]


def measure_review(bot, repo, files, expected_conclusion):
    """Return the seconds from the webhook to the response to the last request, and the requests."""
    github, (pull, delivery) = bot.github, prepare_pull(repo, files)
    github.requests.clear()
    github.webhooks.send_delivery(delivery)
    assert pull.wait_for_check().conclusion == expected_conclusion
    bot.wait_until_idle()
    return max(request.end_time for request in github.requests) - delivery.start_time, list(github.requests)


def create_requester(github, token=None):
    """Return a PyGithub requester without delays or retries. Without `token`, it authenticates as the app."""
    key = jwt.Key.load(github.app.key, "RS256")
    auth = Auth.Token(token) if token else Auth.AppAuth(github.app.id, sign_func=lambda c: jwt.encode(c, key, "RS256"))
    options = dict.fromkeys(["retry", "seconds_between_requests", "seconds_between_writes"])
    return Github(auth=auth, base_url=github.url, **options).requester


def measure_sequential_replay(github, requests):
    """Return the seconds that PyGithub takes to send `requests` one at a time, with one request for each blob."""
    app_requester, (token_request, *other_requests) = create_requester(github), requests
    start_time = time.monotonic()
    token = app_requester.requestJsonAndCheck("POST", token_request.path, input=token_request.body)[1]["token"]
    requester = create_requester(github, token)
    for request in other_requests:
        if request.route == "/graphql":
            blobs_path = "/repos/{owner}/{name}/git/blobs".format(**request.body["variables"])
            for oid in re.findall(r'oid: "(\w+)"', request.body["query"]):
                requester.requestJsonAndCheck("GET", f"{blobs_path}/{oid}")
        else:
            status, *_ = requester.requestJson(request.method, request.path, request.query, input=request.body)
            assert status == request.status
    return time.monotonic() - start_time


def measure_round_trip(github, repeats):
    requester, durations = create_requester(github), []
    for _ in range(repeats):
        start_time = time.monotonic()
        requester.requestJsonAndCheck("GET", "/app")
        durations.append(time.monotonic() - start_time)
    return statistics.median(durations)


def measure_warm_reviews(bot, repeats):
    round_trip = measure_round_trip(bot.github, repeats)
    for label, build_files, conclusion in (
        ("Warm, no suite touched", lambda text: {"README.md": text}, "success"),
        ("Warm, a test file changed and a comment posted", lambda t: build_cases_file(build_weak_case(t)), "failure"),
    ):
        repo = bot.github.install_app(f"warm-{conclusion}").create_repository("shop", BASE_FILES)
        measure_review(bot, repo, build_cases_file(build_valid_case("returns")), "success")
        samples = [measure_review(bot, repo, build_files(f"topic {n}"), conclusion) for n in range(repeats)]
        seconds = statistics.median(duration for duration, _ in samples)
        request_count = statistics.median_high(len(requests) for _, requests in samples)
        result = f"{request_count} requests, {seconds * 1000:.0f} ms: {seconds / round_trip:.1f} round trips"
        yield label, result, f"one round trip: {round_trip * 1000:.0f} ms"


def measure_untouched_configs(bot, repeats):
    durations = []
    for name, other_files in (("alone", {}), ("beside", build_untouched_files())):
        repo = bot.github.install_app(name).create_repository("shop", BASE_FILES | other_files)
        changes = (build_cases_file(build_weak_case(f"topic {n}")) for n in range(repeats + 1))
        _, *warm_durations = (measure_review(bot, repo, files, "failure")[0] for files in changes)
        durations.append(statistics.median(warm_durations))
    alone, beside = durations
    label = "The same, beside 80 untouched configs that share a 20,000-row CSV"
    return label, f"{beside * 1000:.0f} ms: {beside / alone:.1f}x", f"the change alone: {alone * 1000:.0f} ms"


def measure_cold_suite(bot, repeats):
    files = {f"evals/{number}.yaml": build_valid_case(f"topic {number}") for number in range(18)}
    files[CONFIG_PATH] = build_config(f"[file://cases.yaml, {', '.join(f'file://{n}.yaml' for n in range(18))}]")
    durations, baseline_durations = [], []
    for number in range(repeats):
        repo = bot.github.install_app(f"cold{number}").create_repository("shop", BASE_FILES | files)
        duration, requests = measure_review(bot, repo, WEAK_CHANGE, "failure")
        durations.append(duration)
        baseline_durations.append(measure_sequential_replay(bot.github, requests))
    seconds, baseline = statistics.median(durations), statistics.median(baseline_durations)
    result = f"{len(requests)} requests, {seconds:.2f} s: {baseline / seconds:.1f}x faster"
    return "Cold, a suite of 20 files", result, f"sequential PyGithub: {baseline:.2f} s"


def measure_cold_repository(bot):
    csv = "question,__expected\nrefunds,contains: Yes\n"
    files = {f"deploy/{n // 100}/{n}.yaml": f"kind: Deployment\nmetadata:\n  name: service-{n}\n" for n in range(5000)}
    files |= {CONFIG_PATH: build_config("file://cases.csv"), "evals/cases.csv": csv}
    repo = bot.github.install_app("large").create_repository("shop", files)
    seconds, requests = measure_review(bot, repo, {"evals/cases.csv": csv + "shipping,llm-rubric: polite\n"}, "failure")
    label = "Cold, 5,000 unrelated YAML files, one CSV changed"
    return label, f"{len(requests)} requests, {seconds:.1f} s", f"one request a file: {len(files):,}"


def get_resident_megabytes(bot):
    return sum(psutil.Process(pid).memory_info().rss for pid in [bot.process.pid, *bot.list_analysis_pids()]) / 2**20


def measure_load(duration, pull_count=500):
    """Spread the deliveries over `duration` seconds and 20 installations. One pull request in four gets a comment."""
    with start_warm_server() as bot:
        github, pulls, deliveries = bot.github, [], []
        repos = [github.install_app(f"org{number}").create_repository("shop", BASE_FILES) for number in range(20)]
        for n in range(pull_count):
            files = build_cases_file(build_weak_case(f"topic {n}")) if n // 20 % 4 == 0 else {"README.md": f"{n}\n"}
            pull, delivery = prepare_pull(repos[n % 20], files)
            pulls.append(pull)
            deliveries.append(delivery)
        start_time = time.monotonic()
        for index, delivery in enumerate(deliveries):
            time.sleep(max(start_time + duration * index / pull_count - time.monotonic(), 0))
            github.webhooks.send_delivery(delivery)
        github.webhooks.wait_for_responses()
        assert {delivery.status for delivery in deliveries} == {202}
        peak_megabytes = get_resident_megabytes(bot)
        while not all(pull.check_runs and pull.check_runs[-1].conclusion for pull in pulls):
            assert time.monotonic() - start_time < 600
            time.sleep(0.5)
            peak_megabytes = max(peak_megabytes, get_resident_megabytes(bot))
        rate = pull_count / (max(pull.check_runs[-1].completion_time for pull in pulls) - start_time)
    latencies = sorted(delivery.duration for delivery in deliveries)
    if duration:
        label, latency = (
            f"over {duration} s",
            f"acknowledged in {latencies[pull_count * 99 // 100] * 1000:.0f} ms at p99",
        )
    else:
        label, latency = "at once", f"slowest acknowledged in {latencies[-1]:.1f} s"
    result = f"{latency}; {rate:.0f} pull requests a second; peak {peak_megabytes:.0f} MB"
    return f"{pull_count} pull requests {label}", result, "GitHub's deadline: 10 s"


def iter_rows(repeats):
    yield f"Webhook to completed check, {LATENCY * 1000:.0f} ms API latency", "Measured", "Baseline"
    with start_warm_server() as bot:
        yield from measure_warm_reviews(bot, repeats)
        yield measure_untouched_configs(bot, repeats)
        yield measure_cold_suite(bot, repeats)
        yield measure_cold_repository(bot)
    yield measure_load(duration=10)
    yield measure_load(duration=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=7, help="the number of samples for each median")
    print_table(iter_rows(parser.parse_args().repeats))


if __name__ == "__main__":
    main()
