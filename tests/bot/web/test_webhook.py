import hmac
import socket

import pytest

from tests.support.bot import HTTP
from tests.support.pull_files import WEAK_CHANGE


def post_webhook(bot, body, event="pull_request", **headers):
    signature = "sha256=" + hmac.digest(bot.github.app.webhook_secret.encode(), body, "sha256").hex()
    headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": "one", "X-Hub-Signature-256": signature} | headers
    return HTTP.post(bot.url + "/webhook", content=body, headers={k: v for k, v in headers.items() if v})


@pytest.mark.parametrize(
    ("signature", "reason"), [("", "missing"), ("sha256=" + "0" * 64, "not match"), ("sha256=é".encode(), "not match")]
)
def test_a_bad_signature_is_rejected(bot, signature, reason):
    response = post_webhook(bot, b"{}", **{"X-Hub-Signature-256": signature})
    assert response.status_code == 401
    assert reason in response.json()["error"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (b"{", "not JSON"),
        (b"\xff", "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"payload=", "not JSON"),
        (b"[]", "not a pull_request payload"),
        (b'{"action": "opened"}', "lacks 'installation'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_body_is_rejected_with_its_reason(bot, body, reason):
    response = post_webhook(bot, body)
    assert response.status_code == 400
    assert reason in response.json()["error"]


def test_an_oversized_body_is_rejected_before_it_is_read(bot):
    with socket.create_connection(("127.0.0.1", bot.port), timeout=30) as connection:
        connection.sendall(b"POST /webhook HTTP/1.1\r\nHost: bot\r\nContent-Length: 30000000\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_an_oversized_chunked_body_is_rejected(bot):
    response = HTTP.post(
        bot.url + "/webhook", content=iter([b" " * (1 << 20)] * 26), headers={"X-Hub-Signature-256": "x"}
    )
    assert response.status_code == 413
    assert "25 MB" in response.json()["error"]


@pytest.mark.parametrize(
    ("event", "body"), [("ping", b'{"zen": ""}'), ("pull_request", b'{"action": "labeled"}'), ("new", b"{}")]
)
def test_other_events_are_acknowledged_and_ignored(bot, github, event, body):
    response = post_webhook(bot, body, event)
    assert (response.status_code, response.json(), github.requests) == (200, {"status": "ignored"}, [])


def test_a_form_encoded_delivery_is_accepted(github, repo):
    github.options.form_webhooks = True
    assert repo.open_pull_request(WEAK_CHANGE).wait_for_check().conclusion == "failure"
    assert github.webhooks.deliveries[-1].status == 202
