"""YAML that js-yaml accepts is read to the same value."""

import json
import random

import pytest

from goesred.formats import ParseError, parse_yaml, yaml_fallback
from tests.support.node import map_in_node
from tests.support.tools import require_node_package

SUITE = """\
prompts: [file://p.txt, 'Answer {{q}}', "Say\\n"]
defaultTest: &shared
  assert:
    - {type: contains, value: a b}
tests:
  - description: two words
    vars: {q: What is it?, r: [a, b]}
    assert:
      - type: regex
        value: |
          first line
          second line
  - <<: *shared
    vars:
      q: >-
        folded

        text
      r: plain
        text
"""
FRAGMENTS = [
    *"\t\t \n?:-,[]{}#\x0c\x1b\x85\x7f\u2028\ufeff\xa0é😀\\'\"|>%*1",
    *(": ", "- ", "? ", " #", "\\ud83d\\ude00", "!!str ", "k" * 1100, "\r\n", "\t\n", "\n\t"),
]
FILLER = "- description: a case that only makes the file large\n  vars: {q: filler}\n" * 40_000


def load_with_js_yaml(texts):
    function = f"""(text) => {{
        const yaml = require({json.dumps(str(require_node_package("js-yaml")))});
        return yaml.load(text, {{schema: yaml.CORE_SCHEMA.withTags(yaml.mergeTag)}});
    }}"""
    return map_in_node(function, texts)


def test_syntax_that_libyaml_misreads_or_rejects():
    texts = [
        "a: [?b, c]",
        "a: {q: ?hours, ?r: 1}",
        "{a:, b: 1}",
        "a: [:smile:, : b]",
        "a: |\n  no final line break",
        "a: |\n  \tstarts with a tab\n",
        "-\ta\n-\tb\n",
        "a:\tb\t# comment\n\t\nc: 1\n",
        "k" * 1100 + ": 1",
        '{"a"\n: 1}',
        "a: &x.y 1\nb: &é 2\nc: [*x.y, *é]",
        "a: &x:y b\nc: *x:y",
        "%YAML 1.3\n%UNKNOWN x\n---\na: no",
        "a: 1 # \x0c \x1b[31m \x85 \u2028 b: 2\n",
        "a: \"\\ud83d\\ude00 \\\\ud83d \x7f\"\nb: '\\ud83d\\ude00'",
        "a: !!map\nb: 1e999",
    ]
    assert [parse_yaml("a.yaml", text.encode()) for text in texts] == load_with_js_yaml(texts)


def test_mutated_suites():
    rng = random.Random(0)
    indexes = [rng.randrange(len(SUITE)) for _ in range(1500)]
    texts = [SUITE[:index] + rng.choice(FRAGMENTS) + SUITE[index + rng.randrange(2) :] for index in indexes]
    accepted = [(text, value) for text, value in zip(texts, load_with_js_yaml(texts), strict=True) if value]
    assert len(accepted) > 500
    for text, expected in accepted:
        assert parse_yaml("a.yaml", text.encode()) == expected, text


@pytest.mark.parametrize(
    ("last_item", "expected"), [('- "\\ud83d\\ude00"', "😀"), ("- [?a] # \x1b", ["?a"]), ("-\t&a.b c", "c")]
)
def test_a_large_file_accepts_the_same_syntax(last_item, expected):
    assert parse_yaml("a.yaml", (FILLER[: len(FILLER) // 10] + last_item).encode())[-1] == expected


def test_a_syntax_error_in_a_large_file_is_not_parsed_twice(monkeypatch):
    lengths, parse_events = [], yaml_fallback.parse_events
    monkeypatch.setattr(yaml_fallback, "parse_events", lambda text: lengths.append(len(text)) or parse_events(text))
    with pytest.raises(ParseError) as raised:
        parse_yaml("a.yaml", (FILLER + "- a: b: c\n").encode())
    assert (raised.value.line, len(raised.value.partial_result)) == (80_001, 40_000)
    assert sum(lengths) < len(FILLER) / 10
