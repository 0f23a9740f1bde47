import asyncio
import json
import re
import time
from contextlib import closing

import cmarkgfm
import pytest

from goesred_bot.commands.rendering.categories import EXCLUDED, FINDINGS, OUTCOMES, RESULTS, VERDICTS
from goesred_bot.store.database import Database
from goesred_bot.store.history.recorder import HistoryRecorder
from goesred_bot.store.history.schema import AuditTotals
from tests.support.bot import find_free_port
from tests.support.browser import open_browser_page
from tests.support.history import RecordedPull, create_finding, run_report

ERROR, WARNING = create_finding("error"), create_finding("warning", "provider-not-pinned", "warning")
MARKUP = "<img src=x>@all|`\x1b[2J"


@pytest.fixture
def database(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/jobs.sqlite")) as database:
        database.create_tables()
        yield database


@pytest.fixture
def run(tmp_path):
    return lambda *arguments, **settings: run_report(*arguments, GOESRED_DATA_DIR=str(tmp_path), **settings)


@pytest.fixture
def history(database):
    RecordedPull(database, 1, age_days=15).review(ERROR).review(conclusion="success").close(is_merged=True)
    RecordedPull(database, 2).review(ERROR).review(create_finding("error", accepted_by=MARKUP), conclusion="success")
    RecordedPull(database, 3, "acme/search").review(ERROR, WARNING, conclusion="neutral").close(is_merged=True)
    RecordedPull(database, 4).review(ERROR).close(is_merged=False)
    RecordedPull(database, 5, age_days=40).review(ERROR)
    for age_days, count in ((50, 40), (35, 30), (1, 20)):
        totals = AuditTotals("acme", int(time.time()) - age_days * 86400, 200, count, 5, 0, 0)
        asyncio.run(HistoryRecorder(database).record_audit(totals))


def test_json_has_the_counts_of_the_period(history, run):
    report = json.loads(run("--json").stdout)
    outcomes = {"fixed": 1, "ignored": 0, "accepted": 1, "open": 0, "abandoned": 1, "merged": 0}
    assert report["total"] == {"pull_requests": 4, "blocked": 3, "would_block": 1, "outcomes": outcomes}
    assert (report["reviews"], [week["pull_requests"] for week in report["weeks"]][-2:]) == (6, [0, 3])
    assert [(row["name"], row["blocked"]) for row in report["repositories"]] == [("acme/search", 0), ("acme/shop", 3)]
    assert [(row["blocked"], row["fix_rate"]) for row in report["rules"]] == [(0, 0), (3, 1 / 3)]
    assert [(row["number"], row["accepted_by"]) for row in report["acceptances"]] == [(2, MARKUP)]
    assert [(row["severity"], len(row["rules"])) for row in report["merged"]] == [("error", 2)]
    assert [(row["rules"], row["outcome"]) for row in report["would_block"]] == [([ERROR.rule], "merged")]
    assert [audit["cannot_fail"] for audit in report["audits"]] == [30, 20]


@pytest.mark.parametrize(("since", "count"), [("7d", 3), ("6w", 5), ("2000-01-01", 5), ("999999d", 5)])
def test_since_selects_the_period(history, run, since, count):
    assert json.loads(run("--json", "--since", since).stdout)["total"]["pull_requests"] == count


def test_text_and_markdown_show_the_same_report_and_escape_logins(history, run):
    text, markdown = run().stdout, run("--format", "markdown").stdout
    assert text.startswith("goesred blocked 3 of 4 pull requests, and would have blocked 1 more\n")
    assert re.search(r"^test-asserts-nothing +4 +1 +1 +0 +1 +1 +0 +33% ", text, re.MULTILINE)
    assert "https://github.example/acme/shop/pull/2" in text and "\x1b" not in text
    assert "20 of 200 cases on the default branches, against 30 of 200 on " in text
    page = cmarkgfm.github_flavored_markdown_to_html(markdown)
    assert "<code>&lt;img src=x&gt;@all|`\\x1b[2J</code>" in page
    assert '<a href="https://github.example/acme/shop/pull/2"><code>acme/shop#2</code></a>' in page


def test_html_is_self_contained_and_collapses_long_tables(history, database, run, tmp_path):
    for number in range(10, 30):
        RecordedPull(database, number).review(WARNING, conclusion="success").close(is_merged=True)
    file, requests, console_messages = tmp_path / "report.html", [], []
    file.write_text(run("--format", "html").stdout)
    with open_browser_page() as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", console_messages.append)
        page.goto(file.as_uri())
        assert (page.locator("svg").count(), page.locator("script, img").count()) == (2, 0)
        assert page.get_by_role("cell", name="<img src=x>@all").count() == 1
        rows = page.locator("section", has_text="Findings merged unfixed").locator("tbody tr:visible")
        assert rows.count() == 10
        page.get_by_label("Show all 21").check()
        assert rows.count() == 21
    assert (requests, console_messages) == ([file.as_uri()], [])


def test_no_two_categories_share_a_glyph_or_color():
    categories = [*VERDICTS.values(), *RESULTS.values(), *OUTCOMES.values(), EXCLUDED, FINDINGS]
    assert all(len(set(values)) == len(categories) for values in zip(*categories, strict=True))


@pytest.mark.parametrize("output_format", ["text", "markdown", "html"])
def test_an_empty_history_is_explained(database, run, output_format):
    result = run("--format", output_format)
    assert result.returncode == 0 and "No pull request was reviewed in this period" in result.stdout


@pytest.mark.parametrize("since", ["30", "0d", "month", "2027-13-01", "9999-01-01", "1.5d"])
def test_an_invalid_since_is_a_usage_error(run, since):
    result = run("--since", since)
    assert (
        (result.returncode, result.stdout) == (2, "")
        and "argument --since: " in result.stderr
        and since in result.stderr
    )


def test_a_database_that_cannot_be_read_is_one_line(run, tmp_path):
    def get_error(**settings):
        result = run(**settings)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        return result.stderr

    assert "does not exist" in get_error() and not list(tmp_path.iterdir())
    (tmp_path / "jobs.sqlite").touch()
    assert "no history yet" in get_error()
    (tmp_path / "jobs.sqlite").write_text("not a database, and long enough to have a header")
    assert "is corrupt" in get_error()
    error = get_error(GOESRED_DATABASE_URL=f"postgresql://user:secret@127.0.0.1:{find_free_port()}/jobs")
    assert "unavailable" in error and "secret" not in error
