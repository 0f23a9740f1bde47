"""Applying all the suggestions of one review clears every fixable error, through the running server."""

import pytest

from tests.support.pull_files import (
    CASES_PATH,
    UNRELATED_CHANGE,
    build_cases_file,
    build_fixed_case,
    build_valid_case,
    build_weak_case,
)


def build_zero_weight_case(name):
    return build_valid_case(name) + "      weight: 0\n"


def build_case_with_warning(name):
    return build_valid_case(name) + f"    - type: llm-rubric\n      value: explains {name}\n"


def assert_one_round_passes(bot, pull, comment_count):
    bot.wait_until_idle()
    assert (pull.check_runs[-1].conclusion, len(pull.comments)) == ("failure", comment_count)
    pull.apply_suggestions()
    bot.wait_until_idle()
    assert (pull.check_runs[-1].conclusion, len(pull.reviews)) == ("success", 1)
    assert all("Fixed in" in comment.body for comment in pull.comments)


@pytest.mark.parametrize(("case_count", "comment_count"), [(24, 1), (250, 3)])
def test_the_rubrics_of_one_hunk_share_a_suggestion(bot, repo, case_count, comment_count):
    pull = repo.open_pull_request(build_cases_file(*(build_weak_case(f"topic {n}") for n in range(case_count))))
    assert_one_round_passes(bot, pull, comment_count)


def test_suggestions_for_blocking_findings_are_not_limited_to_three_for_a_file(bot, repo):
    old_cases = [build_valid_case(f"old {n}") + build_valid_case(f"older {n}") for n in range(5)]
    repo.commit(build_cases_file(*old_cases))
    pull = repo.open_pull_request(build_cases_file(*(build_weak_case(f"new {n}") + old_cases[n] for n in range(5))))
    assert_one_round_passes(bot, pull, 5)


def test_interleaved_fixes_of_two_rules_do_not_overlap(bot, repo):
    cases = [build_weak_case(f"rubric {n}") + build_zero_weight_case(f"weight {n}") for n in range(15)]
    assert_one_round_passes(bot, repo.open_pull_request(build_cases_file(*cases)), 1)


def test_a_shared_comment_is_not_repeated_and_lists_what_is_left(bot, repo):
    pull = repo.open_pull_request(build_cases_file(*map(build_weak_case, "abcd")))
    bot.wait_until_idle()
    pull.push(UNRELATED_CHANGE)
    bot.wait_until_idle()
    (comment,) = pull.comments
    assert comment.edit_count == 0 and "fixes all 4" in comment.body

    pull.push(build_cases_file(build_fixed_case("a"), *map(build_weak_case, "bcd")))
    bot.wait_until_idle()
    assert (pull.comments, comment.suggestion, pull.check_runs[-1].annotations) == ([comment], None, [])
    assert "Error on line 15" in comment.body and "lines 20, 25." in comment.body


def test_rubric_warnings_get_one_comment_for_the_whole_pull_request(bot, repo):
    config = "prompts: ['{{question}}']\nproviders: [echo]\ntests: file://cases.yaml\n"
    other_suite = {"other/promptfooconfig.yaml": config, "other/cases.yaml": build_case_with_warning("b")}
    pull = repo.open_pull_request(build_cases_file(build_case_with_warning("a")) | other_suite)
    bot.wait_until_idle()
    assert ([comment.path for comment in pull.comments], len(pull.check_runs[-1].annotations)) == ([CASES_PATH], 1)
    pull.apply_suggestions()
    bot.wait_until_idle()
    assert len(pull.comments) == 1
