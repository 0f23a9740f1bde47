import json
import math
import re

import pytest

from goesred.policy.document import POLICY_PATH
from goesred_bot.sandbox import App, return_bad_gateway, return_error
from tests.support.bot import Bot
from tests.support.github_spec import assert_conforms, validate_request_body


@pytest.fixture
def shop(github):
    return github.install_app("acme").create_repository("shop", {"README.md": ""})


@pytest.fixture
def bot(github, tmp_path):
    with Bot(github, tmp_path / "data") as server:
        yield server


def parse_results(result):
    """Return each topic's status symbol and unwrapped text."""
    entries = re.findall(r"^([✓!✗]) (.{15})(.*(?:\n .*)*)", result.stdout, re.MULTILINE)
    assert all("→" in text for symbol, _, text in entries if symbol != "✓"), "each problem says what to do"
    assert (result.returncode, result.stderr) == (any(symbol == "✗" for symbol, _, _ in entries), "")
    return {topic.strip(): f"{symbol} {' '.join(text.split())}" for symbol, topic, text in entries}


def test_a_correct_installation_passes_every_check(github, shop, bot, run_command):
    shop.installation.create_repository(".github", {".github/goesred.yml": "mode: comment\n"})
    shop.installation.add_ruleset(json.loads(run_command("doctor", "--ruleset").stdout))
    shop.open_pull_request({"a": "a"}).wait_for_check()
    results = parse_results(run_command("doctor", "acme/shop"))
    topics = ["database", "key", "permissions", "events", "webhook", "deliveries", "installation", "policy"]
    assert {topic: text[0] for topic, text in results.items()} == dict.fromkeys(
        [*topics, "repo policy", "required check"], "✓"
    )
    assert "acme is in comment mode" in results["policy"]
    assert_conforms(github)


def test_the_policy_checks_name_each_layer_and_what_has_no_effect(shop, run_command):
    policy_repo = shop.installation.create_repository(".github", {POLICY_PATH: "mode: observe\nlocked: [mode]\n"})
    shop.commit({POLICY_PATH: "mode: block\nfail_on: warning\n"})
    result = parse_results(run_command("doctor", "acme/shop"))["repo policy"]
    assert result.startswith("! acme/shop is in observe mode.") and "the organisation locks it: `mode`" in result
    assert "`acme/.github`, sets `mode: observe`" in result and "on `main`, sets `fail_on: warning`" in result
    policy_repo.commit({POLICY_PATH: "mode: ["})
    assert re.match("✗ acme is in observe mode.* Its version at commit", parse_results(run_command("doctor"))["policy"])


def test_all_problems_of_the_app_are_reported_in_one_run(github, shop, run_command, tmp_path):
    del github.app.permissions["checks"]
    github.app.events.remove("merge_group")
    shop.installation.create_repository(".github", {".github/goesred.yml": "fail_on: error\nmode: loud\n"})
    shop.open_pull_request({"a": "a"})
    results = parse_results(run_command("doctor", "acme/shop"))
    assert results["permissions"].startswith("✗ The app lacks checks: write.")
    assert results["permissions"].endswith("/organizations/acme/settings/apps/goesred/permissions")
    assert results["events"].startswith("✗ The app is not subscribed to merge_group.")
    assert results["webhook"].startswith("✗ The app has no webhook URL.")
    assert results["deliveries"].startswith("✗ 1 of the last 1 failed")
    assert results["policy"].startswith("✗ acme is in block mode. `.github/goesred.yml` in `acme/.github` is invalid")
    assert results["required check"].startswith("✗ Nothing requires goesred on main of acme/shop")
    assert results["database"].startswith("! ")
    assert not (tmp_path / "data").exists()


def test_a_wrong_secret_a_wrong_route_and_a_stopped_server_are_distinguished(github, shop, bot, run_command):
    assert "GOESRED_WEBHOOK_SECRET" in parse_results(run_command("doctor", GOESRED_WEBHOOK_SECRET="another"))["webhook"]
    github.webhooks.set_target_urls(f"{bot.url}/hook")
    assert "with 404. → Route" in parse_results(run_command("doctor"))["webhook"]
    bot.kill()
    assert "cannot be reached from here" in parse_results(run_command("doctor"))["webhook"]


def test_a_wrong_key_app_or_database_names_its_setting(github, run_command, tmp_path):
    another_key = App("other", "acme", {}, [], "").pem
    assert "GOESRED_PRIVATE_KEY_PATH" in parse_results(run_command("doctor", GOESRED_PRIVATE_KEY=another_key))["key"]
    (tmp_path / "jobs").write_text("not a database, and long enough to have a header")
    results = parse_results(
        run_command("doctor", GOESRED_APP_ID="7", GOESRED_DATABASE_URL=f"sqlite:///{tmp_path}/jobs")
    )
    assert "has no such app" in results["key"]
    assert results["database"].startswith(f"✗ The job database {tmp_path}/jobs is corrupt")
    unset = dict.fromkeys(["GOESRED_APP_ID", "GOESRED_PRIVATE_KEY", "GOESRED_WEBHOOK_SECRET"], "")
    assert "goesred-bot serve" in parse_results(run_command("doctor", **unset))["key"]


def test_an_api_url_that_names_a_web_page_is_reported(github, run_command):
    github.faults.inject("/app", return_bad_gateway(status=200), times=math.inf)
    assert "GOESRED_GITHUB_API_URL" in parse_results(run_command("doctor"))["key"]
    assert "GOESRED_GITHUB_API_URL" in run_command("doctor", "--ruleset").stderr


def test_installations_that_would_block_all_merges_are_reported(github, run_command):
    assert "not installed anywhere" in parse_results(run_command("doctor"))["installation"]
    acme = github.install_app("acme")
    acme.remove_repository(acme.create_repository(".github", {"README.md": ""}))
    results = parse_results(run_command("doctor", "acme/.github"))
    assert "only some repositories" in results["installation"]
    assert "cannot see acme/.github" in results["policy"]
    assert "not installed on acme/.github" in results["required check"]
    del acme.permissions["merge_queues"]
    assert "has not granted merge_queues: read" in parse_results(run_command("doctor"))["installation"]
    acme.suspend()
    assert "suspended" in parse_results(run_command("doctor"))["installation"]


@pytest.mark.parametrize(("source", "expected"), [(None, "! .* any source"), (7, "✗ .* another app"), ("ours", "✓ ")])
def test_branch_protection_counts_when_it_is_pinned_to_the_app(github, shop, run_command, source, expected):
    github.faults.inject("/rules/", return_error(403, "Upgrade to enable this feature."), times=math.inf)
    shop.required_status_checks.append({"context": "goesred", "app_id": github.app.id if source == "ours" else source})
    assert re.match(expected, parse_results(run_command("doctor", "acme/shop"))["required check"])


def test_the_repository_ruleset_matches_githubs_schema(github, run_command):
    ruleset = json.loads(run_command("doctor", "acme/shop", "--ruleset", GOESRED_APP_ID=github.app.client_id).stdout)
    assert list(ruleset["conditions"]) == ["ref_name"]
    assert ruleset["rules"][0]["parameters"]["required_status_checks"][0]["integration_id"] == github.app.id
    assert validate_request_body("post", "/repos/{owner}/{repo}/rulesets", ruleset) == []
