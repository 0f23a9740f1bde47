"""A busy repository leaves job slots, analysis processes, connections and quota to the others."""

import math
import time

import pytest

from goesred_bot.sandbox import delay_response, wait_until
from tests.support.bot import Bot
from tests.support.pull_files import BASE_FILES, UNRELATED_CHANGE, WEAK_CHANGE, build_cases_file, build_weak_case


@pytest.mark.parametrize("is_same_installation", [True, False])
def test_a_blocked_repository_delays_no_other(isolated_github, isolated_repo, tmp_path, is_same_installation):
    """Its jobs block inside their analyses, and there are more of them than job slots."""

    async def block_blob_reads(request, call_next):
        is_busy = "/shop/" in request.path or (request.body or {}).get("variables", {}).get("name") == "shop"
        return await (delay_response(600)(request, call_next) if is_busy else call_next())

    isolated_github.faults.inject("/graphql|/git/blobs/", block_blob_reads, times=math.inf)
    installation = isolated_repo.installation if is_same_installation else isolated_github.install_app("other")
    other_repo = installation.create_repository("other", BASE_FILES)
    with Bot(isolated_github, tmp_path, analysis_processes=2) as bot:
        pulls = [isolated_repo.open_pull_request(build_cases_file(build_weak_case(f"t{n}"))) for n in range(50)]
        isolated_github.webhooks.wait_for_responses()
        assert other_repo.open_pull_request(WEAK_CHANGE).wait_for_check().conclusion == "failure"
        assert bot.get_metric("goesred_queue_jobs", state="waiting") >= 30
        assert bot.get_metric("goesred_queue_age_seconds") > 0
    assert not any(run.conclusion for pull in pulls for run in pull.check_runs)


def test_blocked_requests_of_one_repository_leave_connections_for_another(isolated_github, isolated_repo, tmp_path):
    fault = isolated_github.faults.inject("GET /repos/acme/shop/", delay_response(600), times=math.inf)
    other_repo = isolated_repo.installation.create_repository("other", BASE_FILES)
    with Bot(isolated_github, tmp_path):
        for number in range(10):
            isolated_repo.open_pull_request({"README.md": f"{number}\n"})
        wait_until(lambda: fault.trigger_count >= 8, "the requests to block")
        assert other_repo.open_pull_request(UNRELATED_CHANGE).wait_for_check().conclusion == "success"
        assert fault.trigger_count == 8, "none of them has timed out yet"


def test_a_heavy_user_leaves_the_end_of_the_quota_to_other_repositories(isolated_github, isolated_repo, tmp_path):
    isolated_github.options.requests_per_hour = 200
    installation = isolated_repo.installation
    other_repo = installation.create_repository("other", BASE_FILES)
    with Bot(isolated_github, tmp_path) as bot:
        isolated_repo.open_pull_request(WEAK_CHANGE)
        bot.wait_until_idle()
        installation.quota.used["core"], installation.quota.reset_time = 165, time.time() + 3600
        passing_pull = isolated_repo.open_pull_request(UNRELATED_CHANGE)
        passing_pull.wait_for_check()
        deferred_pull = isolated_repo.open_pull_request({"README.md": "Later.\n"})
        wait_until(lambda: bot.get_log_events("job deferred"), "the heavy user's job to be deferred")
        assert other_repo.open_pull_request(WEAK_CHANGE).wait_for_check().conclusion == "failure"
        isolated_repo.commit(WEAK_CHANGE, "staging")
        passing_pull.retarget("staging")
        wait_until(lambda: passing_pull.check_runs[-1].status == "in_progress", "the old conclusion to be withdrawn")
    assert deferred_pull.check_runs == []
