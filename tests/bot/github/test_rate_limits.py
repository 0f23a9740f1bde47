"""A rate limit pauses only the kind of request that was rejected, and a check never waits for a comment."""

import math
import sqlite3
import time
from contextlib import closing

import pytest

from goesred_bot.sandbox import (
    delay_response,
    return_content_rate_limit,
    return_primary_rate_limit,
    return_secondary_rate_limit,
    wait_until,
)
from tests.support.bot import Bot
from tests.support.pull_files import (
    BASE_FILES,
    FIXED_CHANGE,
    UNRELATED_CHANGE,
    WEAK_CHANGE,
    build_cases_file,
    build_weak_case,
)


def open_weak_pulls(repo, count):
    return [repo.open_pull_request(build_cases_file(build_weak_case(f"topic {n}"))) for n in range(count)]


def list_review_requests(github):
    return [request for request in github.requests if request.method == "POST" and request.path.endswith("/reviews")]


@pytest.mark.parametrize(
    ("pattern", "fault", "min_delay"),
    [
        ("/compare/", return_primary_rate_limit(403), 1),
        ("POST .*/reviews", return_content_rate_limit(403, retry_after=1), 1),
        ("POST .*/reviews", return_content_rate_limit(403, retry_after=4), 4),
        ("POST .*/check-runs", return_secondary_rate_limit(429, retry_after=3), 3),
    ],
)
def test_a_request_is_retried_after_its_rate_limit(bot, github, repo, pattern, fault, min_delay):
    github.faults.inject(pattern, fault)
    pull = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    assert ([run.conclusion for run in pull.check_runs], len(pull.comments)) == (["failure"], 1)
    rejected = next(request for request in github.requests if request.has_injected_fault)
    retry = next(r for r in github.requests if r.path == rejected.path and r.start_time > rejected.end_time)
    assert retry.start_time - rejected.end_time >= min_delay


@pytest.mark.parametrize("has_retry_after", [True, False])
def test_a_limit_on_comments_delays_no_check(isolated_github, isolated_repo, tmp_path, has_retry_after):
    isolated_github.options.content_per_hour = 0
    isolated_github.options.content_limit_has_retry_after = has_retry_after
    with Bot(isolated_github, tmp_path) as bot:
        pull = isolated_repo.open_pull_request(WEAK_CHANGE)
        wait_until(lambda: bot.get_log_events("job deferred"), "the comment to be deferred")
        pull.push(UNRELATED_CHANGE)
        assert {p.wait_for_check().conclusion for p in [pull, *open_weak_pulls(isolated_repo, 3)]} == {"failure"}
        wait_until(lambda: len(bot.get_log_events("job deferred")) == 5, "all comments to be deferred")
    assert len(list_review_requests(isolated_github)) == 1


def test_a_slow_comment_does_not_delay_the_next_check_and_is_still_updated(bot, github, repo):
    fault = github.faults.inject("POST .*/reviews", delay_response(10))
    pull = repo.open_pull_request(WEAK_CHANGE)
    wait_until(lambda: fault.trigger_count, "the review request")
    pull.push(FIXED_CHANGE)
    assert (pull.wait_for_check().conclusion, pull.comments) == ("success", [])
    bot.wait_until_idle()
    (comment,) = pull.comments
    assert ("Fixed in" in comment.body, len(pull.check_runs)) == (True, 1)


def test_comments_are_paced_but_checks_are_not(bot, github, repo):
    pulls = open_weak_pulls(repo, 24)
    bot.wait_until_idle()
    start_times = sorted(request.start_time for request in list_review_requests(github))
    assert [(len(pull.check_runs), len(pull.comments)) for pull in pulls] == [(1, 1)] * 24
    assert min(later - earlier for earlier, later in zip(start_times, start_times[20:], strict=False)) > 15
    assert max(pull.check_runs[0].completion_time for pull in pulls) < start_times[20]


def test_the_hourly_comment_budget_is_shared_through_the_database(bot, installation, repo):
    """Another process has spent the budget, and its writes leave the window in 8 seconds."""
    expiry_time = time.monotonic() + 8
    row = f"{installation.id}:comment-writes", int(time.time()), " ".join([str(time.time() - 3592)] * 480)
    with closing(sqlite3.connect(bot.data_directory / "jobs.sqlite")) as database, database:
        database.execute("INSERT INTO goesred_notes VALUES (?, ?, ?)", row)
    pull = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    (request,) = list_review_requests(bot.github)
    assert pull.check_runs[-1].completion_time < expiry_time < request.start_time


def test_rest_replaces_graphql_while_that_is_limited(bot, github, repo):
    fault = github.faults.inject("/graphql", return_primary_rate_limit(reset_after=3600), times=math.inf)
    other_repo = repo.installation.create_repository("other", BASE_FILES)
    for repository in (repo, other_repo):
        assert "1 new error" in repository.open_pull_request(WEAK_CHANGE).wait_for_check().title
    assert fault.trigger_count == 1


def test_a_review_waits_for_graphql_rather_than_spend_the_rest_quota(isolated_github, isolated_repo, tmp_path):
    isolated_github.options.graphql_points_per_hour = 0
    files = BASE_FILES | {f"deploy/{number}.yaml": f"replicas: {number}\n" for number in range(600)}
    large_repo = isolated_repo.installation.create_repository("large", files)
    with Bot(isolated_github, tmp_path) as bot:
        large_repo.open_pull_request(WEAK_CHANGE)
        wait_until(lambda: bot.get_log_events("job deferred"), "the large review to be deferred")
        assert isolated_repo.open_pull_request(WEAK_CHANGE).wait_for_check().conclusion == "failure"
    assert sum("/git/blobs/" in request.path for request in isolated_github.requests) < 20


def test_a_rate_limited_installation_delays_no_other(isolated_github, isolated_repo, tmp_path):
    """It is rate-limited while its jobs occupy analysis processes, and has more jobs than there are slots."""
    installation = isolated_repo.installation
    fault = return_secondary_rate_limit()
    isolated_github.faults.inject("/graphql|/git/blobs/", fault, times=math.inf, installation=installation)
    with Bot(isolated_github, tmp_path, analysis_processes=2) as bot:
        pulls = open_weak_pulls(isolated_repo, 40)
        wait_until(lambda: len(bot.get_log_events("job deferred")) == 40, "every job to be deferred")
        request_count = len(isolated_github.requests)
        other_repo = isolated_github.install_app("other").create_repository("shop", BASE_FILES)
        assert other_repo.open_pull_request(WEAK_CHANGE).wait_for_check().conclusion == "failure"
    assert not any(run.conclusion for pull in pulls for run in pull.check_runs)
    assert installation.id not in {request.installation_id for request in isolated_github.requests[request_count:]}
