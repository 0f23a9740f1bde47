import csv
import io
import json
from datetime import date

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from goesred.formats import ParseError, parse_json, parse_jsonl, parse_yaml
from goesred.formats.table import parse_csv
from goesred.limits import LimitExceededError

deterministic = settings(derandomize=True, deadline=None, database=None, max_examples=200)
strings = st.text(st.characters(exclude_categories=["Cs"]), max_size=12)
scalars = st.none() | st.booleans() | st.integers(-(10**9), 10**9) | strings
documents = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(strings, inner, max_size=4)
)


@pytest.mark.parametrize(
    ("scalar_text", "value"),
    [
        *((word, word) for word in ("no", "on", "1:30", "1_000", "0b11", "-0x1F", "=", "2024-13-45")),
        *{"0o10": 8, "010": 10, "0x1F": 31, "1e3": 1000, ".5": 0.5, "~": None, "TRUE": True}.items(),
        ("2024-01-02", date(2024, 1, 2)),
        ("!!str 1", "1"),
        ("\tafter a tab", "after a tab"),
        ("[openai:gpt-4o, What is it?]", ["openai:gpt-4o", "What is it?"]),
        ('"\\ud83d\\ude00"', "😀"),
        ("a\u2028b\x85c", "a\u2028b\x85c"),
        ("|\n  no final newline", "no final newline\n"),
    ],
)
def test_yaml_values_are_those_of_js_yaml(scalar_text, value):
    assert parse_yaml("a.yaml", f"key: {scalar_text}".encode()) == {"key": value}


@pytest.mark.parametrize(
    ("text", "line", "expected_reason"),
    [
        ("a: 1\na: 2\n", 2, "appears twice"),
        ("1: a\n'1': b\n", 2, "appears twice"),
        ("a: 1\n---\n", 2, "one YAML document"),
        ("a:\n\t- b\n", 2, "a tab"),
        ("a: 1\nb: {{x}}\n", 2, "unquoted"),
        ("a: !include b.yaml\n", 1, "tag"),
        ("a: *gone\n", 1, "no anchor"),
        ("a: 'open\nb: 2\n", 1, "never closed"),
        ("a:\n  b: [\n    1,\n  ]\n", 4, "not indented"),
        ('a: "x\ny"\n', 2, "not indented"),
        ("a:\n  b:\n    [1,\n  2]\n", 4, "not indented"),
        ("a: !!int x\n", 1, "tag"),
        ("a: !!str [b]\n", 1, "tag"),
        ("a: 1\n2024-01-02: b\n", 2, "a date"),
        ("a: 1\nb: c\x1b[0m\n", 2, "control character"),
        ("%YAML 1.3\n---\na:\tb\nc: d: e\n", 4, "could not be parsed"),
        ('a: "x"#c\n', 1, "needs a space"),
    ],
)
def test_yaml_that_promptfoo_rejects_raises_parse_error(text, line, expected_reason):
    with pytest.raises(ParseError) as raised:
        parse_yaml("a.yaml", text.encode())
    assert raised.value.line == line
    assert expected_reason in raised.value.reason.template


def test_merged_keys_are_located_at_their_anchor():
    document = parse_yaml("a.yaml", b"a: &a\n  x: 1\n  y: 1\nb: &b {y: 2, z: 2}\nc:\n  <<: *a\n  <<: *b\n  x: 3\n")
    assert document["c"] == {"x": 3, "y": 1, "z": 2}
    assert [document["c"].get_location(key).line for key in "xyz"] == [8, 3, 4]


def test_line_numbers_ignore_unicode_separators_and_start_at_the_dash():
    document = parse_yaml("a.yaml", "\ufeff- a\u2028b\r\n\t\r\n-\r\n  # note\r\n  k: |\r\n    v\r\n- c\r\n".encode())
    assert (document.lines, document[1].location.span) == ([1, 3, 7], (5, 6))


def test_an_escape_of_a_private_use_character_is_not_taken_for_a_mask():
    document = parse_yaml("a.yaml", rb'["\udb80\udc00", "\U000F0001", ?a]')
    assert document == ["\U000f0000", "\U000f0001", "?a"]


@deterministic
@given(documents, st.sampled_from([None, 2, "\t"]), st.booleans())
def test_json_round_trips(document, indent, ascii_only):
    data = json.dumps([document], indent=indent, ensure_ascii=ascii_only).encode()
    assert parse_json("a.json", data) == parse_yaml("a.json", data) == [document]
    assert parse_jsonl("a.jsonl", json.dumps(document).encode() + b"\r\n\n") == [document]


@deterministic
@given(documents, st.booleans())
def test_yaml_round_trips(document, flow):
    text = yaml.safe_dump([document], default_flow_style=flow, default_style='"', width=10**6)
    assert parse_yaml("a.yaml", text.encode()) == [document]


@deterministic
@given(
    st.lists(st.lists(st.text('ab,"\n é;', max_size=6), min_size=2, max_size=2), min_size=1),
    st.sampled_from(["\n", "\r\n"]),
)
def test_csv_round_trips_with_line_numbers(rows, line_ending):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator=line_ending).writerows(rows)
    table = parse_csv("a.csv", buffer.getvalue().encode())
    assert [row.cells for row in table.rows] == rows
    assert [row.line for row in table.rows] == [buffer.getvalue().count("\n", 0, r.offsets[0]) + 1 for r in table.rows]


@deterministic
@given(
    st.text("[]{}:,-&*!|>'\"#%\\ \t\r\nab1<", max_size=30),
    st.sampled_from([parse_yaml, parse_json, parse_jsonl, parse_csv]),
)
def test_any_text_parses_or_is_rejected_at_one_of_its_lines(text, parse):
    try:
        parse("a", text.encode())
    except (ParseError, LimitExceededError) as error:
        assert 1 <= error.line <= len(text.splitlines()) + 1


@pytest.mark.parametrize(
    ("parse", "text", "expected"),
    [
        (parse_yaml, "a: 1\ntests:\n- b: 1\n- c: 1\n  d: 'open\n- e: 1\n", {"a": 1, "tests": [{"b": 1}]}),
        (parse_yaml, "- b: 1\n- c: [1\n- e: 1\n", [{"b": 1}]),
        (parse_yaml, "- b: 1\n- c: 1\n  c: 2\n", [{"b": 1}]),
        (parse_yaml, "- b: 1\n---\n- c: 1\n", [{"b": 1}]),
        (parse_yaml, "a: 1\nb: 'open\n", {"a": 1}),
        (parse_yaml, "'open\n", None),
        (parse_json, '{"tests": [\n{"b": 1},\n{"c": 1,\n"d" 2}]}', {"tests": [{"b": 1}]}),
        (parse_json, "[1,]", None),
        (parse_jsonl, '{"b": 1}\n{"c": }\n', [{"b": 1}]),
    ],
)
def test_a_syntax_error_keeps_the_complete_items_before_it(parse, text, expected):
    with pytest.raises(ParseError) as raised:
        parse("a", text.encode())
    assert raised.value.partial_result == expected
