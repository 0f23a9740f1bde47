"""An assertion as written, independent of any case."""

from abc import abstractmethod
from collections.abc import Hashable, Sequence

from goesred.location import Location
from goesred.model.diagnostics import Repair
from goesred.model.predicates import Predicate


class Assertion:
    """A framework's loader creates one for each assertion that it parses.

    The properties are computed on demand: most runs need them for few of a suite's assertions.
    """

    __slots__ = ()
    type_name: str  # as written, such as `not-contains`
    is_negated: bool
    weight: float
    threshold: float | None
    members: Sequence[Assertion] | None  # None unless it is a group

    @property
    @abstractmethod
    def location(self) -> Location: ...

    @property
    @abstractmethod
    def predicate(self) -> Predicate:
        """As written, without a case's variables and files."""

    @property
    @abstractmethod
    def identity_key(self) -> str:
        """Equal for assertions that differ only in formatting and location."""

    @property
    @abstractmethod
    def value_key(self) -> str:
        """The canonical JSON of the expected value. Part of the stored fingerprint."""

    @property
    def has_metric_name(self) -> bool:
        """Whether its score is recorded under a name, which is a purpose even if it cannot fail."""
        return False

    @property
    def scope_key(self) -> Hashable:
        """Matches `IgnoredKey.scope_key` for a key that is written inside this assertion."""
        return self

    def describe(self) -> str:
        """Return the assertion for the table of edits, such as `equals "30 days"`."""
        return f"{self.type_name} {self.value_key}"

    def get_key_location(self, key: str) -> Location:
        """Return the line of `key`, such as `threshold`, with the span of the whole assertion."""
        return self.location

    def create_repair(self, key: str, value: object) -> Repair | None:
        """Return a repair that sets `key` to `value`, or None if the source cannot be edited that way."""
        return None
