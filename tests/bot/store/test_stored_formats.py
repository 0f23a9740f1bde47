"""Version 1 of each stored format still opens. Never regenerate the samples: add new ones beside them."""

import json
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from goesred_bot.plan.marker import parse_markers
from goesred_bot.sandbox import wait_until
from goesred_bot.settings.credentials import CREDENTIALS_FILE_NAME
from tests.support.bot import Bot
from tests.support.pull_files import UNRELATED_CHANGE, WEAK_CHANGE

SAMPLES = Path(__file__).parent / "samples"


def render_sample(name, values):
    text = (SAMPLES / name).read_text()
    for placeholder, value in values.items():
        text = text.replace(f"<{placeholder}>", json.dumps(str(value))[1:-1])
    return text


def render_job_database(pull):
    ids = {"installation": pull.repository.installation.id, "repository": pull.repository.id}
    return render_sample("jobs-v1.sql", ids | {"head": pull.head_sha, "base": pull.base_sha})


def write_sample_credentials(github, data_directory):
    app = github.app
    values = {"app id": app.id, "private key": app.pem, "webhook secret": app.webhook_secret, "api url": github.url}
    (data_directory / CREDENTIALS_FILE_NAME).write_text(render_sample("credentials-v1.json", values))


def test_credentials_and_a_job_that_was_running_during_an_upgrade(isolated_github, isolated_repo, tmp_path):
    """The database also contains the dead process's locks, and a finished job that is old enough to prune."""
    pull = isolated_repo.open_pull_request(WEAK_CHANGE, send_webhook=False)
    write_sample_credentials(isolated_github, tmp_path)
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
        database.executescript(render_job_database(pull))

        def has_old_job():
            return database.execute("SELECT 1 FROM workflow_status WHERE workflow_uuid = 'finished:0'").fetchall()

        assert has_old_job()
        with Bot(isolated_github, tmp_path, credentials={}, lease=2):
            assert pull.wait_for_check().conclusion == "failure"
            wait_until(lambda: not has_old_job(), "the old job to be pruned")


def test_a_check_runs_external_id(github, repo):
    failing = repo.open_pull_request(UNRELATED_CHANGE, send_webhook=False)
    external_id = f"v1 {failing.number} failure 5feceb66ffc8 {failing.base_sha} 2020-01-01T00:00:00Z main"
    run = repo.add_check_run(failing.head_sha, conclusion="failure", external_id=external_id)
    assert repo.open_pull_request(head=failing.head_sha).wait_for_check(after=run).conclusion == "failure"


def test_a_server_on_a_version_1_data_directory_resumes_its_jobs_and_repeats_no_comment(isolated_github, tmp_path):
    """The samples are the database of a killed server and what it had posted.

    For pull request 1, it had commented and was reviewing a second push. For 2, it had sent its review but had no
    response yet. For 3, its job was delayed by a rate limit.
    """
    state = json.loads((SAMPLES / "upgrade-v1.json").read_text())
    repo = isolated_github.install_app("acme").create_repository("shop", state["base_files"])
    values, pulls = {"base": repo.branches["main"]}, []
    with isolated_github.webhooks.hold_deliveries():
        for first_push, *later_pushes in (record["pushes"] for record in state["pulls"]):
            pulls.append(pull := repo.open_pull_request(first_push))
            heads = [pull.head_sha, *map(pull.push, later_pushes)]
            values |= {f"head {pull.number}.{index}": sha for index, sha in enumerate(heads)}
    state = json.loads(render_sample("upgrade-v1.json", values))
    for pull, record in zip(pulls, state["pulls"], strict=True):
        for run in record["check_runs"]:
            repo.add_check_run(**{name: value for name, value in run.items() if value})
        for comment in record["comments"]:
            pull.add_review_comment(**comment, author=isolated_github.app.login)
    old_comments = [list(pull.comments) for pull in pulls]
    assert list(map(len, old_comments)) == [6, 1, 0]

    (lock_file := tmp_path / "process-0.lock").write_text("0" * 32)
    values |= {"process": f"{'0' * 32}-{lock_file.stat().st_ino}"}
    values |= {"installation": repo.installation.id, "repository": repo.id}
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
        database.executescript(render_sample("upgrade-v1.sql", values))
    write_sample_credentials(isolated_github, tmp_path)
    with Bot(isolated_github, tmp_path, credentials={}, lease=600) as bot:
        bot.wait_until_idle()

    assert [{run.conclusion for run in pull.check_runs} for pull in pulls] == [{"failure"}] * 3
    assert (len(pulls[0].check_runs), len(pulls[2].comments)) == (1, 1)
    for pull, comments in zip(pulls, old_comments, strict=True):
        markers = [parse_markers(comment.body)[0] for comment in pull.comments]
        assert {marker.state for marker in markers} == {"open"}
        assert not {m.rule for m in markers[: len(comments)]} & {m.rule for m in markers[len(comments) :]}


def test_an_unfinished_version_1_check_run_is_not_a_verdict(bot, github, installation, repo):
    pull = repo.open_pull_request(UNRELATED_CHANGE, send_webhook=False)
    external_id = f"v1 {pull.number} failure 5feceb66ffc8 {pull.base_sha} 2020-01-01T00:00:00Z main"
    title = "Blocked: the review could not finish"
    run = repo.add_check_run(pull.head_sha, conclusion="failure", title=title, external_id=external_id)
    installation.send_created_event()
    assert pull.wait_for_check(after=run).conclusion == "success"


def test_an_earlier_release_can_parse_a_new_external_id(repo):
    run = repo.open_pull_request(UNRELATED_CHANGE).wait_for_check()
    assert re.fullmatch(r"v1 (\d+) (success|neutral|failure|none) (\w+) (\w+) (\S+) (.*)", run.external_id)


def test_a_job_of_a_later_release_is_requeued_with_all_its_fields(isolated_github, isolated_repo, tmp_path):
    """Its kind is unknown, and it has extra fields both at the top level and in its pull request."""
    pull = isolated_repo.open_pull_request(WEAK_CHANGE, send_webhook=False)
    sql = render_job_database(pull).replace('"kind":"review"', '"kind":"later","extra":[1]')
    sql = sql.replace('"open":true', '"open":true,"extra":2').replace(':1750000000,"key"', f':{time.time()},"key"')
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
        database.executescript(sql)
        with Bot(isolated_github, tmp_path, lease=2) as bot:
            wait_until(lambda: bot.get_log_events("job deferred"), "the job to be requeued")
        inputs = dict(database.execute("SELECT workflow_uuid, inputs FROM workflow_input"))
    original, requeued = (json.loads(inputs[f"running:{attempt}"])["positionalArgs"][0] for attempt in (0, 1))
    assert requeued.pop("pull").items() >= original.pop("pull").items()
    assert requeued.items() >= (original | {"attempt": 1}).items()
    assert pull.check_runs == []
