"""Runs the checks and prints their results."""

from collections import Counter
from collections.abc import AsyncIterator
from json import JSONDecodeError

from goesred.messages import format_count
from goesred.report.escaping import escape_control_characters
from goesred.report.terminal import BOLD, GREEN, RED, YELLOW
from goesred_bot.commands.app_client import NOT_AN_API, open_app_client
from goesred_bot.commands.console import Console
from goesred_bot.commands.doctor.app_checks import (
    check_events,
    check_installation,
    check_permissions,
    diagnose_authentication_error,
)
from goesred_bot.commands.doctor.database import check_database
from goesred_bot.commands.doctor.policy_checks import check_organization_policy
from goesred_bot.commands.doctor.repository_checks import check_repository
from goesred_bot.commands.doctor.result import CheckResult, CheckStatus, catch_github_errors
from goesred_bot.commands.doctor.webhook_checks import check_deliveries, check_webhook
from goesred_bot.github.app import AppClient
from goesred_bot.github.errors import GitHubError, RateLimitError
from goesred_bot.settings import Settings
from goesred_bot.web.setup.ruleset import ALL_REPOSITORIES, render_ruleset

_MAX_RATE_LIMIT_WAIT = 10
_STATUS_STYLES: dict[CheckStatus, tuple[str, str]] = {
    "ok": ("✓", GREEN),
    "warning": ("!", YELLOW),
    "failure": ("✗", RED),
}


async def run_doctor(settings: Settings, repository_name: str | None) -> int:
    console, status_counts = Console(), Counter[CheckStatus]()
    async for result in _run_checks(settings, repository_name):
        status_counts[result.status] += 1
        symbol, color = _STATUS_STYLES[result.status]
        prefix = f"{symbol} {result.topic:<15}"
        text = console.terminal.indent(escape_control_characters(result.message), prefix)
        console.write(console.colorize(prefix, f"{BOLD};{color}") + text[len(prefix) :])
        if result.fix:
            console.write(console.terminal.indent(escape_control_characters(result.fix), " " * len(prefix) + "→ "))
    totals = [format_count(status_counts[s], s) for s in _STATUS_STYLES if s != "ok" and status_counts[s]]
    console.write("\n" + console.colorize(", ".join(totals) or "All checks passed.", BOLD))
    return 1 if status_counts["failure"] else 0


async def print_ruleset(settings: Settings, *, for_organization: bool) -> int:
    async with open_app_client(settings, _MAX_RATE_LIMIT_WAIT) as app:
        print(render_ruleset((await app.get_identity()).id, ALL_REPOSITORIES if for_organization else None))
    return 0


async def _run_checks(settings: Settings, repository_name: str | None) -> AsyncIterator[CheckResult]:
    yield await check_database(settings)
    if settings.credentials is None:
        fix = "Run goesred-bot serve and open the link that it prints, or give this command the server's settings."
        yield CheckResult("failure", "key", f"No credentials are set, or stored in {settings.data_directory}.", fix)
        return
    app = AppClient(settings.credentials, _MAX_RATE_LIMIT_WAIT)
    try:
        app_data = await app.fetch_app()
        yield CheckResult("ok", "key", f"Authenticates as {app_data['slug']} (app {app_data['id']}) at {app.api_url}.")
        yield check_permissions(app, app_data)
        yield check_events(app, app_data)
        yield await catch_github_errors("webhook", check_webhook(app, app_data, settings.credentials.webhook_secret))
        yield await catch_github_errors("deliveries", check_deliveries(app))
        installations = await app.list_installations()
        if not installations:
            fix = f"Install it at {app_data['html_url']}/installations/new"
            yield CheckResult("failure", "installation", "The app is not installed anywhere.", fix)
        for installation in installations:
            yield (result := check_installation(installation))
            if result.status != "failure":
                yield await catch_github_errors("policy", check_organization_policy(app, installation))
        if repository_name:
            results = await catch_github_errors("required check", check_repository(app, app_data, repository_name))
            for result in results if isinstance(results, list) else [results]:
                yield result
    except (GitHubError, RateLimitError) as error:
        yield diagnose_authentication_error(app, error)
    except JSONDecodeError:
        yield CheckResult("failure", "key", f"{app.api_url} does not return JSON.", f"{NOT_AN_API}.")
    finally:
        await app.aclose()
