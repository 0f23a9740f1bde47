"""promptfoo would reject the suite.

The finding says why and where. The other rules still run on whatever did parse.

Severity: warning.

Not reported: a config that lacks only `providers`, which the command line can supply; a missing file that CI generates;
a missing assertion script.

Reported:

```yaml
tests:
  - vars: {question: Where do we dock?, port: Mariehamn}
    assert:
      - type: contains
        value: {{port}}
```

Accepted:

```yaml
tests:
  - vars: {question: Where do we dock?, port: Mariehamn}
    assert:
      - type: contains
        value: '{{port}}'
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.violations import Rule, Violation
from goesred.rules.contexts import SuiteContext


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    # A mistake that repeats in every row of a file is one finding, at its first occurrence.
    errors = {(error.location.file, error.subject): error for error in reversed(context.suite.problems.load_errors)}
    for location, subject, reason, fix in errors.values():
        yield Violation(RULE, "warning", location, subject, Message(t"This suite does not load: {reason}."), fix)


RULE: Rule[SuiteContext] = Rule("suite-does-not-load", SuiteContext, find_violations)
