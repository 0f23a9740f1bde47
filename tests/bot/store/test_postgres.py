"""Several processes on one PostgreSQL."""

import math

from goesred_bot.sandbox import delay_response, wait_until
from tests.support.bot import Bot
from tests.support.postgres import PASSWORD
from tests.support.pull_files import UNRELATED_CHANGE, WEAK_CHANGE, build_cases_file, build_weak_case


def test_a_worker_shares_the_queue_and_takes_over_from_a_dead_server(
    isolated_github, isolated_repo, postgres, tmp_path
):
    settings = {"database_url": postgres.url, "lease": 3}
    with Bot(isolated_github, tmp_path / "server", **settings) as server:
        orphaned_pull = isolated_repo.open_pull_request(WEAK_CHANGE, send_webhook=False)
        pattern = f"/compare/.*{orphaned_pull.head_sha}"  # blocked for every retry too, however slow the machine is
        fault = isolated_github.faults.inject(pattern, delay_response(600), times=math.inf)
        orphaned_pull.mark_ready()
        wait_until(lambda: fault.trigger_count, "the server's job to block")
        with Bot(isolated_github, tmp_path / "worker", "worker", **settings) as worker:
            isolated_github.faults.latency = 0.2
            pulls = [
                isolated_repo.open_pull_request(build_cases_file(build_weak_case(f"topic {number}")))
                for number in range(18)
            ]
            assert {pull.wait_for_check().conclusion for pull in pulls} == {"failure"}
            assert worker.get_metric("goesred_checks_total") > 0
            assert server.get_metric("goesred_checks_total") > 0
            assert worker.get("/webhook").status_code == 404

            server.kill()
            isolated_github.faults.clear()
            worker.wait_until_idle()
            assert worker.get_log_events("process lost")[0]["jobs_recovered"] >= 1
    assert [run.conclusion for run in orphaned_pull.check_runs] == ["failure"]
    assert {len(pull.comments) for pull in [orphaned_pull, *pulls]} == {1}


def test_the_webhook_returns_503_while_the_database_is_down(isolated_github, isolated_repo, postgres, tmp_path):
    with Bot(isolated_github, tmp_path, database_url=postgres.url) as bot:
        bot.wait_until_idle()
        postgres.stop()
        pull = isolated_repo.open_pull_request(UNRELATED_CHANGE)
        isolated_github.webhooks.wait_for_responses()
        assert isolated_github.webhooks.deliveries[0].status == 503
        assert [bot.get(probe).status_code for probe in ("/healthz", "/readyz")] == [200, 503]
        assert bot.get_metric("goesred_database_up") == 0

        postgres.start()
        assert bot.get("/readyz").status_code == 200
        isolated_github.webhooks.send_delivery(isolated_github.webhooks.deliveries[0])
        assert pull.wait_for_check().conclusion == "success"
        assert PASSWORD not in bot.output
