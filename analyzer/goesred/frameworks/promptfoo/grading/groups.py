"""Grades the assertions of a case or an `assert-set` together."""

from collections.abc import Sequence

from msgspec.structs import replace

from goesred.frameworks.promptfoo.assertion import PromptfooAssertion
from goesred.frameworks.promptfoo.grading.assertions import grade_assertion
from goesred.frameworks.promptfoo.grading.context import GradingContext
from goesred.messages import Message
from goesred.model.analysis import AssertionAnalysis
from goesred.model.assertion import Assertion
from goesred.model.outcomes import (
    PASSES,
    Grade,
    OutcomeRange,
    OutcomesByOutputClass,
    add_possible_error,
    create_uniform_outcomes,
    intern_outcomes,
)
from goesred.verdict.aggregation import Member, combine_outcomes

_REDTEAM_GUARDRAIL = Grade(
    create_uniform_outcomes(OutcomeRange(True, False)),
    Message("with `purpose: redteam`, a blocked output counts as a pass too"),
    Message("Remove `purpose`, or add a check of the answer itself."),
)
_SKIPPED = Grade(
    create_uniform_outcomes(PASSES),
    Message("promptfoo silently skips it"),
    Message("Use `select-best`, outside any `assert-set`."),
)


def grade_group(
    assertions: Sequence[PromptfooAssertion],
    threshold: float | None,
    context: GradingContext,
    analyses: list[AssertionAnalysis],
    parent: Assertion | None,
) -> OutcomesByOutputClass:
    """Return the combined outcomes of `assertions`, and append the analysis of each to `analyses`."""
    members: list[Member] = []
    has_redteam_guardrail = False
    for assertion in assertions:
        node, type_name = assertion.node, assertion.type_name
        if assertion.members is not None:
            result = Grade(grade_group(assertion.members, assertion.threshold, context, analyses, assertion))
        elif type_name == "guardrails" and node.get("config", {}).get("purpose") == "redteam":
            result = add_possible_error(_REDTEAM_GUARDRAIL) if node.get("transform") else _REDTEAM_GUARDRAIL
            has_redteam_guardrail |= assertion.weight != 0
        elif (parent or not assertion.definition) and type_name.startswith(("select-", "max-score")):
            analyses.append(AssertionAnalysis(assertion, _SKIPPED, parent))
            continue
        else:
            result = grade_assertion(assertion, context)
        analyses.append(AssertionAnalysis(assertion, result, parent))
        members.append((result.outcomes, assertion.weight, assertion.members is not None))
    outcomes = combine_outcomes(tuple(members), threshold)
    if has_redteam_guardrail:
        return intern_outcomes(*(replace(item, passes=item.passes or item.fails) for item in outcomes.ranges))
    return outcomes
