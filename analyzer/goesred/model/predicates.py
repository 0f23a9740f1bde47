"""What an assertion requires of an output, before negation and weighting. Stored acceptances digest their repr."""

from typing import Literal

from msgspec import Struct


class TextMatch(Struct, frozen=True):
    operator: Literal["contains", "starts-with", "equals"]
    texts: tuple[str | None, ...]  # None for an item that is known only at run time
    requires_all: bool = True
    ignores_case: bool = False


class RegexMatch(Struct, frozen=True):
    pattern: str  # JavaScript syntax, unanchored


class JsonMatch(Struct, frozen=True):
    is_whole_output: bool
    schema: str | None  # canonical JSON


class ScoreBound(Struct, frozen=True):
    """A score or measurement compared with a limit."""

    measure: str  # equal for equal quantities
    limit: float | None
    is_maximum: bool = False
    is_strict: bool = False  # a value equal to `limit` fails


class Rubric(Struct, frozen=True):
    """A verdict by a grader model."""

    criteria: str | None
    minimum_score: float | None


class Script(Struct, frozen=True):
    language: str
    source: str | None


class AssertionGroup(Struct, frozen=True):
    """Requires all of `Assertion.members`, or a weighted mean score of `threshold`."""

    threshold: float | None


class UnknownPredicate(Struct, frozen=True):
    """Nothing is known, except that equal keys have equal meaning."""

    key: str


type Predicate = TextMatch | RegexMatch | JsonMatch | ScoreBound | Rubric | Script | AssertionGroup | UnknownPredicate
