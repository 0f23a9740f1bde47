"""Runs pull requests through servers that are killed and lose their disk, against a GitHub that fails and reorders.

python -m benchmarks.chaos [--database sqlite|postgresql] [--pulls 1000] [--installations 20] [--seed 1]
"""

import argparse
import json
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sa

from benchmarks.chaos_driver import ChaosDriver
from goesred_bot.plan.conversation import parse_conversation_state
from goesred_bot.plan.marker import parse_markers
from goesred_bot.sandbox import Sandbox
from goesred_bot.settings import load_settings
from tests.support.bot import Bot
from tests.support.postgres import Postgres
from tests.support.pull_files import BASE_FILES

REQUEST_FAILURE_RATE = 0.1


def iter_result_errors(expected_results, expected_conversations):
    for pull, (conclusion, max_marker_count) in expected_results.items():
        name, run = f"{pull.repository.full_name}#{pull.number}", pull.check_runs[-1] if pull.check_runs else None
        if pull.state == "open" and (not run or run.conclusion != conclusion or "could not finish" in run.title):
            yield f"{name}: expected {conclusion}, got {run and (run.conclusion, run.title)}"
        markers = [marker for comment in pull.comments for marker in parse_markers(comment.body)]
        if len(markers) > max_marker_count or len({m.fingerprint_digest for m in markers}) < len(markers):
            yield f"{name}: a comment is duplicated"
        if pull.state == "open" and conclusion == "failure" and len(markers) < max_marker_count:
            yield f"{name}: a comment is missing"
        is_clean = conclusion == "success" and expected_conversations.get(pull) != "open"
        if pull.state == "open" and is_clean and any(marker.state == "open" for marker in markers):
            yield f"{name}: a comment is not marked as fixed"
    for repo in {pull.repository for pull in expected_results}:
        yield from (f"{repo.full_name}: run {run.id} is open" for run in repo.check_runs.values() if not run.conclusion)


def iter_conversation_errors(driver):
    for pull in driver.expected_results:
        name = f"{pull.repository.full_name}#{pull.number}"
        expected_state = driver.expected_conversations.get(pull)
        states = [parse_conversation_state(comment.body) or "acceptance" for comment in pull.issue_comments]
        expected_states = ["acceptance"] if pull in driver.accepted_pulls else [expected_state] * bool(expected_state)
        if states != expected_states:
            yield f"{name}: expected the conversation to contain {expected_states}, got {states}"
        elif expected_state == "open" and pull.head_sha not in pull.issue_comments[0].body:
            yield f"{name}: the conversation comment is stale"
        elif pull in driver.accepted_pulls and f"@{pull.author} " in pull.issue_comments[0].body:
            yield f"{name}: the author's press was accepted"


def iter_lost_jobs(github, bots):
    """Yield the deliveries without a finished job, and the job records in any state but success."""
    finished_guids = {event["delivery"] for bot in bots for event in bot.get_log_events("job done")}
    for guid in {delivery.guid for delivery in github.webhooks.deliveries} - finished_guids:
        yield f"delivery {guid} has no finished job"
    abandoned_events = (event for bot in bots for event in bot.get_log_events("job abandoned"))
    yield from (f"abandoned: {event}" for event in abandoned_events if event["job"] != "catch-up")
    engine = sa.create_engine(load_settings(bots[0].settings).database_url)
    table = "workflow_status" if engine.name == "sqlite" else "dbos.workflow_status"
    with engine.connect() as connection:
        rows = connection.exec_driver_sql(f"SELECT workflow_uuid, status FROM {table} WHERE status != 'SUCCESS'")
        yield from (f"job {job_id} is {status}" for job_id, status in rows)
    engine.dispose()


def run_chaos(database_url, pull_count, installation_count, seed, fault_interval):
    """Return the statistics and the errors. SQLite (no `database_url`) gets one process, PostgreSQL three."""
    with ExitStack() as stack:
        github, directory = stack.enter_context(Sandbox()), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        repos = [github.install_app(f"org{n}").create_repository("shop", BASE_FILES) for n in range(installation_count)]
        bots = [
            stack.enter_context(Bot(github, directory / str(index), command, database_url=database_url or "", lease=10))
            for index, command in enumerate(["serve", "serve", "worker"] if database_url else ["serve"])
        ]
        github.webhooks.set_target_urls(*(bot.url + "/webhook" for bot in bots if bot.command == "serve"))
        github.options.content_per_minute, github.options.content_per_hour = 80, 500
        github.faults.latency = 0.02
        github.faults.inject_randomly(REQUEST_FAILURE_RATE, seed=seed)
        driver, start_time = ChaosDriver(github, bots, repos, database_url, seed), time.monotonic()
        driver.run_schedule(pull_count, fault_interval)
        driver.wait_for_recovery()
        errors = [*iter_result_errors(driver.expected_results, driver.expected_conversations)]
        errors += [*iter_conversation_errors(driver), *iter_lost_jobs(github, bots)]
        failed_requests = [request for request in github.requests if request.has_injected_fault]
        statistics = {
            "pull requests": len(driver.expected_results),
            "delivery attempts": len(github.webhooks.deliveries),
            "delivery attempts that failed": sum(not delivery.succeeded for delivery in github.webhooks.deliveries),
            "API requests": len(github.requests),
            "API requests made to fail": len(failed_requests),
            "of them, new reviews and checks": sum(
                request.method == "POST" and request.path.endswith(("/reviews", "/check-runs"))
                for request in failed_requests
            ),
            **driver.fault_counts,
            "comments": sum(len(pull.comments) for pull in driver.expected_results),
            "conversation comments": sum(len(pull.issue_comments) for pull in driver.expected_conversations),
            "acceptance records": sum(len(pull.issue_comments) for pull in driver.accepted_pulls),
            "seconds": round(time.monotonic() - start_time),
            "errors": len(errors),
        }
        if errors:
            print(*(bot.output for bot in bots), file=sys.stderr)
        return statistics, errors


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--pulls", type=int, default=1000)
    parser.add_argument("--installations", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kill-every", type=float, default=15, help="mean seconds between kills")
    options = parser.parse_args()
    with ExitStack() as stack:
        url = stack.enter_context(Postgres()).url if options.database == "postgresql" else None
        statistics, errors = run_chaos(url, options.pulls, options.installations, options.seed, options.kill_every)
    print(*errors, json.dumps(statistics, indent=2), sep="\n")
    return bool(errors)


if __name__ == "__main__":
    sys.exit(main())
