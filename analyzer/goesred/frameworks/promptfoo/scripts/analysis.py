"""The possible results of an assertion script or a transform, by abstract interpretation."""

from functools import lru_cache

from msgspec.structs import replace

from goesred.frameworks.promptfoo.scripts.results import ScriptResults, grade_results, interpret_return_value
from goesred.frameworks.promptfoo.scripts.types import OutputClass, Script, ScriptAnalysis, TransformAnalysis
from goesred.frameworks.promptfoo.scripts.wrappers import translate_script
from goesred.languages.script import domain
from goesred.languages.script.domain import AbstractString, Atom, RecordObject, Value, create_value
from goesred.languages.script.ir import Program, UnsupportedScriptError
from goesred.languages.script.syntax_errors import ScriptDiagnostic
from goesred.messages import Message
lazy from goesred.languages.script.interpreter import AbstractInterpreter
lazy from goesred.languages.script.placeholders import PlaceholderInterpreter, extract_literals

_CACHE_SIZE = 4096
_ATOMS_BY_OUTPUT_CLASS: dict[OutputClass, Atom] = {
    OutputClass.NON_BLANK: AbstractString(1, is_blank=False, is_input=True),
    OutputClass.BLANK: AbstractString(0, is_blank=True, is_input=True),
    OutputClass.ANY_VALUE: domain.ANY,
}
_ANY_STRING_OUTPUT = AbstractString(is_input=True)
_RETURNS_NOTHING = ScriptDiagnostic(
    Message("it returns no value"), Message("Add `return`: with any line break, a transform is a function body.")
)

type StringVariables = tuple[tuple[str, str], ...]  # the test's variables that have a known string value


def analyze_assertion_script(
    script: Script, output: OutputClass | str, *, threshold: float | None, is_negated: bool
) -> ScriptAnalysis:
    """Return the possible outcomes of `script` on a class of outputs, or on one known output."""
    if output is OutputClass.NON_BLANK and not script.is_module and (extracted := extract_literals(script.source)):
        shared_analysis = _analyze_parameterized_script(Script(script.language, extracted[0]), threshold, is_negated)
        if shared_analysis:
            return shared_analysis
    results = _get_results(script, convert_output(output))
    if results.diagnostic:
        # A diagnostic must apply to every output, not only to `output`.
        widest = _get_results(script, _ANY_STRING_OUTPUT)
        widest = _get_results(script, domain.ANY) if widest.inspects_input_type else widest
        results = replace(results, diagnostic=widest.diagnostic)
    analysis = grade_results(results, threshold, is_negated, is_serialized=script.is_serialized)
    can_pass = any(outcome.passed for outcome in analysis.outcomes)
    if results.inspects_input_type and output is OutputClass.NON_BLANK and not can_pass:
        # A script that rejects every string and tests the output's type expects an object, such as a tool call.
        results = _get_results(script, domain.ANY)
        return grade_results(results, threshold, is_negated, is_serialized=script.is_serialized)
    return analysis


@lru_cache(_CACHE_SIZE)
def analyze_transform(script: Script, output: OutputClass | str, variables: StringVariables = ()) -> TransformAnalysis:
    program = translate_script(script, is_transform=True)
    if not isinstance(program, Program):
        return TransformAnalysis(OutputClass.ANY_VALUE, may_throw=True, is_identity=False, diagnostic=program)
    interpreter, output_atom = AbstractInterpreter(program), convert_output(output)
    return_value = call_entry(interpreter, output_atom, variables)
    non_null = return_value - {domain.NULL, domain.UNDEFINED}
    if return_value and not non_null:
        return TransformAnalysis(OutputClass.ANY_VALUE, may_throw=True, is_identity=False, diagnostic=_RETURNS_NOTHING)
    may_throw = interpreter.may_throw or non_null != return_value or not non_null.isdisjoint((domain.ANY, domain.DATA))
    strings = [atom for atom in non_null if isinstance(atom, str | AbstractString)]
    if script.language == "python" and len(strings) < len(non_null):
        may_throw = True  # the result may not be serializable
    if not strings or len(strings) < len(non_null):
        return TransformAnalysis(OutputClass.ANY_VALUE, may_throw, is_identity=False)
    is_identity = strings == [output_atom]
    if len(strings) == 1 and isinstance(strings[0], str):
        return TransformAnalysis(strings[0], may_throw, is_identity)
    blank_flags = {domain.abstract_string(string).is_blank for string in strings}
    if blank_flags == {False}:
        return TransformAnalysis(OutputClass.NON_BLANK, may_throw, is_identity)
    return TransformAnalysis(
        OutputClass.BLANK if blank_flags == {True} else OutputClass.ANY_VALUE, may_throw, is_identity
    )


@lru_cache(_CACHE_SIZE)
def has_valid_syntax(script: Script) -> bool:
    """Return whether `script` is proved to have no syntax error."""
    program = translate_script(script, is_transform=False)
    return isinstance(program, Program) and not program.may_be_invalid


def convert_output(output: OutputClass | str) -> Atom:
    return output if isinstance(output, str) else _ATOMS_BY_OUTPUT_CLASS[output]


def call_entry(interpreter: AbstractInterpreter, output: Atom, variables: StringVariables = ()) -> Value:
    variables_record = RecordObject(0, {name: create_value(text) for name, text in variables}, is_open=True)
    context = RecordObject(0, {"vars": create_value(variables_record)}, is_open=True)
    arguments = [create_value(output), create_value(context)]
    if not interpreter.is_python:
        arguments.append(domain.ANY_VALUE)  # `process`
    try:
        return interpreter.run(arguments)
    except UnsupportedScriptError, RecursionError:
        interpreter.may_throw = True
        return domain.ANY_VALUE


def _interpret_script(interpreter: AbstractInterpreter, script: Script, output: Atom) -> ScriptResults:
    return_value = call_entry(interpreter, output)
    if not return_value and interpreter.undefined_name:
        fix = Message("Check its spelling and letter case, or import it.")
        diagnostic = ScriptDiagnostic(Message(t"{interpreter.undefined_name} is not defined"), fix)
        return ScriptResults(frozenset(), diagnostic=diagnostic, inspects_input_type=interpreter.inspects_input_type)
    return interpret_return_value(
        return_value,
        is_serialized=script.is_serialized,
        may_throw=interpreter.may_throw,
        inspects_input_type=interpreter.inspects_input_type,
    )


@lru_cache(_CACHE_SIZE)
def _get_results(script: Script, output: Atom) -> ScriptResults:
    program = translate_script(script, is_transform=False)
    if isinstance(program, Program):
        return _interpret_script(AbstractInterpreter(program), script, output)
    return ScriptResults(None) if program is None else ScriptResults(frozenset(), diagnostic=program)


@lru_cache(_CACHE_SIZE)
def _analyze_parameterized_script(script: Script, threshold: float | None, is_negated: bool) -> ScriptAnalysis | None:
    """Return the analysis on non-blank text for all values of the placeholders, if each can both pass and fail."""
    program = translate_script(script, is_transform=False)
    if not isinstance(program, Program):
        return None
    interpreter = PlaceholderInterpreter(program, script.source)
    results = _interpret_script(interpreter, script, convert_output(OutputClass.NON_BLANK))
    analysis = grade_results(results, threshold, is_negated, is_serialized=script.is_serialized)
    can_pass_and_fail = len({outcome.passed for outcome in analysis.outcomes}) == 2
    return analysis if can_pass_and_fail and not interpreter.significant_placeholders else None
