"""The setup form's values, the app manifest built from them, and the conversion of GitHub's code into an app."""

import re
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import httpx

from goesred_bot.github.client import Client
from goesred_bot.github.connections import ConnectionPool
from goesred_bot.github.rate_limits import RateLimitState
from goesred_bot.resources import load_app_manifest
from goesred_bot.web.setup.urls import find_webhook_url_problem, get_account_settings_url

MAX_APP_NAME_LENGTH = 34


@dataclass(frozen=True)
class Registration:
    api_url: str
    account: str = ""
    public_url: str = ""
    name: str = ""
    is_personal: bool = False

    @classmethod
    def from_form(cls, api_url: str, form: Mapping[str, str]) -> Registration:
        account, public_url, name = (form.get(key, "").strip() for key in ("organisation", "public_url", "name"))
        return cls(api_url, account, public_url.rstrip("/").removesuffix("/webhook"), name, "personal" in form)

    def validate_fields(self) -> dict[str, str]:
        """Return an error message for each invalid form field."""
        errors = {}
        if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,38}", self.account, re.ASCII):
            errors["organisation"] = "Enter the name as it is in the organisation's URL, such as acme."
        if problem := find_webhook_url_problem(self.public_url, self.api_url):
            errors["public_url"] = f"This {problem}."
        elif re.search("[?#@]", self.public_url):
            errors["public_url"] = "Remove the query, fragment and user name."
        if len(self.name) > MAX_APP_NAME_LENGTH:
            errors["name"] = f"GitHub allows {MAX_APP_NAME_LENGTH} characters."
        return errors

    @property
    def settings_url(self) -> str:
        return get_account_settings_url(self.api_url, self.account, is_personal=self.is_personal)

    @property
    def webhook_url(self) -> str:
        return f"{self.public_url}/webhook"

    def build_manifest(self, redirect_url: str, setup_url: str) -> dict[str, Any]:
        manifest = load_app_manifest()
        default_name = f"{manifest['name']}-{self.account}"[:MAX_APP_NAME_LENGTH]  # must be unique across GitHub
        return manifest | {
            "name": self.name or default_name,
            "url": self.public_url,
            "hook_attributes": {"url": self.webhook_url, "active": True},
            "redirect_url": redirect_url,
            "setup_url": setup_url,
        }


async def convert_manifest_code(api_url: str, code: str) -> dict[str, Any]:
    """Exchange GitHub's one-time `code` for the new app and its secrets."""
    client = _UnauthenticatedClient(api_url, RateLimitState(max_wait=10))
    return dict((await client.request("POST", f"/app-manifests/{code}/conversions")).json())


class _UnauthenticatedClient(Client):
    async def send_request(self, method: str, url: httpx.URL, *, body: Any, accept: str) -> httpx.Response:
        async with aclosing(ConnectionPool()) as connections:
            return await connections.send_request(method, url, {"Accept": accept}, None)
