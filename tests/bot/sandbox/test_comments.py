import pytest

from goesred_bot.sandbox import SandboxError


def build_suggestion(start_line, line, text):
    return {"start_line": start_line, "line": line, "body": f"Fix:\n\n````suggestion\n{text}````"}


@pytest.mark.parametrize(
    "comment",
    [
        {"line": 9},
        {"line": 5, "body": "é" * 33_000},
        {"line": 30, "start_line": 5},
        {"line": 5, "start_line": 5},
        {"line": 1, "path": "docs/a.md"},
    ],
)
def test_one_invalid_comment_rejects_the_review(post_review, pull, comment):
    response = post_review({"line": 8}, comment)
    assert (response.status_code, pull.reviews, pull.comments) == (422, [], [])
    assert isinstance(response.json()["errors"][0], str)


def test_pending_review_blocks_new_reviews_until_deleted(client, post_review, pull):
    pending = client.post("pulls/1/reviews", json={"body": "b"}).json()
    assert post_review().status_code == 422
    client.delete(f"pulls/1/reviews/{pending['id']}")
    assert client.delete(f"pulls/1/reviews/{post_review().json()['id']}").status_code == 422


def test_comment_moves_with_its_lines_until_one_changes(client, post_review, repo, pull):
    post_review({"line": 5}, {"start_line": 4, "line": 6}, {"start_line": 29, "line": 30})
    pull.push({"notes.txt": b"new\n" + repo.read_file("notes.txt", pull.head_sha).replace(b"five", b"FIVE")})
    comments = client.get("pulls/1/comments").json()
    actual = [(comment["start_line"], comment.get("line"), comment["original_line"]) for comment in comments]
    assert actual == [(None, None, 5), (None, None, 6), (30, 31, 30)]


def test_commit_dropped_by_a_force_push_cannot_be_reviewed(github, post_review, pull):
    dropped_sha = pull.head_sha
    pull.push({"a": "a"}, force=True)
    assert post_review({"line": 5}, commit_id=dropped_sha).status_code == 422
    github.options.review_of_dropped_commit = True
    assert post_review({"line": 5}, commit_id=dropped_sha).status_code == 200


def test_suggestions_are_applied_in_one_commit(github, post_review, repo, pull):
    post_review(build_suggestion(2, 4, "```\n"), build_suggestion(5, 8, ""), build_suggestion(29, 30, "x\ny\nz\n"))
    post_review({"line": 33})
    old_sha, new_sha = pull.head_sha, pull.apply_suggestions()
    text = repo.read_file("notes.txt", new_sha).decode()
    assert text.startswith("line 1\n```\nline 9\n")
    assert "line 28\nx\ny\nz\nline 31\n" in text
    assert (repo.git.get_parents(new_sha), github.webhooks.deliveries[-1].payload["after"]) == ([old_sha], new_sha)
    with pytest.raises(SandboxError, match="no suggestion to apply"):
        pull.apply_suggestions()


def test_overlapping_and_outdated_suggestions_cannot_be_applied(post_review, pull):
    post_review(build_suggestion(2, 4, "a\n"), build_suggestion(4, 5, "b\n"))
    with pytest.raises(SandboxError, match=r"overlap at notes\.txt:4"):
        pull.apply_suggestions()
    pull.apply_suggestions(pull.comments[:1])
    with pytest.raises(SandboxError, match="outdated"):
        pull.apply_suggestions(pull.comments[1:])


def test_issue_comments_are_created_listed_edited_and_deleted(github, client, pull):
    def list_comments():
        return [(comment["user"]["login"], comment["body"]) for comment in client.get("issues/1/comments").json()]

    pull.add_issue_comment("first", "alice")
    path = f"issues/comments/{client.post('issues/1/comments', json={'body': 'second'}).json()['id']}"
    client.patch(path, json={"body": "edited by the app"})
    assert list_comments() == [("alice", "first"), (github.app.login, "edited by the app")]
    pull.issue_comments[1].edit_body("edited by a person")
    assert list_comments()[1] == (github.app.login, "edited by a person")
    assert [client.delete(path).status_code, client.patch(path, json={"body": "b"}).status_code] == [204, 404]


def test_issue_comment_is_rejected_if_blank_too_long_or_locked(client, pull):
    assert {client.post("issues/1/comments", json={"body": body}).status_code for body in ("", "x" * 70_000)} == {422}
    pull.locked = True
    assert (client.post("issues/1/comments", json={"body": "b"}).status_code, pull.issue_comments) == (403, [])
