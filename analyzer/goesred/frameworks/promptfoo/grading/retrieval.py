"""Retrieval assertions require a string output, a `query` and a context. They error if one is missing."""

from goesred.formats import MappingNode
from goesred.frameworks.promptfoo.grading.context import GradingContext
from goesred.frameworks.promptfoo.grading.inputs import AssertionInput
from goesred.frameworks.promptfoo.scripts.types import OutputClass
from goesred.messages import Message
from goesred.model.outcomes import Grade, add_possible_error, create_error_grade

RETRIEVAL_TYPES = ("context-", "answer-relevance", "conversation-relevance")


def check_retrieval_inputs(
    result: Grade, name: str, assertion: MappingNode, context: GradingContext, assertion_input: AssertionInput
) -> Grade:
    required_names = ["query", *([] if "contextTransform" in assertion else ["context"])]
    required_names = required_names if name in ("context-faithfulness", "context-relevance") else []
    for variable in required_names:
        if context.variables is not None and variable not in context.variables:
            return create_error_grade(
                Message(f"the test has no `{variable}` variable"), Message(f"Add `{variable}` to `vars`.")
            )
    variables = context.case.variables
    retrieved = context.transform_input(assertion.get("contextTransform"))
    is_certain = (
        all(variables.get(variable) and isinstance(variables[variable], str | list) for variable in required_names)
        and OutputClass.ANY_VALUE not in (assertion_input.text, retrieved.text)
        and retrieved.text not in (OutputClass.BLANK, "")
        and not retrieved.may_throw
    )
    return result if is_certain else add_possible_error(result)
