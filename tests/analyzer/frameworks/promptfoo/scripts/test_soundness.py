"""Generates scripts, executes them, and checks that the analysis predicted every result.

GOESRED_SCRIPT_SEED and GOESRED_SCRIPT_COUNT set the random seed and the number of scripts.
"""

import contextlib
import io
import json
import math
import os
import random
import re
import subprocess
import warnings

from goesred.frameworks.promptfoo.scripts.analysis import analyze_assertion_script
from goesred.frameworks.promptfoo.scripts.types import OutputClass, Script
from tests.support.tools import require_program

SEED = int(os.environ.get("GOESRED_SCRIPT_SEED", "1"))
SCRIPT_COUNT = int(os.environ.get("GOESRED_SCRIPT_COUNT", "1500"))
OUTPUTS = ["", " \n", "a", "0", "ab a", " B ", "😀", '{"a": 1}', "[]", "a\nb " * 30]

# A capital letter in angle brackets is a nonterminal.
JAVASCRIPT_GRAMMAR = {
    "V": ["x", "y", "n", "list", "result"],
    "T": ["output", "output", "''", "'a'", "' '", "'😀'", "'\\n'", "<T>.trim()", "<T>.toUpperCase()", "(<T> + <E>)",
          "`${<E>}`", "<T>.slice(<N>)", "<T>.replace(/a/g, '')", "String(<E>)", "(typeof <E>)", "<L>.join()",
          "JSON.stringify(<E>)", "<T>.trimEnd()", "context.vars.q", "<L>[<N>]", "(<N>).toFixed(2)"],
    "N": ["0", "1", "2", "0.5", "-1", "1e308", "n", "n", "<T>.length", "<L>.length", "(<N> + <N>)", "(<N> - <N>)",
          "(<N> * <N>)", "(<N> / <N>)", "<T>.indexOf(<T>)", "Math.min(<N>, <N>)", "Math.max(<N>, <E>)",
          "Math.abs(<N>)", "Math.round(<N>)", "Number(<E>)", "(<B> ? <N> : <N>)", "(- <E>)", "(n++)", "(+ <B>)"],
    "B": ["true", "false", "(<N> >= <N>)", "(<N> < <N>)", "(<E> === <E>)", "(<E> == <E>)", "(<T> !== <T>)", "!<E>",
          "<T>.includes(<T>)", "<T>.startsWith(<T>)", "<T>?.endsWith(<E>)", "(<B> || <B>)", "(<B> && <B>)",
          "<L>.some(x => <E>)", "<L>.every(y => { <S> return <B> })", "/a/.test(<E>)", "Array.isArray(<E>)",
          "<L>.includes(<E>)", "(<E> > <E>)", "Boolean(<E>)"],
    "L": ["[]", "list", "list", "['a', 'b']", "[<E>, <E>]", "<T>.split(<T>)", "<T>.split(/\\s*(b)?/)",
          "<T>.match(/a/g)", "<L>.filter(x => <B>)", "<L>.map(y => <E>)"],
    "R": ["result", "({ pass: <B>, score: <N>, reason: <T> })", "({ pass: true, score: <N>, reason: 'r' })",
          "({ pass: <E>, score: <E> })", "({ ...result, pass: <B> })"],
    "E": ["<T>", "<N>", "<B>", "<L>", "<R>", "<V>", "null", "undefined", "(<E> || <E>)", "(<E> && <E>)", "(<E> ?? <E>)",
          "(<E> ? <E> : <E>)", "JSON.parse(output)", "<R>.pass", "<L>?.length", "f(<E>)", "(<V> = <E>)",
          "(() => { <S> return <E> })()"],
    "S": ["", "<V> = <E>;", "n += <N>;", "n = <N>;", "x ||= <E>;", "<S> <S>", "if (<E>) { <S> } else { <S> }",
          "if (<B>) return <A>;", "if (!x) { <S> }", "try { <S> <S> } catch (e) { <S> }", "list.push(<E>);",
          "try { <S> } finally { <S> }", "{ const <V> = <E>; <S> }", "{ <S> let <V>; }", "var y = <E>;",
          "for (const x of <L>) { <S> if (<B>) break; <S> }", "for (y of <L>.slice(0, 3)) { <S> }", "throw 1;",
          "for (const w of ['a', 'b', 'c']) { <S> if (<B>) continue; <S> }", "<L>.forEach(w => { <S> });",
          "try { <S> <E> } catch (e) { x = e.message }", "y = /\\S/.test(<E>);",
          "for (let i = 0; i < 2; i++) { <S> }", "result.pass = <B>;", "list.pop();", "console.log(<E>);",
          "switch (<N>) { case 1: <S> default: <S> }", "[x, y] = [<E>, <E>];", "{ const { pass: x } = <R>; <S> }"],
    "A": ["<B>", "<N>", "<R>", "<E>", "(<E> || true)", "(<E>, true)", "n"],
    "P": ["<A>", "\nreturn <A>", "let x = <T>, n = 1, list = ['a'], result = { pass: true, score: 1, reason: '' };\n"
          "var y = 0; function f(x) { return x }\n<S> <S> return <A>"],
}  # fmt: skip
PYTHON_GRAMMAR = {
    "V": ["x", "n", "items", "result"],
    "T": ["output", "output", "''", "'a'", "' '", "'😀'", "'true'", "'2 of 3'", "<T>.strip()", "<T>.lower()",
          "(<T> + <T>)", "f'{x}'", "f'{n:.2f}'", "<T>[:<N>]", "<T>.replace('a', '')", "str(<E>)", "','.join(<L>)",
          "json.dumps(<E>)", "context['vars'].get('q')", "<L>[<N>]", "<T>.rstrip()"],
    "N": ["0", "1", "2", "0.5", "(-1)", "1e15", "n", "n", "len(<T>)", "len(<L>)", "(<N> + <N>)", "(<N> - <N>)",
          "(<N> * <N>)", "(<N> / <N>)", "<T>.find(<T>)", "<T>.count(<T>)", "min(<N>, <N>)", "max(<N>, <B>)",
          "abs(<N>)", "round(<N>)", "round(<N>, <N>)", "int(<B>)", "float(<N>)", "(<N> if <B> else <N>)",
          "sum(<N> for x in <L>)", "sum(<B> for x in <L> if <B>)"],
    "B": ["True", "False", "(<N> >= <N>)", "(<N> < <N> <= <N>)", "(<E> == <E>)", "(<E> is None)", "(<E> is True)",
          "(<T> != <T>)", "(not <E>)", "(<T> in <T>)", "(<E> not in <L>)", "<T>.startswith(<T>)", "(<B> or <B>)",
          "(<B> and <B>)", "any(<E> for x in <L>)", "all(<L>)", "isinstance(<E>, str)", "(<E> > <E>)", "bool(<E>)"],
    "L": ["[]", "items", "items", "('a', 'b')", "[<E>, <E>]", "<T>.split()", "<T>.split(<T>)", "<T>.splitlines()",
          "[<E> for x in <L> if <B>]"],
    "R": ["result", "{'pass': <B>, 'score': <N>, 'reason': <T>}", "{'pass_': True, 'score': <N>, 'reason': 'r'}",
          "{'pass': <E>, 'score': <E>}", "{'pass': True, 'score': 1, 'reason': '', 'more': <E>}"],
    "E": ["<T>", "<N>", "<B>", "<L>", "<R>", "<V>", "None", "(<E> or <E>)", "(<E> and <E>)", "(<E> if <E> else <E>)",
          "json.loads(output)", "<R>['pass']", "<R>.get('score', <E>)", "(lambda x: <E>)(<E>)", "true", "late"],
    "S": ["pass", "<V> = <E>", "n += <N>", "n = <N>", "late = <E>", "<S>\n<S>", "if <E>:<I>\nelse:<I>", "print(<E>)",
          "if <B>: return <A>", "try:<I>\nexcept Exception:<I>", "try:<I>\nexcept TypeError as x:<I>\nelse:<I>",
          "try:<I>\nfinally:<I>", "items.append(<E>)", "items.clear()", "for x in list(<L>):<I>", "assert <B>",
          "for x in ('a', 'b'):<I>\n    if <B>: break", "for x in <T>.split():<I>", "result['pass'] = <B>",
          "raise ValueError", "del x", "x, n = <E>, <N>"],
    "A": ["<B>", "<N>", "<R>", "<E>", "(<E> or True)", "n"],
    "P": ["return <A>\n", "x = output\nn = 1\nitems = ['a']\nresult = {'pass': True, 'score': 1, 'reason': ''}\n"
          "<S>\n<S>\nreturn <A>"],
}  # fmt: skip

NODE_RUNNER = """
const [sources, outputs] = JSON.parse(require('fs').readFileSync(0, 'utf8'));
console.log = () => {};
const results = sources.map(source => outputs.map(output => {
  try {
    const body = source.includes('\\n') ? source : `return ${source}`;
    const script = new Function('output', 'context', 'process', body);
    const result = script(output, { vars: { q: 'a' } });
    return JSON.parse(JSON.stringify(result?.pass === undefined ? result : { ...result, more: 0 }));
  } catch { return null; } finally { for (const name of ['x', 'y', 'n', 'list', 'result']) delete globalThis[name]; }
}));
process.stdout.write(JSON.stringify(results));
"""


def generate_source(grammar, rng, symbol="P", depth=0):
    if symbol == "I":
        return ("\n" + generate_source(grammar, rng, "S", depth)).replace("\n", "\n    ")
    choices = grammar[symbol]
    if rng.random() < (depth - 1.5) / 4:
        choices = [choice for choice in choices if "<" not in choice] or choices
    return re.sub("<([A-Z])>", lambda match: generate_source(grammar, rng, match[1], depth + 1), rng.choice(choices))


def run_in_python(source, output):
    namespace = {}
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            exec("import json\ndef main(output, context):" + ("\n" + source).replace("\n", "\n    "), namespace)
            result = json.loads(json.dumps(namespace["main"](output, {"vars": {"q": "a"}}), allow_nan=False))
    except Exception:
        return None
    if isinstance(result, str):
        number = re.match(r"\s*-?\d+\.?\d*(e[+-]?\d+)?", result)
        return {"true": True, "false": False}.get(result.lower(), number and float(number[0]))
    return {"pass": result.get("pass_"), **result} if isinstance(result, dict) else result


def get_verdict_and_score(result):
    """Return the verdict and score that promptfoo records for `result` without a threshold."""
    match result:
        case bool():
            return result, int(result)
        case int() | float() if math.isfinite(result):
            return result > 0, result
        case {"pass": bool(passed), "score": int() | float() as score, "reason": str()} if type(score) is not bool:
            return passed, score
    return False, 0


def assert_results_predicted(language, sources, results):
    always_passing_count = 0
    for source, row in zip(sources, results, strict=True):
        script = Script(language, source)
        for output, result in zip(OUTPUTS, row, strict=True):
            passed, score = get_verdict_and_score(result)
            for abstract_output in (
                OutputClass.NON_BLANK if output.strip() else OutputClass.BLANK,
                OutputClass.ANY_VALUE,
                output,
            ):
                outcomes = analyze_assertion_script(script, abstract_output, threshold=None, is_negated=False).outcomes
                is_predicted = any(
                    outcome.passed == passed and outcome.low <= score <= outcome.high for outcome in outcomes
                )
                assert is_predicted, (
                    f"{source}\ngave {result!r} for {output!r} as {abstract_output!r}, not one of {set(outcomes)}"
                )
        outcomes = analyze_assertion_script(script, OutputClass.NON_BLANK, threshold=None, is_negated=False).outcomes
        always_passing_count += all(outcome.passed for outcome in outcomes)
    assert always_passing_count > len(sources) / 20, "too few scripts are proved to pass for a meaningful test"


def test_javascript_results_are_predicted():
    rng = random.Random(SEED)
    sources = [generate_source(JAVASCRIPT_GRAMMAR, rng) for _ in range(SCRIPT_COUNT)]
    # A loop that appends to the list it iterates over would not terminate.
    sources = [source for source in sources if not re.search(r"const x of .*push", source, re.DOTALL)]
    request = json.dumps([sources, OUTPUTS])
    process = subprocess.run(
        [require_program("node"), "-e", NODE_RUNNER], input=request, capture_output=True, text=True, check=True
    )
    assert_results_predicted("javascript", sources, json.loads(process.stdout))


def test_python_results_are_predicted():
    rng = random.Random(SEED)
    sources = [generate_source(PYTHON_GRAMMAR, rng) for _ in range(SCRIPT_COUNT)]
    # A string multiplied by a large number would exhaust memory.
    sources = [source for source in sources if not ("1e15" in source and "*" in source)]
    assert_results_predicted(
        "python", sources, [[run_in_python(source, output) for output in OUTPUTS] for source in sources]
    )
