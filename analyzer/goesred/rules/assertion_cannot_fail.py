"""Every output satisfies an assertion.

Examples: a regex that can match nothing at all, such as `.*` or `yes|`; an empty item in `contains-any`; a script
whose every result is a pass; `threshold: 0` on a type that compares a score; `perplexity` with no threshold; an empty
`assert-set`; a `not-regex` written as `/text/i`, which promptfoo reads with its slashes; a `providerOutput` or a
constant `transform` that replaces the model's answer with one that passes. In [Python](python.md): a threshold that
every score meets, a `flaky` test case, or a check whose failure an `except` swallows.

Severity: error.

Not reported: `^.*$`, which a line break fails; `threshold: 0` where it is ignored or strict; a check for blank output;
a score that feeds a threshold of the test or set; beside a working check, a script that names a `metric` or only
varies its score; any script that is not proved constant.

Reported:

```yaml
tests:
  - vars: {question: What does a day ticket cost?}
    assert:
      - type: regex
        value: '\\d*'
```

Accepted:

```yaml
tests:
  - vars: {question: What does a day ticket cost?}
    assert:
      - type: regex
        value: '\\d+ euros'
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.analysis import WRONG_OUTPUT, AssertionAnalysis, CaseAnalysis
from goesred.model.predicates import Script
from goesred.model.violations import Rule, Violation
from goesred.rules.builders import create_assertion_violation, describe_any_answer
from goesred.rules.contexts import SuiteContext

_WITNESS = Message(f"It passes any answer, even “{WRONG_OUTPUT}”")
_PASSES_IN_PRACTICE = "This {} assertion passes any real output"
_TRANSFORMED = Message("its `transform` discards the output"), Message("Make the transform return part of the output.")
_EMPTY_SET = Message("it contains no assertions"), Message("Add assertions to it, or remove it.")
_OVERRIDE_FIX = Message("Remove it, so that the assertions receive the model's answer.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for analysis in context.running_cases:
        if analysis.output_override:
            if analysis.verdict == "cannot-fail" and analysis.assertions:
                key, location = analysis.output_override.key, analysis.output_override.location
                message = Message(
                    f"A `{key}` replaces the model's answer with a text that passes, so the case cannot fail."
                )
                witness = describe_any_answer(analysis)
                yield Violation(RULE, "error", location, key, message, _OVERRIDE_FIX, analysis, witness=witness)
            continue
        for item in analysis.assertions:
            assertion, grade = item.assertion, item.grade
            always_passes = grade.outcomes.always_passes
            if not (always_passes or grade.in_practice == "always") or _is_exempt(item, analysis):
                continue
            reason, fix = _TRANSFORMED if assertion.members is None else _EMPTY_SET
            effect = context.suite.wording.always_passes if always_passes else _PASSES_IN_PRACTICE
            start, _, end = effect.partition("{}")
            message = Message(t"{start:literal}{assertion.type_name}{end:literal}: {grade.reason or reason}.")
            violation = create_assertion_violation(RULE, "error", analysis, assertion, message, grade.fix or fix)
            violation.witness = _WITNESS if always_passes and analysis.grades_text else None
            yield violation


def _is_exempt(item: AssertionAnalysis, analysis: CaseAnalysis) -> bool:
    """Whether the assertion has a purpose despite always passing, or another rule reports it."""
    assertion, grade, parent = item.assertion, item.grade, item.parent
    if assertion.members is not None:
        return bool(assertion.members) or assertion.threshold is not None
    if assertion.weight == 0:
        return True
    is_score_used = (
        analysis.threshold is not None
        or (parent is not None and parent.threshold is not None)
        or analysis.case.has_scoring_function
        or analysis.has_unknown_threshold
    )
    if is_score_used and grade.outcomes.always_passes and grade.outcomes.text.low != grade.outcomes.text.high:
        return True
    is_metric = grade.is_measurement or (assertion.has_metric_name and isinstance(assertion.predicate, Script))
    return is_metric and (analysis.is_undecidable or any(other.is_effective for other in analysis.assertions))


RULE: Rule[SuiteContext] = Rule(
    "assertion-cannot-fail",
    SuiteContext,
    find_violations,
    supersedes=("thresholds",),
    missing_assertion_keys=("value", "threshold"),
)
