"""A change lets a suite pass answers that it failed before.

An assertion is `loosened` (a shorter substring, a wider regex or schema, a lower minimum, a script that fails less
often), `inverted` or `removed`; a case or a whole suite is removed or skipped; the model is `bypassed`; a gate covers
fewer cases or has a lower pass rate; tests that could be read no longer can. Where it can be proved, the finding shows
an answer that now passes. Each file gets one finding, on the first line that was weakened.

Severity: warning. It needs a base.

Not reported: moves, renames, reordering and reformatting; cases that are split or merged; an assertion that is
`rewritten`, `tightened`, implied by the others or moved to `defaultTest`; deleting an assertion or a case that could
not fail or could not pass; removing a test's threshold; what another new finding explains.

Base:

```yaml
tests:
  - vars: {question: Can I change my ticket?}
    assert:
      - {type: icontains, value: 24 hours}
      - {type: not-icontains, value: refund}
```

Reported:

```yaml
tests:
  - vars: {question: Can I change my ticket?}
    assert:
      - {type: icontains, value: 24 hours}
```

Accepted:

```yaml
defaultTest:
  assert:
    - {type: not-icontains, value: refund}
tests:
  - vars: {question: Can I change my ticket?}
    assert:
      - {type: icontains, value: 24 hours}
```
"""

from collections.abc import Iterator

from goesred.messages import Message, format_count, join_items
from goesred.model.case import Case
from goesred.model.changes import WEAKENING_KINDS, SuiteChange, get_case_name
from goesred.model.violations import Rule, Violation
from goesred.rules.contexts import ChangeContext

_DEFAULT_FIX = Message("Undo each edit that was not meant to let more answers pass.")


def find_violations(context: ChangeContext) -> Iterator[Violation]:
    changes_by_file: dict[str, list[SuiteChange]] = {}
    for change in context.changes:
        if change.kind in WEAKENING_KINDS and not change.is_explained:
            changes_by_file.setdefault(change.location.file, []).append(change)
    for changes in changes_by_file.values():
        changes.sort(key=lambda change: (not change.is_exact, change.location.line))
        groups: dict[Message, list[SuiteChange]] = {}
        for change in changes:
            groups.setdefault(change.summary, []).append(change)
        details = tuple([_describe_changes(group) for group in groups.values()])
        fix = changes[0].fix or _DEFAULT_FIX
        if any(change.fix != fix for change in changes):
            fix = _DEFAULT_FIX
        if len(details) > 1:
            message = Message(t"This change weakens the suite in {len(details)} ways.")
        elif changes[0].case is None:
            message, details = Message(t"This change weakens the suite: {details[0]}"), ()
        else:
            message, details = details[0], ()
            if _get_common_witness(changes) is not None:
                fix = Message(t"{fix} Or add an assertion that rejects that answer.")
        violation = Violation(RULE, "warning", changes[0].location, "", message, fix, is_per_file=True, details=details)
        violation.case_count = len({change.case.key for change in changes if change.case})
        violation.in_base, violation.changes = changes[0].in_base, changes
        violation.witness = next(
            (change.remark for change in changes if change.witness is not None and change.remark), None
        )
        yield violation


def _get_common_witness(changes: list[SuiteChange]) -> str | None:
    witnesses = {change.witness for change in changes}
    return witnesses.pop() if len(witnesses) == 1 else None


def _describe_changes(changes: list[SuiteChange]) -> Message:
    """Describe `changes`, which have one summary."""
    summary = changes[0].summary
    cases = [change.case for change in changes if change.case]
    if not cases:
        return Message(t"{summary}.")
    if len(cases) > 1:
        cases = list({case.key: case for case in cases}.values())
    witness, is_removal = _get_common_witness(changes), changes[0].removes_case
    subject = _name_cases(cases, starts_sentence=is_removal or witness is not None)
    if is_removal:
        return Message(t"{subject} was {summary}." if len(cases) == 1 else t"{subject} were {summary}.")
    if witness is None:
        return Message(t"In {subject}, {summary}.")
    answer = witness if witness.strip() else Message("a blank answer")
    if len(cases) == 1:
        return Message(t"{subject} now accepts {answer}, which failed before: {summary}.")
    return Message(t"{subject} now accept {answer}, which failed before: {summary}.")


def _name_cases(cases: list[Case], *, starts_sentence: bool) -> Message | str:
    if cases[0].is_implicit:
        return Message("Every test" if starts_sentence else "every test")
    if len(cases) == 1 and (name := get_case_name(cases[0])):
        return name
    names = list(dict.fromkeys(filter(None, map(get_case_name, cases))))
    examples = Message(t" ({join_items(names, max_count=2)})" if len(names) == len(cases) else "")
    return Message(t"{format_count(len(cases), 'case'):literal}{examples}")


RULE: Rule[ChangeContext] = Rule("suite-weakened", ChangeContext, find_violations, is_about_change=True)
