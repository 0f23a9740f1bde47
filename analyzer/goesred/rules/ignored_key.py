"""promptfoo silently drops a key, a column or a file.

Its schema lets unknown keys through at every level, so `asserts:`, an `assert` indented under `vars`, `treshold`,
a quoted test threshold, a CSV file with semicolons or a title row, and a repeated `__expected` column all load
silently. The finding names what was intended, and replaces the findings that follow from it.

Severity: error if what is dropped is shaped like assertions or tests, or if what follows from it would be an error;
else warning.

Not reported: harmless extra keys, such as `description` on an assertion or a holder for anchors; other extra keys of a
case with a script or a hook, which can read them from `context.test`.

Reported:

```yaml
tests:
  - vars: {question: Is there a night service?}
    asserts:
      - {type: icontains, value: weekends}
```

Accepted:

```yaml
tests:
  - vars: {question: Is there a night service?}
    assert:
      - {type: icontains, value: weekends}
```
"""

from collections.abc import Iterator

from goesred.model.analysis import CaseAnalysis
from goesred.model.diagnostics import IgnoredKey
from goesred.model.results import Severity
from goesred.model.violations import Rule, Violation
from goesred.rules.contexts import SuiteContext


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for key in context.suite.problems.ignored_keys:
        yield _report_key(key, None)
    for analysis in context.running_cases:
        for key in analysis.find_ignored_keys():
            yield _report_key(key, analysis)


def _report_key(key: IgnoredKey, analysis: CaseAnalysis | None) -> Violation:
    severity: Severity = "error" if key.contains_tests else "warning"
    return Violation(RULE, severity, *key.diagnostic, analysis, repair=key.repair, ignored_key=key)


RULE: Rule[SuiteContext] = Rule("ignored-key", SuiteContext, find_violations, supersedes=("assertions", "cases"))
