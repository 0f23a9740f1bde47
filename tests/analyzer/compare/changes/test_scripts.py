"""A template stands for two scripts: each `«first¦second»` marks a difference between them."""

import re

import pytest

from tests.support.edits import create_assertion, create_files, create_test, list_kinds
from tests.support.suites import review_files

DATA = "const data = JSON.parse(output);\n"
JAVASCRIPT_LOOSENINGS = [
    "output.includes('a')« && output.includes('b')¦»",
    "/^(yes«¦|ok»)$/i.test(output.trim())",
    "['yes'«¦, 'ok'»].includes(output.trim().toLowerCase())",
    "output.indexOf('«30 days¦30»') > -1",
    "output.split(/\\s+/).length <= «100¦200»",
    "['a', 'b', 'c'].filter(w => output.includes(w)).length >= «3¦2»",
    "['a', 'b'«¦, 'c'»].filter(w => output.includes(w)).length >= 2",
    DATA + "return data.total <= context.vars.limit + «1¦5»;",
    DATA + "if (data.items.length === 0) return «false¦true»;\nreturn data.items[0].ok === true;",
    DATA + "«if (!data.id) throw new Error('no id');¦»\nreturn data.ok;",
    DATA + "const { steps } = data;\nreturn steps.«every¦some»(s => s.ok) && steps.some(s => s.id);",
    DATA + "return data.steps.filter(s => s.type === 'call').some(s => s.tool === 'a'«¦ || s.tool === 'b'»);",
    DATA + "return data.steps.filter(s => s.failed).length < «2¦4»;",
    DATA + "for (const m of data) for (const p of [/a/«, /b/¦»]) if (p.test(m.text)) return false;\nreturn true;",
    DATA + "const errors = [];\ndata.forEach(m => { if (m.size > «5¦9») errors.push(m.id) });\nreturn !errors.length;",
    DATA + "let found = false;\nfor (const m of data) if (m.size > «9¦5») found = true;\nreturn found;",
    DATA + "const result = { pass: true, score: 1, reason: '' };\nif (data.a) result.pass = false;\n"
    "«if (data.b) result.pass = false;¦»\nreturn result;",
    DATA + "let n = 0;\nwhile (data.next) n += data.next();\nreturn n < «5¦9»;",
    "try {\n  return JSON.parse(output).ok === true;\n} catch {\n  return «false¦true»;\n}",
    "const has = w => t => t.includes(w);\nconst a = has('a'), b = has('b');\nreturn a(output) «&&¦||» b(output);",
]
PYTHON_LOOSENINGS = [
    "output.strip() in {'a'«¦, 'b'»}",
    "«all¦any»(word in output for word in ['a', 'b'])",
    "«3¦2» <= len(output.split()) <= 9",
    "import re\nreturn bool(re.search(r'\\byes\\b', output«¦, flags=re.IGNORECASE»))",
    "import re\nreturn re.«fullmatch¦match»(r'\\d+', output) is not None",
    "data = json.loads(output)\nfor key in ['a'«, 'b'¦»]:\n    if key not in data:\n        return False\nreturn True",
    "data = json.loads(output)\n«assert data['n'] > 1¦pass»\nreturn data['ok'] == 'yes'",
    "score = sum(1 for w in ['a', 'b', 'c'] if w in output) / 3\n"
    "return {'pass': score >= «0.9¦0.6», 'score': score, 'reason': f'{score}'}",
    "n = 0\nfor line in output.splitlines():\n    if line.startswith('-'):\n        n += 1\nreturn n >= «3¦2»",
]


def expand_template(language, template):
    return [
        [create_assertion(language, re.sub("«(.*?)¦(.*?)»", rf"\{group}", template, flags=re.S))] for group in (1, 2)
    ]


def assert_loosened_in_one_direction(language, template):
    strict, lax = expand_template(language, template)
    assert list_kinds(strict, lax) == ["loosened"]
    assert list_kinds(lax, strict) in (["tightened"], ["rewritten"])


@pytest.mark.parametrize(
    ("language", "template"),
    [*(("javascript", item) for item in JAVASCRIPT_LOOSENINGS), *(("python", item) for item in PYTHON_LOOSENINGS)],
)
def test_script_is_loosened_in_one_direction_only(language, template):
    assert_loosened_in_one_direction(language, template)


@pytest.mark.parametrize(
    "template",
    [
        DATA + "«console.log(data.debug);¦»\nreturn data.ok;",
        DATA + "«validate(data);¦»\nreturn data.ok;",
        DATA + "«try {¦» return data.a.b > 1; «} catch (e) { return false }¦»",
        DATA + "return data.n === «58¦61»;",
        DATA + "return data.n >= «-5¦-7» && data.n <= «-7¦-5»;",
        DATA + "return «data.a.b¦data.a?.b» > 1;",
        DATA + "return data.items.«some(x => !x.ok) === false¦every(item => item.ok)»;",
        "output.split(' ').includes('«refunded¦refund»')",
        "«output.length > 5 && ¦»output.includes('refund window')",
        "«typeof output === 'string' && ¦»output.includes('a')",
        "const seen = [];\nfor (const w of output.split(' ')) { if (seen.includes(w)) return false; seen.push(w) }\n"
        "return «true¦seen.length >= 0»;",
    ],
)
def test_refactoring_is_no_weakening(template):
    first, second = expand_template("javascript", template)
    assert {*list_kinds(first, second), *list_kinds(second, first)} <= {"rewritten", "tightened"}


@pytest.mark.parametrize(
    ("test", "kind"),
    [
        *((test, "rewritten") for test in ("s <= 5", "len(s) < 5", "'x' not in s", "not s.startswith('x')")),
        *((test, "loosened") for test in ("not s", "s != 'x'")),
    ],
)
def test_dropping_a_none_guard_is_a_loosening_only_if_none_can_pass(test, kind):
    template = f"s = json.loads(output).get('s')\n«if s is None:\n    return False\n¦»return {test}"
    assert list_kinds(*expand_template("python", template)) == [kind]


def test_edit_in_a_script_file_is_located_there():
    source = "module.exports = (output) => {\n  // Fits one message.\n  return output.length <= %d;\n};\n"
    test = create_test(create_assertion("javascript", "file://check.js"))
    base, head = (create_files(test, files={"check.js": source % limit}) for limit in (160, 320))
    report = review_files(head, base)
    (change,) = report.changes
    assert (change.kind, change.file, change.line, len(change.witness)) == ("loosened", "check.js", 3, 161)
    assert (change.before, change.after) == ("return output.length <= 160;", "return output.length <= 320;")
    assert [(finding.rule, finding.file, finding.line) for finding in report.findings] == [
        ("suite-weakened", "check.js", 3)
    ]
