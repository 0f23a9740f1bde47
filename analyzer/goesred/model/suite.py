"""A suite as its framework would load it."""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any, ClassVar

from msgspec import Struct, field

from goesred.formats import Source
from goesred.limits import LimitExceededError
from goesred.location import Location
from goesred.messages import Message
from goesred.model.case import Case
from goesred.model.diagnostics import Diagnostic, IgnoredKey
from goesred.model.runs import Coverage, Gate


class ModelReference(Struct, frozen=True):
    """A target or grader model that a suite names."""

    provider_id: str
    config: Mapping[str, Any]
    location: Location


class Wording(Struct, frozen=True):
    """The parts of the rules' messages that depend on the framework. The defaults are promptfoo's."""

    always_passes: str = "This {} assertion passes every output"  # `{}` is its type
    empty_case: Message = Message("This test has no assertion, so it cannot fail.")
    empty_case_fix: Message = Message("Add an assertion that a wrong answer fails.")
    empty_file: Message = Message("No test in this file has an assertion.")
    empty_file_fix: Message = Message("Add an assertion to each test, or to `defaultTest` for all of them.")


class Dependencies:
    """The files that a suite's content depends on. Loading fills it in, and it stays valid if loading is aborted."""

    def __init__(self, suite_path: str) -> None:
        self.paths = {suite_path}  # every path that was looked up, whether or not it exists
        self.globs: list[Callable[[str], bool]] = []
        self.sources: dict[str, Source] = {}  # the files that were parsed
        self.pending: set[str] = set()  # files to fetch before the suite is loaded again

    def intersects(self, paths: Set[str]) -> bool:
        return not self.paths.isdisjoint(paths) or any(any(map(matches, paths)) for matches in self.globs)


class SuiteProblems:
    def __init__(self) -> None:
        self.load_errors: list[Diagnostic] = []  # why the framework would reject the suite
        self.missing_input: Message | None = None  # also fatal, but the command line may supply it
        self.unread: list[Diagnostic] = []  # parts that cannot be analysed; the subject is the reference as written
        self.never_run: list[Diagnostic] = []  # sources and definitions from which no test runs
        self.ignored_keys: list[IgnoredKey] = []  # outside any case
        self.open_gates: list[Diagnostic] = []  # the suite's own settings that hide failures from the exit code


class Suite(Struct, eq=False):
    path: str
    dependencies: Dependencies
    cases: Sequence[Case] = ()
    problems: SuiteProblems = field(default_factory=SuiteProblems)
    is_parsed: bool = False  # the file at `path` was read and parsed
    refusal: LimitExceededError | None = None
    models: Sequence[ModelReference] = ()  # outside any case
    prompt_variables: Set[str] = frozenset()  # the variables that some readable prompt renders
    coverage: list[Coverage] = field(default_factory=list)  # one for each run of the suite
    gate: Gate = field(default_factory=Gate)  # the pipeline derives it from `coverage`
    tests_location: Location | None = None  # where it lists its cases
    defaults_location: Location | None = None  # where it defines what its cases inherit
    wording: ClassVar[Wording] = Wording()

    def may_compute(self, case: Case) -> bool:
        """Whether `case`, of another revision, may be one of the rows that a test of this suite computes."""
        return False

    def has_new_load_error(self, other: Suite | None) -> bool:
        """Whether a refusal, or a load error that `other` does not have, hides part of this suite."""
        shared = {error.subject for error in other.problems.load_errors} if other else set()
        return self.refusal is not None or any(error.subject not in shared for error in self.problems.load_errors)
