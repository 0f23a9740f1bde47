import time

import pytest

RATE_LIMIT_QUERY = "{ rateLimit { remaining } }"


def test_rest_quota_applies_to_one_installation_and_not_to_graphql(github, client, create_token_headers, run_query):
    github.options.requests_per_hour = 2
    responses = [client.get("pulls") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 403]
    assert [response.headers["x-ratelimit-remaining"] for response in responses] == ["1", "0", "0"]
    other_headers = create_token_headers(github.install_app("other"))
    assert client.get(f"{github.url}/installation/repositories", headers=other_headers).is_success
    assert run_query(RATE_LIMIT_QUERY) == {"data": {"rateLimit": {"remaining": 4999}}}


def test_graphql_quota_does_not_apply_to_rest(github, repo, client, run_query):
    github.options.graphql_points_per_hour = 1
    assert "data" in run_query(RATE_LIMIT_QUERY)
    response = client.post(f"{github.url}/graphql", json={"query": RATE_LIMIT_QUERY})
    assert (response.status_code, response.json()["errors"][0]["type"]) == (200, "RATE_LIMITED")
    assert response.headers["x-ratelimit-resource"] == "graphql"
    assert client.get("pulls").is_success
    repo.installation.quota.reset_time = time.time()
    assert "data" in run_query(RATE_LIMIT_QUERY)


@pytest.mark.parametrize(("option", "window_seconds"), [("content_per_minute", 60), ("content_per_hour", 3600)])
def test_content_limit_applies_only_to_comments(github, pull, client, post_review, option, window_seconds):
    setattr(github.options, option, 1)
    first, second = post_review(), client.post("issues/1/comments", json={"body": "b"})
    assert (first.status_code, second.status_code, pull.issue_comments) == (200, 403, [])
    assert "temporarily blocked from content creation" in second.text
    assert window_seconds / 2 < int(second.headers["retry-after"]) <= window_seconds
    run = {"name": "c", "head_sha": pull.head_sha}
    assert [client.get("pulls").status_code, client.post("check-runs", json=run).status_code] == [200, 201]
    github.options.checks_count_as_content, github.options.content_limit_has_retry_after = True, False
    response = client.post("check-runs", json=run)
    assert (response.status_code, "retry-after" in response.headers) == (403, False)


def test_delivery_limit_does_not_apply_to_token_creation(github, app_client, create_token_headers):
    github.options.delivery_requests_per_hour = 1
    first, second = (app_client.get("/app/hook/deliveries") for _ in range(2))
    assert (first.status_code, second.status_code, second.headers["x-ratelimit-remaining"]) == (200, 403, "0")
    assert create_token_headers()


def test_not_modified_response_uses_no_quota(github, repo, client):
    url = f"{github.url}/installation/repositories"
    first = client.get(url)
    headers = {"if-none-match": first.headers["etag"]}
    second = client.get(url, headers=headers)
    assert (second.status_code, second.headers["x-ratelimit-used"]) == (304, first.headers["x-ratelimit-used"])
    github.time_offset = 60
    repo.commit({"a": "a"})
    (before,), (after,) = (response.json()["repositories"] for response in (first, client.get(url, headers=headers)))
    assert before["pushed_at"] < after["pushed_at"]
