"""The options and shared resources of one review."""

import time
from collections.abc import Sequence
from typing import Any

from goesred import limits
from goesred.formats.cache import DocumentCache
from goesred.model.analysis import CaseAnalysis
from goesred.model.framework import Framework
from goesred.policy.document import Policy
from goesred.repository.tree import Tree
lazy from goesred.verdict.requirements import CaseRequirements

_MIN_SECONDS = 0.25
_STEP_SHARE = 0.75


class ReviewContext:
    def __init__(
        self,
        frameworks: Sequence[Framework[Any]],
        policy: Policy,
        head: Tree,
        base: Tree | None,
        configs: Sequence[str],
        directory: str,
    ) -> None:
        self.frameworks, self.policy, self.head, self.base, self.configs = frameworks, policy, head, base, configs
        self.changed_paths = head.find_changed_paths(base) if base else set()
        self.path_prefix = directory and directory + "/"
        self.covers_repository = not configs and not directory
        self.documents = DocumentCache()
        self.requirements: dict[CaseAnalysis, CaseRequirements] = {}  # of edited cases, with their conditions
        self.unclassified_paths: set[str] = set()  # changed candidates that exceed a limit
        self._deadline = time.process_time() + limits.MAX_SECONDS

    def get_framework(self, path: str) -> Framework[Any]:
        for framework in self.frameworks:
            if framework.supports_path(path):
                return framework
        raise LookupError("no framework supports the path")

    def get_step_timeout(self, *, is_essential: bool = True) -> float:
        """Return the CPU seconds for one step: a share of what remains, so that no step starves the later ones.

        Half of the time limit is reserved for essential steps, whose result can fail the check.
        """
        remaining = self._deadline - time.process_time()
        return _STEP_SHARE * (remaining if is_essential else max(remaining - limits.MAX_SECONDS / 2, _MIN_SECONDS))
