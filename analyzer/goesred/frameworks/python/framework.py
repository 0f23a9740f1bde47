"""The implementation of `Framework` for Python."""

from typing import Any

from goesred.formats.cache import DocumentCache
from goesred.frameworks.python import discovery
from goesred.model.framework import Candidate, Classification, Framework, LoadRequest
from goesred.model.runs import CiCommand, Run
from goesred.repository.tree import Tree
lazy from goesred.frameworks.python.cases import PythonSuite, analyze_cases
lazy from goesred.frameworks.python.classification import classify_source
lazy from goesred.frameworks.python.commands import parse_run
lazy from goesred.frameworks.python.load import load_suite
lazy from goesred.model.analysis import CaseAnalysis


class PythonFramework(Framework[Any]):
    name = "python"
    keywords: tuple[bytes, ...] = tuple(name.encode() for name in discovery.LIBRARY_NAMES)
    programs: tuple[str, ...] = ("deepeval", "braintrust", "pytest")
    command_keywords: tuple[str, ...] = ("python", "py.test", "bt", "tox", "nox", "hatch", "coverage", ".py")
    runs_identify_suites = False

    is_affected_by = staticmethod(discovery.is_affected_by)
    select_candidates = staticmethod(discovery.select_candidates)
    select_ci_candidates = staticmethod(discovery.select_ci_candidates)

    def supports_path(self, path: str) -> bool:
        return path.endswith(".py")

    def has_default_name(self, path: str) -> bool:
        return False

    def is_suite(self, candidate: Candidate, documents: DocumentCache) -> Classification:
        """Return None for a file without cases: it stays a suite if it was one, since its checks may have moved."""
        classification = classify_source(candidate, documents)
        return False if classification is None and candidate.is_named else classification

    def parse_run(self, tree: Tree, command: CiCommand) -> Run | None:
        return parse_run(tree, command)

    def load_suite(self, request: LoadRequest) -> PythonSuite:
        return load_suite(request)

    def analyze_cases(self, suite: PythonSuite) -> list[CaseAnalysis]:
        return analyze_cases(suite)
