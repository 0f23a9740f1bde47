"""Decides whether a violation is new where the base suite did not load, or was not analysed."""

from collections.abc import Set
from functools import cache
from typing import Literal

from goesred.compare.edited_lines import EditedLines
from goesred.compare.pairing import Pairing
from goesred.model.revision import Revision
from goesred.model.violations import Violation


class UnknownBase:
    def __init__(self, base: Revision, head: Revision, pairing: Pairing, changed_paths: Set[str]) -> None:
        self._pairing, self._changed_paths = pairing, changed_paths
        self._suites = {
            path: suite for path, (suite, _, _) in base.suites.items() if suite.has_new_load_error(head.get_suite(path))
        }
        # A repair may also rename the config or a test file, so an added file is compared with the deleted ones.
        used_paths = {*suite.dependencies.paths for suite in self._suites.values()}
        deleted_paths = sorted(
            path for path in used_paths if path in base.tree.entries and path not in head.tree.entries
        )
        if renamed := [suite for path, suite in self._suites.items() if path not in head.suites]:
            self._suites |= dict.fromkeys(head.suites.keys() - base.suites.keys(), renamed[0])
        self._get_edited_lines = cache(
            lambda path: EditedLines(base.tree, [path] if path in base.tree.entries else deleted_paths, head.tree, path)
        )

    def get_status(self, violations: list[Violation]) -> Literal["new", "existing", "unknown"]:
        """Return the status of a finding that the analysed part of the base does not have."""
        if any(item.suite_path not in self._suites or self._is_introduced(item) for item in violations):
            return "new"
        # After a repair, the unedited text of the cause was seen in the base. A refused suite was not seen at all.
        return "unknown" if any(self._suites[item.suite_path].refusal for item in violations) else "existing"

    def _is_introduced(self, violation: Violation) -> bool:
        file, span = violation.location.file, violation.location.span
        if file in self._changed_paths and self._get_edited_lines(file).intersects(*span):
            return True
        if violation.analysis is None:
            return False
        kept = {item.assertion.identity_key for item in violation.analysis.assertions}
        return any(
            not old.case.has_hidden_assertions
            or any(item.is_effective and item.assertion.identity_key not in kept for item in old.assertions)
            for old in self._pairing.get_base_analyses(violation.analysis)
        )
