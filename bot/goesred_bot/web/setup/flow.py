"""The setup routes. Each step requires a secret that the previous step issued."""

import asyncio
import re
import secrets
from contextlib import aclosing
from json import JSONDecodeError
from urllib.parse import parse_qsl, urljoin

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from goesred_bot.github.app import AppClient
from goesred_bot.github.errors import CertificateError, GitHubError, RateLimitError
from goesred_bot.jobs.service import Service
from goesred_bot.settings.credentials import Credentials, write_credentials_file
from goesred_bot.telemetry.logs import log
from goesred_bot.web.probes import is_same_secret
from goesred_bot.web.rendering import SECURITY_HEADERS
from goesred_bot.web.setup import pages
from goesred_bot.web.setup.registration import Registration, convert_manifest_code

_MAX_FORM_BYTES = 8192
_RELOAD_HINT = "Then reload this page."


class SetupFlow:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._api_url = service.settings.api_url
        self._token = secrets.token_urlsafe(24)  # in the printed link; valid until the credentials are stored
        self._final_page_key = secrets.token_urlsafe(24)  # GitHub stores it, so it grants access to no secret
        self._registrations: dict[str, Registration] = {}  # by the `state` parameter that GitHub returns
        self._conversion_lock = asyncio.Lock()
        self._created_app: pages.CreatedApp | None = None
        self._issued_credentials: Credentials | None = None
        self._must_upload_secret = False

    @property
    def routes(self) -> list[Route]:
        return [
            Route("/setup", self._show_form),
            Route("/setup", self._submit_form, methods=["POST"]),
            Route("/setup/created", self._store_credentials),
            Route("/setup/installed/{key}", self._show_final_page),
        ]

    def print_setup_url(self, server_url: str) -> None:
        """Print to stdout, because the log must not contain the token."""
        if self._service.credentials is None:
            local_url = re.sub(r"//(0\.0\.0\.0|\[::\]):", "//localhost:", server_url)
            setup_url = f"{local_url}/setup?token={self._token}"
            print(f"\ngoesred has no GitHub App yet. To create one, open\n\n    {setup_url}\n", flush=True)

    async def _show_form(self, request: Request) -> Response:
        return self._deny_unauthorized(request) or pages.render_form(Registration(self._api_url), {})

    async def _submit_form(self, request: Request) -> Response:
        if denial := self._deny_unauthorized(request):
            return denial
        if int(request.headers.get("content-length", _MAX_FORM_BYTES)) >= _MAX_FORM_BYTES:
            return pages.render_notice(413, "The form is too long", "Go back and shorten what you entered.")
        form = dict(parse_qsl((await request.body()).decode(errors="replace")))
        registration = Registration.from_form(self._api_url, form)
        if errors := registration.validate_fields():
            return pages.render_form(registration, errors)
        state = secrets.token_urlsafe(24)
        self._registrations[state] = registration
        # GitHub redirects to the URL that the browser uses, which may be a tunnel or a forwarded port.
        setup_url = urljoin(request.headers.get("referer") or str(request.url), "setup")
        manifest = registration.build_manifest(f"{setup_url}/created", f"{setup_url}/installed/{self._final_page_key}")
        return pages.render_confirmation(registration, manifest, state)

    async def _store_credentials(self, request: Request) -> Response:
        """The code can be converted once, so a reload resumes at the step that failed."""
        state, code = request.query_params.get("state", ""), request.query_params.get("code", "")
        async with self._conversion_lock:
            if self._service.credentials and not (self._must_upload_secret and state in self._registrations):
                return pages.render_already_set_up()
            if state not in self._registrations or not re.fullmatch(r"[\w-]+", code, re.ASCII):
                fix = "Start again from the link that the server printed. It prints a new one after a restart."
                return pages.render_notice(403, "This set-up was not started on this server", fix)
            try:
                if self._issued_credentials is None:
                    await self._convert_code(code, self._registrations[state])
                assert self._issued_credentials and self._created_app
                write_credentials_file(self._service.settings.data_directory, self._issued_credentials)
                self._service.set_credentials(self._issued_credentials)
                if self._must_upload_secret:
                    await self._upload_webhook_secret(self._issued_credentials)
            except OSError as error:
                fix = f"GOESRED_DATA_DIR cannot be written: {error.strerror}. Fix that without stopping the server."
                return pages.render_notice(500, "The app's credentials are not stored yet", f"{fix} {_RELOAD_HINT}")
            except (GitHubError, RateLimitError, JSONDecodeError) as error:
                return _render_github_error(error)
        log.info("app created", app_id=self._created_app.id)
        return RedirectResponse(f"{self._created_app.html_url}/installations/new", 303, SECURITY_HEADERS)

    async def _show_final_page(self, request: Request) -> Response:
        if self._created_app and is_same_secret(request.path_params["key"], self._final_page_key):
            return pages.render_finished(self._created_app, self._service.settings.data_directory)
        denial = self._deny_unauthorized(request)
        return denial or pages.render_notice(404, "No such page", "Use the link that the server printed.")

    async def _convert_code(self, code: str, registration: Registration) -> None:
        app = await convert_manifest_code(self._api_url, code)
        self._must_upload_secret = not app.get("webhook_secret")
        secret = app.get("webhook_secret") or secrets.token_hex(32)
        self._issued_credentials = Credentials(str(app["id"]), app["pem"], secret, self._api_url)
        self._created_app = pages.CreatedApp(app["id"], app["name"], app["html_url"], registration)

    async def _upload_webhook_secret(self, credentials: Credentials) -> None:
        async with aclosing(AppClient(credentials, max_rate_limit_wait=10)) as app:
            await app.request("PATCH", "/app/hook/config", {"secret": credentials.webhook_secret})
        self._must_upload_secret = False

    def _deny_unauthorized(self, request: Request) -> Response | None:
        """Return an error page unless the setup is open and `request` has its token."""
        if self._service.credentials is not None:
            return pages.render_already_set_up()
        if not is_same_secret(request.query_params.get("token", ""), self._token):
            fix = "Open the link that goesred-bot serve printed when it started. Each start prints a new one."
            return pages.render_notice(403, "This link does not contain the set-up token", fix)
        return None


def _render_github_error(error: Exception) -> Response:
    restart_hint = "Delete the app in GitHub's settings, and start again from the link that the server printed."
    if isinstance(error, CertificateError):
        return pages.render_notice(502, "GitHub's certificate is not trusted", f"{error} and restart. {restart_hint}")
    if isinstance(error, GitHubError) and error.status in (404, 422):
        cause = "The code has expired or was used, or GOESRED_GITHUB_API_URL lacks Enterprise Server's /api/v3."
        return pages.render_notice(400, "GitHub did not return the app", f"{cause} {restart_hint}")
    fix = "Check that GOESRED_GITHUB_API_URL is correct and that this server can reach it, or wait a minute."
    return pages.render_notice(502, "GitHub's API did not respond", f"{fix} {_RELOAD_HINT}")
