"""Runs the app against third-party descriptions of GitHub: its published schemas, and an emulator."""

import base64
import json
import subprocess

import httpx
import pytest

from goesred_bot.sandbox import wait_until
from tests.support.bot import Bot, find_free_port
from tests.support.github_spec import assert_conforms
from tests.support.pull_files import BASE_FILES, WEAK_CHANGE, build_cases_file, build_weak_case
from tests.support.tools import require_node_package, require_program

EMULATOR_SCRIPT = """
    import { createEmulator } from "./dist/api.js";
    await createEmulator(JSON.parse(process.env.OPTIONS));
    console.log("ready");
"""


def test_requests_and_webhooks_match_githubs_schemas(isolated_github, isolated_repo, tmp_path):
    isolated_github.options.compare_without_files = True
    pull = isolated_repo.open_pull_request(
        build_cases_file(*(build_weak_case(f"topic {number}") for number in range(60)))
    )
    pull.add_pending_review()
    with Bot(isolated_github, tmp_path) as bot:
        for step in (
            lambda: None,
            lambda: pull.push(build_cases_file()),
            isolated_repo.installation.send_created_event,
            lambda: isolated_repo.enqueue(pull),
            pull.close,
        ):
            pull.wait_for_check()
            step()
            bot.wait_until_idle()
    assert {call.method for call in isolated_github.requests} == {"GET", "POST", "PATCH", "DELETE"}
    assert len({(call.method, call.route) for call in isolated_github.requests}) >= 20
    assert_conforms(isolated_github)


@pytest.fixture
def emulator(isolated_github, tmp_path):
    """Yield a server and a repository owner's client, on the npm package `emulate`. The sandbox supplies the key."""
    app, port = isolated_github.app, find_free_port()
    url = f"http://127.0.0.1:{port}"
    bot = Bot(isolated_github, tmp_path, github_api_url=url)
    registration = {
        "app_id": app.id,
        "slug": "goesred",
        "name": "goesred",
        "private_key": app.pem,
        "permissions": app.permissions,
        "events": app.events,
        "webhook_url": bot.url + "/webhook",
        "webhook_secret": app.webhook_secret,
        "installations": [{"installation_id": 1, "account": "owner", "repository_selection": "all"}],
    }
    repos = [{"owner": "owner", "name": "shop", "auto_init": True, "private": True}]
    seed = {
        "tokens": {"token": {"login": "owner", "scopes": ["repo"]}},
        "github": {"users": [{"login": "owner"}], "repos": repos, "apps": [registration]},
    }
    options = json.dumps({"service": "github", "port": port, "baseUrl": url, "seed": seed})
    command = [require_program("node"), "--input-type=module", "-e", EMULATOR_SCRIPT]
    package = require_node_package("emulate")
    assert (package / "dist/api.js").exists(), "emulate 1.x on npm is an unrelated, older package: install 0.x"
    with subprocess.Popen(command, cwd=package, env={"OPTIONS": options}, stdout=subprocess.PIPE) as node:
        try:
            assert node.stdout.readline() == b"ready\n"
            headers = {"Authorization": "Bearer token"}
            with bot, httpx.Client(base_url=f"{url}/repos/owner/shop", headers=headers, trust_env=False) as owner:
                yield bot, owner
        finally:
            node.kill()


def test_a_pull_request_on_the_emulator_is_blocked(emulator):
    """The emulator has no GraphQL and rejects comments by line, so both fallbacks are used."""
    bot, owner = emulator

    def commit_files(files, branch):
        for path, text in files.items():
            existing = owner.get(f"/contents/{path}", params={"ref": branch})
            body = {"message": "Edit", "branch": branch, "content": base64.b64encode(text.encode()).decode()}
            body |= {"sha": existing.json()["sha"]} if existing.is_success else {}
            response = owner.put(f"/contents/{path}", json=body).raise_for_status()
        return response.json()["commit"]["sha"]

    owner.post(
        "/git/refs", json={"ref": "refs/heads/topic", "sha": commit_files(BASE_FILES, "main")}
    ).raise_for_status()
    head = commit_files(WEAK_CHANGE, "topic")
    owner.post("/pulls", json={"title": "Edit", "head": "topic", "base": "main"}).raise_for_status()
    wait_until(lambda: bot.get_log_events("delivery queued"), "the webhook")
    bot.wait_until_idle()
    run = max(owner.get(f"/commits/{head}/check-runs").json()["check_runs"], key=lambda run: run["id"])
    assert (run["name"], run["conclusion"], run["output"]["annotations_count"]) == ("goesred", "failure", 1), bot.output
    assert "blocked by 1 new error" in run["output"]["summary"]
