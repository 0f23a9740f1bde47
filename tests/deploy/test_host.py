"""The reverse proxy configuration and the systemd unit of docs/install.md."""

import socket
import ssl
import subprocess
from contextlib import suppress

import httpx

from goesred_bot.sandbox import Sandbox, wait_until
from tests.support.bot import Bot
from tests.support.deploy import VENV_BIN, read_code_block, run_command
from tests.support.tls import create_private_ca
from tests.support.tools import ROOT, require_program


def write_nginx_config(directory, port, upstream_url, certificate_path):
    server = read_code_block("install.md", "proxy_pass").replace("listen 443", f"listen 127.0.0.1:{port}")
    server = server.replace("http://127.0.0.1:8000", upstream_url)
    for name in ("fullchain", "privkey"):
        server = server.replace(f"/etc/ssl/goesred/{name}.pem", str(certificate_path))
    modules = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary_paths = "".join(f"{module}_temp_path {directory}/{module};" for module in modules)
    config_path = directory / "nginx.conf"
    config_path.write_text(
        f"daemon off; master_process off; user root; pid {directory}/nginx.pid; events {{}}"
        f"http {{ access_log off; {temporary_paths} {server} }}"
    )
    return config_path


def test_nginx_forwards_large_signed_webhooks_and_nothing_else(tmp_path):
    nginx_path, (ca_path, certificate_path) = require_program("nginx"), create_private_ca(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    context = ssl.create_default_context(cafile=ca_path)
    client = httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=context, trust_env=False, timeout=30)

    def is_listening():
        with suppress(httpx.ConnectError):
            return client.get("/")

    with Sandbox() as github, Bot(github, tmp_path / "data") as bot, client:
        with github.webhooks.hold_deliveries() as deliveries:
            github.webhooks.send_event("ping", {"zen": "x" * 5_000_000})
        headers, body = github.webhooks.encode_request(deliveries[0])
        config_path = write_nginx_config(tmp_path, port, bot.url, certificate_path)
        with subprocess.Popen([nginx_path, "-e", "stderr", "-c", config_path]) as nginx:
            try:
                wait_until(is_listening, "nginx to listen")
                assert client.post("/webhook", headers=headers, content=body).is_success
                assert client.post("/webhook", headers=headers, content=b"{}").status_code == 401
                assert {client.get(path).status_code for path in ("/", "/healthz", "/metrics", "/setup")} == {404}
            finally:
                nginx.terminate()


def test_service_unit_passes_systemd_analyze(tmp_path):
    unit_path = tmp_path / "goesred.service"
    unit_path.write_text((ROOT / "deploy/goesred.service").read_text().replace("/opt/goesred/bin", str(VENV_BIN)))
    assert "goesred.service" not in run_command(require_program("systemd-analyze"), "verify", unit_path)
