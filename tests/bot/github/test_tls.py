"""GitHub Enterprise Server with a private certificate authority."""

import subprocess

import pytest

from goesred_bot.sandbox import Sandbox, wait_until
from tests.support.bot import COMMAND, Bot, build_environment
from tests.support.pull_files import BASE_FILES, WEAK_CHANGE
from tests.support.tls import create_private_ca


@pytest.fixture
def private_github(tmp_path):
    ca_path, certificate_path = create_private_ca(tmp_path)
    with Sandbox(certificate_path=certificate_path) as github:
        yield github, str(ca_path)


def test_ssl_cert_file_is_the_trust_store_of_both_http_clients(private_github, tmp_path):
    github, ca_path = private_github
    repo = github.install_app().create_repository("shop", BASE_FILES)
    with Bot(github, tmp_path / "data", credentials=github.get_environment() | {"SSL_CERT_FILE": ca_path}):
        assert "1 new error" in repo.open_pull_request(WEAK_CHANGE).wait_for_check().title


def test_an_untrusted_certificate_is_named_with_its_setting(private_github, tmp_path):
    github, _ = private_github
    with Bot(github, tmp_path / "data") as bot:
        reason = wait_until(lambda: bot.get_log_events("attempt failed"), "a failed request")[0]["reason"]
    doctor = subprocess.run([*COMMAND, "doctor"], env=build_environment(bot.settings), capture_output=True, text=True)
    for text in (reason, doctor.stdout):
        assert "certificate" in text
        assert "SSL_CERT_FILE" in text
