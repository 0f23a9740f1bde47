"""An assertion is red on every output.

Examples: `contains: ""`, or a template that renders as nothing; a regex with `(?i)`, or written as `/text/i`; a
one-line script that starts with `return`, or a longer one that never returns; an unknown type; a threshold on a
scale of 100; `latency` with no threshold; two assertions that contradict each other; a `transform` that has a
syntax error or returns nothing. A check that is always red is soon ignored, or muted.

Severity: warning.

Reported:

```yaml
tests:
  - vars: {question: Is there a cafe on board?}
    assert:
      - type: javascript
        value: return output.includes('upper deck')
```

Accepted:

```yaml
tests:
  - vars: {question: Is there a cafe on board?}
    assert:
      - type: javascript
        value: output.includes('upper deck')
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.analysis import CaseAnalysis, ThresholdGroup
from goesred.model.assertion import Assertion
from goesred.model.violations import Rule, Violation
from goesred.rules.builders import create_assertion_violation
from goesred.rules.contexts import SuiteContext

_OVERRIDE_REASON = Message("the model's answer is replaced by a text that fails it")
_OVERRIDE_FIX = Message("Correct that text, or remove it.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for analysis in context.running_cases:
        for item in analysis.assertions:
            assertion, grade = item.assertion, item.grade
            if not (grade.outcomes.never_passes or grade.in_practice == "never") or assertion.members is not None:
                continue
            if assertion.weight == 0 and grade.outcomes.flagged.fails:
                continue
            effect = "is red on every run" if grade.outcomes.never_passes else "is red on any real output"
            reason, fix = grade.reason or _OVERRIDE_REASON, grade.fix or _OVERRIDE_FIX
            message = Message(t"This {assertion.type_name} assertion {effect:literal}: {reason}.")
            violation = create_assertion_violation(RULE, "warning", analysis, assertion, message, fix)
            if grade.corrected_value is not None:
                violation.repair = assertion.create_repair("value", grade.corrected_value)
            yield violation
        if analysis.failing_setting:
            yield Violation(RULE, "warning", *analysis.failing_setting, analysis)
        if analysis.contradiction:
            yield _report_contradiction(analysis, *analysis.contradiction)
        if not analysis.is_undecidable and (groups := analysis.threshold_groups):
            yield from _find_unreachable_thresholds(analysis, groups)


def _report_contradiction(analysis: CaseAnalysis, requiring: Assertion, forbidding: Assertion) -> Violation:
    message = Message(
        t"This {forbidding.type_name} assertion forbids text that the {requiring.type_name} beside it requires."
    )
    return create_assertion_violation(
        RULE, "warning", analysis, forbidding, message, Message("Correct one of the two.")
    )


def _find_unreachable_thresholds(analysis: CaseAnalysis, groups: list[ThresholdGroup]) -> Iterator[Violation]:
    for kind, threshold, location, members, outcomes in groups:
        if not outcomes.never_passes or any(member.grade.outcomes.never_passes for member in members):
            continue
        if not members or any(member.assertion.weight != 0 for member in members):
            message = Message(t"No output reaches this {kind:literal}'s `threshold` of {threshold}.")
            fix = Message(t"Use a fraction, such as `0.8`: the highest mean score is {outcomes.flagged.high}.")
            yield Violation(RULE, "warning", location, "threshold", message, fix, analysis)


RULE: Rule[SuiteContext] = Rule(
    "assertion-cannot-pass", SuiteContext, find_violations, missing_assertion_keys=("value", "threshold")
)
