import pytest

from goesred_bot.sandbox import SandboxError

ANNOTATION = {"path": "notes.txt", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "m"}
ACTION = {"label": "Accept", "identifier": "accept", "description": "Accept the findings"}


def post_check_run(client, pull, **fields):
    return client.post("check-runs", json={"name": "goesred", "head_sha": pull.head_sha, **fields})


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "completed"},
        {"conclusion": "stale"},
        {"head_sha": "0" * 40},
        {"output": {"summary": "s"}},
        {"output": {"title": "t", "summary": "é" * 33_000}},
        {"output": {"title": "t", "summary": "s", "annotations": [ANNOTATION] * 51}},
        {"output": {"title": "t", "summary": "s", "annotations": [ANNOTATION | {"start_line": 0}]}},
        {"actions": [ACTION] * 4},
        {"actions": [ACTION | {"identifier": "x" * 21}]},
    ],
)
def test_invalid_check_run_is_rejected(client, pull, fields):
    assert (post_check_run(client, pull, **fields).status_code, pull.check_runs) == (422, [])


def test_annotations_are_appended_and_a_completed_run_cannot_restart(client, pull):
    output = {"title": "t", "summary": "s", "annotations": [ANNOTATION] * 50}
    path = f"check-runs/{post_check_run(client, pull, status='in_progress', output=output).json()['id']}"
    with pytest.raises(SandboxError, match="a completed check"):
        pull.wait_for_check(timeout=0)
    client.patch(path, json={"conclusion": "failure", "output": output})
    assert len(pull.wait_for_check().annotations) == 100
    assert client.patch(path, json={"status": "in_progress"}).status_code == 422


def test_only_the_latest_run_is_listed_by_default(client, pull):
    first, second = (post_check_run(client, pull).json()["id"] for _ in range(2))
    for query, expected in (("", [second]), ("filter=all", [second, first]), ("app_id=1", [])):
        runs = client.get(f"commits/{pull.head_sha}/check-runs?{query}").json()["check_runs"]
        assert [run["id"] for run in runs] == expected


def test_button_of_a_completed_run_sends_requested_action(github, repo, client, pull):
    assert "actions" not in post_check_run(client, pull, actions=[ACTION], external_id="v1").json()
    (run,) = pull.check_runs
    with pytest.raises(SandboxError, match="no button 'accept'"):
        repo.request_action(run, "accept", sender="alice")
    client.patch(f"check-runs/{run.id}", json={"conclusion": "failure"})
    repo.request_action(run, "accept", sender="alice")
    payload = github.webhooks.deliveries[-1].payload
    assert (payload["action"], payload["requested_action"]) == ("requested_action", {"identifier": "accept"})
    assert (payload["sender"]["login"], payload["check_run"]["external_id"]) == ("alice", "v1")


def test_update_without_actions_can_clear_them(github, repo, client, pull):
    github.options.update_clears_actions = True
    run = repo.add_check_run(pull.head_sha, conclusion="failure", actions=[ACTION])
    client.patch(f"check-runs/{run.id}", json={"conclusion": "success"})
    repo.request_action(run, "accept", sender="alice", from_stale_page=True)
    assert (run.actions, github.webhooks.deliveries[-1].event) == ([], "check_run")


def test_collaborator_permission_is_the_base_of_the_role(github, repo, client):
    def get_role(login):
        fields = client.get(f"collaborators/{login}/permission").json()
        return fields["permission"], fields["role_name"]

    repo.add_collaborator("alice", "maintain")
    repo.add_collaborator("bob", "triage")
    repo.add_collaborator("carol", "auditor", base_role="read")
    expected = [("write", "maintain"), ("read", "triage"), ("read", "auditor"), ("none", "")]
    assert [get_role(login) for login in ("Alice", "bob", "carol", "dave")] == expected
    repo.private = False
    assert get_role("dave") == ("read", "read")
    github.options.non_collaborator_not_found = True
    assert client.get("collaborators/dave/permission").status_code == 404


def test_renamed_user_keeps_the_id(github, pull, client):
    github.user_ids["renamed"] = github.get_user_id(pull.author)
    user = client.get("collaborators/renamed/permission").json()["user"]
    assert user["id"] == client.get("pulls/1").json()["user"]["id"]
