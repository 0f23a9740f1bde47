import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pytest


@pytest.fixture
def received_requests(github):
    requests = []

    class WebhookHandler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append((self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(202)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), WebhookHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        github.webhooks.set_target_urls(f"http://127.0.0.1:{server.server_port}/webhook")
        yield requests
        server.shutdown()


@pytest.mark.parametrize("is_form", [False, True])
def test_signature_covers_the_body_as_sent(github, repo, received_requests, is_form):
    github.options.form_webhooks = is_form
    pull = repo.open_pull_request({"a": "a"})
    github.webhooks.wait_for_responses()
    ((headers, body),) = received_requests
    digest = hmac.digest(github.app.webhook_secret.encode(), body, "sha256").hex()
    assert headers["x-hub-signature-256"] == f"sha256={digest}"
    payload = json.loads(parse_qs(body)[b"payload"][0] if is_form else body)
    assert payload["pull_request"]["head"]["sha"] == pull.head_sha


def test_held_deliveries_can_be_reordered_and_duplicated(github, repo, received_requests):
    with github.webhooks.hold_deliveries() as deliveries:
        repo.open_pull_request({"a": "a"}).close()
    for index in (1, 0, 0):
        github.webhooks.send_delivery(deliveries[index])
        github.webhooks.wait_for_responses()
    assert [json.loads(body)["action"] for _, body in received_requests] == ["closed", "opened", "opened"]
    assert received_requests[1][0]["x-github-delivery"] == received_requests[2][0]["x-github-delivery"]


def test_failed_delivery_is_listed_and_redelivered(github, pull, received_requests, app_client):
    pull.close()
    github.webhooks.wait_for_responses()
    succeeded, failed = app_client.get("/app/hook/deliveries").json()
    assert (succeeded["status_code"], failed["status_code"]) == (202, 0)
    app_client.post(f"/app/hook/deliveries/{failed['id']}/attempts")
    github.webhooks.wait_for_responses()
    assert received_requests[-1][0]["x-github-delivery"] == failed["guid"]


def test_failure_filter_omits_failed_connections(github, pull, app_client):
    github.webhooks.add_past_deliveries(1, status=503)
    assert [item["status_code"] for item in app_client.get("/app/hook/deliveries").json()] == [503, 0]
    assert [item["status_code"] for item in app_client.get("/app/hook/deliveries?status=failure").json()] == [503]


def test_cursor_survives_new_deliveries_and_the_list_ends_after_three_days(github, app_client):
    github.webhooks.add_past_deliveries(250, age_seconds=60)
    expected_ids = [delivery.id for delivery in reversed(github.webhooks.deliveries)]
    github.webhooks.add_past_deliveries(1, age_seconds=4 * 86_400)
    pages = [app_client.get("/app/hook/deliveries?per_page=100")]
    while "next" in pages[-1].links:
        github.webhooks.add_past_deliveries(3)
        pages.append(app_client.get(pages[-1].links["next"]["url"]))
    assert [item["id"] for page in pages for item in page.json()] == expected_ids
    assert app_client.post(f"/app/hook/deliveries/{github.webhooks.deliveries[0].id}/attempts").status_code == 404
