"""The organization's policy under the repository's, and what happens when either changes."""

import pytest

from goesred_bot.sandbox import wait_until
from tests.support.bot import Bot
from tests.support.pull_files import BASE_FILES, POLICY_PATH, UNRELATED_CHANGE, WEAK_CHANGE

MISINDENTED_POLICY = "mode: observe\n  fail_on: error\n"


def create_organization_policy(installation, text):
    return installation.create_repository(".github", {POLICY_PATH: text})


def merge_policy(repo, text):
    pull = repo.open_pull_request({POLICY_PATH: text})
    pull.wait_for_check()
    pull.merge()


def test_a_repository_that_adds_an_ignore_stays_in_the_organizations_mode(installation, repo):
    create_organization_policy(installation, "mode: observe\n")
    repo.commit({POLICY_PATH: "ignore: [{rule: ignored-key, reason: intended}]\n"})
    run = repo.open_pull_request(WEAK_CHANGE).wait_for_check()
    assert run.conclusion == "neutral"
    assert "/.github`, sets `mode: observe`" in run.summary and "on `main`, sets 1 ignore" in run.summary
    assert f"--policy ../.github/{POLICY_PATH}" in run.summary


def test_a_repository_cannot_override_a_locked_key(installation, repo):
    create_organization_policy(installation, "locked: [mode, exclude]\n")
    repo.commit({POLICY_PATH: "mode: observe\nexclude: ['**']\n"})
    run = repo.open_pull_request(WEAK_CHANGE).wait_for_check()
    assert run.conclusion == "failure"
    assert "the organisation locks it: `mode`, `exclude`" in run.summary


def test_breaking_the_organizations_policy_fails_the_check_and_changes_nothing_if_merged(bot, installation, repo):
    policy_repo = create_organization_policy(installation, "mode: observe\n")
    pull = policy_repo.open_pull_request({POLICY_PATH: MISINDENTED_POLICY})
    assert pull.wait_for_check().conclusion == "failure"
    pull.merge()
    bot.wait_until_idle()
    run = repo.open_pull_request(WEAK_CHANGE).wait_for_check()
    assert run.conclusion == "neutral"
    assert f"Its version at commit `{pull.base_sha[:7]}` applies" in run.summary


def test_a_repositorys_invalid_policy_is_replaced_by_its_last_valid_version(repo):
    repo.commit({POLICY_PATH: "mode: observe\n"})
    repo.commit({POLICY_PATH: MISINDENTED_POLICY})
    assert repo.open_pull_request(WEAK_CHANGE).wait_for_check().conclusion == "neutral"


@pytest.mark.parametrize("scope", ["organization", "repository"])
def test_a_merged_policy_change_applies_to_open_pull_requests_at_once(bot, installation, repo, scope):
    policy_repo = create_organization_policy(installation, "mode: observe\n")
    pull = repo.open_pull_request(WEAK_CHANGE)
    assert pull.wait_for_check().conclusion == "neutral"
    merge_policy(policy_repo if scope == "organization" else repo, "mode: block\n")
    bot.wait_until_idle()
    assert [run.conclusion for run in pull.check_runs] == ["neutral", "failure"]
    assert not pull.comments


def test_a_merge_that_leaves_the_policy_alone_starts_no_sweep(bot, github, repo):
    pull = repo.open_pull_request(UNRELATED_CHANGE)
    bot.wait_until_idle()
    github.requests.clear()
    pull.merge()
    bot.wait_until_idle()
    assert not [call for call in github.requests if call.path.endswith("/pulls")]


def test_a_pushed_policy_change_is_applied_by_the_next_sweep_and_only_once(isolated_github, isolated_repo, tmp_path):
    def count_sweeps():
        return sum(call.path.endswith("/installation/repositories") for call in isolated_github.requests)

    with Bot(isolated_github, tmp_path, sweep_interval=1):
        pull = isolated_repo.open_pull_request(WEAK_CHANGE)
        run = pull.wait_for_check()
        isolated_repo.commit({POLICY_PATH: "mode: comment\n"})
        assert pull.wait_for_check(after=run).conclusion == "neutral"
        sweep_count = count_sweeps()
        wait_until(lambda: count_sweeps() > sweep_count + 2, "more sweeps")
    assert [run.conclusion for run in pull.check_runs] == ["failure", "neutral"]


def test_within_a_small_quota_pull_requests_with_findings_go_first(isolated_github, tmp_path):
    installation = isolated_github.install_app()
    policy_repo = create_organization_policy(installation, "mode: observe\n")
    repos = [installation.create_repository(f"shop{number}", BASE_FILES) for number in range(5)]
    with Bot(isolated_github, tmp_path) as bot:
        pulls = [repo.open_pull_request(WEAK_CHANGE if repo is repos[-1] else UNRELATED_CHANGE) for repo in repos]
        bot.wait_until_idle()
        isolated_github.options.requests_per_hour, installation.quota.used["core"] = (
            250,
            0,
        )  # the sweep's share is 25 requests
        merge_policy(policy_repo, "mode: block\n")
        bot.wait_until_idle()
    assert [len(pull.check_runs) for pull in pulls] == [2, 1, 1, 1, 2]
    assert pulls[-1].check_runs[-1].conclusion == "failure"
