"""What the public port shows without authentication."""

from goesred import VERSION
from tests.support.bot import HTTP, METRICS_TOKEN, Bot
from tests.support.pull_files import WEAK_CHANGE


def test_metrics_need_the_token(bot):
    for authorization, status in (("", 401), ("Bearer wrong", 401), (f"Bearer {METRICS_TOKEN}", 200)):
        response = HTTP.get(f"{bot.url}/metrics", headers={"Authorization": authorization})
        assert (response.status_code, "goesred_queue_jobs" in response.text) == (status, status == 200)


def test_by_default_metrics_are_disabled_and_the_status_page_has_no_setup_token(isolated_github, tmp_path):
    with Bot(isolated_github, tmp_path, credentials={}, metrics_token="") as bot:
        response = HTTP.get(f"{bot.url}/metrics", headers={"Authorization": "Bearer None"})
        assert (response.status_code, "GOESRED_METRICS_TOKEN" in response.text) == (404, True)
        page = bot.get("/").text
        assert "Not set up yet" in page
        assert bot.output.partition("token=")[2].split()[0] not in page


def test_the_status_page_does_not_depend_on_installations_or_traffic(bot, repo):
    response = bot.get("/")
    assert (response.status_code, response.headers["content-type"]) == (200, "text/html; charset=utf-8")
    assert all(text in response.text for text in ("<h1>Running</h1>", VERSION))
    repo.open_pull_request(WEAK_CHANGE).wait_for_check()
    assert bot.get("/").text == response.text
