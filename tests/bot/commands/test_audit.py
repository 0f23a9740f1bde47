import json
import math
import re
import time

import cmarkgfm
import pytest

from goesred.policy.document import POLICY_PATH
from goesred_bot.sandbox import return_error, return_primary_rate_limit
from tests.support.bot import COMMAND, find_free_port
from tests.support.examples import CONFIG, GREEN, RED
from tests.support.github_spec import assert_conforms, validate_request_body
from tests.support.terminal import run_on_terminal


@pytest.fixture
def acme(github):
    acme = github.install_app("acme")
    acme.create_repository("sound", {CONFIG: RED})
    acme.create_repository("weak", {CONFIG: GREEN, "more/suite.yaml": GREEN})
    acme.create_repository("plain", {"README.md": ""})
    acme.create_repository("empty")
    acme.create_repository("old", {CONFIG: GREEN}).archived = True
    github.install_app("rival").create_repository("theirs", {CONFIG: GREEN})
    return acme


def get_rows_by_name(result):
    return {row["name"].removeprefix("acme/"): row for row in json.loads(result.stdout)["repositories"]}


def test_it_counts_the_installations_cases_and_posts_nothing(github, acme, run_command):
    result = run_command("audit", "ACME", "--json")
    total, rows = json.loads(result.stdout)["total"], get_rows_by_name(result)
    assert (result.returncode, list(rows)) == (0, ["weak", "sound", "empty", "plain"])
    assert total["verdicts"] == {"can-fail": 10, "grader-flag-only": 2, "cannot-fail": 6, "cannot-pass": 0}
    assert (rows["weak"]["findings"]["test-asserts-nothing"], rows["sound"]["findings"]) == (2, {})
    writes = {call.route for call in github.requests if call.method != "GET"}
    assert writes <= {"/graphql", "/app/installations/{installation_id}/access_tokens"}
    assert_conforms(github)


def test_text_has_a_bar_for_each_repository_and_rule(acme, run_command):
    text = run_command("audit", "acme").stdout
    assert text.startswith("6 of 18 eval cases in acme cannot fail (33%)\n3 suites in 2 of 4 repositories")
    assert re.search(r"^acme/weak +block +2 +0 +12 +6 +2 +\d+% +12 +0 +0  ░{10}▒{3}█{7}$", text, re.MULTILINE)
    assert re.search(r"^test-asserts-nothing +2 +1  ▪{20}$", text, re.MULTILINE)


def test_repository_text_stays_text(acme, run_command):
    acme.create_repository("odd", {"<b>@all\x1b[2J/promptfooconfig.yaml": "tests: ["})
    text = run_command("audit", "acme").stdout
    assert "<b>@all\\x1b[2J" in text
    assert "Suites that do not load\n  - `acme/odd`" in text
    page = cmarkgfm.github_flavored_markdown_to_html(run_command("audit", "acme", "--format", "markdown").stdout)
    assert page.count("<table>") == 3
    assert "<code>&lt;b&gt;@all" in page
    page = run_command("audit", "acme", "--format", "html").stdout
    assert "<code>&lt;b&gt;@all\\x1b[2J/" in page and "<b>@" not in page


def test_an_excluded_suite_is_counted_as_excluded(acme, run_command):
    acme.create_repository(".github", {POLICY_PATH: "mode: observe\nexclude: [more]\nlocked: [mode]\n"})
    acme.create_repository("hidden", {CONFIG: GREEN, POLICY_PATH: "mode: block\nexclude: ['**']\n"})
    rows = get_rows_by_name(run_command("audit", "acme", "--json"))
    assert [(rows[name]["suites"], rows[name]["excluded"]["suites"]) for name in ("weak", "hidden")] == [(1, 1), (0, 1)]
    policy = rows["hidden"]["policy"]
    assert (policy["mode"], policy["exclude"], policy["disregarded"]) == ("observe", ["more", "**"], ["mode"])
    assert (policy["sources"]["mode"], policy["sources"]["exclude"]) == (
        ["organisation"],
        ["organisation", "repository"],
    )
    text = run_command("audit", "acme").stdout
    assert "Policies exclude 2 more suites, in which 6 of 12 cases cannot fail." in text
    assert re.search(r"^acme/hidden +observe .* 6  /{20}$", text, re.MULTILINE)
    assert "It excludes `**`. Disregarded in the repository's policy" in text


def test_it_reports_gates_ignores_and_stock_answers_and_skips_implicit_tests(github, run_command):
    files = {
        CONFIG: GREEN,
        "redteam/promptfooconfig.yaml": "prompts: [a]\nproviders: [echo]\nredteam: {plugins: [harmful]}\n",
        ".github/workflows/evals.yml": f"on: pull_request\njobs: {{a: {{steps: [run: promptfoo eval -c {CONFIG}]}}}}",
        POLICY_PATH: "ignore: [{rule: test-asserts-nothing, reason: only collected}]",
    }
    github.install_app("acme").create_repository("shop", files)
    row = get_rows_by_name(run_command("audit", "acme", "--json"))["shop"]
    assert [(suite["gate"], suite["cases"]) for suite in row["configs"]] == [("gated", 6), ("not-run", 0)]
    assert row["pass_stock_answer"] >= row["verdicts"]["cannot-fail"] == 3
    assert [(item["rule"], item["reason"]) for item in row["ignored"]] == [("test-asserts-nothing", "only collected")]


def test_a_python_suite_counts_like_any_other(github, run_command):
    suite = """\
from deepeval import assert_test
from deepeval.metrics import AnswerRelevancyMetric
from deepeval.test_case import LLMTestCase
from shop import answer

def test_lenient():
    assert_test(LLMTestCase(input="a", actual_output=answer("a")), [AnswerRelevancyMetric(threshold=0)])

def test_strict():
    assert_test(LLMTestCase(input="b", actual_output=answer("b")), [AnswerRelevancyMetric(threshold=0.7)])
"""
    github.install_app("acme").create_repository("shop", {"tests/test_answers.py": suite, CONFIG: RED})
    row = get_rows_by_name(run_command("audit", "acme", "--json"))["shop"]
    assert (row["suites"], row["cases"], row["verdicts"]["cannot-fail"], row["pass_stock_answer"]) == (2, 8, 1, 1)


def test_a_second_audit_reads_only_the_repositories_that_changed(github, run_command, tmp_path):
    def run_audit():
        github.requests.clear()
        rows = get_rows_by_name(run_command("audit", "acme", "--json"))
        return rows, {call.path.split("/")[3] for call in github.requests if "/git/" in call.path}

    github.time_offset, acme = -60, github.install_app("acme")
    first, second = (acme.create_repository(name, {"canary/promptfooconfig.yaml": GREEN}) for name in ("a", "b"))
    rows, _ = run_audit()
    assert run_audit() == (rows, set())
    github.time_offset = 0
    second.commit({"canary/promptfooconfig.yaml": RED})
    rows, names = run_audit()
    assert (names, rows["a"]["verdicts"]["cannot-fail"], rows["b"]["verdicts"]["cannot-fail"]) == ({"b"}, 3, 0)
    acme.create_repository(".github", {POLICY_PATH: "exclude: [canary]"})
    assert run_audit()[0][first.name]["suites"] == 0
    assert not any(b"canary" in path.read_bytes() for path in (tmp_path / "data").iterdir())
    (audit,) = json.loads(run_command("report", "--json").stdout)["audits"][-1:]
    assert (audit["cases"], audit["excluded"]) == (0, 12)


def test_it_works_without_its_database(acme, run_command):
    result = run_command("audit", "acme", GOESRED_DATABASE_URL=f"postgresql://127.0.0.1:{find_free_port()}/jobs")
    assert (result.returncode, result.stdout[:7]) == (0, "6 of 18")
    assert result.stderr.count("this audit is not recorded, because GOESRED_DATABASE_URL") == 1


def test_the_ruleset_covers_the_repositories_with_suites_and_the_policy(acme, run_command):
    acme.create_repository(".github", {"README.md": ""})
    ruleset = json.loads(run_command("audit", "acme", "--format", "ruleset").stdout)
    assert ruleset["conditions"]["repository_name"]["include"] == [".github", "sound", "weak"]
    assert validate_request_body("post", "/orgs/{org}/rulesets", ruleset) == []


def test_one_broken_repository_does_not_stop_it(github, acme, run_command):
    github.faults.inject("/acme/sound/git/trees", return_error(451, "Repository access blocked"), times=math.inf)
    result = run_command("audit", "acme", "--json")
    assert (result.returncode, get_rows_by_name(result)["weak"]["cases"]) == (1, 12)
    assert "451" in get_rows_by_name(result)["sound"]["error"]


def test_it_waits_for_a_rate_limit_to_reset(github, acme, run_command):
    github.faults.inject("/git/trees/", return_primary_rate_limit(reset_after=2))
    result = run_command("audit", "acme", "--json")
    assert (json.loads(result.stdout)["total"]["cases"], "Waiting for GitHub's rate limit" in result.stderr) == (
        18,
        True,
    )


def test_it_reserves_part_of_the_quota_for_the_server(github, acme, run_command):
    acme.quota.used["core"] = 4500

    def has_spent_reserve():
        return any("/git/trees/" in call.path and call.start_time < reset_time for call in github.requests)

    async def reset_soon(call, send_response):
        nonlocal reset_time
        acme.quota.reset_time, reset_time = time.time() + 1, time.monotonic() + 1
        return await send_response()

    reset_time = 0
    github.faults.inject("/git/ref/", reset_soon)
    assert json.loads(run_command("audit", "acme", "--json").stdout)["total"]["cases"] == 18
    assert not has_spent_reserve()


def test_a_terminal_gets_a_progress_bar(github, acme, tmp_path):
    output = run_on_terminal(
        [*COMMAND, "audit", "acme"], github.get_environment() | {"GOESRED_DATA_DIR": str(tmp_path)}
    )
    assert re.findall(r" (\d) of 4\r", output) == list("01234")


def test_an_unknown_organisation_is_one_line(acme, run_command):
    result = run_command("audit", "amce")
    assert (result.returncode, result.stderr) == (
        2,
        "goesred-bot: the app is not installed on amce, but on: acme, rival\n",
    )
