"""What a running server records, as `goesred-bot report` shows it."""

import sqlite3
from contextlib import closing

import pytest

from goesred_bot.sandbox import wait_until
from tests.support.bot import Bot
from tests.support.history import read_report
from tests.support.pull_files import (
    CASES_PATH,
    FIXED_CHANGE,
    POLICY_PATH,
    UNRELATED_CHANGE,
    WEAK_CHANGE,
    build_cases_file,
    build_weak_case,
)

RULE = "graded-assertion-without-threshold"
IGNORED_CHANGE = {CASES_PATH: WEAK_CHANGE[CASES_PATH].replace("rubric", f"rubric  # goesred: ignore[{RULE}] yes or no")}


def open_reviewed_pull(repo, name, files=WEAK_CHANGE):
    pull = repo.open_pull_request(files | {f"{name}.md": name})
    pull.wait_for_check()
    return pull


def push_reviewed(pull, files):
    pull.push(files)
    pull.wait_for_check()


def select_repository(items, repo, key="repository"):
    return [item for item in items if item[key] == repo.full_name]


def test_each_way_that_a_block_ends_is_recorded(bot, repo):
    pulls = {name: open_reviewed_pull(repo, name) for name in ("fix", "ignore", "accept", "abandon", "edit", "merge")}
    open_reviewed_pull(repo, "unrelated", UNRELATED_CHANGE)
    push_reviewed(pulls["fix"], FIXED_CHANGE)
    push_reviewed(pulls["ignore"], IGNORED_CHANGE)
    push_reviewed(pulls["edit"], build_cases_file(build_weak_case("shipping").replace("explains", "describes")))
    bot.wait_until_idle()
    repo.add_collaborator("lead")
    run = pulls["accept"].check_runs[-1]
    repo.request_action(run, run.actions[0]["identifier"], sender="lead")
    pulls["abandon"].close()
    pulls["merge"].merge()
    report = read_report(bot)
    (counts,) = select_repository(report["repositories"], repo, "name")
    assert (counts["pull_requests"], counts["blocked"], counts["would_block"]) == (7, 6, 0)
    assert counts["outcomes"] == dict.fromkeys(["fixed", "ignored", "accepted", "abandoned", "open", "merged"], 1)
    (acceptance,), (merged,) = (select_repository(report[key], repo) for key in ("acceptances", "merged"))
    assert (acceptance["number"], acceptance["accepted_by"]) == (pulls["accept"].number, "lead")
    assert merged["url"].endswith(f"/{repo.full_name}/pull/{pulls['merge'].number}") and merged["rules"] == [RULE]


def test_observe_mode_records_what_would_have_been_blocked(bot, repo):
    repo.commit({POLICY_PATH: "mode: observe\n"})
    pull = open_reviewed_pull(repo, "weak")
    (entry,) = select_repository(read_report(bot)["would_block"], repo)
    assert (entry["number"], entry["rules"], entry["outcome"]) == (pull.number, [RULE], "open")


def test_a_sweep_records_a_merge_whose_webhook_never_arrived(isolated_github, isolated_repo, tmp_path):
    with Bot(isolated_github, tmp_path, sweep_interval=1) as bot:
        pull = open_reviewed_pull(isolated_repo, "weak")
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(type(pull), "emit_event", lambda *arguments, **fields: None)
            pull.merge()
        wait_until(lambda: read_report(bot)["merged"], "the sweep to record the merge")


def test_a_failure_to_record_does_not_fail_the_check(isolated_github, isolated_repo, tmp_path):
    with Bot(isolated_github, tmp_path) as bot:
        with closing(sqlite3.connect(tmp_path / "jobs.sqlite", timeout=30)) as connection:
            connection.execute("DROP TABLE goesred_reviews")
        pull = isolated_repo.open_pull_request(FIXED_CHANGE)
        bot.wait_until_idle()
        assert [run.conclusion for run in pull.check_runs] == ["success"]
        assert bot.get_log_events("history unavailable") and not bot.get_log_events("attempt failed")
