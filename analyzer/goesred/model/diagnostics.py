"""Problems that a loader or a gate tracer reports, and their fixes."""

from collections.abc import Hashable
from typing import NamedTuple

from msgspec import Struct

from goesred.formats import MappingNode
from goesred.location import Location
from goesred.messages import Message


class Diagnostic(NamedTuple):
    location: Location
    subject: str  # identifies the problem regardless of its location; part of the stored fingerprint
    message: Message
    fix: Message


class Repair(Struct, frozen=True):
    """A mechanical fix: rename `key` of `node` to `new_name`, or else set it to `value`."""

    node: MappingNode
    key: str
    value: object = None
    new_name: str | None = None


class IgnoredKey(Struct, frozen=True):
    """A key, column or file that the framework silently ignores."""

    diagnostic: Diagnostic
    contains_tests: bool  # the ignored value has the shape of assertions or tests
    scope: MappingNode | str | None = None  # the node or file whose cases are affected; None for all, "" for none
    missing_key: str = "assert"  # the key that those cases lack as a result
    repair: Repair | None = None

    @property
    def scope_key(self) -> Hashable:
        """Comparable with `Assertion.scope_key` and `Case.scope_keys`."""
        return self.scope if self.scope is None or isinstance(self.scope, str) else id(self.scope)
