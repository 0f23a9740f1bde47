"""What identifies a case between revisions: its inputs, settings and prompts, and the location of an edit."""

from collections.abc import Iterator
from typing import Any

from goesred.frameworks.promptfoo.assertion import PromptfooAssertion, flatten_assertions
from goesred.frameworks.promptfoo.linked_files import ScriptFile
from goesred.frameworks.promptfoo.semantics.conditions import AssertionSemantics
from goesred.frameworks.promptfoo.semantics.providers import find_answer_source
from goesred.languages.template.renderer import render_template
from goesred.model.assertion import Assertion
from goesred.model.semantics import AnswerSource, CaseSemantics, SourceEdit
lazy from goesred.frameworks.promptfoo.semantics.source_edits import (
    AssertionVersion,
    describe_node,
    locate_assertion_edit,
)

_OPAQUE_SETTINGS = {"prompts", "providers", "assertScoringFunction"}


class PromptfooSemantics(AssertionSemantics):
    def get_suite_state(self) -> object:
        suite = self.suite
        return suite.linked_files, [provider[:2] for provider in suite.providers], suite.prompts, suite.has_hooks

    def has_same_definition(self, base: CaseSemantics) -> bool:
        case = self.case
        return isinstance(base, PromptfooSemantics) and (case.layers, case.options) == (
            base.case.layers,
            base.case.options,
        )

    def find_identical_assertions(self, base: CaseSemantics) -> set[int]:
        if not isinstance(base, PromptfooSemantics) or self.case.options != base.case.options:
            return set()
        if self._has_own_provider or base._has_own_provider:
            return set()
        pairs = zip(flatten_assertions(base.case.assertions), flatten_assertions(self.case.assertions), strict=False)
        return {index for index, (old, new) in enumerate(pairs) if old.node == new.node}

    def get_settings(self) -> dict[str, Any]:
        return {key: layer[key] for layer in reversed(self.case.layers) for key in layer if key in _OPAQUE_SETTINGS}

    def overrides_answer_source(self) -> bool:
        return self._has_own_provider

    def get_answer_source(self) -> AnswerSource | None:
        return find_answer_source(self.suite, self.case)

    def get_inputs(self) -> dict[str, Any]:
        """A variable that only assertions mention is an expected value, not an input."""
        values = (assertion.value for assertion in flatten_assertions(self.case.assertions))
        files = (self.suite.linked_files.get(value, value) if isinstance(value, str) else value for value in values)
        sources = [value.source if isinstance(value, ScriptFile) else str(value) for value in files]
        references = "\n".join(source for source in sources if "{{" in source or "vars" in source)
        inputs = self.suite.prompt_variables
        return {name: value for name, value in self.case.variables.items() if name in inputs or name not in references}

    def list_prompt_templates(self) -> Iterator[tuple[str, str]]:
        for names, text in self.suite.prompts:
            paths = (name for name in names or () if name in self.suite.dependencies.paths)
            yield next(paths, self.suite.path), text or ""

    def has_same_prompts(self, base: CaseSemantics) -> bool:
        return isinstance(base, PromptfooSemantics) and self.suite.prompts == base.suite.prompts

    def render_prompt(self) -> str | None:
        template = next((prompt.text for prompt in self.suite.prompts), None)
        rows = self.context.expand_rows([template]) if template else None
        return render_template(template, rows[0]) if template and rows else None

    def rejects_defaults(self) -> bool:
        return self.case.options.get("disableDefaultAsserts") is True

    def describe_assertion(self, assertion: Assertion) -> str:
        assert type(assertion) is PromptfooAssertion
        return describe_node(assertion.node, self.resolve_values(assertion)[0])

    def locate_edit(self, assertion: Assertion, base: CaseSemantics, base_assertion: Assertion) -> SourceEdit:
        if not isinstance(base, PromptfooSemantics):
            return super().locate_edit(assertion, base, base_assertion)
        return locate_assertion_edit(base._create_version(base_assertion), self._create_version(assertion))

    def _create_version(self, assertion: Assertion) -> AssertionVersion:
        assert type(assertion) is PromptfooAssertion
        return AssertionVersion(self.suite, self.case, assertion.node, self.resolve_values(assertion)[0])
