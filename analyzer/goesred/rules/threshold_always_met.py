"""Every output reaches the threshold of a test or a set.

Such a threshold replaces the assertions' verdicts with their mean score. At 0 every mean is enough. A higher one is
always met when assertions that cannot fail earn it by themselves.

Severity: error.

Reported:

```yaml
tests:
  - vars: {question: Are bicycles free?}
    threshold: 0
    assert:
      - type: icontains
        value: two euros
```

Accepted:

```yaml
tests:
  - vars: {question: Are bicycles free?}
    assert:
      - type: icontains
        value: two euros
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.analysis import AssertionAnalysis
from goesred.model.violations import Rule, Violation
from goesred.rules.builders import describe_any_answer
from goesred.rules.contexts import SuiteContext

_FIX = Message("Remove the threshold, so that every assertion must pass.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for analysis in context.running_cases:
        for kind, threshold, location, members, outcomes in analysis.threshold_groups:
            if outcomes.flagged.fails or not outcomes.flagged.passes or analysis.output_override:
                continue
            # Members that always pass are reported by their own rule.
            if threshold <= 0 or (any(map(_is_overridden, members)) and not analysis.is_undecidable):
                message = Message(
                    t"Every output reaches this `threshold` of {threshold}, "
                    t"which overrides the {kind:literal}'s assertions."
                )
                yield Violation(
                    RULE, "error", location, kind, message, _FIX, analysis, witness=describe_any_answer(analysis)
                )


def _is_overridden(member: AssertionAnalysis) -> bool:
    outcomes = member.grade.outcomes
    return (member.assertion.weight != 0 and not outcomes.always_passes) or outcomes.text.low < outcomes.text.high


RULE: Rule[SuiteContext] = Rule("threshold-always-met", SuiteContext, find_violations, supersedes=("thresholds",))
