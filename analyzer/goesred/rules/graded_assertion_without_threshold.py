"""A rubric has no threshold, so its score is ignored.

Without a positive `threshold`, `llm-rubric`, `agent-rubric`, `search-rubric` and `trajectory:goal-success` read only
the grader's `pass` flag, and record `{pass: true, score: 0}` as a pass. Put the threshold on the assertion, where it
can only tighten the check. One on the test or on `defaultTest` replaces every verdict with a mean.

Severity: error if nothing else can turn the case red, else warning.

Not reported: a positive threshold on the assertion, its set, the test or `defaultTest`; `not-` rubrics; types with a
default threshold or a categorical verdict, such as `similar`, `g-eval` and `factuality`.

Reported:

```yaml
tests:
  - vars: {question: Can I bring my dog?}
    assert:
      - type: llm-rubric
        value: Says that only guide dogs are allowed
```

Accepted:

```yaml
tests:
  - vars: {question: Can I bring my dog?}
    assert:
      - type: llm-rubric
        value: Says that only guide dogs are allowed
        threshold: 0.5
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.analysis import CaseAnalysis
from goesred.model.assertion import Assertion
from goesred.model.violations import Rule, Violation
from goesred.rules.builders import create_assertion_violation
from goesred.rules.contexts import SuiteContext

_FIX = Message("Set `threshold: 0.5` on this assertion.")
_WITNESS = Message("A grader reply of `{pass: true, score: 0}` counts as a pass.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for analysis in context.running_cases:
        for item in analysis.assertions:
            assertion, grade, parent = item.assertion, item.grade, item.parent
            if grade.outcomes.text.fails or not grade.outcomes.flagged.fails or assertion.members is not None:
                continue
            outer_thresholds = [
                value for value in (parent.threshold if parent else None, analysis.threshold) if value is not None
            ]
            if (
                any(value > 0 for value in outer_thresholds)
                or assertion.weight == 0
                or analysis.case.has_scoring_function
                or analysis.has_unknown_threshold
            ):
                continue
            violation = _report_assertion(analysis, assertion)
            violation.is_symptom = bool(outer_thresholds)
            yield violation


def _report_assertion(analysis: CaseAnalysis, assertion: Assertion) -> Violation:
    is_decisive = analysis.verdict == "grader-flag-only"
    cause = "has no `threshold`" if assertion.threshold is None else "has a `threshold` that every score reaches"
    effect = "only the grader's `pass` flag can turn the case red" if is_decisive else "its score is ignored"
    message = Message(t"This {assertion.type_name} assertion {cause:literal}, so {effect:literal}.")
    violation = create_assertion_violation(
        RULE, "error" if is_decisive else "warning", analysis, assertion, message, _FIX
    )
    if violation.location.file.endswith((".csv", ".xlsx")):
        violation.fix = Message(t"Write it as {assertion.type_name + '(0.5): …'}.")
    violation.witness, violation.repair = _WITNESS, assertion.create_repair("threshold", 0.5)
    return violation


RULE: Rule[SuiteContext] = Rule(
    "graded-assertion-without-threshold",
    SuiteContext,
    find_violations,
    supersedes=("thresholds",),
    missing_keys=("threshold",),
)
