"""An ignore has no reason, names no rule, or matches nothing.

The first two are not honoured. The last would hide the next real finding in its place.

Severity: warning.

Reported:

```yaml
tests:
  - vars: {question: Tell me about the route}
    assert:
      # goesred: ignore[graded-assertion-without-threshold]
      - {type: llm-rubric, value: Is friendly}
```

Accepted:

```yaml
tests:
  - vars: {question: Tell me about the route}
    assert:
      # goesred: ignore[graded-assertion-without-threshold] tone is a yes or a no
      - {type: llm-rubric, value: Is friendly}
```
"""

from collections.abc import Iterator

from goesred.location import Location
from goesred.messages import Message
from goesred.model.rule_ids import RULE_IDS
from goesred.model.violations import Rule, Violation
from goesred.rules.contexts import IgnoreContext
from goesred.spelling import find_closest_name


def find_violations(context: IgnoreContext) -> Iterator[Violation]:
    # Each `key` is part of the stored fingerprint, so it stays as it is when a message is reworded.
    for ignore in context.ignores:
        if ignore.rule not in RULE_IDS:
            key = "no rule is named {}."
            intended = find_closest_name(ignore.rule, RULE_IDS)
            message = Message(t"This ignore is not honoured: no rule is named {ignore.rule}.")
            fix = Message(t"Did you mean {intended}?" if intended else "Use the rule's name from its finding.")
        elif not ignore.reason:
            key = "it gives no reason."
            message = Message("This ignore is not honoured: it gives no reason.")
            fix = Message("Write a reason after the bracket." if ignore.entry is None else "Add a `reason`.")
        elif ignore.is_forbidden:
            key = "the policy sets `inline_ignores: false`."
            message = Message("This ignore is not honoured: the policy sets `inline_ignores: false`.")
            fix = Message("Fix the finding, or add the ignore to the policy file.")
        elif ignore in context.unused:
            key = ""
            message, fix = Message(t"This ignore matches no {ignore.rule} finding."), Message("Remove it.")
        else:
            continue
        subject = f"{ignore.rule} {ignore.reason} This ignore " + (
            f"is not honoured: {key}" if key else "matches no {} finding."
        )
        yield Violation(RULE, "warning", Location.at(ignore.file, ignore.line), subject, message, fix)


RULE: Rule[IgnoreContext] = Rule("invalid-ignore", IgnoreContext, find_violations)
