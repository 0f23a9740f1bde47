"""A config as promptfoo would load it."""

from collections.abc import Mapping, Set
from typing import Any, NamedTuple

from msgspec import field

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.location import Location
from goesred.model.suite import Suite


class Provider(NamedTuple):
    id: str
    options: Mapping[str, Any]
    location: Location


class Prompt(NamedTuple):
    names: tuple[str, ...] | None  # label and id; None if they are unknown
    text: str | None


class PromptfooSuite(Suite, eq=False):
    cases: list[PromptfooCase] = field(default_factory=list)
    config: MappingNode | None = None
    defaults: list[MappingNode] = field(default_factory=list)  # highest precedence first
    scenarios: list[MappingNode] = field(default_factory=list)
    providers: list[Provider] = field(default_factory=list)
    prompts: list[Prompt] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # the PROMPTFOO_* ones, as `Setting`
    has_hooks: bool = False
    has_provider_transform: bool = False
    linked_files: dict[str, Any] = field(default_factory=dict)  # the content of each `file://` value at grading time
    variable_files: dict[str, Any] = field(default_factory=dict)  # the text of each `file://` variable, or UNKNOWN
    invalid_variable_files: set[str] = field(default_factory=set)  # references that make a row an error
    environment_names: Set[str] = frozenset()  # the variables that the suite sets
    stored_variables: set[str] = field(default_factory=set)  # the names given to `storeOutputAs`
    has_unknown_variables: bool = False
    lacks_providers: bool = False
