"""An assertion expects text that the prompt already contains.

A model that only repeats its input passes such an assertion. The rule looks at `contains`, `icontains`, their `-any`
and `-all` forms, `starts-with`, `equals` and plain-text regexes that expect 12 or more characters of a variable.

Severity: error if an output equal to the prompt satisfies all of the case's own assertions, else info. It is also
info if the text is only in source material to extract from: a variable named `context`, one of 300 characters or more,
or one of several printed variables that is over four times as long as the text.

Not reported: shorter texts; graded and `not-` assertions; a variable that no readable prompt prints; a value that is
itself a template; source material that a variable loads from a file.

Reported:

```yaml
tests:
  - vars: {question: Is the harbour museum open on Mondays?}
    assert:
      - type: icontains
        value: open on Mondays
```

Accepted:

```yaml
tests:
  - vars: {question: Is the harbour museum open on Mondays?}
    assert:
      - type: icontains
        value: Tuesday to Sunday
```
"""

from collections.abc import Iterator, Set
from typing import Any

from msgspec import Struct

from goesred.messages import Message
from goesred.model.analysis import CaseAnalysis
from goesred.model.assertion import Assertion
from goesred.model.predicates import RegexMatch, TextMatch
from goesred.model.violations import Rule, Violation
from goesred.patterns import compile_lazily
from goesred.rules.builders import create_assertion_violation
from goesred.rules.contexts import SuiteContext

_MIN_TEXT_LENGTH = 12
_MIN_DOCUMENT_LENGTH = 300
_REGEX_SYNTAX = compile_lazily(r"[\\^$.|?*+()\[\]{}]")
_FIX = Message("Expect text that only a right answer contains, or add an assertion that a copy of the input fails.")
_WITNESS = Message("An answer that only repeats the prompt satisfies all of the test's own assertions.")


def find_violations(context: SuiteContext) -> Iterator[Violation]:
    rendered_names = context.suite.prompt_variables
    for analysis in context.running_cases if rendered_names else ():
        for item in analysis.list_text_assertions() if analysis.verdict != "cannot-fail" else ():
            assertion = item.assertion
            is_eligible = item.grade.outcomes.is_effective and assertion.weight != 0 and not assertion.is_negated
            if is_eligible and (copies := _find_copied_texts(assertion, analysis, rendered_names)):
                copy = min(copies, key=lambda copy: copy.is_source_material)
                if not (copy.is_source_material and str(analysis.case.variables[copy.variable]).startswith("file://")):
                    yield _report_assertion(analysis, assertion, item.parent or assertion, copy)


class _CopiedText(Struct, frozen=True):
    text: str
    variable: str
    values: list[str]  # of the variable, in each row
    is_source_material: bool


def _get_row_texts(value: Any) -> list[str]:
    """Return the value of a variable in each row, or nothing unless all are known strings."""
    if isinstance(value, list):
        return value if all(type(item) is str and not item.startswith("file://") for item in value) else []
    return [value] if type(value) is str and not value.startswith("file://") else []


def _find_copied_texts(assertion: Assertion, analysis: CaseAnalysis, rendered_names: Set[str]) -> list[_CopiedText]:
    predicate = assertion.predicate
    if type(predicate) is RegexMatch and not _REGEX_SYNTAX.search(predicate.pattern):
        predicate = TextMatch("contains", (predicate.pattern,))
    if type(predicate) is not TextMatch:
        return []
    texts = [text for text in predicate.texts if text and len(text) >= _MIN_TEXT_LENGTH]
    if not texts:
        return []
    inputs = {
        name: values
        for name, value in analysis.resolve_variables().items()
        if name in rendered_names and (values := _get_row_texts(value))
    }
    normalize = str.lower if predicate.ignores_case else str
    return [
        _CopiedText(text, name, values, _is_source_material(name, min(map(len, values)), len(text), len(inputs)))
        for text in texts
        for name, values in inputs.items()
        if not [value for value in values if normalize(text) not in normalize(value)]
    ]


def _is_source_material(name: str, value_length: int, text_length: int, input_count: int) -> bool:
    return (
        name == "context"
        or value_length >= _MIN_DOCUMENT_LENGTH
        or (input_count > 1 and value_length > 4 * text_length)
    )


def _report_assertion(
    analysis: CaseAnalysis, assertion: Assertion, top_level: Assertion, copy: _CopiedText
) -> Violation:
    case, text, name = analysis.case, copy.text, copy.variable
    assertions = case.own_assertions if top_level in case.own_assertions else case.assertions
    # If a prompt cannot be rendered, a substring test that passes on the variable alone passes on the whole prompt.
    fallback = copy.values if all(map(_is_substring_test, assertions)) else []
    prompts = [] if copy.is_source_material else list(analysis.render_prompts(name))
    outputs = [*([prompt] if prompt is not None else fallback) for prompt in prompts]
    does_copy_pass = bool(outputs) and not any(
        analysis.grade_output(output, assertions).can_go_red for output in outputs
    )
    message = Message(
        t"This {assertion.type_name} assertion expects {text}, which the prompt already contains in variable {name}."
    )
    violation = create_assertion_violation(
        RULE, "error" if does_copy_pass else "info", analysis, assertion, message, _FIX
    )
    violation.witness = _WITNESS if does_copy_pass else None
    return violation


def _is_substring_test(assertion: Assertion) -> bool:
    predicate = assertion.predicate
    return isinstance(predicate, TextMatch) and predicate.operator == "contains" and not assertion.is_negated


RULE: Rule[SuiteContext] = Rule("expected-output-is-in-the-input", SuiteContext, find_violations)
