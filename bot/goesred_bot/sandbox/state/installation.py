"""The app's installation on one organisation, and its access tokens."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goesred_bot.sandbox.state.base import BaseGitHub, BaseInstallation
from goesred_bot.sandbox.state.git import Files
from goesred_bot.sandbox.state.quota import Quota
from goesred_bot.sandbox.state.repository import Repository


class Installation(BaseInstallation):
    def __init__(self, github: BaseGitHub, login: str) -> None:
        super().__init__(github, login)
        self.repositories: list[Repository] = []
        self.tokens: list[Token] = []
        self.quota = Quota()

    def create_repository(
        self, name: str, files: Files | None = None, *, send_webhook: bool = False, object_format: str = "sha1"
    ) -> Repository:
        """With `files` None it has no commit. With `files` empty its first commit has the empty tree."""
        repository = Repository(self, name, object_format)
        if files is not None:
            repository.commit(files, message="Initial commit")
        self.repositories.append(repository)
        if send_webhook:
            self.send_repository_added_event(repository)
        return repository

    def import_repository(self, name: str, clone: Path, default_branch_sha: str) -> Repository:
        """Serve every commit of the local `clone`, which is never modified."""
        command = ["git", "-C", str(clone), "rev-parse", "--git-common-dir"]
        output = subprocess.run(command, check=True, capture_output=True).stdout
        repository = self.create_repository(name, object_format="sha1" if len(default_branch_sha) == 40 else "sha256")
        repository.git.add_alternate((clone / os.fsdecode(output.rstrip(b"\n"))).resolve())
        repository.update_branch(repository.default_branch, default_branch_sha)
        return repository

    def get_selected_repositories(self) -> list[Repository]:
        return [repository for repository in self.repositories if repository.is_selected]

    def send_created_event(self) -> None:
        """Call it after opening the pull requests that predate the installation."""
        self._emit_installation_event("created")

    def send_repository_added_event(self, repository: Repository) -> None:
        self._emit_repositories_event("added", [repository], [])

    def remove_repository(self, repository: Repository) -> None:
        repository.is_selected, self.selection = False, "selected"
        self._emit_repositories_event("removed", [], [repository])

    def suspend(self) -> None:
        self.is_suspended = True
        self._emit_installation_event("suspend")

    def unsuspend(self) -> None:
        self.is_suspended = False
        self._emit_installation_event("unsuspend")

    def uninstall(self) -> None:
        self.is_installed = False
        self.revoke_tokens()
        self._emit_installation_event("deleted")

    def accept_permissions(self) -> None:
        self.permissions, self.events = dict(self.github.app.permissions), list(self.github.app.events)
        self._emit_installation_event("new_permissions_accepted")

    def revoke_tokens(self) -> None:
        for token in self.tokens:
            token.expiration_time = 0

    def _emit_installation_event(self, action: str) -> None:
        self._emit_event("installation", action=action, repositories=self.get_selected_repositories())

    def _emit_repositories_event(self, action: str, added: list[Repository], removed: list[Repository]) -> None:
        self._emit_event(
            "installation_repositories",
            action=action,
            repositories_added=added,
            repositories_removed=removed,
            repository_selection=self.selection,
            requester=None,
        )

    def _emit_event(self, event: str, **fields: Any) -> None:
        self.github.emit_event(event, {**fields, "installation": self, "sender": "owner"})


@dataclass(eq=False)
class Token:
    installation: Installation
    permissions: dict[str, str]
    repository_ids: set[int] | None  # None for every repository of the installation
    expiration_time: float
    remaining_failures: int

    def can_access(self, repository: Repository) -> bool:
        is_in_scope = self.repository_ids is None or repository.id in self.repository_ids
        return repository.installation is self.installation and repository.is_selected and is_in_scope

    def find_repository(self, key: str | int) -> Repository | None:
        """Return the accessible repository with the id, or the current or previous full name, `key`."""
        owner, _, name = str(key).partition("/")
        is_owner = owner.lower() == self.installation.login.lower()
        for repository in reversed(self.installation.repositories):
            if repository.id == key or (is_owner and repository.has_name(name)):
                return repository if self.can_access(repository) else None
        return None
