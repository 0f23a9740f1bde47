"""The inputs and results of script analysis."""

from enum import Enum, auto
from typing import Literal

from msgspec import Struct

from goesred.languages.script.syntax_errors import ScriptDiagnostic

Language = Literal["javascript", "python", "ruby"]


class OutputClass(Enum):
    NON_BLANK = auto()  # any string with a non-whitespace character
    BLANK = auto()  # the empty string, or only whitespace
    ANY_VALUE = auto()  # any value, including objects


class Script(Struct, frozen=True):
    """An inline body with its templates rendered, or a `file://` module and the function named after its colon."""

    language: Language
    source: str
    is_module: bool = False
    function_name: str | None = None

    @property
    def is_serialized(self) -> bool:
        """Whether promptfoo receives the script's result as JSON."""
        return self.language != "javascript"


class ScriptOutcome(Struct, frozen=True):
    """A possible verdict of the assertion, with the range of the score that promptfoo records for it."""

    passed: bool
    low: float
    high: float


class ScriptAnalysis(Struct, frozen=True, cache_hash=True):
    outcomes: frozenset[ScriptOutcome]  # a superset; an exception or invalid result fails with score 0, even if negated
    diagnostic: ScriptDiagnostic | None = None  # set if the script is invalid on every output
    is_measurement: bool = False  # it returns an object with a constant `pass` and a variable `score`
    may_be_numeric: bool = False  # a result may be a number, so `threshold` matters


class TransformAnalysis(Struct, frozen=True):
    output: OutputClass | str  # a str is a constant result
    may_throw: bool
    is_identity: bool
    diagnostic: ScriptDiagnostic | None = None  # set if the transform errors on every such output
