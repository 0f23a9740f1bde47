"""Checks that webhooks reach the server: with a signed ping, and in GitHub's list of deliveries."""

import uuid
from collections import Counter

import httpx

from goesred.messages import format_count
from goesred_bot.commands.doctor.app_checks import get_app_settings_url
from goesred_bot.commands.doctor.result import CheckResult, JsonObject
from goesred_bot.github.app import AppClient
from goesred_bot.github.errors import await_optional
from goesred_bot.jobs.events import is_handled_event
from goesred_bot.jobs.redelivery import is_successful_attempt
from goesred_bot.web.setup.urls import find_webhook_url_problem
from goesred_bot.web.webhook import compute_signature

_WEBHOOK_TIMEOUT = 10  # as long as GitHub waits
_FIXES_BY_STATUS = {
    0: "Check that the server runs, and the DNS name, certificate and firewall in front of it.",
    401: "Give the server and the app's settings page the same webhook secret (GOESRED_WEBHOOK_SECRET).",
    503: "The server lacks its credentials or its database: read its log and /readyz.",
}
_ROUTING_FIX = "Route that URL to the server's /webhook, with no redirect and no login."


async def check_webhook(app: AppClient, app_data: JsonObject, secret: str) -> CheckResult:
    """Send a signed ping to the webhook URL. The server acknowledges it and creates no job."""
    url_fix = f"Set an active webhook to https://YOUR-HOST/webhook at {get_app_settings_url(app, app_data)}"
    url = (await await_optional(app.get_json("/app/hook/config")) or {}).get("url")
    if not url:
        return CheckResult("failure", "webhook", "The app has no webhook URL.", url_fix)
    if problem := find_webhook_url_problem(url, app.api_url):
        return CheckResult("failure", "webhook", f"The webhook URL {problem}.", url_fix)
    signature = compute_signature(secret, b"{}")
    headers = {
        "X-GitHub-Event": "ping",
        "X-GitHub-Delivery": f"doctor-{uuid.uuid4()}",
        "X-Hub-Signature-256": signature,
    }
    try:
        async with httpx.AsyncClient(timeout=_WEBHOOK_TIMEOUT) as client:
            status = (await client.post(url, content=b"{}", headers=headers)).status_code
    except (httpx.RequestError, httpx.InvalidURL) as error:
        fix = f"{_FIXES_BY_STATUS[0]} If only GitHub may reach it, rely on the deliveries below."
        return CheckResult("warning", "webhook", f"{url} cannot be reached from here ({type(error).__name__}).", fix)
    if status == 200:
        return CheckResult("ok", "webhook", f"{url} accepts a signed ping.")
    return CheckResult(
        "failure",
        "webhook",
        f"{url} responds to a signed ping with {status}.",
        _FIXES_BY_STATUS.get(status, _ROUTING_FIX),
    )


async def check_deliveries(app: AppClient) -> CheckResult:
    """Pings are skipped: GitHub sends the first one before the server has the secret."""
    attempts = [
        attempt for attempt in await app.get_json("/app/hook/deliveries", per_page=100) if attempt["event"] != "ping"
    ]
    if not attempts:
        return CheckResult(
            "warning", "deliveries", "GitHub has sent no event recently.", "Open a pull request, and run this again."
        )
    delivered_guids = {attempt["guid"] for attempt in attempts if is_successful_attempt(attempt)}
    failed_attempts = {
        attempt["guid"]: attempt for attempt in reversed(attempts) if attempt["guid"] not in delivered_guids
    }
    total_count = len(delivered_guids) + len(failed_attempts)
    if attempts[0]["guid"] in failed_attempts:
        ((status, _),) = Counter(attempt["status_code"] for attempt in failed_attempts.values()).most_common(1)
        message = (
            f"{len(failed_attempts)} of the last {total_count} failed, the newest included: {attempts[0]['status']}."
        )
        return CheckResult("failure", "deliveries", message, _FIXES_BY_STATUS.get(status, _ROUTING_FIX))
    if missed := [
        attempt for attempt in failed_attempts.values() if is_handled_event(attempt["event"], attempt["action"])
    ]:
        message = f"{len(missed)} of the last {total_count} failed, but the newest arrived."
        return CheckResult(
            "warning",
            "deliveries",
            message,
            "The server requests them again within minutes. If they remain, read its log.",
        )
    return CheckResult("ok", "deliveries", f"{format_count(len(delivered_guids), 'recent event')} arrived.")
