"""The interface that each eval framework implements."""

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

from msgspec import Struct

from goesred.formats.cache import DocumentCache
from goesred.model.analysis import CaseAnalysis
from goesred.model.runs import CiCommand, Run
from goesred.model.suite import Dependencies, Suite
from goesred.repository.tree import Tree

# Whether a file is a suite. "if-run": only if a run names it. None: its content cannot tell, as when it does not parse.
type Classification = bool | Literal["if-run"] | None


class LoadRequest(Struct, frozen=True):
    tree: Tree
    path: str
    runs: Sequence[Run]  # all runs of the revision
    documents: DocumentCache
    dependencies: Dependencies  # the loader records every lookup here
    is_explicit: bool  # the user named the suite with `--config`
    needs_cases: bool = True  # if False, only `dependencies` and `refusal` are used


class Candidate(Struct, frozen=True):
    """A file that may be a suite."""

    path: str
    data: bytes
    is_named: bool  # by the framework's default name or the policy's `include`
    is_changed: bool


class Framework[SuiteType: Suite](Protocol):
    name: str  # as in `Run.framework`
    keywords: tuple[bytes, ...] = ()  # if there are any, a file that contains none is not classified
    programs: tuple[str, ...]  # its own executables. A step that is not read may run a suite if it names one
    command_keywords: tuple[str, ...]  # other lowercase words, one of which occurs in every command that runs a suite
    runs_identify_suites: bool  # a file is a suite if a run names it, so CI is traced even if discovery finds none

    def parse_run(self, tree: Tree, command: CiCommand) -> Run | None:
        """Return None unless `command` may execute suites of this framework."""

    def supports_path(self, path: str) -> bool:
        """Whether a suite at `path` would belong to this framework."""

    def has_default_name(self, path: str) -> bool:
        """Whether the name alone identifies a suite, which is then read at any size, even if it does not parse."""

    def select_candidates(self, paths: Iterable[str], changed_paths: set[str]) -> Iterable[str]:
        """Return the paths whose content discovery must read."""

    def select_ci_candidates(self, paths: Iterable[str], ci_files: Iterable[bytes]) -> Iterable[str]:
        """Return further candidates, given the content of the workflows and package manifests."""
        return ()

    def is_affected_by(self, changed_paths: Iterable[str]) -> bool:
        """If False, a review of this change does not look for the framework's suites."""
        return True

    def may_be_suite(self, data: bytes) -> bool:
        """A quick test for a file that is not named as a suite. It runs with no time limit, on many files."""
        return True

    def is_suite(self, candidate: Candidate, documents: DocumentCache) -> Classification:
        """Classify `candidate` by its content."""

    def load_suite(self, request: LoadRequest) -> SuiteType:
        """Load as far as the cached files allow, and list the others in `dependencies.pending`.

        The pipeline fetches the pending files of all suites in one request, and calls again.
        """

    def analyze_cases(self, suite: SuiteType) -> Sequence[CaseAnalysis]: ...
