"""Part of a suite could not be read, so nothing is known about it.

That is a generator, a hook, a remote source, a JavaScript config, a file in Git LFS, in a submodule or outside the
repository, or one that CI makes. goesred runs no code and follows no URL.

Severity: info.

Reported:

```yaml
tests: file://make_tests.py
```

Accepted:

```yaml
tests:
  - vars: {question: Do children travel free?}
    assert:
      - {type: icontains, value: under seven}
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.violations import Rule, Violation
from goesred.rules.contexts import SuiteContext


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for location, reference, reason, fix in context.suite.problems.unread:
        yield Violation(RULE, "info", location, reference, Message(t"{reference} was not analysed: {reason}."), fix)


RULE: Rule[SuiteContext] = Rule("not-analysed", SuiteContext, find_violations, reports_fixed=False)
