"""Turns a classified edit into a `SuiteChange`: where it is, what to say about it, and how to undo it."""

import operator
from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from goesred.compare.changes.aggregates import AggregateEdit
from goesred.compare.changes.classification import AssertionEdit
from goesred.location import Location
from goesred.messages import Message
from goesred.model.assertion import Assertion
from goesred.model.changes import WEAKENING_KINDS, ChangeKind, SuiteChange
from goesred.model.semantics import SourceEdit
from goesred.model.violations import Violation
from goesred.patterns import compile_lazily
from goesred.verdict.requirements import CaseRequirements

_MAX_UNABBREVIATED_LENGTH = 100
_CONTEXT_LENGTH = 30
_LINE_BREAK = compile_lazily(r"\n\s*")
_PARTIAL_WITNESS = Message("The case's other assertions need a grader or a script, and may still reject this answer.")
_UNDO_EDIT = Message("Undo this edit.")
_REWRITTEN = Message("an assertion was edited")


def describe_case(case: CaseRequirements) -> str | None:
    """Return the assertions that the case defines, or else those that it inherits."""
    definition = case.analysis.case
    assertions = definition.own_assertions or definition.assertions
    return "; ".join(map(case.semantics.describe_assertion, assertions)) or None


def describe_edit(
    edit: AssertionEdit | AggregateEdit, base: CaseRequirements, head: CaseRequirements, violations: Sequence[Violation]
) -> SuiteChange:
    """`violations` are the head case's new ones, which may already report the edit."""
    is_exact, is_prose = True, False
    if type(edit) is AggregateEdit:
        source = edit.source
    elif edit.old and edit.new:
        source = head.semantics.locate_edit(edit.new.assertion, base.semantics, edit.old.assertion)
        is_prose = edit.kind == "rewritten" and edit.old.assertion.type_name == edit.new.assertion.type_name
    elif edit.new:
        source = SourceEdit(edit.new.assertion.location, None, head.semantics.describe_assertion(edit.new.assertion))
    else:
        assert edit.old is not None
        location, is_exact = _locate_removal(edit.old.assertion, base, head)
        source = SourceEdit(location, base.semantics.describe_assertion(edit.old.assertion), None)
    witness = edit.witness if edit.kind in WEAKENING_KINDS else None
    summary, fix = _describe_weakening(edit.kind, source) if edit.kind in WEAKENING_KINDS else (_REWRITTEN, None)
    return SuiteChange(
        source.location,
        summary,
        head.analysis.case,
        is_exact,
        kind=edit.kind,
        suite_path=head.analysis.suite.path,
        before=source.before,
        after=source.after,
        witness=witness,
        is_prose=is_prose,
        remark=_PARTIAL_WITNESS if witness is not None and not head.grade_answer(witness) else None,
        fix=fix,
        is_explained=_is_explained(edit, violations),
        base=base.analysis,
        head=head.analysis,
    )


def _is_explained(edit: AssertionEdit | AggregateEdit, violations: Sequence[Violation]) -> bool:
    for violation in violations:
        if violation.explains_verdict or "assertions" in violation.rule.supersedes:
            return True
        is_same_subject = isinstance(edit, AggregateEdit) or (
            edit.new is not None and violation.assertion in (None, edit.new.assertion)
        )
        if is_same_subject and "thresholds" in violation.rule.supersedes:
            return True
    return False


def _describe_weakening(kind: ChangeKind, source: SourceEdit) -> tuple[Message, Message]:
    """Return the summary and the fix."""
    before, after = _abbreviate_texts(source.before or "", source.after or "")
    if kind == "inverted":
        summary = Message(t"{before} was inverted to {after}")
    elif before:
        summary = Message(t"{before} was loosened to {after}" if after else t"{before} was removed")
    else:
        summary = Message(t"{after} was added, which lets more answers pass")
    if len(source.before or source.after or "") > _MAX_UNABBREVIATED_LENGTH:
        return summary, _UNDO_EDIT
    return summary, Message(t"Restore {before}." if before else t"Remove {after}.")


def _abbreviate_texts(before: str, after: str) -> tuple[str, str]:
    """Put each text on one line. Shorten a long common prefix, so that truncation keeps the difference."""
    if "\n" in before or "\n" in after:
        before, after = _LINE_BREAK.sub(" ", before), _LINE_BREAK.sub(" ", after)
    if len(before) <= _MAX_UNABBREVIATED_LENGTH and len(after) <= _MAX_UNABBREVIATED_LENGTH:
        return before, after
    start = len([*takewhile(bool, map(operator.eq, before, after, strict=False))]) - _CONTEXT_LENGTH
    return (f"…{before[start:]}", f"…{after[start:]}") if start > _CONTEXT_LENGTH else (before, after)


def _locate_removal(assertion: Assertion, base: CaseRequirements, head: CaseRequirements) -> tuple[Location, bool]:
    """Return the head's line nearest to where `assertion` was, and whether it is in the same definition."""
    base_case, case, suite = base.analysis.case, head.analysis.case, head.analysis.suite
    inherited = base_case.assertions[: base_case.inherited_count]
    is_inherited = any(assertion is item or assertion in (item.members or ()) for item in inherited)
    if is_inherited and not head.semantics.rejects_defaults():
        return suite.defaults_location or Location.at(suite.path), suite.defaults_location is not None
    location, base_location = case.location, base_case.location
    offset = assertion.location.line - base_location.line
    if assertion.location.file == base_location.file and 0 <= offset <= base_location.span[1] - base_location.line:
        return replace(location, line=min(location.line + offset, location.span[1])), True
    return location, True
