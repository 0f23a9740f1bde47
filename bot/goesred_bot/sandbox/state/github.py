"""The root of the state: apps, installations and tokens."""

from goesred_bot.sandbox.common import Json
from goesred_bot.sandbox.state.app import App
from goesred_bot.sandbox.state.base import BaseGitHub
from goesred_bot.sandbox.state.installation import Installation, Token
from goesred_bot.sandbox.state.quota import Quota


class GitHub(BaseGitHub):
    def __init__(self) -> None:
        super().__init__()
        self.reserved_app_names: set[str] = set()
        self.manifest_codes: dict[str, App] = {}
        self.tokens: dict[str, Token] = {}
        self.delivery_quota = Quota()
        self.errors: list[str] = []  # unsupported requests, and exceptions in handlers
        self.all_installations: list[Installation] = []  # including uninstalled ones

    @property
    def installations(self) -> dict[int, Installation]:
        return {installation.id: installation for installation in self.all_installations if installation.is_installed}

    def register_app(self, manifest: Json, owner: str) -> App:
        self.apps.append(App.from_manifest(manifest, owner, self.generate_id()))
        return self.app

    def install_app(self, organization: str = "acme", *, send_webhook: bool = False) -> Installation:
        installation = Installation(self, organization)
        self.all_installations.append(installation)
        if send_webhook:
            installation.send_created_event()
        return installation
