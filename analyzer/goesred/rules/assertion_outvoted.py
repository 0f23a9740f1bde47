"""Under a test's threshold, an assertion can fail alone and the case stays green.

A `threshold` on a test or on `defaultTest` discards each assertion's verdict and compares their weighted mean. At
0.7, one failure in four passes.

Severity: warning.

Not reported: the threshold of an `assert-set`, whose purpose is "any of these".

Reported:

```yaml
tests:
  - vars: {question: How do I reach the island?}
    threshold: 0.5
    assert:
      - {type: icontains, value: ferry}
      - {type: not-icontains, value: swim}
```

Accepted:

```yaml
tests:
  - vars: {question: How do I reach the island?}
    assert:
      - {type: icontains, value: ferry}
      - {type: not-icontains, value: swim}
```
"""

from collections.abc import Iterator

from goesred.messages import Message, join_items
from goesred.model.violations import Rule, Violation
from goesred.rules.contexts import SuiteContext

_FIX = Message("Remove the threshold, and set one on each rubric. For “any of these”, use an `assert-set`.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for analysis in context.running_cases:
        for kind, threshold, location, members, outcomes in analysis.threshold_groups if analysis.masked else ():
            masked = [members[index] for index in analysis.masked] if kind == "test" else []
            if type_names := [member.assertion.type_name for member in masked if member.is_effective]:
                outvoted = join_items(dict.fromkeys(type_names), " or ")
                message = Message(
                    t"With `threshold` {threshold} only the mean score counts, "
                    t"so {outvoted} can fail and the case stays green."
                )
                violation = Violation(RULE, "warning", location, "threshold", message, _FIX, analysis)
                violation.witness = Message(
                    t"An answer that fails {type_names[0]} and passes the rest is recorded as a pass."
                )
                violation.is_symptom = not outcomes.flagged.fails
                yield violation


RULE: Rule[SuiteContext] = Rule("assertion-outvoted", SuiteContext, find_violations, supersedes=("thresholds",))
