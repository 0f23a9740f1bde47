import io

import openpyxl
import pytest

from goesred.pipeline.review import review_trees
from goesred.policy.document import Policy
from goesred.repository.tree import SUBMODULE, SYMLINK
from tests.support.suites import (
    CONFIG,
    Repository,
    build_config,
    list_new_locations,
    list_new_rules,
    load_suite,
    render_message,
    review_files,
)

ONE_TEST = "- description: pier\n  assert: [{type: contains, value: Pier 4}]\n"
ROWS = "question,__expected\nWhere?,contains: Pier 4\nWhen?,21:40\n"


def list_tests(files):
    result = load_suite(files)
    assert result.fatal is None, render_message(result.fatal)
    return [(t.description, ",".join(t.assertions), t.file, t.line) for t in result.tests]


def with_tests(reference, files):
    return {CONFIG: build_config(f"tests: {reference}\n"), **files}


def create_workbook(**sheets):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("reference", "files", "expected"),
    [
        ("file://t/a.yaml", {"t/a.yaml": ONE_TEST}, [("pier", "contains", "t/a.yaml", 1)]),
        ("t/**/*.{yaml,yml}", {"t/x/a.yml": ONE_TEST, "t/.b.yml": ONE_TEST}, [("pier", "contains", "t/x/a.yml", 1)]),
        ("a.csv", {"a.csv": ROWS}, [("Row #1", "contains", "a.csv", 2), ("Row #2", "equals", "a.csv", 3)]),
        ("a.json", {"a.json": '\ufeff[\n {"assert": [{"type": "is-json"}]},\n]'}, [("Row #1", "is-json", "a.json", 2)]),
        ("[a.json]", {"a.json": '{"assert": [{"type": "is-json"}]}'}, [(None, "is-json", "a.json", 1)]),
        ("a.jsonl", {"a.jsonl": '\n{"assert": [{"type": "is-xml"}]}\r\n'}, [("Row #1", "is-xml", "a.jsonl", 2)]),
        ("{path: a.yaml}", {"a.yaml": ONE_TEST}, [("Row #1", "", "a.yaml", 1)]),
        ("a.yaml", {"a.yaml": "- file://b.yaml\n", "b.yaml": "description: b\n"}, [("b", "", "b.yaml", 1)]),
        ("t/a.yaml", {"t/a.yaml": "- b.yaml\n", "t/b.yaml": "description: b\n"}, [("b", "", "t/b.yaml", 1)]),
        (
            "t/a.yaml",
            {"t/a.yaml": "- assert: file://c.yaml\n", "c.yaml": "- type: is-sql"},
            [(None, "is-sql", "t/a.yaml", 1)],
        ),
        ("link/a.yaml", {"link": (SYMLINK, "t"), "t/a.yaml": ONE_TEST}, [("pier", "contains", "t/a.yaml", 1)]),
        ("a.jsonl", {"a.jsonl": "{}"}, [("Row #1", "", "a.jsonl", 1)]),
        ("a.yaml", {"a.yaml": "file://b.yaml", "b.yaml": ONE_TEST}, [("pier", "contains", "b.yaml", 1)]),
        (
            "[{$ref: t/a.yaml}]",
            {"t/a.yaml": "$ref: 'b.yaml#/0'", "t/b.yaml": ONE_TEST},
            [("pier", "contains", "t/b.yaml", 1)],
        ),
        ("[{vars: {a: b}}]\ndefaultTest: {vars: {a: 'file://gone.txt'}}", {}, [(None, "", CONFIG, 3)]),
        ("[{vars: {a: 'file://gone.txt'}, options: {disableVarExpansion: true}}]", {}, [(None, "", CONFIG, 3)]),
        ("none/*.yaml", {}, [(None, "", None, None)]),
    ],
)
def test_sources(reference, files, expected):
    assert list_tests(with_tests(reference, files)) == expected


@pytest.mark.parametrize(("sheet", "type_name"), [("", "is-json"), ("#Fares", "equals"), ("#2", "equals")])
def test_a_workbook_sheet_is_chosen_by_name_or_number(sheet, type_name):
    data = create_workbook(
        Piers=[["question", "__expected"], ["a", "is-json"]], Fares=[["question", "__expected"], ["b", 12]]
    )
    assert list_tests(with_tests(f"file://a.xlsx{sheet}", {"a.xlsx": data})) == [("Row #1", type_name, "a.xlsx", 2)]


def test_assertions_on_a_later_sheet_and_a_blank_row_are_named():
    rows = [["question", "__expected"], ["a", "is-json"], [None, None], ["b", "is-xml"]]
    files = {"a.xlsx": create_workbook(Notes=[["About"], ["Ferry questions"]], Piers=rows)}
    for reference, expected_reason in (("a.xlsx", "on `Piers`"), ("a.xlsx#Piers", "blank row")):
        (finding,) = review_files(with_tests(reference, files)).findings
        assert expected_reason in render_message(finding.message)


def test_scenarios_defaults_anchors_and_refs_combine_in_promptfoos_order():
    body = """
        assertionTemplates: {json: {type: is-json}}
        defaultTest: file://default.yaml
        tests:
          - &plain {description: plain, assert: [{$ref: '#/assertionTemplates/json'}]}
          - {<<: *plain, description: alone, options: {disableDefaultAsserts: true}}
        scenarios:
          - config: [{assert: [{type: is-xml}]}, {vars: {a: b}}]
            tests: [{description: each, assert: [{$ref: 'checks.yaml#/0'}]}]
    """
    files = {CONFIG: build_config(body), "default.yaml": "assert: [{type: is-html}]", "checks.yaml": "- type: is-sql"}
    assert [row[:2] for row in list_tests(files)] == [
        ("plain", "is-html,is-json"),
        ("alone", "is-json"),
        ("each", "is-html,is-xml,is-sql"),
        ("each", "is-html,is-sql"),
    ]


@pytest.mark.parametrize(
    ("reference", "files", "location", "expected_reason"),
    [
        ("gone.yaml", {}, (CONFIG, 3), "does not exist"),
        ("a.yaml", {"a.yaml": "# nothing yet\n"}, ("a.yaml", 1), "empty"),
        ("a.yaml", {"a.yaml": "tests:\n" + ONE_TEST}, ("a.yaml", 1), "wrapped"),
        ("t/*", {"t/a.yaml": ONE_TEST, "t/old/b.yaml": ONE_TEST}, (CONFIG, 3), "is a directory"),
        ("[{assert: [{type: is-json, weight: .nan}]}]", {}, (CONFIG, 3), "must be a number"),
        ("[{assert: [{type: is-json}]}]\ncommandLineOptions: {filterRange: 5}", {}, (CONFIG, 4), "start:end"),
        ("[a.tsv]", {"a.tsv": ""}, (CONFIG, 3), "cannot read tests"),
        ("a.jsonl", {"a.jsonl": '\ufeff{"vars": {}}'}, ("a.jsonl", 1), "byte order mark"),
        ("a.csv", {"a.csv": ROWS + "\n"}, ("a.csv", 4), "blank line"),
        ("a.csv", {"a.csv": "Ferry questions\n" + ROWS}, ("a.csv", 2), "title"),
        ("a.csv", {"a.csv": "sep=,\n" + ROWS.replace("\n", ",x\n")}, ("a.csv", 2), "`sep=`"),
        ("a.csv", {"a.csv": ROWS.encode("utf-16")}, ("a.csv", 1), "UTF-16"),
        ("a.csv", {"a.csv": ROWS + '"open,x\n'}, ("a.csv", 4), "never closed"),
        ("a.xlsx", {"a.xlsx": ROWS}, ("a.xlsx", 1), "not an .xlsx"),
        ("[{assert: {type: is-json}}]", {}, (CONFIG, 3), "not a list"),
        ("[{assert: [{type: 5}]}]", {}, (CONFIG, 3), "must be text"),
        ("[{assert: [{$ref: 'file://a.yaml'}]}]", {"a.yaml": "type: is-json"}, (CONFIG, 3), "absolute path"),
        ("[{assert: [{value: x}]}]", {}, (CONFIG, 3), "no `type`"),
        ("[{assert: [{type: bleu, value: x, threshold: '1'}]}]", {}, (CONFIG, 3), "must be a number"),
        ("[{assert: [{$ref: '#/gone'}]}]", {}, (CONFIG, 3), "points at nothing"),
        ("[{vars: {question: 'file://gone.txt'}, assert: [{type: is-json}]}]", {}, (CONFIG, 3), "does not exist"),
        ("[{providers: [other], assert: [{type: is-json}]}]", {}, (CONFIG, 3), "no provider named"),
    ],
)
def test_a_load_error_has_a_reason_and_a_location(reference, files, location, expected_reason):
    report = review_files(with_tests(reference, files))
    (finding,) = report.findings
    assert (finding.rule, (finding.file, finding.line)) == ("suite-does-not-load", location)
    assert expected_reason in render_message(finding.message)
    assert report.suites[0].fatal and report.suites[0].tests == []


@pytest.mark.parametrize(
    ("reference", "files"),
    [
        ("file://make.py:build", {}),
        ("https://docs.google.com/spreadsheets/d/x", {}),
        ("t/{{ env.SET }}.yaml", {}),
        ("$SHEET", {}),
        ("made/*.csv", {".gitignore": "made/\n"}),
        ("../outside.yaml", {}),
        ("/etc/a.yaml", {}),
        ("a.yaml", {"a.yaml": (SYMLINK, "../../etc/passwd")}),
        ("a.yaml", {"a.yaml": (SYMLINK, "a.yaml")}),
        ("sub/a.yaml", {"sub": (SUBMODULE, "")}),
        ("a.csv", {"a.csv": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"}),
    ],
)
def test_what_cannot_be_read_is_neither_clean_nor_empty(reference, files):
    report = review_files(with_tests(f"'{reference}'", files))
    assert [(f.rule, f.severity) for f in report.findings] == [("not-analysed", "info")]
    assert ([item.reference for item in report.suites[0].unread], report.suites[0].tests) == ([reference], [])


@pytest.mark.parametrize(
    "content",
    ["\ufeff" + ROWS, ROWS.replace("\n", "\r\n"), ROWS.replace("\n", "\r"), ROWS.rstrip(), ROWS.replace(",_", ", _")],
)
def test_a_csv_file_reads_the_same_however_it_was_saved(content):
    assert list_tests(with_tests("a.csv", {"a.csv": content})) == list_tests(with_tests("a.csv", {"a.csv": ROWS}))


def test_env_is_substituted_into_paths_and_sets_the_delimiter():
    body = "env: {SET: a, PROMPTFOO_CSV_DELIMITER: ;}\ntests: '{{ env.SET }}.csv'\n"
    assert len(list_tests({CONFIG: build_config(body), "a.csv": ROWS.replace(",", ";")})) == 2


def test_configs_are_found_by_content():
    body = build_config("tests: [{assert: [{type: is-json}]}]")
    files = {
        "ci/nightly.yml": body,
        "promptfoo/a.json": '{"prompts": ["a"], "tests": []}',
        "b/promptfooconfig.yaml": "a: [",
        "c/promptfooconfig.ts": "export default {}",
        "node_modules/kit/promptfooconfig.yaml": body,
        "project.yml": "targets: [app, lib]\ntests: [unit]\n",
        "chart.yaml": "providers: {{ a }}\ntests: b\n",
    }
    expected = ["b/promptfooconfig.yaml", "c/promptfooconfig.ts", "ci/nightly.yml", "promptfoo/a.json"]
    assert [item.config for item in review_files(files).suites] == expected


def test_one_broken_suite_does_not_hide_another():
    files = {"a/" + CONFIG: "tests: [", "b/" + CONFIG: build_config("tests: [{vars: {question: a}}]")}
    assert list_new_rules(files) == ["test-asserts-nothing", "suite-does-not-load"]


def test_a_config_that_lacks_only_providers_is_checked_without_a_load_error():
    assert list_new_locations({CONFIG: "prompts: [a]\ntests: [{vars: {a: b}}]\n"}) == [
        ("test-asserts-nothing", "error", 2)
    ]


def test_configs_that_a_script_combines_share_their_default_test():
    files = {
        "a.yaml": build_config("tests: [{vars: {question: a}}]"),
        "base.yaml": "defaultTest: {assert: [{type: is-json}]}",
    }
    assert list_new_rules(files) == ["test-asserts-nothing"]
    assert (
        list_new_rules({**files, "package.json": '{"scripts": {"e": "promptfoo eval -c base.yaml -c a.yaml"}}'}) == []
    )


def test_files_are_fetched_in_one_batch_for_each_level_of_reference():
    repository = Repository()
    files = {f"s{n}/{CONFIG}": build_config(f"tests: ['*.csv', {n}.jsonl]") for n in range(5)}
    files |= {f"s{n}/{m}.csv": f"{ROWS}{n},{m}\n" for n in range(5) for m in range(4)}
    files |= {f"s{n}/{n}.jsonl": f'{{"assert": "file://../{n}.json"}}' for n in range(5)}
    files |= {f"{n}.json": f'[{{"type": "contains", "value": {n}}}]' for n in range(5)}
    report = review_trees(repository.build_tree(files), Policy())
    assert [len(item.tests) for item in report.suites] == [13] * 5
    assert [len(batch) for batch in repository.batches] == [5, 25, 5]
