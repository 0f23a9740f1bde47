"""Counts what a change weakens, for headlines."""

from typing import Literal, NamedTuple

from goesred.model.changes import WEAKENING_KINDS
from goesred.model.results import Report


class WeakeningCount(NamedTuple):
    noun: Literal["suite", "case", "gate"]
    verb: Literal["deleted", "removed", "weakened"]
    amount: int


def count_weakenings(report: Report) -> list[WeakeningCount]:
    """Return the nonzero counts. The cases of a deleted suite are not counted separately."""
    changes = [item for item in report.changes if item.kind in WEAKENING_KINDS and item.config not in report.removed]
    removed_cases = {(item.file, item.case or item.line) for item in changes if item.removes_case}
    edits = [change for change in changes if not change.removes_case]
    counts = [
        WeakeningCount("suite", "deleted", len(report.removed.keys() - report.renamed)),
        WeakeningCount("suite", "weakened", len({edit.config for edit in edits if edit.case is None})),
        WeakeningCount("case", "removed", len(removed_cases)),
        WeakeningCount("case", "weakened", len({(edit.file, edit.case) for edit in edits if edit.case is not None})),
        WeakeningCount("gate", "weakened", len({change.config for change in report.gate_changes})),
    ]
    return [count for count in counts if count.amount]
