"""The value that an assertion receives after transforms are applied to the model's output."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from goesred.frameworks.promptfoo.linked_files import REFERENCE_PREFIXES, ScriptFile
from goesred.frameworks.promptfoo.scripts.analysis import analyze_transform
from goesred.frameworks.promptfoo.scripts.types import Language, OutputClass, Script
from goesred.languages.script.syntax_errors import ScriptDiagnostic


class AssertionInput(Struct, frozen=True, cache_hash=True):
    text: OutputClass | str  # when the model's text is not blank
    blank: OutputClass | str
    may_throw: bool = False
    may_throw_on_blank: bool = False
    is_unchanged: bool = False
    error: ScriptDiagnostic | None = None  # why a transform errors on every output

    @property
    def constant(self) -> str | None:
        """The text, if it does not depend on the model's output."""
        return self.text if isinstance(self.text, str) and self.text == self.blank else None


MODEL_OUTPUT = AssertionInput(OutputClass.NON_BLANK, OutputClass.BLANK, is_unchanged=True)
ANY_VALUE = AssertionInput(OutputClass.ANY_VALUE, OutputClass.ANY_VALUE)
UNKNOWN_INPUT = AssertionInput(OutputClass.ANY_VALUE, OutputClass.ANY_VALUE, True, True)


def create_script(script_file: ScriptFile) -> Script:
    languages: dict[str, Language] = {"py": "python", "rb": "ruby"}
    return Script(languages.get(script_file.path[-2:], "javascript"), script_file.source, True, script_file.function)


def apply_transform(
    assertion_input: AssertionInput,
    transform: Any,
    linked_files: Mapping[str, Any],
    variables: Mapping[str, Any] | None = None,
) -> AssertionInput:
    if not transform:
        return assertion_input
    script_file = linked_files.get(transform) if isinstance(transform, str) else None
    if isinstance(script_file, ScriptFile):
        script = create_script(script_file)
    elif isinstance(transform, str) and not transform.startswith(REFERENCE_PREFIXES):
        script = Script("javascript", transform)
    else:
        return replace(UNKNOWN_INPUT, error=assertion_input.error)
    if error := assertion_input.error or analyze_transform(script, OutputClass.ANY_VALUE).diagnostic:
        return replace(UNKNOWN_INPUT, error=error)
    items = (variables or {}).items() if "vars" in script.source else ()
    known_variables = tuple((name, value) for name, value in items if isinstance(value, str) and name in script.source)
    text, blank = (
        analyze_transform(script, assertion_input.text, known_variables),
        analyze_transform(script, assertion_input.blank, known_variables),
    )
    return AssertionInput(
        text.output,
        blank.output,
        assertion_input.may_throw or text.may_throw,
        assertion_input.may_throw_on_blank or blank.may_throw,
        assertion_input.is_unchanged and text.is_identity,
    )
