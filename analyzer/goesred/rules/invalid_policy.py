"""The policy file is invalid.

A change that breaks it fails the check in every mode. If it is merged anyway, the valid keys apply and the others keep
their last valid values.

Severity: error.

Reported:

```yaml
# .github/goesred.yml
mode: blocking
```

Accepted:

```yaml
# .github/goesred.yml
mode: block
```
"""

from collections.abc import Iterator

from goesred.location import Location
from goesred.messages import Message
from goesred.model.violations import Rule, Violation
from goesred.policy.document import POLICY_PATH
from goesred.rules.contexts import RepositoryContext

_FIX = Message("Correct it; until then the last valid value applies.")


def find_violations(context: RepositoryContext) -> Iterator[Violation]:
    for line, message, key in context.policy.problems:
        yield Violation(RULE, "error", Location.at(POLICY_PATH, line), key or message.render(str), message, _FIX)


RULE: Rule[RepositoryContext] = Rule("invalid-policy", RepositoryContext, find_violations)
