import time

import httpx
import jwt
import pytest

from goesred_bot.sandbox import Sandbox

NOTES = "".join(f"line {number}\n" for number in range(1, 41))


@pytest.fixture
def github():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def repo(github):
    return github.install_app("acme").create_repository("shop", {"notes.txt": NOTES, "docs/a.md": "a\n"})


@pytest.fixture
def pull(repo):
    """Changes lines 5 and 30, so its hunks are 2-8 and 27-33."""
    notes = NOTES.replace("line 5\n", "five\n").replace("line 30\n", "thirty\n")
    return repo.open_pull_request({"notes.txt": notes})


@pytest.fixture
def create_jwt_headers(github):
    def create_headers(key=None, **claims):
        now = int(time.time())
        claims = {"iss": str(github.app.id), "iat": now - 60, "exp": now + 300} | claims
        return {"authorization": "Bearer " + jwt.encode(claims, jwt.Key.load(key or github.app.key, "RS256"), "RS256")}

    return create_headers


@pytest.fixture
def app_client(github, create_jwt_headers):
    with httpx.Client(base_url=github.url, headers=create_jwt_headers(), trust_env=False) as client:
        yield client


@pytest.fixture
def create_token_headers(app_client, repo):
    def create_headers(installation=repo.installation, **scope):
        token = app_client.post(f"/app/installations/{installation.id}/access_tokens", json=scope).json()["token"]
        return {"authorization": f"Bearer {token}"}

    return create_headers


@pytest.fixture
def client(github, create_token_headers):
    """Sends an installation token. Paths are relative to the repository's API URL."""
    base_url = f"{github.url}/repos/acme/shop"
    with httpx.Client(base_url=base_url, headers=create_token_headers(), trust_env=False) as client:
        yield client


@pytest.fixture
def run_query(github, client):
    def post_query(query, headers=None, **variables):
        return client.post(
            f"{github.url}/graphql", json={"query": query, "variables": variables}, headers=headers
        ).json()

    return post_query


@pytest.fixture
def post_review(client):
    def post(*comments, **fields):
        comments = [{"path": "notes.txt", "body": "b", **comment} for comment in comments]
        return client.post("pulls/1/reviews", json={"event": "COMMENT", "body": "b", "comments": comments, **fields})

    return post
