"""The variables and the output that a case passes to its assertions."""

from functools import cached_property
from itertools import islice, product
from typing import Any

from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.grading.inputs import AssertionInput, apply_transform
from goesred.frameworks.promptfoo.linked_files import REFERENCE_PREFIXES
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.languages.template.renderer import UNKNOWN, is_template

_MAX_ROWS = 64


class GradingContext:
    def __init__(self, suite: PromptfooSuite, case: PromptfooCase, response: AssertionInput) -> None:
        self.suite, self.case, self.assertion_input = suite, case, response
        if case.options:
            transform = case.options.get("transform") or case.options.get("postprocess")
            self.assertion_input = self.transform_input(transform)

    @cached_property
    def variables(self) -> dict[str, Any] | None:
        """The variables with files substituted, or None if code may add variables at run time."""
        suite, case = self.suite, self.case
        if suite.has_hooks or suite.has_unknown_variables or case.is_implicit or case.options.get("transformVars"):
            return None
        if case.is_incomplete or any(layer.get("vars") is UNKNOWN for layer in case.layers):
            return None
        variables = {name: self._resolve_variable(value) for name, value in case.variables.items()}
        return variables | dict.fromkeys(suite.stored_variables, UNKNOWN)

    def transform_input(self, transform: Any) -> AssertionInput:
        if not transform:
            return self.assertion_input
        return apply_transform(self.assertion_input, transform, self.suite.linked_files, self.variables)

    def expand_rows(self, templates: list[str]) -> list[dict[str, Any]] | None:
        """Return the variables of each row. Only the list variables that `templates` mention are expanded."""
        variables = self.variables
        if variables is None:
            return None
        if self.case.options.get("disableVarExpansion") or "PROMPTFOO_DISABLE_VAR_EXPANSION" in self.suite.settings:
            return [variables]
        list_variables = {
            name: list(map(self._resolve_variable, value))
            for name, value in variables.items()
            if isinstance(value, list) and value and any(name in template for template in templates)
            if isinstance(value[0], str) or value[0] is UNKNOWN
        }
        combinations = list(islice(product(*list_variables.values()), _MAX_ROWS + 1))
        if len(combinations) > _MAX_ROWS:
            return None
        return [variables | dict(zip(list_variables, values, strict=True)) for values in combinations]

    def _resolve_variable(self, value: Any) -> Any:
        if type(value) is str and value.startswith(REFERENCE_PREFIXES):
            value = self.suite.variable_files.get(value, UNKNOWN)
        if type(value) is not str:
            return value
        return UNKNOWN if is_template(value) else value.removesuffix("\n")  # as promptfoo does before it renders
