"""The web pages and the endpoint that register an app from a manifest and install it."""

import json
import secrets
from html import escape
from urllib.parse import parse_qsl, urlencode, urlsplit

from starlette.responses import HTMLResponse, RedirectResponse, Response

from goesred_bot.sandbox.api.request import ApiRequest, Endpoint
from goesred_bot.sandbox.api.responses import create_json_response, get_or_404
from goesred_bot.sandbox.common import Json
from goesred_bot.sandbox.serializers.accounts import serialize_app
from goesred_bot.sandbox.state.app import App, has_permission
from goesred_bot.sandbox.state.github import GitHub

_MANIFEST_KEYS = """name url description hook_attributes redirect_url callback_urls setup_url setup_on_update public
    request_oauth_on_install default_events default_permissions"""
_EVENT_PERMISSIONS = frozendict(
    pull_request="pull_requests", check_run="checks", check_suite="checks", merge_group="merge_queues", push="contents"
)


def register_app(request: ApiRequest) -> Response:
    """Show the confirmation form, and register the app when the form is submitted with a name."""
    github, form = request.github, dict(parse_qsl(request.raw_body.decode()))
    manifest, owner = json.loads(form["manifest"]), request.path_params.get("org", "owner")
    if error := _find_manifest_error(manifest):
        return _render_page("Invalid GitHub App configuration", f"<p role=alert>{escape(error)}</p>", 422)
    name = form.get("name", manifest.get("name", ""))
    error = _find_name_error(github, name)
    if error or "name" not in form:
        content = (
            f'<form method=post><input type=hidden name=manifest value="{escape(form["manifest"])}">'
            f'<p role=alert>{error}</p><label>GitHub App name <input name=name value="{escape(name)}"></label> '
            f"<button>Create GitHub App for {escape(owner)}</button></form>"
        )
        return _render_page("Create GitHub App", content)
    code = secrets.token_hex(20)
    github.manifest_codes[code] = github.register_app(manifest | {"name": name}, owner)
    request.webhooks.send_ping()
    return _create_redirect(request, manifest["redirect_url"], {"code": code})


def convert_manifest_code(request: ApiRequest) -> Response:
    github, code = request.github, request.path_params["code"]
    app = get_or_404(github.manifest_codes.get(code))
    if not github.options.reusable_manifest_code:
        del github.manifest_codes[code]
    secret = None if github.options.manifest_without_secret else app.webhook_secret
    credentials = {"pem": app.pem, "webhook_secret": secret, "client_secret": secrets.token_hex(20)}
    return create_json_response(serialize_app(github) | credentials, 201)


def show_installation_form(request: ApiRequest) -> Response:
    app = _get_app(request)
    content = f"<p>On all repositories of {escape(app.owner)}.</p><form method=post><button>Install</button></form>"
    return _render_page(f"Install {app.name}", content)


def install_app(request: ApiRequest) -> Response:
    app = _get_app(request)
    installation = request.github.install_app(app.owner, send_webhook=True)
    if app.setup_url is None:
        return _render_page("Installed", "")
    return _create_redirect(request, app.setup_url, {"installation_id": installation.id, "setup_action": "install"})


def _get_app(request: ApiRequest) -> App:
    return get_or_404(next((app for app in request.github.apps if app.slug == request.path_params["slug"]), None))


def _find_manifest_error(manifest: Json) -> str:
    if unknown_keys := manifest.keys() - _MANIFEST_KEYS.split():
        return f'"{min(unknown_keys)}" is not a permitted key.'
    if "url" not in manifest or "url" not in manifest.get("hook_attributes", {"url": ""}):
        return '"url" wasn\'t supplied.'
    if urlsplit(manifest.get("hook_attributes", {}).get("url", "")).hostname in ("localhost", "127.0.0.1", "::1"):
        return "Hook url is not supported because it isn't reachable over the public Internet."
    for event in manifest.get("default_events", []):
        if event not in _EVENT_PERMISSIONS:
            return f"Default events unsupported: {event}"
        if not has_permission(manifest.get("default_permissions", {}), _EVENT_PERMISSIONS[event], "read"):
            return f"Default events are not supported by permissions: {event}"
    return ""


def _find_name_error(github: GitHub, name: str) -> str:
    if name in github.reserved_app_names or any(app.name == name for app in github.apps):
        return "Name is already taken"
    return "" if 0 < len(name) <= 34 else "Name must have 1 to 34 characters"


def _create_redirect(request: ApiRequest, url: str, query: Json) -> Response:
    state = {"state": request.query["state"]} if "state" in request.query else {}
    return RedirectResponse(f"{url}{'&' if '?' in url else '?'}{urlencode(query | state)}", 302)


def _render_page(title: str, content: str, status: int = 200) -> Response:
    style = "font: 16px system-ui; max-width: 40rem; margin: 4rem auto"
    heading = f"<title>{escape(title)}</title><body style='{style}'><p>Sandbox GitHub</p><h1>{escape(title)}</h1>"
    return HTMLResponse(f"<!doctype html>{heading}{content}", status)


ENDPOINTS = (
    Endpoint("POST", "/settings/apps/new", register_app, "browser"),
    Endpoint("POST", "/organizations/{org}/settings/apps/new", register_app, "browser"),
    Endpoint("POST", "/app-manifests/{code}/conversions", convert_manifest_code, "anonymous"),
    Endpoint("GET", "/apps/{slug}/installations/new", show_installation_form, "browser"),
    Endpoint("POST", "/apps/{slug}/installations/new", install_app, "browser"),
    Endpoint("GET", "/favicon.ico", lambda _: Response(status_code=204), "browser"),
)
