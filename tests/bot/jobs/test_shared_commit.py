"""Two pull requests with one head: against `main` it adds a weak case, against `staging` it adds nothing."""

import time

import pytest

from goesred_bot.sandbox import delay_response, wait_until
from tests.support.pull_files import FIXED_CHANGE, UNRELATED_CHANGE, WEAK_CHANGE


@pytest.fixture
def head(repo):
    repo.commit(WEAK_CHANGE, "staging")
    return repo.commit(UNRELATED_CHANGE, "topic", start_point="staging")


@pytest.fixture
def pulls(bot, repo, head):
    failing = repo.open_pull_request(head=head)
    bot.wait_until_idle()
    passing = repo.open_pull_request(head=head, base="staging")
    bot.wait_until_idle()
    return failing, passing


def test_a_second_pull_request_cannot_turn_the_check_green(pulls):
    failing, _ = pulls
    assert [run.conclusion for run in failing.check_runs] == ["failure", "failure"]
    assert f"#{failing.number}" in failing.check_runs[-1].title


def test_concurrent_jobs_cannot_turn_the_check_green(bot, github, repo, head):
    fault = github.faults.inject("POST .*/check-runs", delay_response(1))
    passing = repo.open_pull_request(head=head, base="staging")
    wait_until(lambda: fault.trigger_count, "the green check to be sent")
    repo.open_pull_request(head=head)
    bot.wait_until_idle()
    assert [run.conclusion for run in passing.check_runs] == ["success", "failure"]


@pytest.mark.parametrize(
    "detach_pull",
    [lambda pull: pull.close(), lambda pull: pull.retarget("staging"), lambda pull: pull.push(FIXED_CHANGE)],
    ids=["close", "retarget", "push"],
)
def test_the_other_passes_when_the_failing_one_leaves_the_commit(bot, pulls, detach_pull):
    failing, passing = pulls
    time.sleep(1)  # `updated_at` has whole seconds; within one, the job waits for replication
    detach_pull(failing)
    bot.wait_until_idle()
    assert passing.check_runs[-1].conclusion == "success"


def test_removing_another_repository_does_not_forget_that_the_commit_is_shared(bot, installation, pulls):
    failing, passing = pulls
    installation.remove_repository(installation.create_repository("blog"))
    bot.wait_until_idle()
    time.sleep(1)
    failing.push(FIXED_CHANGE)
    bot.wait_until_idle()
    assert passing.check_runs[-1].conclusion == "success"


def test_closing_the_passing_one_leaves_the_check_red(bot, pulls):
    failing, passing = pulls
    passing.close()
    bot.wait_until_idle()
    assert {run.conclusion for run in failing.check_runs} == {"failure"}


def test_a_close_delivered_after_the_reopening_leaves_the_check_red(bot, github, pulls):
    failing, _ = pulls
    with github.webhooks.hold_deliveries() as deliveries:
        failing.close()
        failing.reopen()
    for delivery in reversed(deliveries):
        github.webhooks.send_delivery(delivery)
        bot.wait_until_idle()
    assert {run.conclusion for run in failing.check_runs} == {"failure"}
