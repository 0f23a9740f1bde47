"""One test case of one suite, including what it inherits."""

from abc import abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from goesred.location import Location
from goesred.model.assertion import Assertion

type CaseKey = Hashable


class Case:
    __slots__ = ()
    assertions: Sequence[Assertion]  # inherited ones first
    inherited_count: int
    has_hidden_assertions: bool  # a hook or an unread file may add assertions
    skipped_by: Location | None  # what prevents it from running
    is_skip_explicit: bool = False  # `skipped_by` is written to skip it, and so is no mistake
    # False for a test that is no case, such as a unit test. It is listed so that a case that becomes one is paired.
    is_counted: bool = True
    hidden_assertion_keys: frozenset[str] = frozenset()  # identify the unread code into which an assertion can move

    @property
    @abstractmethod
    def location(self) -> Location: ...

    @property
    @abstractmethod
    def title(self) -> str | None:
        """The description as written."""

    @property
    @abstractmethod
    def own_variables(self) -> Mapping[str, Any]:
        """Its inputs, without inherited ones."""

    @property
    def variables(self) -> Mapping[str, Any]:
        return self.own_variables

    @property
    def description(self) -> str | None:
        """The name that the framework displays, which may be generated."""
        return self.title

    @property
    def file(self) -> str:
        return self.location.file

    @property
    def key(self) -> CaseKey:
        """Identifies the definition within a revision. Equal for every suite that loads it."""
        return self.location

    @property
    def input_key(self) -> Hashable:
        """Equal for cases of one suite that grade the same answers."""
        return self.key

    @property
    def defining_paths(self) -> Sequence[str]:
        """The files that contain its own definition."""
        return (self.file,)

    @property
    def is_implicit(self) -> bool:
        """Whether it is the test that a framework supplies to a suite with none."""
        return False

    @property
    def is_blank_row(self) -> bool:
        return False

    @property
    def threshold_location(self) -> Location:
        """Where `CaseAnalysis.threshold` is written."""
        return self.location

    @property
    def has_scoring_function(self) -> bool:
        """Whether custom code combines the assertions' results."""
        return False

    @property
    def scope_keys(self) -> Sequence[Hashable]:
        """The `IgnoredKey.scope_key` values that affect it, narrowest first."""
        return (self.file,)

    @property
    def own_assertions(self) -> Sequence[Assertion]:
        return self.assertions[self.inherited_count :]
