"""A case has no assertion, of its own or inherited.

promptfoo records it as a pass whatever the model says. When no case in a file asserts anything, the file gets one
finding. In [Python](python.md), it is a test that computes or records scores and checks none: `evaluate()`,
`measure()`, `Eval()` and `log_feedback()` raise on no score.

Severity: error.

Not reported: the implicit test of a config without `tests`, such as a red-team config; a case whose `transform` can
throw; a suite with a hook that may add assertions; a config that a workflow or package script combines with another
that has a `defaultTest`; a Python test that calls code which is not read and may check.

Reported:

```yaml
tests:
  - vars: {question: When does the last ferry leave?}
```

Accepted:

```yaml
tests:
  - vars: {question: When does the last ferry leave?}
    assert:
      - type: contains
        value: '23:40'
```
"""

from collections import Counter
from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.violations import Rule, Violation
from goesred.rules.builders import describe_any_answer
from goesred.rules.contexts import SuiteContext

_BLANK_ROW_TEXTS = Message("promptfoo runs this blank row as a test, which cannot fail."), Message("Delete the row.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    cases, wording = context.running_cases, context.suite.wording
    empty_cases = [
        item for item in cases if not item.assertions and item.verdict == "cannot-fail" and not item.case.is_implicit
    ]
    empty_counts = Counter(analysis.case.file for analysis in empty_cases)
    asserting = (item for item in cases if item.assertions or item.case.has_hidden_assertions)
    asserting_files = {analysis.case.file for analysis in asserting} if empty_cases else set()
    for analysis in empty_cases:
        case = analysis.case
        is_per_file = empty_counts[case.file] > 1 and case.file not in asserting_files
        message, fix = _BLANK_ROW_TEXTS if case.is_blank_row else (wording.empty_case, wording.empty_case_fix)
        if is_per_file:
            message, fix = wording.empty_file, wording.empty_file_fix
        witness = describe_any_answer(analysis)
        yield Violation(
            RULE, "error", case.location, "", message, fix, analysis, witness=witness, is_per_file=is_per_file
        )


RULE: Rule[SuiteContext] = Rule(
    "test-asserts-nothing", SuiteContext, find_violations, supersedes=("assertions",), missing_keys=("assert",)
)
