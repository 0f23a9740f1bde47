"""Input that exceeds a limit of GitHub or of goesred is never skipped silently."""

import pytest

from goesred_bot.sandbox import Submodule, Symlink
from tests.support.pull_files import (
    BASE_FILES,
    CASES_PATH,
    CONFIG_PATH,
    POLICY_PATH,
    UNRELATED_CHANGE,
    WEAK_CHANGE,
    build_cases_file,
    build_config,
    build_valid_case,
    build_weak_case,
)

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 5000\n"
ALIAS_BOMB = "- &a0 [x, x]\n" + "".join(f"- &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 13))


def build_asset_files(count):
    return {f"assets/{number}.txt": f"{number}\n" for number in range(count)}


@pytest.mark.parametrize(("file_count", "comment_count"), [(320, 1), (3010, 0)])
def test_a_finding_after_many_changed_files_still_blocks(bot, repo, file_count, comment_count):
    pull = repo.open_pull_request(build_asset_files(file_count) | WEAK_CHANGE)
    bot.wait_until_idle()
    run = pull.check_runs[-1]
    assert (run.conclusion, len(pull.comments), len(run.annotations)) == ("failure", comment_count, 1 - comment_count)


def test_a_file_without_a_patch_gets_an_annotation(bot, github, repo):
    github.options.paths_without_patch = {CASES_PATH}
    pull = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    assert (pull.check_runs[-1].conclusion, len(pull.check_runs[-1].annotations), pull.comments) == ("failure", 1, [])


@pytest.mark.parametrize("option", ["compare_without_files", "compare_not_available"])
def test_a_comparison_without_its_diff_is_enough(bot, github, repo, option):
    setattr(github.options, option, True)
    pull = repo.open_pull_request(WEAK_CHANGE)
    bot.wait_until_idle()
    assert (pull.check_runs[-1].conclusion, len(pull.comments)) == ("failure", 1)


def test_a_truncated_tree_is_walked(github, repo):
    github.options.tree_entries = 8
    repo.commit({f"assets/{directory}/{number}.txt": "x" for directory in "abc" for number in range(5)})
    run = repo.open_pull_request(WEAK_CHANGE).wait_for_check()
    assert "blocked by 1 new error" in run.summary


def test_a_directory_too_large_to_list_fails_only_changes_inside_it(bot, github, repo):
    unfinished_count = bot.get_metric("goesred_unfinished_reviews_total")
    github.options.tree_entries = github.options.directory_entries = 8
    repo.commit(build_asset_files(20))
    assert repo.open_pull_request(UNRELATED_CHANGE).wait_for_check().conclusion == "success"
    run = repo.open_pull_request({"assets/promptfooconfig.yaml": build_config("[{}]")}).wait_for_check()
    assert run.conclusion == "failure"
    assert "more files than GitHub will list" in run.summary
    bot.wait_until_idle()
    assert bot.get_metric("goesred_unfinished_reviews_total") == unfinished_count + 1


@pytest.mark.parametrize(
    "content",
    [
        build_cases_file("# padding\n" * 60_000, build_weak_case("shipping"))[CASES_PATH].encode(),
        b"\xef\xbb\xbf" + WEAK_CHANGE[CASES_PATH].encode(),
        b"# caf\xe9\n" + WEAK_CHANGE[CASES_PATH].encode(),
    ],
    ids=["truncated by GraphQL", "byte-order mark", "not UTF-8"],
)
def test_a_blob_that_graphql_alters_is_fetched_with_rest(github, repo, content):
    github.options.graphql_strips_bom = True
    run = repo.open_pull_request({CASES_PATH: content}).wait_for_check()
    assert "blocked by 1 new error" in run.summary
    assert sum("/git/blobs/" in call.path for call in github.requests) == 1


@pytest.mark.parametrize(("option", "value"), [("graphql_text_bytes", 100), ("graphql_objects", 1), ("page_size", 1)])
def test_partial_responses_are_completed(github, repo, option, value):
    setattr(github.options, option, value)
    assert "blocked by 1 new error" in repo.open_pull_request(WEAK_CHANGE).wait_for_check().summary


def test_sha256_repositories(installation):
    repo = installation.create_repository("modern", BASE_FILES, object_format="sha256")
    assert "blocked by 1 new error" in repo.open_pull_request(WEAK_CHANGE).wait_for_check().summary


def test_a_symlink_is_followed_inside_the_repository(repo):
    repo.commit({CASES_PATH: Symlink("../data/cases.yaml"), "data/cases.yaml": build_valid_case("refunds")})
    assert (
        "blocked by 1 new error"
        in repo.open_pull_request({"data/cases.yaml": WEAK_CHANGE[CASES_PATH]}).wait_for_check().summary
    )


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({CASES_PATH: LFS_POINTER}, "Git LFS"),
        ({CASES_PATH: Symlink("../../elsewhere.yaml")}, "outside the repository"),
        ({CONFIG_PATH: build_config("file://shared/cases.yaml"), "evals/shared": Submodule("1" * 40)}, "submodule"),
    ],
)
def test_an_unreadable_file_is_named_and_never_green(repo, files, reason):
    run = repo.open_pull_request(files).wait_for_check()
    assert run.conclusion == "neutral"
    assert reason in run.summary


@pytest.mark.parametrize(
    "content", [ALIAS_BOMB, "[" * 50_000 + "]" * 50_000, "#" * (33 << 20)], ids=["aliases", "nesting", "size"]
)
def test_a_suite_that_exceeds_a_limit_fails_only_the_change_that_touches_it(bot, repo, content):
    pull = repo.open_pull_request({CASES_PATH: content})
    run = pull.wait_for_check()
    assert run.conclusion == "failure"
    assert "limit" in run.summary
    pull.merge()
    assert repo.open_pull_request(UNRELATED_CHANGE).wait_for_check().conclusion == "success"
    assert repo.open_pull_request(build_cases_file()).wait_for_check().conclusion == "success"
    assert bot.get("/healthz").status_code == 200


def test_a_hostile_policy_counts_as_absent(repo):
    repo.commit({POLICY_PATH: ALIAS_BOMB})
    assert "blocked by 1 new error" in repo.open_pull_request(WEAK_CHANGE).wait_for_check().summary
