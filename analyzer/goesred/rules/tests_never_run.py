"""Tests are named, but none of them runs.

A glob that matches nothing, a CSV file with only a header, a file type that promptfoo does not read, an empty
scenario and `providers: []` on a test all end with exit code 0. In Python, so does a test that a later `def` of
the same name replaces.

Severity: error.

Not reported: a path that contains `$VAR` or `{{ }}`, or that `.gitignore` covers, since CI makes those; a config with
neither prompts nor tests; a config that a workflow runs with `--tests`; a test that is marked `skip`.

Reported:

```yaml
tests:
  - vars: {question: Can I pay on board?}
    providers: []
    assert:
      - {type: icontains, value: card}
```

Accepted:

```yaml
tests:
  - vars: {question: Can I pay on board?}
    assert:
      - {type: icontains, value: card}
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.violations import Rule, Violation
from goesred.rules.contexts import SuiteContext

_MESSAGE = Message("This filter leaves no provider and prompt to run on, so the test never runs.")
_FIX = Message("Remove the filter, or name a provider or prompt of the config.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    problems = context.suite.problems
    for diagnostic in problems.never_run:
        yield Violation(RULE, "error", *diagnostic)
    error_locations = {error.location for error in problems.load_errors}
    for analysis in context.cases:
        case, location = analysis.case, analysis.case.skipped_by
        if location and not (case.is_implicit or case.is_skip_explicit or location in error_locations):
            yield Violation(RULE, "error", location, "filter", _MESSAGE, _FIX, analysis)


RULE: Rule[SuiteContext] = Rule("tests-never-run", SuiteContext, find_violations, supersedes=("assertions", "cases"))
