"""The Accept button, through the running server."""

import pytest

from goesred_bot.sandbox import return_bad_gateway, return_error, run_before_response
from tests.support.bot import Bot
from tests.support.pull_files import (
    CASES_PATH,
    CONFIG_PATH,
    POLICY_PATH,
    UNRELATED_CHANGE,
    WEAK_CHANGE,
    build_case,
    build_cases_file,
    build_config,
    build_valid_case,
    build_weak_case,
)

STRICT_POLICY = {POLICY_PATH: "rules: {suite-weakened: error}\ninline_ignores: false\n"}
POST_COMMENT = r"POST .*/issues/\d+/comments"


@pytest.fixture(autouse=True)
def collaborators(request):
    repo = request.getfixturevalue("isolated_repo" if "isolated_repo" in request.fixturenames else "repo")
    for login, role in {"contributor": "admin", "alice": "write", "bob": "maintain", "reader": "triage"}.items():
        repo.add_collaborator(login, role)


def open_pull(bot, repo, files=WEAK_CHANGE, **options):
    pull = repo.open_pull_request(files, **options)
    bot.wait_until_idle()
    return pull


def press_accept(bot, pull, sender="alice", run=None, **options):
    pull.repository.request_action(run or pull.check_runs[-1], "accept", sender=sender, **options)
    bot.wait_until_idle()
    return pull.check_runs[-1]


def push_files(bot, pull, files, **options):
    pull.push(files, **options)
    bot.wait_until_idle()
    return pull.check_runs[-1]


def rerun_check(bot, pull):
    pull.repository.rerequest_check_run(pull.check_runs[-1])
    bot.wait_until_idle()
    return pull.check_runs[-1]


def list_records(pull):
    return [comment for comment in pull.issue_comments if comment.body.startswith("<!-- goesred-acceptance")]


def build_named_cases(*names):
    return {CASES_PATH: "".join(map(build_valid_case, names))}


@pytest.mark.parametrize(("sender", "fork"), [("alice", False), ("bob", True)])
def test_a_reviewer_accepts_and_the_check_says_who_accepted_what(bot, repo, sender, fork):
    pull = open_pull(bot, repo, fork=fork)
    run = press_accept(bot, pull, sender)
    assert (run.conclusion, run.title, run.actions) == ("success", "Not blocked: 1 finding accepted", [])
    assert f"accepted by `{sender}`" in run.summary and "graded-assertion-without-threshold" in run.summary
    (record,) = pull.issue_comments
    assert f"@{sender} accepted 1 finding" in record.body
    assert f"**Accepted** by `{sender}`" in pull.comments[0].body


def test_an_acceptance_survives_pushes_rebases_and_reruns(bot, repo):
    pull = open_pull(bot, repo)
    press_accept(bot, pull)
    assert push_files(bot, pull, UNRELATED_CHANGE).conclusion == "success"
    repo.commit({"other.txt": ""})
    moved = {CASES_PATH: "# A comment.\n" + build_weak_case("shipping") + build_valid_case("refunds")}
    assert push_files(bot, pull, moved, force=True).conclusion == "success"
    assert rerun_check(bot, pull).conclusion == "success"


def test_an_acceptance_survives_the_loss_of_the_database(isolated_github, isolated_repo, tmp_path):
    with Bot(isolated_github, tmp_path / "first") as bot:
        pull = open_pull(bot, isolated_repo)
        press_accept(bot, pull)
    with Bot(isolated_github, tmp_path / "second") as bot:
        assert push_files(bot, pull, UNRELATED_CHANGE).conclusion == "success"


@pytest.mark.parametrize(
    "cases",
    [
        pytest.param([build_weak_case("shipping"), build_weak_case("returns")], id="another-case"),
        pytest.param([build_weak_case("shipping")] * 2, id="a-copy"),
        pytest.param([build_case("shipping", "llm-rubric", "says anything")], id="an-edit-to-the-case"),
    ],
)
def test_anything_further_blocks_again(bot, repo, cases):
    pull = open_pull(bot, repo)
    press_accept(bot, pull)
    run = push_files(bot, pull, build_cases_file(*cases))
    assert run.conclusion == "failure" and run.title.startswith("Blocked: 1 new error")
    assert press_accept(bot, pull, "bob").conclusion == "success"


def test_a_further_weakening_of_the_file_blocks_again_but_a_partial_revert_does_not(bot, repo):
    repo.commit(STRICT_POLICY | build_named_cases("fares", "piers", "storms", "pets"))
    pull = open_pull(bot, repo, build_named_cases("storms", "pets"))
    assert press_accept(bot, pull).conclusion == "success"
    assert push_files(bot, pull, build_named_cases("pets")).conclusion == "failure"
    assert push_files(bot, pull, build_named_cases("fares", "pets")).conclusion == "failure"
    assert push_files(bot, pull, build_named_cases("fares", "storms", "pets")).conclusion == "success"


def test_loosening_an_accepted_script_further_blocks_again(bot, repo):
    def build_script(minimum):
        return {"evals/check.js": f"module.exports = (output) => output.length > {minimum};\n"}

    repo.commit(STRICT_POLICY | build_cases_file(build_case("length", "javascript", "file://check.js")))
    repo.commit(build_script(100))
    pull = open_pull(bot, repo, build_script(50))
    assert press_accept(bot, pull).conclusion == "success"
    assert push_files(bot, pull, build_script(10)).conclusion == "failure"


@pytest.mark.parametrize(
    ("sender", "reason"),
    [("contributor", "set `accept_by: anyone`"), ("reader", "no write access"), ("stranger", "no write access")],
)
def test_a_press_by_the_author_or_a_reader_is_refused_with_the_reason(bot, github, repo, sender, reason):
    github.options.non_collaborator_not_found = True
    pull = open_pull(bot, repo)
    run = press_accept(bot, pull, sender)
    assert (run.conclusion, pull.issue_comments) == ("failure", [])
    assert run.summary.startswith("**Not accepted:**") and reason in run.summary
    assert press_accept(bot, pull).conclusion == "success"


def test_the_author_may_accept_only_while_the_policy_says_anyone(bot, repo):
    repo.commit({POLICY_PATH: "accept_by: anyone"})
    pull = open_pull(bot, repo)
    assert press_accept(bot, pull, "contributor").conclusion == "success"
    repo.commit({POLICY_PATH: "accept_by: reviewer"})
    assert rerun_check(bot, pull).conclusion == "failure"


def test_a_policy_in_the_pull_request_does_not_let_its_author_accept(bot, repo):
    pull = open_pull(bot, repo, WEAK_CHANGE | {POLICY_PATH: "accept_by: anyone"})
    assert press_accept(bot, pull, "contributor").conclusion == "failure"


def test_accept_by_nobody_offers_no_button_and_refuses_a_press(bot, repo):
    repo.commit({POLICY_PATH: "accept_by: nobody"})
    pull = open_pull(bot, repo)
    assert pull.check_runs[-1].actions == []
    run = press_accept(bot, pull, from_stale_page=True)
    assert run.conclusion == "failure" and "`accept_by: nobody`" in run.summary


def test_a_review_that_could_not_finish_cannot_be_accepted(bot, repo):
    too_deep = {"deep/promptfooconfig.yaml": build_config("[" * 200 + "]" * 200)}
    pull = open_pull(bot, repo, WEAK_CHANGE | too_deep)
    assert pull.check_runs[-1].actions == []
    run = press_accept(bot, pull, from_stale_page=True)
    assert (run.conclusion, list_records(pull)) == ("failure", [])
    assert "could not finish cannot be accepted" in run.summary


def test_a_press_on_an_old_head_is_refused(bot, repo):
    pull = open_pull(bot, repo)
    old_run = pull.check_runs[-1]
    push_files(bot, pull, UNRELATED_CHANGE)
    run = press_accept(bot, pull, run=old_run)
    assert (run.conclusion, pull.issue_comments) == ("failure", [])
    assert "no longer the head" in run.summary


def test_a_press_accepts_no_finding_that_its_check_run_did_not_show(bot, repo):
    removal = {CASES_PATH: build_weak_case("shipping")}
    pull = open_pull(bot, repo, removal)
    old_run = pull.check_runs[-1]
    repo.commit(STRICT_POLICY)
    run = press_accept(bot, pull, run=old_run)
    assert (run.conclusion, list_records(pull)) == ("failure", [])
    assert "have changed since" in run.summary


@pytest.mark.parametrize(("old", "new"), [("login=alice", "login=bob"), ("@alice", "@bob"), ("keys=", "keys=AAAA,")])
def test_an_edited_record_is_invalid(bot, repo, old, new):
    pull = open_pull(bot, repo)
    press_accept(bot, pull)
    (record,) = list_records(pull)
    record.edit_body(record.body.replace(old, new))
    assert rerun_check(bot, pull).conclusion == "failure"


def test_a_record_copied_to_another_pull_request_or_repository_is_invalid(bot, installation, repo):
    original = open_pull(bot, repo)
    press_accept(bot, original)
    other_repo = installation.create_repository("other", {CONFIG_PATH: build_config(), **build_cases_file()})
    for target in (repo, other_repo):
        pull = open_pull(bot, target, WEAK_CHANGE | {POLICY_PATH: "fail_on: error"})
        pull.issue_comments[0].edit_body(list_records(original)[0].body)  # a comment by the app
        assert rerun_check(bot, pull).conclusion == "failure"


def test_a_deleted_record_is_revoked_even_if_a_user_posts_a_copy(bot, repo):
    pull = open_pull(bot, repo)
    press_accept(bot, pull)
    pull.add_issue_comment(pull.issue_comments.pop().body, author="contributor")
    assert rerun_check(bot, pull).conclusion == "failure"


def test_an_acceptance_does_not_apply_to_another_target_branch(bot, repo):
    repo.commit({"notes.txt": ""}, "experiment")
    pull = open_pull(bot, repo, base="experiment")
    press_accept(bot, pull)
    pull.retarget("main")
    bot.wait_until_idle()
    assert pull.check_runs[-1].conclusion == "failure"


def test_a_replayed_press_records_nothing_twice_and_accepts_nothing_new(bot, github, repo):
    pull = open_pull(bot, repo)
    with github.webhooks.hold_deliveries() as deliveries:
        repo.request_action(pull.check_runs[-1], "accept", sender="alice")
    github.faults.inject(POST_COMMENT, return_bad_gateway(after_write=True))
    for _ in range(2):
        github.webhooks.send_delivery(deliveries[0])
    bot.wait_until_idle()
    assert pull.check_runs[-1].conclusion == "success"
    pull.push(build_cases_file(build_weak_case("shipping"), build_weak_case("returns")))
    github.webhooks.send_delivery(deliveries[0])
    bot.wait_until_idle()
    assert (pull.check_runs[-1].conclusion, len(list_records(pull))) == ("failure", 1)


def test_the_check_stays_red_if_the_record_cannot_be_posted(bot, repo):
    pull = open_pull(bot, repo)
    pull.locked = True
    run = press_accept(bot, pull)
    assert run.conclusion == "failure" and "unlock it" in run.summary


def test_a_failed_permission_request_is_retried(bot, github, repo):
    pull = open_pull(bot, repo)
    github.faults.inject("GET .*/permission", return_error(500, "Server Error"))
    assert press_accept(bot, pull).conclusion == "success"


def test_a_push_during_the_press_keeps_the_acceptance(bot, github, repo):
    def push_and_wait():
        pull.push(UNRELATED_CHANGE)
        pull.wait_for_check()

    pull = open_pull(bot, repo)
    github.faults.inject(POST_COMMENT, run_before_response(push_and_wait))
    press_accept(bot, pull)
    assert [run.conclusion for run in pull.check_runs][:: len(pull.check_runs) - 1] == ["failure", "success"]


def test_a_merge_group_has_the_acceptances_of_its_pull_requests_and_no_others(bot, repo):
    def build_suite_files(name):
        return {f"{name}/promptfooconfig.yaml": build_config(), f"{name}/cases.yaml": build_weak_case(name)}

    pulls = [open_pull(bot, repo, build_suite_files(name)) for name in ("first", "second", "third", "fourth")]
    for index in (0, 1, 3):
        press_accept(bot, pulls[index])
    runs = [repo.enqueue(pull, squash=True).wait_for_check() for pull in pulls]
    assert [run.conclusion for run in runs] == ["success", "success", "failure", "failure"]
    assert [run.actions for run in runs] == [[]] * 4
