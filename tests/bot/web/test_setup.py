"""/setup on a real server: once through Chromium, then its access checks over plain HTTP."""

import html
import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from goesred.messages import Message
from goesred.policy.document import POLICY_PATH, merge_layers
from goesred.policy.parser import LOCKABLE_KEYS, parse_layer
from goesred_bot.sandbox import Sandbox, return_error
from goesred_bot.web.setup.presets import PRESETS
from goesred_bot.web.setup.urls import find_webhook_url_problem, get_web_url
from tests.support.bot import HTTP, Bot
from tests.support.browser import open_browser_page
from tests.support.examples import CONFIG, GREEN, RED
from tests.support.github_spec import assert_conforms, validate_request_body
from tests.support.tools import ROOT

FORM = {"organisation": "acme", "public_url": "https://goesred.example.com/"}


@pytest.fixture
def github():
    with Sandbox(app_registered=False) as sandbox:
        yield sandbox


@pytest.fixture
def bot(github, tmp_path):
    with Bot(github, tmp_path, credentials={"GOESRED_GITHUB_API_URL": github.ghes_api_url}) as server:
        yield server


def get_setup_url(bot):
    return re.findall(r"http\S+/setup\?token=\S+", bot.output)[-1]


def create_app(bot, **form):
    """Submit both forms, and return the URL that GitHub redirects to."""
    page = HTTP.post(get_setup_url(bot), data=FORM | form).text
    action, manifest = (html.unescape(re.search(f'{key}="(.*?)"', page)[1]) for key in ("action", '"manifest" value'))
    return HTTP.post(action, data={"manifest": manifest, "name": json.loads(manifest)["name"]}).headers["location"]


def download_file(page, link_name):
    with page.expect_download() as download:
        page.get_by_role("link", name=link_name).click()
    return download.value.path().read_text()


def download_ruleset(page):
    return json.loads(download_file(page, "Download the ruleset"))


def test_the_strict_preset_is_valid_leaves_no_way_out_and_is_in_the_manual():
    strict = PRESETS[-1].policy
    layer = parse_layer(strict.encode(), Message("the preset"))
    assert (layer.problems, set(LOCKABLE_KEYS) - set(merge_layers(layer, None).locked)) == ((), {"include"})
    assert strict in (ROOT / "docs/rollout.md").read_text()


def test_from_the_printed_link_through_observe_to_a_blocked_pull_request(github, bot, tmp_path):
    with open_browser_page() as page:
        page.goto(get_setup_url(bot))
        page.get_by_label("Organisation").fill("acme corp")
        page.get_by_label("Public URL").fill(FORM["public_url"])
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_role("alert")).to_contain_text("such as acme")
        page.get_by_label("Organisation").fill("acme")
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_role("row", name="statuses")).to_contain_text("Never used")
        page.get_by_role("button", name="Create the app on GitHub").click()
        page.get_by_role("button", name="Create GitHub App for acme").click()
        page.get_by_role("button", name="Install").click()
        expect(page.get_by_role("radio", name="Observe")).to_be_checked()
        observe_policy, policy_ruleset = download_file(page, "this policy file"), download_ruleset(page)
        page.get_by_role("radio", name=re.compile("^Block")).check()
        expect(page.get_by_text("No policy file is needed")).to_be_visible()
        page.get_by_role("radio", name="Strict").check()
        strict_policy, ruleset = download_file(page, "this policy file"), download_ruleset(page)
        assert page.locator(".policy:visible").inner_text() == strict_policy

    assert (github.app.name, github.app.webhook_url) == ("goesred-acme", "https://goesred.example.com/webhook")
    assert (tmp_path / "credentials.json").stat().st_mode & 0o777 == 0o600
    (acme,) = github.installations.values()
    policy_repo = acme.create_repository(".github", {POLICY_PATH: observe_policy})
    acme.add_ruleset(policy_ruleset)
    pull = acme.create_repository("shop", {"README.md": ""}).open_pull_request({CONFIG: GREEN})
    assert (pull.is_blocked, pull.wait_for_check().conclusion, pull.comments) == (False, "neutral", [])
    policy_pull = policy_repo.open_pull_request({POLICY_PATH: f"{observe_policy} fail_on: error"})
    assert (policy_pull.wait_for_check().conclusion, policy_pull.is_blocked) == ("failure", True)
    policy_pull.push({POLICY_PATH: strict_policy})
    assert policy_pull.wait_for_check().conclusion == "success"
    policy_pull.merge()
    acme.add_ruleset(ruleset)
    assert (pull.wait_for_check(after=pull.check_runs[0]).conclusion, pull.is_blocked) == ("failure", True)
    pull.push({CONFIG: RED})
    assert (pull.wait_for_check().conclusion, pull.is_blocked) == ("success", False)
    assert ruleset["rules"][0]["parameters"]["required_status_checks"][0]["integration_id"] == github.app.id
    assert [actor["actor_type"] for actor in ruleset["bypass_actors"]] == ["OrganizationAdmin"]
    assert [validate_request_body("post", "/orgs/{org}/rulesets", item) for item in (policy_ruleset, ruleset)] == [
        [],
        [],
    ]
    assert_conforms(github)


def test_every_step_is_denied_without_its_secret(github, bot, tmp_path):
    redirect_url = create_app(bot)
    state = parse_qs(urlsplit(redirect_url).query)["state"][0]
    responses = [
        bot.get("/setup"),
        bot.get("/setup?token=é"),
        HTTP.post(f"{bot.url}/setup?token=wrong", data=FORM),
        HTTP.get(redirect_url.replace(state, "another")),
        bot.get(f"/setup/created?state={state}&code=a/b"),
        bot.get("/setup/installed/guess"),
    ]
    assert {response.status_code for response in responses} == {403}
    assert (github.requests, (tmp_path / "credentials.json").exists()) == ([], False)


def test_a_configured_server_denies_setup_and_prints_no_link(github, bot):
    github.options.reusable_manifest_code = True
    setup_url, redirect_url = get_setup_url(bot), create_app(bot)
    assert HTTP.get(redirect_url).headers["location"] == f"{github.url}/apps/goesred-acme/installations/new"
    for response in (HTTP.get(setup_url), HTTP.post(setup_url, data=FORM), HTTP.get(redirect_url)):
        assert (response.status_code, "already set up" in response.text) == (403, True)
    bot.kill()
    bot.start()
    assert bot.output.count("token=") == 1
    assert bot.get("/readyz").json()["configured"]
    assert github.app.webhook_secret not in bot.output


def test_credentials_that_cannot_be_stored_are_kept_for_a_reload(github, bot, tmp_path):
    redirect_url, file = create_app(bot), tmp_path / "credentials.json"
    file.mkdir()
    failure = HTTP.get(redirect_url)
    assert (failure.status_code, "GOESRED_DATA_DIR" in failure.text) == (500, True)
    file.rmdir()
    assert HTTP.get(redirect_url).status_code == 303
    assert json.loads(file.read_text())["private_key"] == github.app.pem


def test_an_app_that_comes_without_a_webhook_secret_gets_one(github, bot, tmp_path):
    github.options.manifest_without_secret = True
    github.faults.inject("PATCH /app/hook/config", return_error(403, "Not now"))
    redirect_url = create_app(bot)
    assert HTTP.get(redirect_url).status_code == 502
    stored = json.loads((tmp_path / "credentials.json").read_text())
    assert HTTP.get(redirect_url).status_code == 303
    assert github.app.webhook_secret == stored["webhook_secret"]


def test_an_expired_code_says_to_start_again(github, bot):
    redirect_url = create_app(bot)
    github.manifest_codes.clear()
    assert "start again" in HTTP.get(redirect_url).text
    assert HTTP.get(create_app(bot, name="second try", personal="on")).status_code == 303
    assert github.app.owner == "owner"


def test_invalid_fields_are_escaped_and_shown_with_their_errors(bot):
    response = HTTP.post(get_setup_url(bot), data={"organisation": '"><b>', "public_url": "goesred", "name": "n" * 35})
    assert response.status_code == 422
    assert '"><b>' not in response.text
    assert len(re.findall(r'role="alert">\w', response.text)) == 3
    assert HTTP.post(get_setup_url(bot), data={"name": "n" * 10_000}).status_code == 413


def test_the_redirect_url_is_the_one_that_the_browser_used(bot):
    page = HTTP.post(
        get_setup_url(bot), data=FORM, headers={"referer": "https://setup.example.com/tools/setup?token=x"}
    ).text
    assert '"redirect_url": "https://setup.example.com/tools/setup/created"' in html.unescape(page)


@pytest.mark.parametrize(
    ("api", "web"),
    [
        ("https://api.github.com", "https://github.com"),
        ("https://api.acme.ghe.com", "https://acme.ghe.com"),
        ("https://api.example.com:8443/api/v3", "https://api.example.com:8443"),
    ],
)
def test_the_web_url_is_derived_from_the_api_url(api, web):
    assert get_web_url(api) == web


def test_unusable_webhook_urls_are_rejected():
    assert find_webhook_url_problem("https://goesred.example.com/a", "https://api.github.com") is None
    for url in ("https://localhost:8000", "https://[::1]", "http://example.com", "https://", "https://a:b"):
        assert find_webhook_url_problem(url, "https://api.github.com")
