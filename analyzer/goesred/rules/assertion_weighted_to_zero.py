"""An assertion has `weight: 0`, which forces it to pass.

It still runs, and still pays for its grader, but its result does not count.

Severity: error if that leaves the case unable to fail, else warning.

Not reported: an assertion that names a `metric`, in a case that can still fail; a case with an `assertScoringFunction`,
which sees the score; a set in a test without a threshold, which weight 0 does not mute.

Reported:

```yaml
tests:
  - vars: {question: Which pier is for the island?}
    assert:
      - type: contains
        value: Pier 4
        weight: 0
```

Accepted:

```yaml
tests:
  - vars: {question: Which pier is for the island?}
    assert:
      - type: contains
        value: Pier 4
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.analysis import WORKING_VERDICTS, CaseAnalysis
from goesred.model.assertion import Assertion
from goesred.model.violations import Rule, Violation
from goesred.rules.builders import create_assertion_violation, describe_any_answer
from goesred.rules.contexts import SuiteContext

_FIX = Message("Give it a weight above 0. If it only records a number, name a `metric` and keep another assertion.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for analysis in context.running_cases:
        for item in analysis.assertions:
            if item.assertion.weight == 0 and not _is_exempt(item.assertion, analysis):
                yield _report_assertion(item.assertion, analysis)


def _is_exempt(assertion: Assertion, analysis: CaseAnalysis) -> bool:
    return (
        analysis.case.has_scoring_function
        or (assertion.members is not None and analysis.threshold is None)
        or (assertion.has_metric_name and analysis.verdict in WORKING_VERDICTS)
    )


def _report_assertion(assertion: Assertion, analysis: CaseAnalysis) -> Violation:
    threshold = analysis.threshold
    # Under a threshold of 0 or less, the case cannot fail at any weight.
    is_decisive = analysis.verdict == "cannot-fail" and (threshold is None or threshold > 0)
    effect = "the case cannot fail" if is_decisive else "its result does not count"
    if analysis.verdict == "cannot-pass" and threshold and all(other.weight == 0 for other in analysis.case.assertions):
        effect = "the case scores 0, and misses its `threshold` on every output"
    message = Message(t"This {assertion.type_name} assertion has `weight: 0`, so {effect:literal}.")
    violation = create_assertion_violation(
        RULE, "error" if is_decisive else "warning", analysis, assertion, message, _FIX
    )
    violation.location = assertion.get_key_location("weight")
    violation.witness = describe_any_answer(analysis)
    violation.repair = assertion.create_repair("weight", 1)
    return violation


RULE: Rule[SuiteContext] = Rule("assertion-weighted-to-zero", SuiteContext, find_violations, supersedes=("assertions",))
