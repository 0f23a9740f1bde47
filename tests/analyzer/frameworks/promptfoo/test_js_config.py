import copy
import json
import random
import subprocess
import sys

import pytest

from tests.differential.suite_directory import SuiteDirectory
from tests.differential.suites import generate_defaults, generate_test
from tests.support.suites import list_new_rules, review_files
from tests.support.tools import ROOT

PREAMBLE = "prompts: ['{{question}}'], providers: ['echo']"
UNCHECKED_TEST = "{vars: {question: 'Where?'}}"
RUBRIC_TEST = "{vars: {question: 'Where?'}, assert: [{type: 'llm-rubric', value: 'Is kind'}]}"
LITERAL = f"{{{PREAMBLE}, tests: [{UNCHECKED_TEST}]}}"


def create_config(properties):
    return {"promptfooconfig.js": f"module.exports = {{{PREAMBLE}, {properties}}};"}


def list_unread(files):
    return [source.reference for source in review_files(files).suites[0].unread]


@pytest.mark.parametrize(
    ("extension", "source"),
    [
        ("js", f"'use strict';\nmodule.exports = {LITERAL}"),
        ("cjs", f"const config = ({LITERAL});\nmodule.exports = config;\nif (require.main === module) run();"),
        ("mjs", f"\ufeff// Évaluations\r\nexport default /* literal */ {LITERAL};"),
        ("mjs", f"const config = {LITERAL};\nexport {{ config as default }};"),
        ("ts", f"import type {{ C }} from 'promptfoo';\nconst config: C = {LITERAL};\nexport default config;"),
        ("mts", f"export default {LITERAL} as const satisfies C;"),
        ("cts", f"export = <C>{LITERAL};"),
    ],
)
def test_an_exported_literal_is_analyzed(extension, source):
    assert list_new_rules({f"promptfooconfig.{extension}": source}) == ["test-asserts-nothing"]


@pytest.mark.parametrize(
    "source",
    [
        f"export default defineConfig({LITERAL});",
        f"module.exports = Promise.resolve({LITERAL});",
        f"const config = {LITERAL};\nconfig.defaultTest = load();\nexport default config;",
        f"const config = {LITERAL};\nextend({{config}});\nexport default config;",
        f"module.exports = {LITERAL};\nmodule.exports.defaultTest = load();",
        f"module.exports = {LITERAL};\nif (strict) module.exports = other;",
        f"module.exports = {LITERAL}}};",
        "export { default } from './shared.js';",
    ],
)
def test_any_other_export_is_not_analyzed(source):
    files = {"promptfooconfig.js": source}
    assert (list_new_rules(files), list_unread(files)) == ([], ["promptfooconfig.js"])


@pytest.mark.parametrize(
    ("properties", "unread"),
    [
        ("tests: buildTests()", ["tests"]),
        ("tests", ["tests"]),
        ("tests: [...shared]", ["tests"]),
        ("scenarios: [{config: rows, tests: []}]", ["scenarios"]),
        *(
            (f"tests: [{UNCHECKED_TEST}, {RUBRIC_TEST}], {unknown}", [key])
            for unknown, key in [
                ("defaultTest: shared.defaultTest", "defaultTest"),
                ("...shared", "defaultTest"),
                ("[key]: 1", "defaultTest"),
                ("extensions: hooks", "extensions"),
            ]
        ),
        ("defaultTest: shared, tests: [{assert: [{type: 'contains-any', value: ['{{answer}}']}]}]", ["defaultTest"]),
        (f"tests: [{UNCHECKED_TEST}], defaultTest: {{...shared}}", []),
        ("tests: [{...shared}, {...shared, assert: [{type: 'llm-rubric', value: 'Is kind'}]}]", []),
        ("tests: [{assert: checks}, {assert: [check, ...checks]}, {assert: [{...rubric, type: 'llm-rubric'}]}]", []),
        ("tests: [{threshold: MINIMUM, assert: [{type: 'llm-rubric', value: 'Is kind'}]}]", []),
        ("tests: [{assert: [{type: 'llm-rubric', value: 'Is kind', threshold: MINIMUM}, {type: TYPE}]}]", []),
        ("tests: [{assert: [{type: 'javascript', value: () => true}, {type: 'contains', value: `${a}`}]}]", []),
        ("tests: [{vars: {...row}, assert: [{type: 'contains', value: '{{answer}}'}]}]", []),
    ],
)
def test_no_finding_rests_on_an_unknown_value(properties, unread):
    assert (list_new_rules(create_config(properties)), list_unread(create_config(properties))) == ([], unread)


def test_literals_have_their_javascript_values():
    tests = r"""tests: [
        {description: 'it\'s \u{1F600}\ud83d\ude00 \x41\n', threshold: -0x1, assert: [{type: `is-json`}]},
        {'description': NAME, threshold: undefined, assert: [{["type"]: "is-xml", weight: 1_0e-1}]},
    ]"""
    (result,) = review_files(create_config(tests)).suites
    assert [(test.description, test.line, test.verdict) for test in result.tests] == [
        ("it's 😀😀 A\n", 2, "cannot-fail"),
        (None, 3, "can-fail"),
    ]


def test_a_removed_check_is_reported_beside_an_unknown_default_test():
    template = "defaultTest: shared, tests: [{description: 'pier', assert: [%s{type: 'is-json'}]}]"
    base = create_config(template % "{type: 'contains', value: 'Pier 4'}, ")
    assert list_new_rules(create_config(template % ""), base) == ["suite-weakened"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("// goesred: ignore[%s] collected", []),
        ("'// goesred: ignore[%s] collected' && other,", ["test-asserts-nothing"]),
    ],
)
def test_a_line_comment_is_an_ignore(line, expected):
    tests = f"tests: [\n{line % 'test-asserts-nothing'}\n// Où?\n{UNCHECKED_TEST},\n]"
    assert (
        list_new_rules({"promptfooconfig.ts": f"// é\nexport default {{{PREAMBLE}, {tests}}} satisfies Config;"})
        == expected
    )


def test_deep_nesting_is_refused():
    assert review_files(create_config("tests: " + "[" * 5000 + "]" * 5000)).suites[0].refused


def test_the_example_gets_a_patch():
    command = [sys.executable, "-m", "goesred", "examples/typescript", "--format", "patch"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 1
    assert "type: 'llm-rubric', threshold: 0.5," in result.stdout


def replace_random_value(document, rng):
    node = document
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or rng.random() < 0.2:
            node[key] = "COMPUTED"
            return
        node = node[key]


@pytest.mark.parametrize("seed", range(20))
def test_an_unknown_value_never_gives_another_verdict_than_can_fail(tmp_path, seed):
    rng = random.Random(seed)
    directory = SuiteDirectory(rng, tmp_path / "suite")
    document = {"prompts": ["{{query}}"], "providers": ["echo"], "defaultTest": generate_defaults(rng, directory)}
    document = json.loads(json.dumps(document | {"tests": [generate_test(rng, directory)]}, default=str))
    files = {path.name: path.read_bytes() for path in directory.path.iterdir()}

    def load_verdicts(source):
        (result,) = review_files({**files, "promptfooconfig.js": f"module.exports = {source};"}).suites
        return [test.verdict for test in result.tests], result.fatal

    expected_verdicts, expected_error = load_verdicts(json.dumps(document))
    for _ in range(0 if expected_error else 10):
        changed = copy.deepcopy(document)
        replace_random_value(changed, rng)
        source = json.dumps(changed).replace('"COMPUTED"', "compute()")
        verdicts, error = load_verdicts(source)
        assert (error, {*verdicts} - {*expected_verdicts, "can-fail"}) == (None, set()), source
