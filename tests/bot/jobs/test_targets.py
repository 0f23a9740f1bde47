"""A verdict applies to one base and one policy branch: stacks, retargeting and merge queues."""

import time

import pytest

from goesred_bot.sandbox import run_before_response
from tests.support.pull_files import POLICY_PATH, UNRELATED_CHANGE, WEAK_CHANGE


@pytest.fixture
def stack(repo):
    """The lower pull request sets `mode: observe`, and the upper one adds a weak case. Neither is reviewed yet."""
    lower = repo.open_pull_request({POLICY_PATH: "mode: observe\n"}, send_webhook=False)
    return lower, repo.open_pull_request(WEAK_CHANGE, base=lower.head_ref, send_webhook=False)


def test_joining_a_stack_applies_the_policy_of_its_final_target(bot, repo, stack):
    _, upper = stack
    upper.mark_ready()
    assert upper.wait_for_check().conclusion == "neutral"
    repo.create_stack(*stack)
    bot.wait_until_idle()
    assert upper.check_runs[-1].conclusion == "failure"
    repo.rerequest_check_run(upper.check_runs[-1])
    bot.wait_until_idle()
    assert [run.conclusion for run in upper.check_runs] == ["neutral", "failure", "failure"]


def test_an_event_from_before_the_stack_gets_the_stacks_policy(bot, github, repo, stack):
    with github.webhooks.hold_deliveries() as deliveries:
        stack[1].mark_ready()
        repo.create_stack(*stack)
    github.webhooks.send_delivery(deliveries[0])
    assert stack[1].wait_for_check().conclusion == "failure"


def test_the_sweep_detects_a_missed_stacked_event(bot, github, installation, repo, stack):
    for _ in range(2):  # the second sweep records the pull requests as reviewed
        installation.send_created_event()
        bot.wait_until_idle()
    with github.webhooks.hold_deliveries():
        repo.create_stack(*stack)
    installation.send_created_event()
    bot.wait_until_idle()
    assert [run.conclusion for run in stack[1].check_runs] == ["neutral", "failure"]


@pytest.mark.parametrize("prefix", ["release-", "r" * 230], ids=["short", "truncated in external_id"])
def test_a_retarget_missed_during_a_suspension_is_reviewed(bot, installation, repo, prefix):
    repo.commit(WEAK_CHANGE, f"{prefix}1")
    repo.commit({"NOTES.md": "Notes.\n"}, f"{prefix}10")
    pull = repo.open_pull_request(UNRELATED_CHANGE, base=f"{prefix}1")
    bot.wait_until_idle()
    installation.suspend()
    pull.retarget(f"{prefix}10")
    for send_event in (installation.unsuspend, installation.send_created_event):
        send_event()
        bot.wait_until_idle()
        assert [run.conclusion for run in pull.check_runs] == ["success", "failure"]


def test_the_old_conclusion_does_not_stand_while_a_new_base_is_reviewed(bot, github, repo):
    repo.commit(WEAK_CHANGE, "staging")
    pull = repo.open_pull_request(UNRELATED_CHANGE, base="staging")
    bot.wait_until_idle()
    statuses = []

    def record_status():
        time.sleep(1.5)  # less than the delay after which any review shows as in progress
        statuses.append(pull.check_runs[-1].status)

    github.faults.inject("/compare/", run_before_response(record_status))
    pull.retarget("main")
    bot.wait_until_idle()
    assert (statuses, [run.conclusion for run in pull.check_runs]) == (["in_progress"], ["success", "failure"])


def test_a_merge_group_fails_while_it_contains_a_failing_entry(bot, repo):
    pulls = [repo.open_pull_request(files, send_webhook=False) for files in (WEAK_CHANGE, UNRELATED_CHANGE)]
    failing_group, last_group = map(repo.enqueue, pulls)
    assert last_group.base_sha == failing_group.head_sha
    assert last_group.wait_for_check().conclusion == "failure"
    failing_group.dequeue()
    (rebuilt_group,) = repo.merge_queues["main"].groups
    assert rebuilt_group.wait_for_check().conclusion == "success"
