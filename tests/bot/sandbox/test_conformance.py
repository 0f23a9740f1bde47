"""Validates the sandbox against GitHub's published schemas, and shows that the validation can fail."""

import pytest
from starlette.routing import compile_path

from goesred_bot.sandbox.routes import ENDPOINTS
from tests.support.github_spec import assert_conforms, validate_response


def test_every_response_matches_its_schema(github, repo, pull, client, app_client):
    installation, head_sha, delivery = repo.installation, pull.head_sha, github.webhooks.deliveries[0]
    github.manifest_codes["code"] = github.app
    pull.add_pending_review()
    repo.create_stack(pull, repo.open_pull_request({"a": "a"}, base=pull.head_ref))
    errors = []

    def send_request(client, method, path, body=None):
        response = client.request(method, path, json=body)
        assert response.is_success, response.text
        errors.extend(validate_response(github.requests[-1], response))

    for path in ("/app", "/app/installations", "/repos/acme/shop/installation", "/app/hook/config"):
        send_request(app_client, "GET", path)
    send_request(app_client, "PATCH", "/app/hook/config", {"secret": "another"})
    send_request(app_client, "GET", "/app/hook/deliveries")
    send_request(app_client, "POST", f"/app/hook/deliveries/{delivery.id}/attempts")
    send_request(app_client, "POST", f"/app/installations/{installation.id}/access_tokens", {})
    send_request(app_client, "POST", "/app-manifests/code/conversions")
    send_request(client, "GET", f"{github.url}/installation/repositories")
    send_request(client, "GET", f"{github.url}/repos/acme/shop")
    send_request(client, "DELETE", f"pulls/1/reviews/{pull.reviews[0].id}")
    annotation = {"path": "notes.txt", "start_line": 1, "end_line": 1, "annotation_level": "notice", "message": "m"}
    send_request(client, "POST", "check-runs", {"name": "c", "head_sha": head_sha, "status": "in_progress"})
    output = {"title": "t", "summary": "s", "annotations": [annotation]}
    send_request(client, "PATCH", f"check-runs/{pull.check_runs[0].id}", {"conclusion": "success", "output": output})
    comments = [{"path": "notes.txt", "start_line": 4, "line": 5, "side": "RIGHT", "body": "b"}]
    send_request(client, "POST", "pulls/1/reviews", {"event": "COMMENT", "body": "b", "comments": comments})
    send_request(client, "PATCH", f"pulls/comments/{pull.comments[0].id}", {"body": "edited"})
    send_request(client, "POST", "issues/1/comments", {"body": "b"})
    send_request(client, "PATCH", f"issues/comments/{pull.issue_comments[0].id}", {"body": "edited"})
    send_request(client, "DELETE", f"issues/comments/{pull.add_issue_comment('b').id}")
    blob_oid = repo.git.find_entry(head_sha, "notes.txt").oid
    paths = f"""commits/{head_sha}/check-runs?filter=all rules/branches/main git/ref/heads/main branches/main
        compare/main...{head_sha} git/trees/{head_sha}?recursive=1 git/blobs/{blob_oid} git/commits/{head_sha}
        commits?sha=main&path=notes.txt contents/notes.txt contents/docs collaborators/alice/permission
        pulls pulls/1 pulls/1/files pulls/1/reviews pulls/1/comments issues/1/comments"""
    for path in paths.split():
        send_request(client, "GET", path)

    assert errors == []
    api_endpoints = [endpoint for endpoint in ENDPOINTS if endpoint.access != "browser"]
    expected_routes = {(endpoint.method, compile_path(endpoint.path)[1]) for endpoint in api_endpoints}
    assert {(request.method, request.route) for request in github.requests} == expected_routes
    assert_conforms(github)


def test_every_webhook_matches_its_schema(github, repo, pull, client):
    github.options.echo_check_events = True
    installation = repo.installation
    github.webhooks.send_ping()
    repo.commit({}, "release")
    repo.open_pull_request({"a": "a"}, fork=True, draft=True).mark_ready()
    pull.push({"b": "b"})
    pull.retarget("release")
    pull.edit_title("Another title")
    pull.close()
    pull.reopen()
    client.post("check-runs", json={"name": "c", "head_sha": pull.head_sha, "conclusion": "failure"})
    repo.rerequest_check_run(pull.check_runs[0])
    repo.request_action(pull.check_runs[0], "accept", sender="alice", from_stale_page=True)
    repo.rerequest_check_suite(pull.head_sha)
    repo.create_stack(pull, repo.open_pull_request({"c": "c"}, base=pull.head_ref))
    repo.enqueue(pull).dequeue()
    repo.enqueue(pull).merge()
    installation.send_created_event()
    installation.remove_repository(installation.create_repository("blog", send_webhook=True))
    installation.suspend()
    installation.unsuspend()
    installation.accept_permissions()
    installation.uninstall()

    assert len({(delivery.event, delivery.payload.get("action")) for delivery in github.webhooks.deliveries}) == 23
    assert_conforms(github)


def test_schema_violations_are_reported(github, pull, client, run_query):
    client.get("pulls?state=opened&color=red")
    client.post("check-runs", json={"name": "c", "head_sha": pull.head_sha, "output": {"title": "t", "sumary": "s"}})
    run_query("{ rateLimit }")
    github.errors.clear()
    del github.webhooks.deliveries[0].payload["number"]

    with pytest.raises(AssertionError) as failure:
        assert_conforms(github)
    for expected in ("'opened' is not one of", "parameter color", "key sumary", "subfields", "'number' is a required"):
        assert expected in str(failure.value)
