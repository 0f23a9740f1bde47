"""The Dockerfile and the Compose files, as far as they can be tested without a Docker engine."""

import json
import os
import re
import shutil
import socket
import subprocess

import httpx
import pytest
import yaml

from goesred_bot.sandbox import wait_until
from goesred_bot.settings import load_settings
from tests.support.deploy import VENV_BIN, run_command
from tests.support.tools import ROOT

DEPLOY = ROOT / "deploy"


def read_services(file_name):
    return yaml.safe_load((DEPLOY / file_name).read_text())["services"]


def test_dockerfile_passes_hadolint():
    run_command(VENV_BIN / "hadolint", DEPLOY / "Dockerfile")


def test_dockerfile_commands_install_and_start_a_healthy_server(source_repository, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = str(listener.getsockname()[1])
    dockerfile = (DEPLOY / "Dockerfile").read_text().replace("\\\n", "").replace("8000", port)
    dockerfile = dockerfile.replace("/opt/", f"{tmp_path}/").replace("0.0.0.0", "127.0.0.1")
    install_command, health_check, entrypoint, arguments = (
        re.search(f"^{instruction} (.*)", dockerfile, re.MULTILINE)[1]
        for instruction in ("RUN", "HEALTHCHECK .*CMD", "ENTRYPOINT", "CMD")
    )
    (build_context := tmp_path / "context").mkdir()
    for name in re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        (source_repository / name).move_into(build_context)
    run_command("sh", "-c", install_command, cwd=build_context, PATH=f"{VENV_BIN}{os.pathsep}{os.environ['PATH']}")
    shutil.rmtree(build_context)

    environment = {"PATH": str(tmp_path / "goesred/bin"), "GOESRED_DATA_DIR": str(tmp_path / "data")}
    run_command(*json.loads(health_check), cwd=tmp_path, expected_status=1, **environment)
    command = json.loads(entrypoint) + json.loads(arguments)
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            match = wait_until(
                lambda: server.poll() or re.search(r"http\S+", server.stdout.readline()), "the setup URL"
            )
            assert "Create your GitHub App" in httpx.get(match[0], trust_env=False, timeout=30).text
            run_command(*json.loads(health_check), cwd=tmp_path, **environment)
        finally:
            server.terminate()
    assert server.returncode == 0


@pytest.mark.parametrize("file_name", ["compose.yaml", "compose.postgres.yaml"])
def test_compose_file_is_valid_and_has_no_default_metrics_token(file_name):
    run_command(VENV_BIN / "check-jsonschema", "--builtin-schema", "vendor.compose-spec", DEPLOY / file_name)
    assert read_services(file_name)["server"]["environment"]["GOESRED_METRICS_TOKEN"] == "${GOESRED_METRICS_TOKEN:-}"


def test_compose_workers_share_the_database_and_credentials_of_the_server():
    services = read_services("compose.postgres.yaml")
    server, worker = services["server"], services["worker"]
    assert (worker["environment"], worker["volumes"]) == (server["environment"], server["volumes"])
    settings = {"GOESRED_DATA_DIR": str(DEPLOY), "GOESRED_DATABASE_URL": server["environment"]["GOESRED_DATABASE_URL"]}
    assert load_settings(settings).database_url == "postgresql+psycopg://goesred@database/goesred"
