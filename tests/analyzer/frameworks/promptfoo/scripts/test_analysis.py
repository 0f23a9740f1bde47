import subprocess
import sys
import warnings

import pytest

from goesred.frameworks.promptfoo.scripts.analysis import analyze_assertion_script, analyze_transform
from goesred.frameworks.promptfoo.scripts.types import OutputClass, Script, ScriptOutcome, TransformAnalysis


def create_javascript(source, **options):
    return Script("javascript", source, **options)


def create_python(source, **options):
    return Script("python", source, **options)


def analyze_script(script, output=OutputClass.NON_BLANK, threshold=None, is_negated=False):
    return analyze_assertion_script(script, output, threshold=threshold, is_negated=is_negated)


def get_verdicts(script, *args, **options):
    return {outcome.passed for outcome in analyze_script(script, *args, **options).outcomes}


ALWAYS_PASSING = [
    create_javascript("true"),
    create_javascript("1;\n"),
    create_javascript("output.length >= 0"),
    create_javascript("output !== undefined"),
    create_javascript("typeof output === 'string'"),
    create_javascript("output.includes('refund') || true"),
    create_javascript("/refund|return/i.test(output) || true"),
    create_javascript("output.includes(context.vars.expected) || true"),
    create_javascript("output.includes('refund') ? 1 : 0.5"),
    create_javascript("1 / (output.length + 1)"),
    create_javascript('output.toLowerCase().includes("")'),
    create_javascript("output.indexOf('x') >= -1"),
    create_javascript("output.split(' ').length > 0"),
    create_javascript("(output.match(/a/g) || []).length >= 0"),
    create_javascript("[].every(word => output.includes(word))"),
    create_javascript("const n = output.length; n >= 0 // always"),
    create_javascript("const a = ';'; const b = () => { return 1; }; b();"),
    create_javascript("(() => { console.log(output); return true; })()"),
    create_javascript("// to do\nreturn true;"),
    create_javascript("try {\n  JSON.parse(output);\n  return true;\n} catch (e) {\n  return true;\n}"),
    create_javascript(
        "try { JSON.parse(output) } catch (e) {\n  return { pass: true, score: 0, reason: e.message };\n}\nreturn 1;"
    ),
    create_javascript("/.*/.test(output)"),
    create_javascript("/refund|/i.test(output)"),
    create_javascript("output.match(/x*/) !== null"),
    create_javascript("let score = 0.5;\nif (output.includes('a')) score += 0.5;\nreturn score;"),
    create_javascript("const m = output.match(/a/);\nif (!m) return true;\nreturn m.length > 0;"),
    create_javascript("let n = 1;\nfor (const w of ['a', 'b']) { if (output.includes(w)) n++; }\nreturn n;"),
    create_javascript(
        "const words = ['a', 'b'];\nconst hits = words.filter(w => output.includes(w));\n"
        "return { pass: true, score: hits.length / words.length, reason: `found ${hits.join(', ')}` };"
    ),
    create_javascript(
        "const notes = [];\nif (output.length > 9) notes.push('long');\n"
        "return { pass: true, score: 1, reason: notes.join() };"
    ),
    create_javascript("module.exports = (output) => true;", is_module=True),
    create_javascript("module.exports = async function (output, { vars }) { return 1; };", is_module=True),
    create_javascript(
        "function check() { return true }\nmodule.exports = { check };", is_module=True, function_name="check"
    ),
    create_javascript(
        "exports.check = () => true;\nexports.other = () => false;", is_module=True, function_name="check"
    ),
    create_javascript("const OK = true;\nexport default function check(output) { return OK; }", is_module=True),
    create_javascript(
        "export const check = () => ({ pass: true, score: 0, reason: '' });", is_module=True, function_name="check"
    ),
    create_javascript("export { a as check };\nconst a = () => 1;", is_module=True, function_name="check"),
    create_python("True"),
    create_python("'TRUE'"),
    create_python("return True\n"),
    create_python("len(output) >= 0"),
    create_python("isinstance(output, str)"),
    create_python("output is not None"),
    create_python("'' in output"),
    create_python("'a' in output.lower() or True"),
    create_python("any(w in output for w in ['a', 'b']) or True"),
    create_python("1 if 'a' in output else 0.5"),
    create_python("print(output)\nreturn 1 / (len(output) + 1)"),
    create_python(
        "try:\n    json.loads(output)\n    return True\nexcept Exception as e:\n    print(e)\n    return True"
    ),
    create_python("import re\nreturn bool(re.search(r'a\\s+b', output)) or True"),
    create_python(
        "from typing import Any\n\ndef get_assert(output: str, context: Any):\n    s = min(1, len(output) / 400)\n"
        "    return {'pass': True, 'score': s, 'reason': f'{s:.2f}'}\n\n"
        "if __name__ == '__main__':\n    pass",
        is_module=True,
    ),
    Script("ruby", "true"),
    Script("ruby", "# to do\nreturn 1\n"),
]

FAILING_ONLY_ON_BLANK = [
    create_javascript("output.length > 0"),
    create_javascript("output.trim().length > 0"),
    create_javascript("!!output"),
    create_javascript("/\\S/.test(output)"),
    create_javascript("output.trim() !== ''"),
    create_javascript("Boolean(output && output.length >= 1)"),
    create_javascript("if (!output) return false;\nreturn true;"),
    create_python("bool(output)"),
    create_python("len(output.strip()) > 0"),
    create_python("len(output.split()) >= 1"),
]

PASSING_OR_FAILING = [
    create_javascript("output.length > 40"),
    create_javascript("output.length >= 0 && output.length < 400"),
    create_javascript("output.agent === 'billing'"),
    create_javascript("true || () => true"),
    create_javascript("if (output < 'm') return\n(true)\nreturn true"),
    create_javascript("Array.isArray(output)"),
    create_javascript("typeof output === 'object' && output.ok"),
    create_javascript("JSON.parse(output);\nreturn true;"),
    create_javascript("try { if (output < 'm') throw null } catch (e) { e.message }\nreturn true;"),
    create_javascript("/^.*$/.test(output)"),
    create_javascript("/^(?!A)|^(?!a)/i.test(output)"),
    create_javascript("output.match(/x/) !== null"),
    create_python("output.get('answer') == 'yes'"),
    create_javascript("parseFloat(output) >= -1e999"),
    create_javascript("(output.length - 1) / (output.length - 1) >= 0"),
    create_javascript("context.vars.expected.length >= 0"),
    create_javascript(
        "const r = { pass: true, score: 1, reason: '' };\nconst s = r;\ns.pass = output < 'm';\nreturn r;"
    ),
    create_javascript(
        "const r = { pass: true };\ntry { return r } finally { Object.assign(r, { score: 1, reason: '' }) }"
    ),
    create_javascript("let ok = true;\n[1].forEach(() => { ok = output < 'm' });\nreturn ok;"),
    create_javascript("const ok = output < 'm';\n{ const ok = true; }\nreturn ok;"),
    create_javascript("let ok = true;\ntry { eval('ok = output < 5') } catch {}\nreturn ok;"),
    create_javascript("const bad = [];\nif (output < 'm') bad.push(1);\nreturn bad.length === 0;"),
    create_javascript("const Boolean = () => output < 'm';\nreturn Boolean(1);"),
    create_javascript("if (output < 'm') return 'FAIL: early';\nreturn true;"),
    create_javascript(
        "const seen = [];\nmodule.exports = o => { const n = seen.length; seen.push(o); return n < 1 };", is_module=True
    ),
    create_javascript(
        "module.exports = () => true;\nif (process.env.CI) module.exports = () => false;", is_module=True
    ),
    create_javascript("export default (output: string): boolean => true;", is_module=True),
    create_python("assert 'a' in output\nreturn True"),
    create_python("context['vars']['x'] or True"),
    create_python("try:\n    json.loads(output)\nexcept KeyError:\n    pass\nreturn True"),
    create_python("import sys\ntry:\n    output < 'm' and sys.exit(1)\nexcept Exception:\n    pass\nreturn True"),
    create_python("""f"{"a" in output}" """),
    create_python("output"),
    Script("ruby", "output.include?('a')"),
]

INVALID = [
    (create_javascript("return true;\n"), "`return` is a syntax error", "true"),
    (
        create_javascript("const a = output.length; return a > 1;"),
        "`return` is a syntax error",
        "const a = output.length; a > 1",
    ),
    (create_javascript("if (output) { return true }"), "`if` is a syntax error", None),
    (create_javascript("const t = mystery(output);\nwhile (t.next()) {}\nt.includes('a');"), "returns no value", None),
    (create_javascript("return\n  true"), "returns no value", None),
    (create_javascript("return\n  (true)"), "returns no value", None),
    (create_javascript("return /* why\n */ [true][0]"), "returns no value", None),
    (create_javascript("{ pass: JSON.parse(output).ok, reason: 'r' }"), "has no `score`", None),
    (create_javascript("{ pass: 1, score: 1, reason: '' }"), "`pass` that it returns is not a boolean", None),
    (create_javascript("output.match(/a/)"), "returns a list", None),
    (create_javascript("output.toLowerCase()"), "returns text", None),
    (create_javascript("(output) => output.length > 1"), "gives a function", None),
    (create_javascript("True"), "True is not defined", None),
    (create_javascript("const output = 1;\nreturn true"), "declares output twice", None),
    (create_javascript("output.includes('a') and output.includes('b')"), "not valid JavaScript", None),
    (create_javascript("output.includes('it's')"), "not valid JavaScript", None),
    (create_javascript("module.exports = o => { check(o) };", is_module=True), "returns no value", None),
    (create_python("return True"), "`return` is a syntax error", "True"),
    (create_python("output.length > 0"), "str.length is not defined", None),
    (create_python("output.lower().includes('a')"), "str.includes is not defined", None),
    (create_python("true"), "true is not defined", None),
    (create_python("math.log(len(output))"), "math is not defined", None),
    (create_python("'a' in output\n"), "returns no value", None),
    (create_python("'a' in output && True"), "not valid Python", None),
    (create_python("{'pass': True}"), "has no `score` or `reason`", None),
    (create_python("def check(output, context):\n    return True", is_module=True), "defines no get_assert", None),
    (create_python("def get_assert(output):\n    return True", is_module=True), "takes fewer", None),
    (Script("ruby", "return true"), "`return` is a syntax error", "true"),
]


@pytest.mark.parametrize("script", ALWAYS_PASSING, ids=lambda script: script.source[:50])
def test_passes_on_any_text(script):
    assert get_verdicts(script) == get_verdicts(script, OutputClass.BLANK) == {True}


@pytest.mark.parametrize("script", FAILING_ONLY_ON_BLANK, ids=lambda script: script.source[:50])
def test_fails_only_on_blank_text(script):
    assert get_verdicts(script) == {True}
    assert False in get_verdicts(script, OutputClass.BLANK)
    assert analyze_script(script, OutputClass.BLANK).diagnostic is None


@pytest.mark.parametrize("script", PASSING_OR_FAILING, ids=lambda script: script.source[:50])
def test_may_pass_or_fail(script):
    assert get_verdicts(script) == {True, False}
    assert analyze_script(script).diagnostic is None


@pytest.mark.parametrize(("script", "reason", "corrected_source"), INVALID, ids=[row[0].source[:50] for row in INVALID])
def test_is_invalid_on_every_output(script, reason, corrected_source):
    analysis = analyze_script(script, is_negated=True)
    assert analysis.outcomes == {ScriptOutcome(False, 0, 0)}
    assert reason in analysis.diagnostic.reason.render(str)
    assert analysis.diagnostic.fix
    assert analysis.diagnostic.corrected_source == corrected_source


@pytest.mark.parametrize(
    "source", ["let a; { var a }", "/(?i)a/", "a ?? b || c", "<b/>", "await 1", "break", "const c"]
)
def test_invalid_syntax_that_the_parser_accepts_may_fail(source):
    assert False in get_verdicts(create_javascript(f"if (false) {{ {source} }}\nreturn true"))


def test_threshold_applies_to_numbers_and_to_python_objects():
    scores = create_javascript("output.includes('a') ? 1 : 0.5")
    assert analyze_script(scores, threshold=0.8).outcomes == {ScriptOutcome(True, 1, 1), ScriptOutcome(False, 0.5, 0.5)}
    assert analyze_script(scores, threshold=0.8, is_negated=True).outcomes == {
        ScriptOutcome(False, 1, 1),
        ScriptOutcome(True, 0.5, 0.5),
    }
    assert analyze_script(scores).may_be_numeric
    assert not analyze_script(create_javascript("output.includes('a')")).may_be_numeric
    result = "{'pass': 1 > 0, 'score': 0.2, 'reason': ''}"
    assert get_verdicts(create_javascript(result), threshold=0.5) == {True}
    assert get_verdicts(create_python(result), threshold=0.5) == {False}


def test_constant_pass_with_variable_score_is_a_measurement():
    assert analyze_script(
        create_javascript("{ pass: true, score: Math.min(1, output.length / 400), reason: '' }")
    ).is_measurement
    assert not analyze_script(create_javascript("{ pass: true, score: 1, reason: output }")).is_measurement
    assert not analyze_script(
        create_javascript("{ pass: output < 'm', score: output.length, reason: '' }")
    ).is_measurement


def test_known_output_length_uses_the_units_of_the_language():
    assert (
        get_verdicts(create_javascript("output.length === 2"), "😀")
        == get_verdicts(create_python("len(output) == 1"), "😀")
        == {True}
    )
    assert get_verdicts(create_javascript("output.includes('refund')"), "no") == {False}
    assert get_verdicts(create_javascript("output.includes('refund')"), "a refund") == {True}


def test_significant_literals_distinguish_similar_scripts():
    assert get_verdicts(create_javascript("Math.min(output.length, 5) < 3")) == {True, False}
    assert get_verdicts(create_javascript("Math.min(output.length, 5) < 9")) == {True}
    assert get_verdicts(create_javascript("'refund'.includes('fun') || output.includes('a')")) == {True}
    assert get_verdicts(create_javascript("'refund'.includes('sun') || output.includes('a')")) == {True, False}


def test_an_object_has_no_length():
    assert get_verdicts(create_javascript("output.length >= 0"), OutputClass.ANY_VALUE) == {True, False}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (create_javascript("output"), TransformAnalysis(OutputClass.NON_BLANK, False, True)),
        (
            create_javascript("typeof output === 'string' ? output : JSON.stringify(output)"),
            TransformAnalysis(OutputClass.NON_BLANK, False, True),
        ),
        (create_javascript("output.trim().toLowerCase()"), TransformAnalysis(OutputClass.NON_BLANK, False, False)),
        (create_javascript("output.replace(/a/g, '')"), TransformAnalysis(OutputClass.ANY_VALUE, False, False)),
        (create_javascript("'approved'"), TransformAnalysis("approved", False, False)),
        (create_javascript("JSON.parse(output)"), TransformAnalysis(OutputClass.ANY_VALUE, True, False)),
        (create_javascript("context.vars.answer"), TransformAnalysis(OutputClass.ANY_VALUE, True, False)),
        (
            create_python("def get_transform(output, context):\n    return 'x'", is_module=True),
            TransformAnalysis("x", False, False),
        ),
    ],
)
def test_transform(script, expected):
    assert analyze_transform(script, OutputClass.NON_BLANK) == expected


PATHOLOGICAL = {
    "brackets": create_javascript("(" * 40_000 + "1" + ")" * 40_000),
    "python brackets": create_python("(" * 40_000 + "1" + ")" * 40_000),
    "python signs": create_python("-" * 50_000 + "1"),
    "python sum": create_python("1+" * 40_000 + "1"),
    "python power": create_python("9**9**9**9"),
    "doubled text": create_javascript("let a = 'ab';\n" + "a = a + a;\n" * 2_000 + "return JSON.parse(a)"),
    "doubled object": create_javascript(
        "let a = {};\n" + "a = {a, b: a, c: [a, a]};\n" * 2_000 + "return JSON.parse(a)"
    ),
    "nested loops": create_javascript(
        "let n = 0;\n" + "for (const w of output.split('')) " * 25 + "n += w.length;\nreturn n"
    ),
    "recursion": create_javascript("const f = n => f(n) + f(n);\nreturn f(1)"),
    "surrogate": create_javascript("'\ud800' < output"),
    "python surrogate": create_python("'\ud800' < output"),
    "warning": create_python("output is '\\d'"),
}


@pytest.mark.parametrize("name", PATHOLOGICAL)
def test_pathological_script_may_pass_or_fail(name):
    with warnings.catch_warnings(action="error"):
        analysis = analyze_script(PATHOLOGICAL[name])
    assert {outcome.passed for outcome in analysis.outcomes} == {True, False}


def test_the_javascript_parser_is_loaded_only_when_needed():
    code = "import sys, goesred.frameworks.promptfoo.scripts.analysis; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
