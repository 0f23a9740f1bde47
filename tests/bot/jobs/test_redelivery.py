"""The delivery scan is bounded, resumes from its cursor, and delays nothing else."""

import math
from itertools import pairwise

from goesred_bot.sandbox import return_bad_gateway, wait_until
from tests.support.bot import Bot
from tests.support.pull_files import UNRELATED_CHANGE, WEAK_CHANGE


def list_scan_requests(github):
    return [request for request in github.requests if request.route == "/app/hook/deliveries"]


def test_a_long_list_is_scanned_in_bounded_steps_across_restarts(isolated_github, isolated_repo, tmp_path):
    pull = isolated_repo.open_pull_request(WEAK_CHANGE)
    isolated_github.webhooks.wait_for_responses()
    isolated_github.webhooks.deliveries[0].delivery_time -= 7200
    isolated_github.webhooks.add_past_deliveries(6000, age_seconds=3600)
    with Bot(isolated_github, tmp_path) as bot:
        bot.wait_until_idle()
        assert (len(list_scan_requests(isolated_github)), pull.check_runs) == (40, [])
        bot.kill()
        bot.start()
        assert pull.wait_for_check().conclusion == "failure"
    assert len(list_scan_requests(isolated_github)) == 62  # 61 pages, and the first one again


def test_redeliveries_are_paced(isolated_github, isolated_repo, tmp_path):
    pulls = [isolated_repo.open_pull_request({"README.md": f"{number}\n"}) for number in range(4)]
    with Bot(isolated_github, tmp_path):
        assert {pull.wait_for_check().conclusion for pull in pulls} == {"success"}
    start_times = [request.start_time for request in isolated_github.requests if request.path.endswith("/attempts")]
    assert len(start_times) == 4
    assert min(later - earlier for earlier, later in pairwise(start_times)) >= 1 / 3


def test_a_rate_limit_on_deliveries_does_not_stop_token_requests(isolated_github, isolated_repo, tmp_path):
    isolated_github.options.delivery_requests_per_hour = 0
    with Bot(isolated_github, tmp_path) as bot:
        assert wait_until(lambda: bot.get_log_events("job deferred"), "the rate limit")[0]["again_in"] > 3000
        assert isolated_repo.open_pull_request(UNRELATED_CHANGE).wait_for_check().conclusion == "success"
    assert len(list_scan_requests(isolated_github)) == 1


def test_a_failing_scan_does_not_stop_the_sweep(isolated_github, isolated_repo, tmp_path):
    isolated_github.faults.inject("/app/hook/deliveries", return_bad_gateway(), times=math.inf)
    pull = isolated_repo.open_pull_request(UNRELATED_CHANGE, send_webhook=False)
    with Bot(isolated_github, tmp_path, sweep_interval=2):
        assert pull.wait_for_check().conclusion == "success"
