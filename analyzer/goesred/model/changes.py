"""The edits that a change makes to suites and gates."""

from collections.abc import Iterable
from typing import Literal, get_args

from msgspec import Struct

from goesred.location import Location
from goesred.messages import Message
from goesred.model.analysis import CaseAnalysis
from goesred.model.case import Case

ChangeKind = Literal["bypassed", "inverted", "removed", "loosened", "rewritten", "tightened", "added"]
CHANGE_KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)  # weakest first
WEAKENING_KINDS = frozenset(CHANGE_KINDS[:4])


class SuiteChange(Struct, frozen=True):
    location: Location
    summary: Message  # a predicate whose subject is the case's name, if there is a case
    case: Case | None = None
    is_exact: bool = True  # `location` is the edited line, not only its file
    in_base: bool = False
    kind: ChangeKind = "loosened"
    suite_path: str = ""
    before: str | None = None
    after: str | None = None
    witness: str | None = None
    is_prose: bool = False
    remark: Message | None = None
    fix: Message | None = None  # a sentence that says how to undo this weakening
    is_explained: bool = False  # another new finding reports it, so it is only listed
    removes_case: bool = False  # as opposed to one of its assertions
    base: CaseAnalysis | None = None
    head: CaseAnalysis | None = None


class ChangeResult(Struct, frozen=True):
    """One row of the table of edits, as plain data. Every `str` but `kind` is repository text."""

    kind: ChangeKind
    config: str
    case: str | None
    file: str
    line: int
    before: str | None
    after: str | None
    witness: str | None = None  # an answer that fails on the base and passes on the head
    in_base: bool = False  # `file` and `line` refer to the base
    is_prose: bool = False  # `before` and `after` are best shown as a word diff
    remark: Message | None = None
    removes_case: bool = False  # as opposed to one of its assertions


def get_case_name(case: Case) -> str | None:
    """Return the description of `case`, or else the value of its first string variable."""
    if title := case.title:
        return title
    return next(
        (value for value in case.own_variables.values() if isinstance(value, str) and value.strip()), case.description
    )


def build_change_results(changes: Iterable[SuiteChange]) -> list[ChangeResult]:
    """Return the rows for `changes`, weakest first."""
    results = [
        ChangeResult(
            change.kind,
            change.suite_path,
            get_case_name(change.case) if change.case else None,
            change.location.file,
            change.location.line,
            change.before,
            change.after,
            change.witness,
            change.in_base,
            change.is_prose,
            change.remark,
            change.removes_case,
        )
        for change in changes
    ]
    return sorted(results, key=lambda result: (CHANGE_KINDS.index(result.kind), result.file, result.line))
