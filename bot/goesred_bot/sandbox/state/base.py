"""The parts of GitHub and of an installation that the objects inside them refer back to."""

import itertools
import time
import zlib
from abc import ABC, abstractmethod
from pathlib import Path

from goesred_bot.sandbox.common import Json, format_timestamp
from goesred_bot.sandbox.state.app import App
from goesred_bot.sandbox.state.options import Options


class BaseGitHub(ABC):
    url: str
    directory: Path

    def __init__(self) -> None:
        self.options = Options()
        self.apps: list[App] = []
        self.user_ids: dict[str, int] = {}  # overrides by login, to model a renamed account
        self.time_offset = 0.0  # seconds added to the timestamps of pushes and pull requests
        self.generate_id = itertools.count(1001).__next__

    @property
    def app(self) -> App:
        """The most recently registered app. Only its credentials are valid."""
        return self.apps[-1]

    def get_time(self) -> float:
        return time.time() + self.time_offset

    def get_user_id(self, login: str) -> int:
        return self.user_ids.get(login) or zlib.crc32(login.lower().encode())

    @abstractmethod
    def emit_event(self, event: str, fields: Json) -> None:
        """Send a webhook. `fields` has the keys of its payload, with state objects as values."""


class BaseInstallation:
    def __init__(self, github: BaseGitHub, login: str) -> None:
        self.github = github
        self.login = login
        self.id = github.generate_id()
        self.created_at = format_timestamp()
        self.permissions = dict(github.app.permissions)
        self.events = list(github.app.events)
        self.selection = "all"
        self.rulesets: list[Json] = []
        self.is_suspended = False
        self.is_installed = True

    def add_ruleset(self, ruleset: Json) -> None:
        """Add an organisation ruleset, in the JSON format that GitHub imports."""
        self.rulesets.append({"id": self.github.generate_id(), **ruleset})
