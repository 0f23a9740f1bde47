"""From a pull request to its check and comments."""

import pytest

from goesred_bot.sandbox import delay_response, return_error, run_before_response
from tests.support.pull_files import (
    CASES_PATH,
    FIXED_CHANGE,
    POLICY_PATH,
    UNRELATED_CHANGE,
    WEAK_CHANGE,
    build_cases_file,
    build_weak_case,
)


def test_a_weak_case_is_blocked_and_its_fix_passes(bot, repo):
    pull = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    (run,), (comment,) = pull.check_runs, pull.comments
    assert (run.name, run.conclusion, run.annotations) == ("goesred", "failure", [])
    assert comment.path == CASES_PATH
    assert "```suggestion" in comment.body

    head = pull.push(FIXED_CHANGE)
    bot.wait_until_idle()
    assert [run.conclusion for run in pull.check_runs] == ["success"]
    assert f"Fixed in `{head[:7]}`" in comment.body
    assert len(pull.reviews) == 1


def test_a_later_push_repeats_no_comment(bot, repo):
    pull = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    pull.push(UNRELATED_CHANGE)
    bot.wait_until_idle()
    assert pull.check_runs[-1].conclusion == "failure"
    assert (len(pull.reviews), len(pull.comments), pull.comments[0].edit_count) == (1, 1, 0)


def test_a_copy_of_the_apps_comment_by_another_user_is_ignored(bot, repo):
    first = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    second = repo.open_pull_request(WEAK_CHANGE | UNRELATED_CHANGE, send_webhook=False)
    copy = second.add_review_comment(CASES_PATH, 9, first.comments[0].body)
    second.mark_ready()
    bot.wait_until_idle()
    assert len(second.comments) == 2
    assert copy.edit_count == 0


@pytest.mark.parametrize("kind", [{"draft": True}, {"fork": True}, {"author": "renovate[bot]"}], ids=str)
def test_every_kind_of_pull_request_is_reviewed(github, repo, kind):
    github.options.null_fork_repository = github.options.null_pull_author = "fork" in kind
    assert repo.open_pull_request(WEAK_CHANGE, **kind).wait_for_check().conclusion == "failure"


def test_a_repository_without_suites_passes(installation):
    pull = installation.create_repository("plain", {"README.md": "Hello.\n"}).open_pull_request(UNRELATED_CHANGE)
    assert pull.wait_for_check().conclusion == "success"


def test_base_branch_changes_are_not_attributed_to_the_pull_request(repo):
    old = repo.commit(WEAK_CHANGE)
    repo.commit(FIXED_CHANGE)
    assert repo.open_pull_request(UNRELATED_CHANGE, head=old).wait_for_check().conclusion == "success"


def test_a_new_base_is_reviewed_and_a_new_title_is_not(bot, repo):
    repo.commit(WEAK_CHANGE, "staging")
    pull = repo.open_pull_request(UNRELATED_CHANGE, base="staging")
    bot.wait_until_idle()
    pull.edit_title("Another title")
    bot.wait_until_idle()
    pull.retarget("main")
    bot.wait_until_idle()
    assert [run.conclusion for run in pull.check_runs] == ["success", "failure"]


def test_a_late_delivery_does_not_restore_the_old_base(bot, github, repo):
    repo.commit(WEAK_CHANGE, "staging")
    with github.webhooks.hold_deliveries() as deliveries:
        pull = repo.open_pull_request(UNRELATED_CHANGE, base="staging")
        pull.retarget("main")
    for delivery in reversed(deliveries):
        github.webhooks.send_delivery(delivery)
        bot.wait_until_idle()
    assert {run.conclusion for run in pull.check_runs} == {"failure"}


def test_a_repeated_delivery_changes_nothing(bot, github, repo):
    pull = repo.open_pull_request(WEAK_CHANGE)
    delivery = github.webhooks.deliveries[-1]
    github.webhooks.send_delivery(delivery)
    bot.wait_until_idle()
    github.webhooks.send_delivery(delivery)
    bot.wait_until_idle()
    assert (len(pull.check_runs), len(pull.comments)) == (1, 1)


def test_a_merge_group_gets_a_check_that_can_be_run_again(bot, repo):
    pull = repo.open_pull_request(WEAK_CHANGE, send_webhook=False)
    group = repo.enqueue(pull)
    run = group.wait_for_check()
    assert (run.conclusion, len(run.annotations), pull.comments) == ("failure", 1, [])
    repo.commit({POLICY_PATH: "mode: comment\n"})
    repo.rerequest_check_run(run)
    assert group.wait_for_check(after=run).conclusion == "neutral"


@pytest.mark.parametrize("fork", [False, True])
def test_both_rerun_buttons_give_a_new_run(bot, repo, fork):
    pull = repo.open_pull_request(WEAK_CHANGE, fork=fork)
    bot.wait_until_idle()
    repo.rerequest_check_run(pull.check_runs[0])
    bot.wait_until_idle()
    repo.rerequest_check_suite(pull.head_sha)
    bot.wait_until_idle()
    assert [run.conclusion for run in pull.check_runs] == ["failure"] * 3
    assert len(pull.comments) == 1


def test_rerunning_a_suite_without_runs_finds_the_fork(repo):
    pull = repo.open_pull_request(WEAK_CHANGE, fork=True, send_webhook=False)
    repo.rerequest_check_suite(pull.head_sha)
    assert pull.wait_for_check().conclusion == "failure"


def test_the_apps_own_check_events_create_no_job(bot, github, repo):
    github.options.echo_check_events = True
    pull = repo.open_pull_request(UNRELATED_CHANGE)
    bot.wait_until_idle()
    github.webhooks.wait_for_responses()
    assert len(pull.check_runs) == 1
    assert (github.webhooks.deliveries[-1].event, github.webhooks.deliveries[-1].status) == ("check_suite", 200)


def test_a_burst_of_pushes_comments_only_on_the_last(bot, github, repo):
    with github.webhooks.hold_deliveries() as deliveries:
        pull = repo.open_pull_request(WEAK_CHANGE)
        for number in range(5):
            pull.push(build_cases_file(build_weak_case(f"topic {number}")))
    for delivery in reversed(deliveries):
        github.webhooks.send_delivery(delivery)
    bot.wait_until_idle()
    assert pull.check_runs[-1].conclusion == "failure"
    assert [review.commit_id for review in pull.reviews] == [pull.head_sha]


def test_a_push_during_the_review_prevents_comments_on_the_old_head(bot, github, repo):
    pull = repo.open_pull_request(WEAK_CHANGE, send_webhook=False)
    github.faults.inject("/graphql|/git/blobs/", run_before_response(lambda: pull.push(FIXED_CHANGE)))
    pull.mark_ready()
    bot.wait_until_idle()
    assert (pull.check_runs[-1].conclusion, pull.reviews) == ("success", [])


def test_a_stale_pull_request_read_loses_neither_check_nor_comment(bot, repo):
    pull = repo.open_pull_request(UNRELATED_CHANGE)
    bot.wait_until_idle()
    pull.push(WEAK_CHANGE, stale_reads=5)
    bot.wait_until_idle()
    assert (pull.check_runs[-1].conclusion, len(pull.comments)) == ("failure", 1)


def test_a_slow_review_shows_as_in_progress(bot, github, repo):
    github.faults.inject("/compare/", delay_response(4))
    pull = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    assert [call.body["status"] for call in github.requests if "/check-runs" in call.path and call.body] == [
        "in_progress",
        "completed",
    ]
    assert [run.conclusion for run in pull.check_runs] == ["failure"]


def test_a_rejected_review_falls_back_to_annotations(bot, github, repo):
    github.faults.inject("POST .*/reviews", return_error(422, "Unprocessable Entity", ["Line could not be resolved"]))
    pull = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    assert (pull.check_runs[-1].conclusion, len(pull.check_runs[-1].annotations), pull.comments) == ("failure", 1, [])


def test_the_apps_pending_review_is_deleted(bot, repo):
    pull = repo.open_pull_request(WEAK_CHANGE, send_webhook=False)
    pull.add_pending_review()
    pull.mark_ready()
    bot.wait_until_idle()
    assert [review.state for review in pull.reviews] == ["COMMENTED"]


class TestPolicy:
    def test_it_is_read_at_the_base_branchs_tip(self, repo):
        pull = repo.open_pull_request(WEAK_CHANGE, send_webhook=False)
        repo.commit({POLICY_PATH: "mode: comment\n"})
        pull.mark_ready()
        run = pull.wait_for_check()
        assert run.conclusion == "neutral"
        assert f"`{POLICY_PATH}` on `main`, sets `mode: comment`" in run.summary

    def test_a_pull_request_cannot_loosen_its_own(self, repo):
        assert (
            repo.open_pull_request(WEAK_CHANGE | {POLICY_PATH: "mode: observe\n"}).wait_for_check().conclusion
            == "failure"
        )
