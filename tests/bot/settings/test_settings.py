import socket
import stat
import subprocess

import pytest

from goesred_bot.sandbox import wait_until
from goesred_bot.settings.credentials import CREDENTIALS_FILE_NAME, Credentials, write_credentials_file
from tests.support.bot import COMMAND, Bot, build_environment
from tests.support.pull_files import WEAK_CHANGE

SECRET = "hunter2"


def get_startup_error(settings, *arguments):
    result = subprocess.run(
        [*COMMAND, "serve", "--port", "0", *arguments],
        env=build_environment(settings),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1), result.stderr
    assert SECRET not in result.stderr
    return result.stderr


@pytest.fixture
def settings(shared_bot, tmp_path):
    return shared_bot.github.get_environment() | {"GOESRED_DATA_DIR": str(tmp_path)}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("GOESRED_APP_ID", ""),
        ("GOESRED_APP_ID", SECRET),
        ("GOESRED_PRIVATE_KEY", ""),
        ("GOESRED_PRIVATE_KEY", SECRET),
        ("GOESRED_PRIVATE_KEY_PATH", SECRET),
        ("GOESRED_WEBHOOK_SECRET", ""),
        ("GOESRED_GITHUB_API_URL", SECRET),
        ("GOESRED_GITHUB_API_URL", f"http://127.0.0.1:{SECRET}"),
        ("GOESRED_DATABASE_URL", f"mysql://bot:{SECRET}@127.0.0.1/jobs"),
        ("GOESRED_DATABASE_URL", f"postgresql://127.0.0.1:{SECRET}/jobs"),
        ("GOESRED_DATA_DIR", __file__),
        ("GOESRED_DATA_DIR", f"{__file__}/{SECRET}"),
        ("SSL_CERT_FILE", SECRET),
        ("SSL_CERT_FILE", __file__),
        ("GOESRED_JOB_TIMEOUT", SECRET),
        ("GOESRED_ANALYSIS_PROCESSES", "0"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_bad_setting_is_named_in_one_line_without_its_value(settings, name, value):
    assert name in get_startup_error(settings | {name: value})


def test_a_missing_key_file_is_reported(settings):
    settings |= {"GOESRED_PRIVATE_KEY": "", "GOESRED_PRIVATE_KEY_PATH": SECRET}
    assert "GOESRED_PRIVATE_KEY_PATH cannot be read" in get_startup_error(settings)


def test_an_unreachable_database_is_reported(settings):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"postgresql://bot:{SECRET}@127.0.0.1:{unused.getsockname()[1]}/jobs"
        assert "connection refused" in get_startup_error(settings | {"GOESRED_DATABASE_URL": url})


def test_a_port_in_use_is_reported(settings):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert "already in use" in get_startup_error(settings, "--port", str(listener.getsockname()[1]))


@pytest.mark.parametrize(("content", "reason"), [(SECRET, "corrupt"), ('{"version": 99}', "later release")])
def test_an_unusable_credentials_file_is_reported(settings, tmp_path, content, reason):
    (tmp_path / CREDENTIALS_FILE_NAME).write_text(content)
    assert reason in get_startup_error(settings)


def test_credentials_are_loaded_without_a_restart(isolated_github, isolated_repo, tmp_path):
    """On a GitHub Enterprise Server URL, which only the file contains."""
    app = isolated_github.app
    with Bot(isolated_github, tmp_path, credentials={}) as bot:
        assert bot.get("/readyz").json() == {"status": "ok", "configured": False}
        pull = isolated_repo.open_pull_request(WEAK_CHANGE)
        assert wait_until(lambda: isolated_github.webhooks.deliveries[0].status, "a response") == 503
        write_credentials_file(
            tmp_path, Credentials(str(app.id), app.pem, app.webhook_secret, isolated_github.ghes_api_url)
        )
        assert pull.wait_for_check().conclusion == "failure"
    assert stat.S_IMODE((tmp_path / CREDENTIALS_FILE_NAME).stat().st_mode) == 0o600
    assert [call.status for call in isolated_github.requests if call.route == "/graphql"][:1] == [200]
