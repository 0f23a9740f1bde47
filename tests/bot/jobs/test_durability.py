"""An acknowledged job survives its process, and a missed event is recovered."""

import signal

from goesred_bot.sandbox import delay_response, run_before_response, wait_until
from tests.support.bot import Bot, run_until_blocked, send_signal
from tests.support.pull_files import BASE_FILES, UNRELATED_CHANGE, WEAK_CHANGE, build_cases_file, build_weak_case


def test_a_killed_server_resumes_its_own_jobs_at_once(isolated_github, isolated_repo, tmp_path):
    """The lease is longer than the test, so only the restart recovers the jobs. One has written its review."""
    with Bot(isolated_github, tmp_path, lease=600) as bot:
        pull = run_until_blocked(
            isolated_github, "POST .*/reviews", lambda: isolated_repo.open_pull_request(WEAK_CHANGE), after_write=True
        )
        pull.wait_for_check()
        bot.kill()
        bot.start()
        bot.wait_until_idle()
        unreviewed = run_until_blocked(
            isolated_github, "/compare/", lambda: isolated_repo.open_pull_request(UNRELATED_CHANGE)
        )
        wait_until(lambda: unreviewed.check_runs, "the check to start")
        bot.kill()
        bot.start()
        bot.wait_until_idle()
    assert ([run.conclusion for run in pull.check_runs], len(pull.comments)) == (["failure"], 1)
    assert [run.conclusion for run in unreviewed.check_runs] == ["success"]


def test_a_check_left_open_on_an_old_head_is_completed(isolated_github, isolated_repo, tmp_path):
    with Bot(isolated_github, tmp_path) as bot:
        pull = run_until_blocked(isolated_github, "/compare/", lambda: isolated_repo.open_pull_request(WEAK_CHANGE))
        (run,) = wait_until(lambda: pull.check_runs, "the check to start")
        bot.kill()
        pull.push(UNRELATED_CHANGE)
        bot.start()
        assert pull.wait_for_check().conclusion == "failure"
        bot.wait_until_idle()
    assert run.conclusion == "cancelled"


def test_sigterm_finishes_fast_jobs_and_requeues_the_rest(isolated_github, isolated_repo, tmp_path):
    with Bot(isolated_github, tmp_path, drain_timeout=6) as bot:
        isolated_repo.open_pull_request(build_cases_file()).wait_for_check()
        blocked_pull = run_until_blocked(
            isolated_github, "/compare/", lambda: isolated_repo.open_pull_request(WEAK_CHANGE)
        )
        fault = isolated_github.faults.inject("/compare/", delay_response(1))
        fast_pull = isolated_repo.open_pull_request(UNRELATED_CHANGE)
        wait_until(lambda: fault.trigger_count, "the second job to start")
        assert bot.terminate() == 0
        assert [run.conclusion for run in fast_pull.check_runs] == ["success"]
        assert not any(run.conclusion for run in blocked_pull.check_runs)
        assert not [line for line in bot.output.splitlines() if '"level": "info"' not in line]
        bot.start()
        assert blocked_pull.wait_for_check().conclusion == "failure"


def test_an_analysis_process_that_exits_or_hangs_is_replaced(isolated_github, isolated_repo, tmp_path):
    with Bot(isolated_github, tmp_path, job_timeout=5, analysis_processes=2) as bot:
        for number, signal_number in enumerate((signal.SIGKILL, signal.SIGSTOP)):

            def signal_processes(signal_number=signal_number):
                for pid in bot.list_analysis_pids():
                    send_signal(pid, signal_number)

            isolated_repo.open_pull_request(UNRELATED_CHANGE).wait_for_check()
            isolated_github.faults.inject("/graphql|/git/blobs/", run_before_response(signal_processes))
            run = isolated_repo.open_pull_request(build_cases_file(build_weak_case(f"topic {number}"))).wait_for_check()
            assert "blocked by 1 new error" in run.summary
        reasons = {line["reason"] for line in bot.get_log_events("attempt failed")}
    assert reasons == {"the analysis process exited unexpectedly", "exceeded GOESRED_JOB_TIMEOUT"}


def test_deliveries_missed_during_downtime_are_redelivered(isolated_github, isolated_repo, tmp_path):
    isolated_github.options.page_size = 2
    pulls = [
        isolated_repo.open_pull_request(build_cases_file(build_weak_case(f"topic {number}"))) for number in range(3)
    ]
    with Bot(isolated_github, tmp_path) as bot:
        assert [pull.wait_for_check().conclusion for pull in pulls] == ["failure"] * 3
        bot.wait_until_idle()
        bot.kill()
        bot.start()
        bot.wait_until_idle()
    assert [len(pull.comments) for pull in pulls] == [1, 1, 1]
    assert sum(delivery.redelivery for delivery in isolated_github.webhooks.deliveries) == 3


def test_pull_requests_open_before_the_installation_get_a_check_and_no_comment(bot, installation, repo):
    old, closed = (
        repo.open_pull_request(WEAK_CHANGE, send_webhook=False),
        repo.open_pull_request(UNRELATED_CHANGE, send_webhook=False),
    )
    closed.state = "closed"
    installation.send_created_event()
    bot.wait_until_idle()
    assert ([(run.conclusion, len(run.annotations)) for run in old.check_runs], old.comments) == ([("failure", 1)], [])
    assert closed.check_runs == []

    added = installation.create_repository("added", BASE_FILES)
    pull = added.open_pull_request(UNRELATED_CHANGE, send_webhook=False)
    installation.send_repository_added_event(added)
    bot.wait_until_idle()
    assert (len(old.check_runs), len(pull.check_runs)) == (1, 1)


def test_the_sweep_adds_missing_checks_within_its_budget(isolated_github, isolated_repo, tmp_path):
    pulls = [isolated_repo.open_pull_request({"README.md": f"{number}\n"}, send_webhook=False) for number in range(5)]
    with Bot(isolated_github, tmp_path, sweep_interval=2) as bot:
        assert [pull.wait_for_check().conclusion for pull in pulls] == ["success"] * 5
        assert len(bot.get_log_events("sweep paused")) >= 2
    assert [len(pull.check_runs) for pull in pulls] == [1] * 5


def test_each_scan_requests_one_redelivery_while_the_server_is_unreachable(isolated_github, isolated_repo, tmp_path):
    with Bot(isolated_github, tmp_path, sweep_interval=1) as bot:
        wait_until(lambda: bot.get_log_events("job done"), "the scan at startup")
        isolated_github.webhooks.set_target_urls()
        with isolated_github.webhooks.hold_deliveries() as deliveries:
            pulls = [isolated_repo.open_pull_request({"README.md": f"{number}\n"}) for number in range(4)]
        for delivery in deliveries * 2:
            isolated_github.webhooks.send_delivery(delivery)
        attempts = isolated_github.webhooks.deliveries
        wait_until(
            lambda: {d.guid for d in attempts[-3:]} == {deliveries[0].guid}, "three scans that request one delivery"
        )
        isolated_github.webhooks.set_target_urls(bot.url + "/webhook")
        wait_until(
            lambda: sum(d.succeeded for d in isolated_github.webhooks.deliveries) >= len(pulls), "every delivery"
        )
