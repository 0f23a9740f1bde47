"""The conversation comment, through the running server."""

import pytest

from goesred_bot.sandbox import return_bad_gateway
from tests.support.bot import Bot
from tests.support.pull_files import (
    BASE_FILES,
    CASES_PATH,
    CONFIG_PATH,
    POLICY_PATH,
    UNRELATED_CHANGE,
    WEAK_CHANGE,
    build_case,
    build_cases_file,
    build_weak_case,
)

LOOSENING = {CASES_PATH: build_case("refunds", "contains", "we do")}
REVERT = {CASES_PATH: BASE_FILES[CASES_PATH]}
RENAME = {CONFIG_PATH: None, "evals/shop.yaml": BASE_FILES[CONFIG_PATH]}
IGNORE = "      # goesred: ignore[graded-assertion-without-threshold] a smoke test\n      value:"
WORKFLOW = "on: pull_request\njobs:\n  evals:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {}\n"


def count_conversation_requests(github):
    return sum("/issues/" in request.path for request in github.requests)


def test_one_comment_is_edited_on_every_push_and_reduced_to_one_line(bot, repo):
    pull = repo.open_pull_request(LOOSENING)
    bot.wait_until_idle()
    (comment,) = pull.issue_comments
    assert '`contains "Yes, we do"`<br>→ `contains "we do"` | `we do` |' in comment.body

    pull.push({CASES_PATH: build_case("refunds", "contains", "Yes,")})
    bot.wait_until_idle()
    assert '`contains "Yes,"`' in comment.body

    for files in (REVERT, UNRELATED_CHANGE):
        pull.push(files)
        bot.wait_until_idle()
    assert comment.body.count("\n") == 1 and "no longer weakens" in comment.body
    assert (pull.issue_comments, comment.edit_count) == ([comment], 2)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({CONFIG_PATH: None, CASES_PATH: None}, ["deletes 1 eval suite", "`refunds`"]),
        ({POLICY_PATH: "mode: observe\n"}, ["edits the policy", "+mode: observe"]),
        (build_cases_file(build_weak_case("a").replace("      value:", IGNORE)), ["adds 1 ignore", "a smoke test"]),
        ({".github/workflows/ci.yml": WORKFLOW.format("echo")}, ["weakens 1 eval gate", CONFIG_PATH]),
    ],
    ids=["suite", "policy", "ignore", "gate"],
)
def test_the_comment_shows_each_kind_of_change(bot, repo, files, expected):
    repo.commit({".github/workflows/ci.yml": WORKFLOW.format(f"npx promptfoo eval -c {CONFIG_PATH}")})
    pull = repo.open_pull_request(files)
    bot.wait_until_idle()
    (comment,) = pull.issue_comments
    assert [part for part in expected if part not in comment.body] == []


@pytest.mark.parametrize(
    ("files", "mode"),
    [(UNRELATED_CHANGE, "block"), (WEAK_CHANGE, "block"), (RENAME, "block"), (LOOSENING, "observe")],
    ids=["clean", "blocked", "renamed", "observed"],
)
def test_other_pull_requests_cost_no_request(bot, github, repo, files, mode):
    repo.commit({POLICY_PATH: f"mode: {mode}"})
    pull = repo.open_pull_request(files)
    bot.wait_until_idle()
    pull.add_issue_comment("Looks good.")
    pull.push({"more.txt": ""})
    bot.wait_until_idle()
    assert (len(pull.issue_comments), count_conversation_requests(github)) == (1, 0)
    assert "deleted" not in pull.check_runs[-1].title


def test_observe_mode_posts_none(bot, repo):
    repo.commit({POLICY_PATH: "mode: observe"})
    pull = repo.open_pull_request(LOOSENING)
    bot.wait_until_idle()
    assert pull.issue_comments == [] and "**loosened**" in pull.check_runs[-1].summary


def test_a_failed_response_and_repeated_deliveries_do_not_double_it(bot, github, repo):
    fault = github.faults.inject(r"POST .*/issues/\d+/comments", return_bad_gateway(after_write=True))
    with github.webhooks.hold_deliveries() as deliveries:
        pull = repo.open_pull_request(LOOSENING)
    for _ in range(3):
        github.webhooks.send_delivery(deliveries[0])
    bot.wait_until_idle()
    assert (fault.trigger_count, [comment.edit_count for comment in pull.issue_comments]) == (1, [0])


def test_it_is_not_resolved_while_the_suite_does_not_load(bot, repo):
    pull = repo.open_pull_request(LOOSENING)
    bot.wait_until_idle()
    pull.push({CONFIG_PATH: BASE_FILES[CONFIG_PATH] + "tests: [\n"})
    bot.wait_until_idle()
    assert "no longer weakens" not in pull.issue_comments[0].body


def test_it_is_still_updated_after_the_loss_of_the_database(isolated_github, isolated_repo, tmp_path):
    with Bot(isolated_github, tmp_path / "first") as bot:
        pull = isolated_repo.open_pull_request(LOOSENING)
        bot.wait_until_idle()
    with Bot(isolated_github, tmp_path / "second") as bot:
        pull.push(REVERT)
        bot.wait_until_idle()
    (comment,) = pull.issue_comments
    assert "no longer weakens" in comment.body
