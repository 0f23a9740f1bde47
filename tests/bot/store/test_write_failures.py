"""A database that rejects writes is reported, and the server recovers without a restart."""

import sqlite3
import subprocess
import threading
from contextlib import closing
from functools import partial

import pytest

from goesred_bot.sandbox import run_before_response, wait_until
from tests.support.bot import COMMAND, Bot, build_environment
from tests.support.postgres import set_read_only
from tests.support.pull_files import UNRELATED_CHANGE, WEAK_CHANGE


@pytest.mark.parametrize(("database", "expected_cause"), [("sqlite", "free space"), ("postgres", "is read-only")])
def test_the_server_recovers_when_writes_succeed_again(
    request, isolated_github, isolated_repo, tmp_path, database, expected_cause
):
    """Writes start to fail during a job, so its end cannot be recorded."""
    url = request.getfixturevalue("postgres").url if database == "postgres" else ""
    with Bot(isolated_github, tmp_path, database_url=url, lease=6) as bot:
        set_writes_failing = partial(set_read_only, url) if url else bot.set_disk_full
        isolated_repo.open_pull_request({"README.md": "Fills the caches.\n"})
        bot.wait_until_idle()
        has_failed = threading.Event()
        fault = run_before_response(lambda: (set_writes_failing(True), has_failed.set()))
        isolated_github.faults.inject("POST .*/check-runs", fault)
        first_pull = isolated_repo.open_pull_request(UNRELATED_CHANGE)
        assert has_failed.wait(60)
        # The job may finish, or be deferred by a write of its own. Neither can be stored, so it stays `running`.
        event = wait_until(lambda: bot.get_log_events("background task failed"), "a failed heartbeat")[0]
        wait_until(lambda: bot.get("/readyz").status_code == 503, "unreadiness")
        assert [bot.get(path).status_code for path in ("/healthz", "/readyz", "/")] == [200, 503, 503]
        assert bot.get_metric("goesred_database_up") == 0
        assert bot.get_metric("goesred_queue_jobs", state="running") == 1
        assert expected_cause in event["reason"]
        second_pull = isolated_repo.open_pull_request(WEAK_CHANGE)
        delivery = isolated_github.webhooks.deliveries[-1]
        assert wait_until(lambda: delivery.status, "a response") == 503

        set_writes_failing(False)
        wait_until(lambda: bot.get("/readyz").status_code == 200, "readiness")
        isolated_github.webhooks.send_delivery(delivery)
        bot.wait_until_idle()
    conclusions = [[run.conclusion for run in pull.check_runs] for pull in (first_pull, second_pull)]
    assert (conclusions, len(second_pull.comments)) == ([["success"], ["failure"]], 1)


@pytest.mark.parametrize(
    ("offset", "data", "expected"),
    [
        pytest.param(0, b"not SQLite", "is corrupt: restore a backup, or delete it", id="header"),
        pytest.param(4096, b"\xff" * 4096, "is corrupt: restore a backup, or delete it", id="page"),
        # SQLite opens a file with a later write version as read-only. Unlike a file mode, this also binds root.
        pytest.param(18, b"\x03", "cannot be opened for writing: give this user write access", id="read-only"),
    ],
)
def test_an_unusable_sqlite_file_is_named_with_its_fix(shared_bot, tmp_path, offset, data, expected):
    path = tmp_path / "jobs.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE other (value); INSERT INTO other VALUES (1)")
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)
    environment = build_environment(shared_bot.github.get_environment() | {"GOESRED_DATA_DIR": str(tmp_path)})
    command = [*COMMAND, "serve", "--port", "0"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert f"{path} {expected}" in result.stderr
