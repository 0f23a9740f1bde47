"""A review that could not finish is not a verdict, and a 404 is not an empty tree."""

import math

import pytest

from goesred_bot.sandbox import delay_response, return_error
from tests.support.pull_files import BASE_FILES, UNRELATED_CHANGE, WEAK_CHANGE


def list_conclusions(pull):
    return [run.conclusion for run in pull.check_runs]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_pull_request_onto_an_empty_first_commit_is_reviewed(installation, object_format):
    repo = installation.create_repository("new", {}, object_format=object_format)
    assert repo.open_pull_request(BASE_FILES).wait_for_check().conclusion == "success"
    assert "1 new error" in repo.open_pull_request(BASE_FILES | WEAK_CHANGE).wait_for_check().title


def test_a_commit_that_is_missing_for_ten_seconds_gets_only_its_verdict(bot, repo):
    pull = repo.open_pull_request(UNRELATED_CHANGE, fork=True, not_found_seconds=10)
    bot.wait_until_idle()
    assert list_conclusions(pull) == ["success"]


def test_a_missing_tree_is_reported_and_retried_but_never_taken_as_empty(github, repo):
    pull = repo.open_pull_request(WEAK_CHANGE, send_webhook=False)
    github.faults.inject(f"/git/trees/{pull.head_sha}", return_error(404, "Not Found"), times=math.inf)
    pull.mark_ready()
    run = pull.wait_for_check(timeout=120)
    assert (run.conclusion, "could not finish" in run.title) == ("failure", True)
    github.faults.clear()
    assert "1 new error" in pull.wait_for_check(after=run).title


def test_the_sweep_retries_an_unfinished_review(bot, github, installation, repo):
    github.faults.inject("/git/trees/", return_error(451, "Repository access blocked"), times=math.inf)
    pull = repo.open_pull_request(UNRELATED_CHANGE)
    bot.wait_until_idle()
    github.faults.clear()
    installation.send_created_event()
    bot.wait_until_idle()
    assert list_conclusions(pull) == ["failure", "success"]


def test_a_review_that_keeps_failing_does_not_use_the_budget_of_every_sweep(bot, github, installation, repo):
    fault = github.faults.inject("/compare/", return_error(451, "Repository access blocked"), times=math.inf)
    pull = repo.open_pull_request(UNRELATED_CHANGE)
    for _ in range(3):
        bot.wait_until_idle()
        installation.send_created_event()
    bot.wait_until_idle()
    assert (fault.trigger_count, list_conclusions(pull)) == (2, ["failure"])


def test_a_slow_failed_rerun_does_not_replace_a_finished_review(bot, github, repo):
    pull = repo.open_pull_request(UNRELATED_CHANGE)
    run = pull.wait_for_check()
    github.faults.inject("/contents/", delay_response(4))
    github.faults.inject("/comments", return_error(451, "Repository access blocked"), times=math.inf)
    failure_count = len(bot.get_log_events("attempt failed"))
    repo.rerequest_check_run(run)
    bot.wait_until_idle()
    assert (list_conclusions(pull), len(bot.get_log_events("attempt failed"))) == (["success"], failure_count + 1)


def test_a_finished_review_against_another_base_is_replaced(bot, github, repo):
    repo.commit(WEAK_CHANGE, "staging")
    pull = repo.open_pull_request(UNRELATED_CHANGE, base="staging")
    bot.wait_until_idle()
    github.faults.inject("/compare/", return_error(451, "Repository access blocked"), times=math.inf)
    pull.retarget("main")
    bot.wait_until_idle()
    assert list_conclusions(pull) == ["success", "failure"]
