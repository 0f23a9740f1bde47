"""The effective policy: the defaults, then the organisation's file, then the repository's, merged key by key."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from goesred.messages import Message
from goesred.model.results import Severity
from goesred.policy.parser import POLICY_PATH, PolicyIgnore, PolicyLayer, PolicyProblem, parse_layer
from goesred.policy.paths import PathIndex

__all__ = [
    "MAX_POLICY_VERSIONS",
    "POLICY_PATH",
    "Policy",
    "PolicyIgnore",
    "PolicyVersion",
    "load_layer",
    "merge_layers",
    "parse_policy",
]

MAX_POLICY_VERSIONS = 10

type PolicyVersion = tuple[str, bytes | None]  # a commit, and the file's content in it (None if it deletes the file)


class Policy(Struct, frozen=True, dict=True):
    mode: Literal["block", "comment", "observe"] = "block"
    fail_on: Severity = "error"
    on_error: Literal["fail", "neutral"] = "fail"
    accept_by: Literal["reviewer", "anyone", "nobody"] = "reviewer"
    inline_ignores: bool = True
    rules: Mapping[str, Severity | Literal["off"]] = frozendict()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ignores: tuple[PolicyIgnore, ...] = ()
    locked: tuple[str, ...] = ()  # the keys that the repository's file cannot set
    organization_layer: PolicyLayer | None = None
    repository_layer: PolicyLayer | None = None

    @property
    def problems(self) -> tuple[PolicyProblem, ...]:
        """The errors in the repository's file."""
        return self.repository_layer.problems if self.repository_layer else ()

    def includes(self, path: str) -> bool:
        return bool(self._include_index.find_values(path))

    def excludes(self, path: str) -> bool:
        """The policy file is never excluded, so that it is always validated."""
        return bool(self._exclude_index.find_values(path)) and path != POLICY_PATH

    @cached_property
    def _include_index(self) -> PathIndex[str]:
        return PathIndex((pattern, pattern) for pattern in self.include)

    @cached_property
    def _exclude_index(self) -> PathIndex[str]:
        return PathIndex((pattern, pattern) for pattern in self.exclude)


def load_layer(data: bytes, origin: Message, list_versions: Callable[[], Iterable[PolicyVersion]]) -> PolicyLayer:
    """Parse `data`, and take each invalid setting from the most recent version of the file in which it is not invalid.

    `list_versions` returns the file's history, newest first. It is called only if a setting is invalid.
    """
    layer = parse_layer(data, origin)
    unresolved = layer.invalid_settings
    for commit, content in islice(list_versions(), MAX_POLICY_VERSIONS) if unresolved else ():
        if content is None:
            break
        version = parse_layer(content, origin)
        resolved, unresolved = unresolved - version.invalid_settings, unresolved & version.invalid_settings
        restored = {name: value for name, value in version.settings.items() if name in resolved}
        if restored or (version.is_parsed and not layer.is_parsed):
            layer = replace(layer, settings=layer.settings | restored, fallback_commit=layer.fallback_commit or commit)
        if not unresolved:
            break
    return layer


def merge_layers(organization: PolicyLayer | None, repository: PolicyLayer | None) -> Policy:
    """Lists are concatenated. Any other setting of `repository` overrides that of `organization`, unless locked."""
    settings: dict[str, Any] = dict(organization.settings) if organization else {}
    locked_keys = settings.get("locked", ())
    for name, value in repository.settings.items() if repository else ():
        if is_repository_setting(name, locked_keys):
            settings[name] = (*dict.fromkeys(settings.get(name, ()) + value),) if isinstance(value, tuple) else value
    rules = {name.removeprefix("rules."): settings.pop(name) for name in list(settings) if name.startswith("rules.")}
    return Policy(
        rules=frozendict(rules),
        ignores=settings.pop("ignore", ()),
        organization_layer=organization,
        repository_layer=repository,
        **settings,
    )


def is_repository_setting(name: str, locked_keys: Iterable[str]) -> bool:
    """Return whether a repository's file can set `name`."""
    return name.partition(".")[0] not in ("locked", *locked_keys)


def parse_policy(data: bytes | None, origin: Message) -> Policy:
    """Return the policy that one repository file gives by itself. None gives the defaults."""
    return merge_layers(None, None if data is None else parse_layer(data, origin))
