import pytest

from goesred.fixes.edits import apply_edits
from tests.support.suites import CONFIG, build_config, review_files


def apply_fixes(name, content):
    files = {CONFIG: build_config(f"tests: [{name}]"), name: content}
    return apply_edits(
        content.encode(), list({f.edit for f in review_files(files, fixes=True).findings if f.edit})
    ).decode()


def join_lines(*lines):
    return "- assert:\n    - " + "\n      ".join(lines) + "\n"


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.yaml",
            join_lines("type: llm-rubric # tone", "value: |", "  Kind"),
            join_lines("type: llm-rubric # tone", "threshold: 0.5", "value: |", "  Kind"),
        ),
        (
            "a.yaml",
            join_lines("value: Kind", "type: llm-rubric").rstrip(),
            join_lines("value: Kind", "type: llm-rubric", "threshold: 0.5").rstrip(),
        ),
        ("a.yaml", join_lines("type: llm-rubric", "threshold: 0"), join_lines("type: llm-rubric", "threshold: 0.5")),
        (
            "a.yaml",
            join_lines("&a", "type: llm-rubric") + "- assert: [*a]\n",
            join_lines("&a", "type: llm-rubric", "threshold: 0.5") + "- assert: [*a]\n",
        ),
        (
            "a.yaml",
            "\ufeff- assert: [{type: llm-rubric}]\r\n",
            "\ufeff- assert: [{type: llm-rubric, threshold: 0.5}]\r\n",
        ),
        (
            "a.yaml",
            join_lines("type: g-eval", "value: a", "'treshold': 0.9"),
            join_lines("type: g-eval", "value: a", "'threshold': 0.9"),
        ),
        ("a.yaml", join_lines("type: is-json", "weight: 0"), join_lines("type: is-json", "weight: 1")),
        ("a.yaml", "- vars: {}\n  asserts: [{type: is-json}]\n", "- vars: {}\n  assert: [{type: is-json}]\n"),
        (
            "a.yaml",
            join_lines("type: javascript", "value: return output > 'a';"),
            join_lines("type: javascript", "value: output > 'a'"),
        ),
        (
            "a.yaml",
            join_lines("type: python", "value: return 'a' in output"),
            join_lines("type: python", "value: '''a'' in output'"),
        ),
        (
            "a.yaml",
            join_lines("type: javascript", "value: |", "  return output > 1"),
            join_lines("type: javascript", "value: |", "  output > 1"),
        ),
        (
            "a.json",
            '{"assert": [{\n\t"type": "llm-rubric"\n}]}',
            '{"assert": [{\n\t"type": "llm-rubric",\n\t"threshold": 0.5\n}]}',
        ),
        (
            "a.jsonl",
            '{"assert":[{"type":"llm-rubric"},{"type":"is-json","weight":0}]}\n',
            '{"assert":[{"type":"llm-rubric","threshold":0.5},{"type":"is-json","weight":1}]}\n',
        ),
        (
            "a.csv",
            'q,__expected\na,grade: Kind\nb,"llm-rubric:x, y"\n',
            'q,__expected\na,llm-rubric(0.5): Kind\nb,"llm-rubric(0.5):x, y"\n',
        ),
        ("a.csv", "q,_expected\na,is-json\n", "q,__expected\na,is-json\n"),
        ("a.csv", 'q,__expected\na,"fn:return output > ""a"""\n', 'q,__expected\na,"fn:output > ""a"""\n'),
    ],
)
def test_a_fix_is_written_as_the_file_is(name, before, after):
    assert apply_fixes(name, before) == after


@pytest.mark.parametrize(
    "unsound",
    [
        join_lines("type: javascript", "value: return true"),
        join_lines("type: llm-rubric", "weight: 0"),
        "- vars: {}\n  asserts: [{type: regex, value: a*}]\n",
        "- vars: {}\n  asserts: [{type: is-json}, {value: no type}]\n",
    ],
)
def test_a_fix_that_would_bring_another_finding_is_left_out(unsound):
    sound = "- vars: {a: b}\n  assert: [{type: is-xml, weight: 0}]\n"
    assert apply_fixes("a.yaml", unsound + sound) == unsound + sound.replace("0", "1")
