"""The rows of the table of edits, shared by the text and Markdown formats."""

from collections import Counter
from collections.abc import Hashable

from msgspec import Struct
from msgspec.structs import replace

from goesred.messages import Message, format_count
from goesred.model.changes import ChangeResult
from goesred.model.results import Report
from goesred.report.diffs import is_word_diff_clearer
from goesred.report.escaping import truncate_text

_COUNTED_KINDS = ("tightened", "added")
_MAX_SEPARATE_REMOVALS = 3


class EditRow(Struct, frozen=True):
    """One edit, the same edit to several cases, or many removed cases of one file."""

    change: ChangeResult  # the first of `members`, or a summary of them
    members: list[ChangeResult]

    @property
    def subject(self) -> Message | None:
        """The name of the case, or the number of cases and the first name."""
        if len(self.members) == 1:
            return Message(t"{self.change.case}") if self.change.case else None
        count = Message(format_count(len(self.members), "case"))
        return Message(t"{count}, such as {self.change.case}") if self.change.case else count

    @property
    def short_values(self) -> list[str | None]:
        """The values before and after, truncated and on one line."""
        values = self.change.before, self.change.after
        return [value and truncate_text(" ".join(map(str.strip, value.split("\n")))) for value in values]

    @property
    def needs_word_diff(self) -> bool:
        before, after = self.change.before, self.change.after
        if before is None or after is None or before.split() == after.split():
            return False
        return self.change.is_prose or is_word_diff_clearer(before, after)


def build_edit_rows(report: Report) -> list[EditRow]:
    """Return the rows, weakest first. Tightened and added assertions have none."""
    changes = [change for change in _list_distinct_changes(report) if change.kind not in _COUNTED_KINDS]
    removal_counts = Counter(change.file for change in changes if change.removes_case)
    rows: dict[Hashable, EditRow] = {}
    for change in changes:
        summary = change
        if change.removes_case and change.config in report.removed:
            remark = Message("The suite is deleted.")
            summary = replace(change, file=change.config, line=1, in_base=True, before=None, remark=remark)
        elif change.removes_case and removal_counts[change.file] > _MAX_SEPARATE_REMOVALS:
            summary = replace(change, before=None, remark=change.remark or Message("The cases are no longer run."))
        key = replace(summary, config="", case=None, line=0, witness=None)
        rows.setdefault(key, EditRow(summary, [])).members.append(change)
    return list(rows.values())


def describe_counted_edits(report: Report) -> str:
    """Return, for example, "2 tightened, 5 added"."""
    counts: Counter[str] = Counter(change.kind for change in _list_distinct_changes(report))
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in _COUNTED_KINDS if counts[kind])


def _list_distinct_changes(report: Report) -> list[ChangeResult]:
    """A test file that several suites load is reported for each. Keep the edits of the first suite."""
    if len({change.config for change in report.changes}) == 1:
        return report.changes
    configs: dict[ChangeResult, str] = {}
    return [
        change
        for change in report.changes
        if configs.setdefault(replace(change, config=""), change.config) == change.config
    ]
