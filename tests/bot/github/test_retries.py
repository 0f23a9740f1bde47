"""Server errors, rejected tokens, redirects and rate limits."""

import math

import pytest

from goesred_bot.sandbox import (
    return_bad_gateway,
    return_error,
)
from tests.support.pull_files import (
    POLICY_PATH,
    UNRELATED_CHANGE,
    WEAK_CHANGE,
    build_case,
    build_cases_file,
)


def assert_reviewed_once(bot, pull):
    bot.wait_until_idle()
    assert ([run.conclusion for run in pull.check_runs], len(pull.comments)) == (["failure"], 1)


@pytest.mark.parametrize("pattern", ["access_tokens", "/compare/", "/graphql", "POST .*/reviews", "POST .*/check-runs"])
@pytest.mark.parametrize("after_write", [False, True])
def test_a_bad_gateway_causes_no_duplicate_or_lost_write(bot, github, repo, pattern, after_write):
    fault = github.faults.inject(pattern, return_bad_gateway(after_write=after_write))
    assert_reviewed_once(bot, repo.open_pull_request(WEAK_CHANGE))
    assert fault.trigger_count


@pytest.mark.parametrize("after_write", [False, True])
def test_annotations_are_appended_once(bot, github, repo, after_write):
    fault = github.faults.inject("PATCH .*/check-runs", return_bad_gateway(after_write=after_write))
    cases = (build_case(f"topic {number}", "regex", ".*") for number in range(123))  # with no fix to share a comment
    pull = repo.open_pull_request(build_cases_file(*cases))
    bot.wait_until_idle()
    (run,) = pull.check_runs
    assert (fault.trigger_count, len(pull.comments), len(run.annotations)) == (1, 3, 120)
    assert len({annotation["start_line"] for annotation in run.annotations}) == 120


@pytest.mark.parametrize("status", [401, 403])
def test_a_new_token_is_retried_and_not_replaced(bot, github, repo, status):
    github.options.fresh_token_failures, github.options.fresh_token_status = 8, status
    assert_reviewed_once(bot, repo.open_pull_request(WEAK_CHANGE))
    (token_request,) = [call for call in github.requests if call.path.endswith("access_tokens")]
    assert "statuses" not in token_request.body["permissions"]


def test_an_installation_without_the_merge_queue_permission_is_reviewed(bot, installation, repo):
    del installation.permissions["merge_queues"]
    assert_reviewed_once(bot, repo.open_pull_request(WEAK_CHANGE))


def test_a_revoked_token_is_replaced(bot, installation, repo):
    repo.open_pull_request(UNRELATED_CHANGE).wait_for_check()
    installation.revoke_tokens()
    assert_reviewed_once(bot, repo.open_pull_request(WEAK_CHANGE))


def test_a_fork_commit_may_arrive_after_its_webhook(bot, repo):
    assert_reviewed_once(bot, repo.open_pull_request(WEAK_CHANGE, fork=True, not_found_reads=3))


def test_a_renamed_repository_is_followed(bot, github, repo):
    with github.webhooks.hold_deliveries() as deliveries:
        pull = repo.open_pull_request(WEAK_CHANGE)
    repo.rename("store")
    github.webhooks.send_delivery(deliveries[0])
    assert_reviewed_once(bot, pull)
    assert {301, 307} <= {call.status for call in github.requests}


@pytest.mark.parametrize(
    ("policy", "conclusion"), [("", "failure"), ("on_error: neutral", "neutral"), ("mode: comment", "neutral")]
)
def test_a_review_that_cannot_finish_says_why_and_can_be_run_again(bot, github, repo, policy, conclusion):
    repo.commit({POLICY_PATH: policy})
    github.faults.inject("/git/trees/", return_error(451, "Repository access blocked"), times=math.inf)
    pull = repo.open_pull_request(UNRELATED_CHANGE)
    bot.wait_until_idle()
    (run,) = pull.check_runs
    assert run.conclusion == conclusion
    assert all(text in run.summary for text in ("could not finish", "451", "Re-run"))
    github.faults.clear()
    repo.rerequest_check_run(run)
    assert pull.wait_for_check(after=run).conclusion == "success"


def test_an_unreadable_policy_fails_the_check(github, repo):
    repo.commit({POLICY_PATH: "on_error: neutral"})
    github.faults.inject("/contents/", return_error(451, "Repository access blocked"), times=math.inf)
    assert repo.open_pull_request(UNRELATED_CHANGE).wait_for_check().conclusion == "failure"


def test_an_outage_is_reported_and_the_review_is_retried(github, repo):
    github.faults.inject("/git/trees/", return_bad_gateway(status=503), times=math.inf)
    pull = repo.open_pull_request(UNRELATED_CHANGE)
    run = pull.wait_for_check()
    assert (run.conclusion, len(pull.check_runs)) == ("failure", 1)
    assert "503" in run.summary
    github.faults.clear()
    assert pull.wait_for_check(after=run).conclusion == "success"


def test_a_job_of_a_deleted_installation_is_abandoned(bot, github, installation, repo):
    with github.webhooks.hold_deliveries() as deliveries:
        pull = repo.open_pull_request(WEAK_CHANGE)
    installation.uninstall()
    github.webhooks.send_delivery(deliveries[0])
    bot.wait_until_idle()
    assert pull.check_runs == []
    assert bot.get_log_events("job abandoned")[-1]["delivery"] == deliveries[0].guid
