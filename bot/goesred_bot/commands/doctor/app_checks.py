"""Checks the app's registration on GitHub: key, permissions, events and installations."""

from collections.abc import Mapping

from goesred_bot.commands.doctor.result import CheckResult, JsonObject
from goesred_bot.github.app import AppClient
from goesred_bot.github.errors import CertificateError, GitHubError, RateLimitError
from goesred_bot.resources import load_app_manifest
from goesred_bot.web.setup.urls import get_account_settings_url

_PERMISSION_LEVELS = ("none", "read", "write", "admin")


def diagnose_authentication_error(app: AppClient, error: GitHubError | RateLimitError) -> CheckResult:
    if isinstance(error, CertificateError):
        fix = "Set SSL_CERT_FILE to a PEM bundle with its CA, or add the CA to the system's trust store."
        return CheckResult("failure", "key", f"The TLS certificate of {app.api_url} failed verification.", fix)
    status = error.status if isinstance(error, GitHubError) else None
    if isinstance(error, GitHubError) and status == 401 and ("'exp'" in error.body or "'iat'" in error.body):
        return CheckResult(
            "failure", "key", "GitHub rejects the timestamps of the app's JWT.", "Correct this machine's clock."
        )
    if status == 401:
        fix = "Generate a key on the app's settings page, and set GOESRED_PRIVATE_KEY_PATH. Check GOESRED_APP_ID."
        return CheckResult("failure", "key", "GitHub does not accept the private key for this app.", fix)
    if status == 404:
        fix = "Check GOESRED_APP_ID, and GOESRED_GITHUB_API_URL (Enterprise Server: https://HOST/api/v3)."
        return CheckResult("failure", "key", f"{app.api_url} has no such app.", fix)
    return CheckResult(
        "failure", "key", f"{error}.", f"Check that this machine can reach {app.api_url}, and try again."
    )


def check_permissions(app: AppClient, app_data: JsonObject) -> CheckResult:
    granted, required = app_data["permissions"], load_app_manifest()["default_permissions"]
    page_url = f"{get_app_settings_url(app, app_data)}/permissions"
    if missing := _format_excess_permissions(required, granted):
        return CheckResult(
            "failure",
            "permissions",
            f"The app lacks {missing}.",
            f"Grant it, then accept it on each installation: {page_url}",
        )
    if extra := _format_excess_permissions(granted, required):
        return CheckResult(
            "warning", "permissions", f"The app has more than it needs: {extra}.", f"Remove it at {page_url}"
        )
    return CheckResult("ok", "permissions", "The app has what it needs, and no more.")


def check_events(app: AppClient, app_data: JsonObject) -> CheckResult:
    if missing := _format_missing_events(app_data):
        fix = f"Subscribe at {get_app_settings_url(app, app_data)}/permissions"
        return CheckResult("failure", "events", f"The app is not subscribed to {missing}.", fix)
    return CheckResult("ok", "events", f"Subscribed to {', '.join(app_data['events'])}.")


def check_installation(installation: JsonObject) -> CheckResult:
    account, page_url = installation["account"]["login"], installation["html_url"]
    if installation["suspended_at"]:
        return CheckResult(
            "failure", "installation", f"The app is suspended on {account}.", f"Unsuspend it at {page_url}"
        )
    if missing := _format_excess_permissions(
        load_app_manifest()["default_permissions"], installation["permissions"]
    ) or _format_missing_events(installation):
        return CheckResult(
            "failure", "installation", f"{account} has not granted {missing}.", f"Have an owner accept it at {page_url}"
        )
    if installation["repository_selection"] != "all":
        message = (
            f"The app covers only some repositories of {account}. Where it is absent, a required check never passes."
        )
        return CheckResult(
            "warning", "installation", message, f"Keep the ruleset to those, or choose All repositories at {page_url}"
        )
    return CheckResult("ok", "installation", f"Covers all repositories of {account}.")


def _format_excess_permissions(permissions: Mapping[str, str], granted: Mapping[str, str]) -> str:
    names = (
        name
        for name, level in permissions.items()
        if _PERMISSION_LEVELS.index(level) > _PERMISSION_LEVELS.index(granted.get(name, "none"))
    )
    return ", ".join(f"{name}: {permissions[name]}" for name in names)


def _format_missing_events(subscriber: JsonObject) -> str:
    return ", ".join(event for event in load_app_manifest()["default_events"] if event not in subscriber["events"])


def get_app_settings_url(app: AppClient, app_data: JsonObject) -> str:
    owner = app_data["owner"]
    settings_url = get_account_settings_url(
        app.api_url, owner.get("login", ""), is_personal=owner.get("type") != "Organization"
    )
    return f"{settings_url}/apps/{app_data['slug']}"
