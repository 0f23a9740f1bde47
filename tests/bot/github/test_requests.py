"""The number of requests that a review sends."""

from collections import Counter

from tests.support.bot import Bot
from tests.support.pull_files import (
    BASE_FILES,
    CASES_PATH,
    UNRELATED_CHANGE,
    WEAK_CHANGE,
    build_cases_file,
    build_config,
    build_valid_case,
)

UNRELATED_YAML = {f"deploy/{number}.yaml": f"replicas: {number}\n" for number in range(1000)}


def count_routes(github):
    return Counter(f"{call.method} {call.route.removeprefix('/repos/{owner}/{repo}')}" for call in github.requests)


def open_cached_pull(bot, repo):
    pull = repo.open_pull_request(build_cases_file(build_valid_case("returns")))
    bot.wait_until_idle()
    bot.github.requests.clear()
    return pull


def test_a_push_that_touches_no_suite_takes_seven_requests(bot, github, repo):
    pull = open_cached_pull(bot, repo)
    pull.push(build_cases_file() | UNRELATED_CHANGE)
    bot.wait_until_idle()
    assert count_routes(github) == {
        "GET /compare/{basehead}": 1,
        "GET /git/trees/{tree_sha}": 1,
        "GET /contents/{path}": 1,
        "GET /pulls/{pull_number}": 1,
        "GET /pulls/{pull_number}/comments": 1,
        "GET /commits/{ref}/check-runs": 1,
        "POST /check-runs": 1,
    }


def test_a_push_that_gets_a_comment_takes_ten_requests(bot, github, repo):
    pull = open_cached_pull(bot, repo)
    pull.push(WEAK_CHANGE)
    bot.wait_until_idle()
    assert len(pull.comments) == 1
    assert len(github.requests) == 10, count_routes(github)


def test_a_suites_files_are_read_in_batches(bot, github, installation):
    files = {f"evals/cases/{number}.yaml": build_valid_case(f"topic {number}") for number in range(20)}
    repo = installation.create_repository(
        "shop",
        BASE_FILES | files | {"evals/promptfooconfig.yaml": build_config("[file://cases.yaml, 'file://cases/*.yaml']")},
    )
    assert repo.open_pull_request({CASES_PATH: WEAK_CHANGE[CASES_PATH]}).wait_for_check().conclusion == "failure"
    bot.wait_until_idle()
    assert count_routes(github)["POST /graphql"] + count_routes(github)["GET /git/blobs/{file_sha}"] <= 3


def test_unrelated_files_are_read_in_batches_and_only_once_across_restarts(isolated_github, tmp_path):
    repo = isolated_github.install_app().create_repository("big", BASE_FILES | UNRELATED_YAML)

    def count_requested_blobs():
        return sum(call.body["query"].count("oid:") for call in isolated_github.requests if call.route == "/graphql")

    with Bot(isolated_github, tmp_path) as bot:
        pull = repo.open_pull_request(WEAK_CHANGE)
        bot.wait_until_idle()
        assert count_requested_blobs() > 1000
        assert len(isolated_github.requests) <= 22, count_routes(isolated_github)
        bot.kill()
        bot.start()
        isolated_github.requests.clear()
        pull.push(UNRELATED_CHANGE)
        bot.wait_until_idle()
    assert pull.check_runs[-1].conclusion == "failure"
    assert count_requested_blobs() < 10


def test_no_installation_is_served_from_anothers_cache(bot, github, repo):
    first = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    other = github.install_app(f"{repo.installation.login}-other").import_repository(
        "shop", github.directory / f"{repo.id}.git", repo.branches["main"]
    )
    github.requests.clear()
    other.open_pull_request(head=first.head_sha)
    bot.wait_until_idle()
    assert count_routes(github)["GET /git/trees/{tree_sha}"] == 2
    assert count_routes(github)["POST /graphql"] >= 1
