import io
import zipfile

import openpyxl
import pytest

from goesred import limits
from tests.support.suites import CONFIG, build_config, list_new_rules, render_message, review_files

WORKING = build_config("tests: [{assert: [{type: is-json}]}]")
ALIAS_BOMB = "- vars:\n    a0: &a0 [x, x]\n" + "".join(
    f"    a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)
REF_BOMB = "- vars:\n    a0: [x]\n" + "".join(
    f"    a{n + 1}: [" + f"{{$ref: '#/0/vars/a{n}'}}, " * 9 + "]\n" for n in range(12)
)


def build_zip_bomb():
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (65 << 20))
    return output.getvalue()


def build_sparse_workbook():
    book, output = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1000000"] = "question", "far"
    book.save(output)
    return output.getvalue()


@pytest.mark.parametrize(
    ("reference", "name", "content", "limit"),
    [
        ("a.yaml", "a.yaml", lambda: ALIAS_BOMB, "64 MB"),
        ("a.yaml", "a.yaml", lambda: REF_BOMB, "64 MB"),
        ("a.yaml", "a.yaml", lambda: "[" * 200_000, "100 levels"),
        ("a.jsonl", "a.jsonl", lambda: "[" * 200_000, "100 levels"),
        ("a.yaml", "a.yaml", lambda: "- &a {vars: {a: *a}}", "cycle"),
        ("a.yaml", "a.yaml", lambda: "- vars: {a: {$ref: '#/0'}}", "cycle"),
        ("a.csv", "a.csv", lambda: b"a" * (33 << 20), "32 MB"),
        ("a.csv", "a.csv", lambda: "a\n" * 100_002, "100,000 cases"),
        ("a.xlsx", "a.xlsx", build_zip_bomb, "64 MB"),
        ("a.xlsx", "a.xlsx", build_sparse_workbook, "5,000,000 cells"),
        ("{a,b}" * 30, "a", lambda: "", "1,000 alternatives"),
    ],
)
def test_input_that_exceeds_a_limit_is_refused_by_name_and_hides_no_other_suite(reference, name, content, limit):
    report = review_files({CONFIG: build_config(f"tests: '{reference}'"), name: content(), "other.yaml": WORKING})
    other, refused = report.suites
    assert limit in render_message(refused.refused)
    assert (other.refused, len(other.tests)) == (None, 1)


def test_only_the_head_of_a_touched_suite_counts_against_a_change():
    hostile = {
        CONFIG: build_config("tests: a.yaml"),
        "a.yaml": ALIAS_BOMB + "- file://b.yaml\n",
        "candidate.yaml": "providers: a\ntests: " + "[" * 999,
    }
    untouched = review_files({**hostile, "other.yaml": WORKING}, hostile)
    assert [(s.config, s.touched, bool(s.refused)) for s in untouched.suites] == [
        ("other.yaml", True, False),
        (CONFIG, False, True),
    ]
    repaired = {**hostile, "a.yaml": "- assert: [{type: is-json}]"}
    assert (review_files(repaired, hostile).suites[0].refused, list_new_rules(repaired, hostile)) == (None, [])


def test_an_analysis_that_times_out_refuses_and_is_not_clean(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SECONDS", 0)
    assert "limit of 60 s" in render_message(review_files({CONFIG: WORKING}).suites[0].refused)
