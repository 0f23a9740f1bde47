"""A target or grader id moves to a new model without a commit.

That is an id with `latest` in it, or an alias that has a dated snapshot in promptfoo's model list. Results then change
with no change to the repository.

Severity: warning.

Not reported: ids with nothing to pin to, such as Gemini 2.5 and Claude 4.6 and later; Azure deployments; a provider
with its own base URL; scripts and templated ids.

Reported:

```yaml
providers:
  - openai:gpt-4o
```

Accepted:

```yaml
providers:
  - openai:gpt-4o-2024-08-06
```
"""

from collections.abc import Iterator

from goesred.messages import Message
from goesred.model.analysis import CaseAnalysis
from goesred.model.suite import ModelReference
from goesred.model.violations import Rule, Violation
from goesred.rules.contexts import SuiteContext
from goesred.rules.model_aliases import find_model_alias


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    for reference in context.suite.models:
        yield from _check_model(reference, None, len(context.running_cases))
    for analysis in context.running_cases:
        for reference in analysis.find_models():
            yield from _check_model(reference, analysis, 0)


def _check_model(reference: ModelReference, analysis: CaseAnalysis | None, case_count: int) -> Iterator[Violation]:
    if alias := find_model_alias(reference.provider_id, reference.config):
        message = Message(t"{alias.model} can move to a new model, and change the results without a commit.")
        fix = Message(
            t"Pin it, for example to {alias.pinned}."
            if alias.pinned
            else "Use a dated or numbered id from the vendor's model list."
        )
        yield Violation(RULE, "warning", reference.location, alias.model, message, fix, analysis, case_count=case_count)


RULE: Rule[SuiteContext] = Rule("provider-not-pinned", SuiteContext, find_violations)
