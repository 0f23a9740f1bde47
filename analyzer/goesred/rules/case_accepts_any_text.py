"""A case goes red only on blank output, on a line break, or on its cost or latency.

`.+`, `output.length > 0`, `^.*$` and a latency limit are real checks, but alone they let any wrong answer through.

Severity: warning.

Not reported: such a check beside one that works.

Reported:

```yaml
tests:
  - vars: {question: How long is the crossing?}
    assert:
      - {type: javascript, value: output.length > 0}
```

Accepted:

```yaml
tests:
  - vars: {question: How long is the crossing?}
    assert:
      - {type: javascript, value: output.length > 0}
      - {type: contains, value: 45 minutes}
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.analysis import WRONG_OUTPUT, AssertionAnalysis, CaseAnalysis
from goesred.model.violations import Rule, Violation
from goesred.rules.builders import create_assertion_violation
from goesred.rules.contexts import SuiteContext

_FIX = Message("Add an assertion about the content of the answer.")
_WITNESS = Message(f"The answer “{WRONG_OUTPUT}” passes.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for analysis in context.running_cases:
        outcomes = analysis.outcomes
        if outcomes.always_passes or analysis.is_undecidable:
            continue
        if not outcomes.one_line.can_go_red:
            trigger = "a line break" if outcomes.flagged.can_go_red else "blank output"
            effect = "accepts any other text"
            candidates = [item for item in analysis.assertions if not item.grade.outcomes.always_passes]
        elif candidates := _find_sole_call_checks(analysis):
            trigger, effect = "cost or latency", "accepts any text"
        else:
            continue
        for assertion in [item.assertion for item in candidates if item.assertion.weight != 0][:1]:
            message = Message(
                t"Only {trigger:literal} can turn the case red: this {assertion.type_name} assertion {effect:literal}."
            )
            violation = create_assertion_violation(RULE, "warning", analysis, assertion, message, _FIX)
            violation.witness = _WITNESS
            yield violation


def _find_sole_call_checks(analysis: CaseAnalysis) -> list[AssertionAnalysis]:
    """Return the checks of cost and latency, unless the content of a one-line answer can also fail the case."""
    checks = []
    for item in analysis.assertions:
        outcome = item.grade.outcomes.one_line
        if item.grade.ignores_output:
            checks.append(item)
        elif item.assertion.members is None and (outcome.can_go_red or outcome.low != outcome.high):
            return []
    return checks if analysis.outcomes.one_line.passes and not analysis.outcomes.one_line.errors else []


RULE: Rule[SuiteContext] = Rule(
    "case-accepts-any-text",
    SuiteContext,
    find_violations,
    supersedes=("assertions",),
    missing_keys=("assert",),
    is_fallback=True,
)
