import ssl
import time

import httpx
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from goesred_bot.sandbox import Sandbox, SandboxError
from tests.support.tls import create_private_ca


def test_jwt_must_be_current_and_signed_with_the_app_key(github, app_client, create_jwt_headers):
    def get_status(**overrides):
        return app_client.get("/app", headers=create_jwt_headers(**overrides)).status_code

    now = int(time.time())
    assert [get_status(), get_status(iss=github.app.client_id), get_status(iss="1")] == [200, 200, 404]
    assert {get_status(exp=now - 1), get_status(exp=now + 900), get_status(iat=now + 120)} == {401}
    assert get_status(key=rsa.generate_private_key(65537, 2048)) == 401


def test_token_has_520_characters_expires_and_is_not_a_jwt(github, client, create_token_headers):
    assert len(client.headers["authorization"].removeprefix("Bearer ")) == 520
    assert client.get(f"{github.url}/app").status_code == 401
    github.options.token_seconds = -1
    assert client.get("pulls", headers=create_token_headers()).status_code == 401


def test_token_has_only_the_requested_permissions(repo, client, create_token_headers, app_client):
    response = client.post("check-runs", json={}, headers=create_token_headers(permissions={"checks": "read"}))
    assert (response.status_code, response.headers["x-accepted-github-permissions"]) == (403, "checks=write")
    body = {"permissions": {"contents": "write"}}
    assert app_client.post(f"/app/installations/{repo.installation.id}/access_tokens", json=body).status_code == 422


def test_repositories_outside_the_token_scope_are_not_found(github, repo, client, create_token_headers):
    foreign = github.install_app("other").create_repository("plans", {"plan": "secret"})
    repo.installation.create_repository("blog", {"a": "a"})
    repo.open_pull_request({"a": "a"}, fork=True)
    assert client.get(f"{github.url}/repos/other/plans").status_code == 404
    assert client.get(f"{github.url}/repositories/{foreign.id}").status_code == 404
    assert client.get(f"git/blobs/{foreign.git.find_entry(foreign.branches['main'], 'plan').oid}").status_code == 404
    assert client.get(f"{github.url}/repos/contributor/shop").status_code == 404
    assert client.get("pulls", headers=create_token_headers(repositories=["blog"])).status_code == 404


def test_organization_repository_is_readable_while_selected(github, repo, client):
    organization_repo = repo.installation.create_repository(".github", {".github/goesred.yml": "mode: observe\n"})
    url = f"{github.url}/repos/acme/.github/contents/.github/goesred.yml"
    assert client.get(url, headers={"accept": "application/vnd.github.raw+json"}).text == "mode: observe\n"
    repo.installation.remove_repository(organization_repo)
    assert client.get(url).status_code == 404


def test_user_agent_and_a_known_api_version_are_required(client):
    assert client.get("pulls", headers={"x-github-api-version": "2020-01-01"}).status_code == 400
    del client.headers["user-agent"]
    assert client.get("pulls").status_code == 403


def test_renamed_repository_redirects_with_and_without_the_ghes_prefix(github, repo, client):
    repo.rename("store")
    read = client.get(f"{github.ghes_api_url}/repos/acme/shop/pulls?state=all")
    write = client.post("check-runs", json={})
    assert (read.status_code, write.status_code) == (301, 307)
    assert read.headers["location"] == f"{github.ghes_api_url}/repositories/{repo.id}/pulls?state=all"
    assert client.get(read.headers["location"]).status_code == 200


@pytest.mark.parametrize("status", [401, 403])
def test_fresh_token_can_fail_at_first(github, client, create_token_headers, status):
    github.options.fresh_token_failures, github.options.fresh_token_status = 2, status
    headers = create_token_headers()
    assert [client.get("pulls", headers=headers).status_code for _ in range(3)] == [status, status, 200]


@pytest.mark.parametrize(("method", "path"), [("GET", "/user"), ("DELETE", "/app"), ("POST", "/api/v3/graphql")])
def test_unknown_route_raises_on_exit(method, path):
    with pytest.raises(SandboxError, match=f"no route for {method} {path}"), Sandbox(app_registered=False) as github:
        httpx.request(method, github.url + path, trust_env=False)


def test_https_requires_the_private_ca(tmp_path):
    ca_path, certificate_path = create_private_ca(tmp_path)
    with Sandbox(certificate_path=certificate_path) as github:
        with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
            httpx.get(f"{github.url}/app", trust_env=False)
        context = ssl.create_default_context(cafile=ca_path)
        assert httpx.get(f"{github.url}/app", verify=context, trust_env=False).status_code == 401


def test_sandboxes_generate_ids_independently():
    assert Sandbox().install_app().id == Sandbox().install_app().id
