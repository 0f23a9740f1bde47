"""Random JavaScript and Python: assertion bodies, script files and transforms. All terminate without side effects."""

from typing import NamedTuple


class Language(NamedTuple):
    """Templates, in which `{0}`, `{1}` and `{2}` are placeholders for expressions."""

    constants: list[str]
    input_expressions: list[str]  # these read the output or the variables
    operators: list[str]
    results: list[str]
    bodies: list[str]
    files: list[str]
    named_file: str  # defines `check`
    extension: str


def split_alternatives(text):
    return [item.strip() for line in text.splitlines() for item in line.split(" · ") if item.strip()]


JAVASCRIPT = Language(
    constants=split_alternatives("""
        true · true · true · true · true · true · true · true · 1 · 1 · 0.5 · 0.9
        false · 1 · 0 · 0.5 · 2 · -1 · 'yes' · '' · 'true' · null · undefined · True · [] · NaN
        1 === 1 · 1 == '1' · 1 / 0 · !0 · Boolean(1) · () => true
    """),
    input_expressions=split_alternatives(r"""
        output.includes('refund') · output.includes('refund') · output.includes('') · output.includes('{{typo}}')
        output.includes('{{word}}') · output.length · output.length > 0 · output.length >= 0 · output.length > -1
        output.length < 0 · output.length > 1 · output.length < 500 · output.trim().length > 0 · output.length + 5
        output !== undefined · output !== null · output != null · output !== '' · output === output · !!output · output
        typeof output === 'string' · typeof output !== 'object' · output.indexOf('refund') · output.startsWith('')
        output.indexOf('refund') >= -1 · output.indexOf('refund') >= 0 · output.split(' ').length > 0
        output.split('').length > 0 · output.toLowerCase().includes('sorry') · output.match(/refund/)
        output.match(/x*/g) !== null · !!output.match(/\S/) · /^(?!R)|^(?!r)/i.test(output)
        /.*/.test(output) · /^.*$/.test(output) · /refund|/i.test(output) · /\d/.test(output) · /\S/.test(output)
        JSON.parse(output) · JSON.parse(output).id > 0 · output.missing.length · output.missing · output.lenght > 0
        context.vars.word · output.includes(context.vars.word) · context.vars.typo === undefined · Number(output)
        ['refund', ''].some(word => output.includes(word)) · [].every(word => output.includes(word))
    """),
    operators=split_alternatives("""
        {0} || {1} · {0} || true · {0} && {1} · !({0}) · ({0}) ? {1} : {2} · ({0}) ? 1 : 0.5 · ({0}) ? 1 : 0
        ({0}) ?? ({1}) · Boolean({0}) · ({0}) === ({1}) · ({0}) >= ({1}) · ({0}) + ({1}) · ({0}) * ({1})
        Math.max({0}, 0.2) · Math.min({0}, 1) · ({0}, {1})
    """),
    results=split_alternatives("""
        ({{pass: {0}, score: {1}, reason: 'r'}}) · ({{pass: true, score: {0}, reason: 'r'}}) · ({{pass: {0}}})
        ({{pass: {0}, score: 1, reason: 'r'}}) · ({{pass: true, score: 0, reason: 'r'}}) · ({{pass: true, score: 1}})
    """),
    bodies=[
        *["{0}", "{0}", "{0}", "// check\nreturn {0};"] * 4,
        *["{0};", "{0}\n", "return {0}", "return {0};\n", "{0} // checked", "const ok = {0}; ok", "// check\n{0}"],
        *["const ok = {0};\nreturn ok;", "const ok = {0};\nreturn {1};", "return\n{0}"],
        "if ({0}) {{\n  return {1};\n}}\nreturn {2};",
        "if ({0}) {{\n  return true;\n}}",
        "if ({0}) throw new Error('no');\nreturn true;",
        "let ok = true;\nif ({0}) ok = {1};\nreturn ok;",
        "try {{\n  return {0};\n}} catch (error) {{\n  return {1};\n}}",
        "try {{\n  JSON.parse(output);\n}} catch {{}}\nreturn {0};",
        "try {{\n  return {0};\n}} finally {{\n  return {1};\n}}",
        "for (const word of ['refund']) {{\n  if (output.includes(word)) return {0};\n}}\nreturn {1};",
        "['refund'].forEach((word) => {{\n  if (!output.includes(word)) return false;\n}});\nreturn {0};",
        "const result = {{pass: true, score: 1, reason: 'r'}};\nif ({0}) result.pass = false;\nreturn result;",
        "output = {0};\nreturn {1};",
    ],
    files=[
        "module.exports = (output, context) => {0};\n",
        "module.exports = async function (output, context) {{\n  return {0};\n}};\n",
        "function grade(output, context) {{\n  if ({0}) return {1};\n  return {2};\n}}\nmodule.exports = grade;\n",
        "module.exports = () => true;\nmodule.exports = (output, context) => {0};\n",
        "function grade(output, context) {{\n  return {0};\n}}\n",
    ],
    named_file="module.exports.other = () => true;\nmodule.exports.check = (output, context) => {0};\n",
    extension="js",
)

PYTHON = Language(
    constants=split_alternatives("""
        True · True · True · False · true · 1 · 0 · 0.5 · -1 · 'true' · 'yes' · '0.7' · None · [] · math.pi
    """),
    input_expressions=split_alternatives("""
        'refund' in output · '' in output · '{{typo}}' in output · len(output) · len(output) >= 0 · len(output) > 0
        len(output) < 500 · output is not None · isinstance(output, str) · output.find('refund') · bool(output)
        json.loads(output) · output.length > 0 · output · context['vars']['word'] in output · output.strip() != ''
        output.includes('refund') · output.get('id')
    """),
    operators=split_alternatives("""
        {0} or {1} · {0} or True · {0} and {1} · not ({0}) · ({1}) if ({0}) else ({2}) · 1 if ({0}) else 0.5 · bool({0})
    """),
    results=split_alternatives("""
        {{'pass': {0}, 'score': 1, 'reason': 'r'}} · {{'pass': True, 'score': {0}, 'reason': 'r'}} · {{'pass': {0}}}
    """),
    bodies=[
        *["{0}"] * 5,
        *["{0}\n", "return {0}", "return {0}\n", "ok = {0}\nreturn ok", "assert {0}\nreturn True"],
        "if {0}:\n    return {1}\nreturn {2}",
        "if {0}:\n  return True\n",
        "try:\n    return {0}\nexcept Exception:\n    return {1}\n",
    ],
    files=[
        "import json\n\ndef get_assert(output, context):\n    return {0}\n",
        "def get_assert(output, context):\n    if {0}:\n        return {1}\n    return {2}\n",
        "def get_assert(output):\n    return {0}\n",
        "def main(output, context):\n    return {0}\n",
    ],
    named_file="def get_assert(output, context):\n    return True\n\ndef check(output, context):\n    return {0}\n",
    extension="py",
)

TRANSFORMS = [
    *split_alternatives("""
        output · output.trim() · output.toLowerCase() · output.toUpperCase() · output.slice(0, 0) · output.length
        output + ' refund' · output.split(' ') · output.replace(/\\w/g, '') · 'refund' · '' · 'other' · 7 · null
        context.vars.word · JSON.parse(output) · JSON.parse(output).answer · ({text: output}) · return output
    """),
    "const text = output.trim();\nreturn text;",
    "output.trim()\n",
    "output.trim();",
    "const text = output.trim();\ntext.toLowerCase();",
    "try { return JSON.parse(output) } catch (error) { return output }",
    "if (output.length > 5) {\n  return output;\n}",
    "try {\n  return JSON.parse(output);\n} catch {\n  return output;\n}",
]


# The results of a script that supplies the `value` of a type that is not a script type.
SUPPLIED_VALUES = {
    "js": split_alternatives("""
        [] · [''] · ['refund', ''] · ['refund', 'sorry'] · 'refund' · '' · '.*' · 30 · true · output.includes('refund')
        ({pass: true, score: 1, reason: 'r'}) · output · [output ? 'refund' : '', 'sorry']
        undefined · JSON.parse(output) · output.length
    """),
    "py": split_alternatives("[] · ['refund', ''] · 'refund' · True · 'refund' in output · {'pass': True} · None"),
}


def generate_value_script(rng, directory):
    if rng.random() < 0.1:
        return directory.add(
            "py", f"def get_assert(output, context):\n    return {rng.choice(SUPPLIED_VALUES['py'])}\n"
        )
    return directory.add("js", f"module.exports = (output) => {rng.choice(SUPPLIED_VALUES['js'])};\n")


def generate_expression(rng, language, depth=2):
    if depth and rng.random() < 0.3:
        return rng.choice(language.operators).format(*(generate_expression(rng, language, depth - 1) for _ in range(3)))
    return rng.choice(language.constants if rng.random() < 0.4 else language.input_expressions)


def fill_template(rng, language, template):
    def generate_result():
        shape = rng.choice(language.results) if rng.random() < 0.15 else "{0}"
        return shape.format(generate_expression(rng, language), generate_expression(rng, language))

    return template.format(generate_result(), generate_result(), generate_result())


def generate_script(rng, language, directory):
    """Return the `value` of a script assertion."""
    selector = rng.random()
    if selector < 0.08:
        return directory.add(language.extension, fill_template(rng, language, language.named_file)) + ":check"
    if selector < 0.2:
        return directory.add(language.extension, fill_template(rng, language, rng.choice(language.files)))
    return fill_template(rng, language, rng.choice(language.bodies))
