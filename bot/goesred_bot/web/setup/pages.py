"""The setup pages."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from starlette.responses import HTMLResponse

from goesred_bot.github.policies import ORGANIZATION_REPOSITORY
from goesred_bot.settings.credentials import CREDENTIALS_FILE_NAME
from goesred_bot.web.rendering import render_page
from goesred_bot.web.setup.presets import PRESETS
from goesred_bot.web.setup.registration import MAX_APP_NAME_LENGTH, Registration
from goesred_bot.web.setup.ruleset import ALL_REPOSITORIES, render_ruleset
from goesred_bot.web.setup.urls import get_web_url

_PERMISSION_REASONS = {
    "metadata": "GitHub requires it of every app.",
    "contents": "To read eval suites and the policy file. Nothing in them is run.",
    "merge_queues": "To report the check on merge groups, so that a merge queue does not time out.",
    "checks": "To report the check.",
    "pull_requests": "To comment on lines, and to mark its own comments as fixed.",
    "statuses": "Never used. A ruleset can pin a check only to an app that has it.",
}


class CreatedApp(NamedTuple):
    id: int
    name: str
    html_url: str
    registration: Registration


def render_form(registration: Registration, errors: Mapping[str, str]) -> HTMLResponse:
    return render_page(
        "setup/form.html",
        422 if errors else 200,
        registration=registration,
        errors=errors,
        github_host=urlsplit(get_web_url(registration.api_url)).netloc,
        max_name_length=MAX_APP_NAME_LENGTH,
    )


def render_confirmation(registration: Registration, manifest: Mapping[str, Any], state: str) -> HTMLResponse:
    return render_page(
        "setup/confirmation.html",
        registration=registration,
        manifest=manifest,
        manifest_json=json.dumps(manifest),
        permission_reasons=_PERMISSION_REASONS,
        state=state,
    )


def render_finished(app: CreatedApp, data_directory: Path) -> HTMLResponse:
    is_personal = app.registration.is_personal
    return render_page(
        "setup/finished.html",
        app=app,
        credentials_path=data_directory / CREDENTIALS_FILE_NAME,
        presets=PRESETS,
        ruleset=render_ruleset(app.id, None if is_personal else ALL_REPOSITORIES),
        policy_ruleset=render_ruleset(app.id, None if is_personal else [ORGANIZATION_REPOSITORY], "goesred policy"),
        repository_ruleset=render_ruleset(app.id, None),
    )


def render_already_set_up() -> HTMLResponse:
    text = "This page is now disabled. Run goesred-bot doctor to check the app, or add --ruleset for its ruleset."
    return render_notice(403, "goesred is already set up", text)


def render_notice(status: int, title: str, text: str) -> HTMLResponse:
    return render_page("notice.html", status, title=title, text=text)
