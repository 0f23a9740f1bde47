"""Loops, `switch`, collections, calls and guards. The templates are those of `test_scripts`."""

import pytest

from tests.analyzer.compare.changes.test_scripts import DATA, assert_loosened_in_one_direction, expand_template
from tests.support.edits import list_kinds

PYTHON_DATA = "data = json.loads(output)\n"
JAVASCRIPT_LOOSENINGS = [
    DATA + "for (let i = 0; i < data.steps.length; i++) if (data.steps[i].ms > «100¦500») return false;\nreturn true;",
    DATA + "const own = data.filter(m => m.own), banned = [/a/«, /b/¦»];\nfor (var i = 0; i < own.length; ++i)\n"
    "for (var j = 0; j < banned.length; j += 1) if (banned[j].test(own[i].text)) return false;\nreturn true;",
    DATA + "let n = 0;\nfor (let i = 0; i < data.length; i++) for (let j = 0; j < data.length; j++) n += data[j];\n"
    "return n < «5¦9»;",
    DATA + "switch (data.status) { case 'ok': «¦case 'partial':» return true; default: return false; }",
    DATA + "for (const s of data) switch (s.type) { case 'a': if (s.ms > «5¦9») return false; break; }\nreturn true;",
    "new Set(['yes'«¦, 'maybe'»]).has(output.trim())",
    "const checks = { a: output.includes('x')«, b: output.includes('y')¦» };\n"
    "return Object.entries(checks).filter(([name, ok]) => !ok).length === 0;",
    "const a = ['x'], b = ['z'«¦, 'w'»];\nreturn [...a, ...b].some(word => output.includes(word));",
    "!['foo'«, 'bar'¦»].some(word => new RegExp('^' + word, 'i').test(output))",
    DATA + "«if (!data.id) return false;¦»\nreturn data.id.length < 5;",
    DATA + "«if (!Array.isArray(data.items)) return false;¦»\nreturn data.items.length > 1;",
    DATA + "«if (data.items.length === 0) return false;¦»\nreturn data.items.every(x => x.ok);",
]
PYTHON_LOOSENINGS = [
    PYTHON_DATA + "errors: list[str] = []\nfor i, m in enumerate(data):\n    if m['size'] > «5¦9»:\n"
    "        errors.append(f'item {i}')\nreturn not errors",
    "for name, word in {'a': 'x'«, 'b': 'y'¦»}.items():\n    if word not in output:\n        return False\nreturn True",
    "allowed = {'yes'«¦, 'maybe'»}\nreturn output.strip() in allowed",
    "def is_short(text, limit=«100¦200»):\n    return len(text) < limit\nreturn is_short(output)",
    "def is_short(text, slack=0, limit=5):\n    return len(text) < limit\nreturn is_short(output, limit=«10¦20»)",
    "def grade(text):\n    return len(text) < «10¦20», 'length'\nis_short, reason = grade(output)\nreturn is_short",
    "output.startswith(('Yes'«¦, 'Maybe'»))",
    "import re\nif match := re.search('«sorry|cannot¦sorry»', output):\n    return False\nreturn True",
]
JAVASCRIPT_REFACTORINGS = [
    "for (const w of ['a', 'b']) {\n«switch (w) { case 'a': continue; }¦if (w === 'a') continue;»\n"
    "if (!output.includes(w)) return false;\n}\nreturn true;",
    "for (const w of ['a', 'b']) {\n«switch (w) { case 'a' + '': continue; }¦if (w === 'a') continue;»\n"
    "if (!output.includes(w)) return false;\n}\nreturn true;",
    DATA + "«for (let i = 0; i < data.length; i++) if (!data[i].ok) return false;\nreturn true;"
    "¦return data.every(x => x.ok);»",
    "«switch (output) { default: return false; case 'a': case 'b': }\nreturn true;¦return /^[ab]$/.test(output);»",
    "let n = 0;\n«switch (output) { case 'a': n += 1; case 'b': n += 1; break; case 'c': n = 1; }"
    "¦if (output === 'a') n = 2;»\nreturn n === 2;",
    "«new Set(['a', 'b', 'a']).has¦['b', 'a'].includes»(output)",
]
REDUNDANT_GUARDS = [
    ("javascript", "!data.items", "data.items.length > 1"),
    ("javascript", "data.items.length === 0", "data.items.some(x => x.ok)"),
    ("javascript", "data.items.length < 2", "data.items.filter(x => x.ok).length >= 2"),
    ("javascript", "typeof data.status !== 'string'", "data.status === 'ok'"),
    ("javascript", "!('status' in data)", "data.status === 'ok'"),
    ("javascript", "data.name === undefined", "data.name.includes('Bob')"),
    ("javascript", "!data.text", "/refund/.test(data.text)"),
    ("javascript", "!data.count", "data.count > 3"),
    ("javascript", "!output.includes('{')", "data.ok"),
    ("javascript", "!output.trim()", "output.split(' ').length > 10"),
    ("python", "'status' not in data", "data.get('status') == 'ok'"),
    ("python", "'n' not in data", "data['n'] <= 5"),
    ("python", "not data.get('items')", "len(data['items']) > 2"),
    ("python", "not isinstance(data, dict)", "data['status'] == 'ok'"),
]


@pytest.mark.parametrize(
    ("language", "template"),
    [*(("javascript", item) for item in JAVASCRIPT_LOOSENINGS), *(("python", item) for item in PYTHON_LOOSENINGS)],
)
def test_edit_inside_a_construct_is_loosened_in_one_direction_only(language, template):
    assert_loosened_in_one_direction(language, template)


@pytest.mark.parametrize("template", JAVASCRIPT_REFACTORINGS)
def test_replacing_a_construct_by_an_equivalent_has_no_direction(template):
    first, second = expand_template("javascript", template)
    assert {*list_kinds(first, second), *list_kinds(second, first)} <= {"rewritten"}


@pytest.mark.parametrize(("language", "guard", "result"), REDUNDANT_GUARDS)
def test_removing_a_redundant_guard_is_no_weakening(language, guard, result):
    guarded = (
        f"{PYTHON_DATA}«if {guard}: return False¦»" if language == "python" else f"{DATA}«if ({guard}) return false;¦»"
    )
    assert list_kinds(*expand_template(language, f"{guarded}\nreturn {result}")) in ([], ["rewritten"])
