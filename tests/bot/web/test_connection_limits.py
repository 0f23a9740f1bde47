"""Unauthenticated clients cannot occupy the server's connections or memory. All traffic goes to the test's server."""

import resource
import socket
import time
from contextlib import ExitStack, suppress

import psutil
import pytest

from tests.support.bot import Bot
from tests.support.pull_files import UNRELATED_CHANGE

HEADERS = b"POST /webhook HTTP/1.1\r\nHost: bot\r\nContent-Length: %d\r\nX-Hub-Signature-256: x\r\n\r\n"


@pytest.fixture
def open_connection():
    with ExitStack() as stack:
        yield lambda bot: stack.enter_context(socket.create_connection(("127.0.0.1", bot.port), timeout=30))


@pytest.fixture
def set_descriptor_limit():
    """Child processes inherit the limit."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    yield lambda limit: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard_limit))
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft_limit, hard_limit))


def read_until_closed(connection):
    with suppress(ConnectionError):
        while connection.recv(4096):
            pass


def test_an_incomplete_request_is_closed_at_its_deadline_even_if_it_trickles(bot, open_connection):
    probe = b"GET /healthz HTTP/1.1\r\nHost: bot\r\n\r\n"
    requests = [b"", b"GET /hea", HEADERS % 100, probe + b"GET /hea", HEADERS % 1000, probe]
    *connections, trickling, keep_alive = all_connections = [open_connection(bot) for _ in requests]
    for connection, data in zip(all_connections, requests, strict=True):
        connection.sendall(data)
    with pytest.raises(ConnectionError):
        for _ in range(40):
            trickling.sendall(b" ")
            time.sleep(0.5)
    for connection in connections:
        read_until_closed(connection)
    assert keep_alive.recv(4096).startswith(b"HTTP/1.1 200")
    keep_alive.sendall(probe)
    assert keep_alive.recv(4096).startswith(b"HTTP/1.1 200")


def test_oversized_headers_close_the_connection(bot, open_connection):
    connection = open_connection(bot)
    with suppress(ConnectionError):
        connection.sendall(b"GET / HTTP/1.1\r\nX-Padding: " + b"x" * (1 << 20))
    read_until_closed(connection)
    assert bot.get_metric("goesred_dropped_connections_total", limit="headers") == 1


def test_unfinished_bodies_occupy_bounded_memory(bot, repo, open_connection):
    process, body = psutil.Process(bot.process.pid), b" " * (24 << 20)
    initial_rss, peak_rss = process.memory_info().rss, 0
    for _ in range(30):
        with suppress(ConnectionError):
            open_connection(bot).sendall(HEADERS % (25 << 20) + body)
        peak_rss = max(peak_rss, process.memory_info().rss)
    assert repo.open_pull_request(UNRELATED_CHANGE).wait_for_check().conclusion == "success"
    assert peak_rss - initial_rss < 200 << 20
    assert bot.get_metric("goesred_dropped_connections_total", limit="memory") >= 20


def test_silent_connections_do_not_stop_webhooks(
    isolated_github, isolated_repo, tmp_path, open_connection, set_descriptor_limit
):
    set_descriptor_limit(1024)
    with Bot(isolated_github, tmp_path) as bot:
        set_descriptor_limit(2048)
        for _ in range(1050):
            open_connection(bot)
        assert isolated_repo.open_pull_request(UNRELATED_CHANGE).wait_for_check().conclusion == "success"
        assert isolated_github.webhooks.deliveries[0].status == 202
        assert bot.get_metric("goesred_dropped_connections_total", limit="connections") >= 1050 - 512
