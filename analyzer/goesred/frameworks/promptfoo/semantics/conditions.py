"""Resolves a case's assertions against its variables, files, transforms and graders."""

from collections.abc import Callable, Hashable
from typing import Any, cast

from msgspec.structs import replace

from goesred.formats import MappingNode
from goesred.formats.values import is_number, is_truthy
from goesred.frameworks.promptfoo.assertion import PromptfooAssertion
from goesred.frameworks.promptfoo.assertion_types import ASSERTION_TYPES, TypeFamily, get_assertion_type
from goesred.frameworks.promptfoo.case import PromptfooCase
from goesred.frameworks.promptfoo.grading.context import GradingContext
from goesred.frameworks.promptfoo.grading.inputs import create_script
from goesred.frameworks.promptfoo.grading.values import resolve_values
from goesred.frameworks.promptfoo.linked_files import REFERENCE_PREFIXES, ScriptFile
from goesred.frameworks.promptfoo.scripts.types import Language, Script
from goesred.frameworks.promptfoo.semantics.assertions import build_value_condition
from goesred.frameworks.promptfoo.semantics.providers import list_providers
from goesred.frameworks.promptfoo.suite import PromptfooSuite
from goesred.languages.template.renderer import UNKNOWN
from goesred.model.assertion import Assertion
from goesred.model.canonical import encode_canonical
from goesred.model.formulas import OUTPUT, Term, conjoin, create_term
from goesred.model.semantics import CaseSemantics, Condition
lazy from goesred.frameworks.promptfoo.semantics.scripts import (
    ScriptVariables,
    apply_transform_script,
    build_script_condition,
)

type _Transform = tuple[Script, ScriptVariables] | Term  # a `Term` is a transform whose source is unknown

_COMPARED_SEPARATELY = frozenset(
    ("type", "value", "threshold", "weight", "transform", "metric", "description", "label")
)
_GRADER_OPTIONS = ("provider", "rubricPrompt", "factuality")
_NON_CONTENT_TYPES = ("cost", "latency")
_SCORED_FAMILIES = (TypeFamily.RUBRIC, TypeFamily.MINIMUM, TypeFamily.MAXIMUM)
_EXTERNALLY_MEASURED_TYPES = {
    name for name, definition in ASSERTION_TYPES.items() if definition.family in _SCORED_FAMILIES
} - {"levenshtein"}
_TEXT_ONLY_FAMILIES = (TypeFamily.TEXT, TypeFamily.SCRIPT)


class AssertionSemantics(CaseSemantics):
    case: PromptfooCase

    def __init__(
        self, suite: PromptfooSuite, case: PromptfooCase, create_context: Callable[[], GradingContext]
    ) -> None:
        self.suite, self.case, self._create_context = suite, case, create_context
        self._context: GradingContext | None = None
        self._has_own_provider = False
        for layer in case.layers:
            if "provider" in layer or "providerOutput" in layer:
                self._has_own_provider = True
        may_have_transforms = self._has_own_provider or case.options or suite.has_provider_transform
        self._transforms: tuple[_Transform, ...] | None = None if may_have_transforms else ()

    @property
    def context(self) -> GradingContext:
        self._context = self._context or self._create_context()
        return self._context

    def resolve_values(self, assertion: PromptfooAssertion) -> list[Any]:
        value = assertion.value
        is_literal = type(value) is str and "{" not in value and not value.startswith(REFERENCE_PREFIXES)
        return [value] if is_literal else resolve_values(assertion.node, self.context)

    def get_assertion_key(self, assertion: Assertion) -> Hashable:
        assert type(assertion) is PromptfooAssertion
        node = assertion.node
        values = tuple([self._get_value_key(node, value) for value in self.resolve_values(assertion)])
        return (
            assertion.type_name,
            assertion.threshold,
            values,
            self._get_settings_key(assertion),
            self.list_transforms(assertion),
        )

    def get_external_measure(self, assertion: Assertion) -> str | None:
        assert type(assertion) is PromptfooAssertion
        # A transform adds a precondition on the text.
        is_external = assertion.base_type in _EXTERNALLY_MEASURED_TYPES and not self.list_transforms(assertion)
        return assertion.base_type if is_external else None

    def build_condition(self, assertion: Assertion) -> Condition:
        assert type(assertion) is PromptfooAssertion
        subject: Term | str = OUTPUT
        if self._has_own_provider and is_truthy(recorded := self.case.get_setting("providerOutput")):
            subject = recorded if isinstance(recorded, str) else Term("recorded")
        preconditions = []
        for transform in self.list_transforms(assertion):
            if isinstance(transform, Term):
                subject = create_term("transformed", transform, subject)
            else:
                subject, precondition = apply_transform_script(transform[0], subject, transform[1])
                preconditions.append(precondition)
        rows = [self._build_row_condition(assertion, value, subject) for value in self.resolve_values(assertion)]
        if len(rows) == 1 and not preconditions:
            return rows[0]
        return Condition(
            conjoin([condition.formula for condition in (*preconditions, *rows)]),
            rows[0].scores if len(rows) == 1 else None,
            frozenset({*condition.assumptions for condition in (*preconditions, *rows)}),
        )

    def list_transforms(self, assertion: PromptfooAssertion) -> tuple[_Transform, ...]:
        """Return the transforms that an assertion's input passes through."""
        if self._transforms is None:
            self._transforms = self._resolve_case_transforms()
        if assertion.is_plain or not (transform := assertion.node.get("transform")):
            return self._transforms
        return *self._transforms, self._resolve_transform(transform)

    def _resolve_case_transforms(self) -> tuple[_Transform, ...]:
        providers = list_providers(self.suite, self.case) if self._has_own_provider else self.suite.providers
        by_provider = [provider.options.get("transform") for provider in providers]
        transforms: list[Any] = (
            by_provider[:1] if all(item == by_provider[0] for item in by_provider) else [by_provider]
        )
        transforms.append(self.case.options.get("transform") or self.case.options.get("postprocess"))
        return tuple([self._resolve_transform(transform) for transform in transforms if transform])

    def _resolve_transform(self, transform: Any) -> _Transform:
        is_reference = isinstance(transform, str) and transform.startswith(REFERENCE_PREFIXES)
        script = _create_script("javascript", self.suite.linked_files.get(transform) if is_reference else transform)
        return (
            (script, self._select_variables(script.source))
            if script
            else Term("transform", (encode_canonical(transform),))
        )

    def _select_variables(self, source: str) -> ScriptVariables:
        if "vars" not in source:
            return ()
        known = self.context.variables or {}
        return tuple(
            (name, _to_leaf(known.get(name, UNKNOWN), written))
            for name, written in sorted(self.case.variables.items())
            if name in source
        )

    def _get_value_key(self, node: MappingNode, value: Any) -> Hashable:
        if isinstance(value, str):
            return (value, self._select_variables(value)) if "vars" in value else value
        if isinstance(value, ScriptFile):
            return create_script(value), self._select_variables(value.source)
        if value is UNKNOWN or (isinstance(value, list) and UNKNOWN in value):
            written = encode_canonical(node.get("value"))
            return written, self._select_variables(f"vars {written}")
        return (encode_canonical(value),)

    def _get_settings_key(self, assertion: PromptfooAssertion) -> Hashable:
        """Return what affects an assertion besides its type, value, threshold and input."""
        if assertion.is_plain and not self.case.options:
            return None
        node = assertion.node
        settings = {key: value for key, value in node.items() if key not in _COMPARED_SEPARATELY}
        if self.case.options and self._uses_grader(node):
            settings = {key: value for key, value in self.case.options.items() if key in _GRADER_OPTIONS} | settings
        return encode_canonical(settings) if settings else None

    def _uses_grader(self, node: MappingNode) -> bool:
        name, assertion_type, _ = get_assertion_type(node)
        is_local = name.startswith(("is-", "contains-", "levenshtein", "rouge", "bleu", "gleu", *_NON_CONTENT_TYPES))
        return not is_local and assertion_type is not None and assertion_type.family not in _TEXT_ONLY_FAMILIES

    def _build_row_condition(self, assertion: PromptfooAssertion, value: Any, subject: Term | str) -> Condition:
        node, name, assertion_type = assertion.node, assertion.base_type, assertion.definition
        is_script = assertion_type is not None and assertion_type.family is TypeFamily.SCRIPT
        settings = self._get_settings_key(assertion)
        script = _create_script(cast(Language, name), value) if is_script else None
        if script is not None:
            variables = self._select_variables(script.source)
            condition = build_script_condition(script, subject, variables, assertion.threshold, assertion.is_negated)
            if condition:
                return replace(condition, assumptions=condition.assumptions | {settings}) if settings else condition
        measured = None if name in _NON_CONTENT_TYPES else subject
        identity = Term("assertion", (name, self._get_value_key(node, value), settings, measured))
        return build_value_condition(assertion, value, subject, identity)


def _create_script(language: Language, value: Any) -> Script | None:
    if isinstance(value, str):
        return Script(language, value)
    return create_script(value) if isinstance(value, ScriptFile) else None


def _to_leaf(value: Any, written: Any) -> str | float | Term:
    if isinstance(value, str):
        return value
    return float(value) if is_number(value) and abs(value) < 2**53 else Term("variable", (encode_canonical(written),))
