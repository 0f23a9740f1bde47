import pytest

from goesred.model.changes import ChangeResult
from tests.differential.edits.comparison import EditComparison, compare_edits
from tests.support.tools import require_node_package, require_program


def test_classification_agrees_with_promptfoo(tmp_path):
    comparison = compare_edits(range(250), tmp_path, require_program("node"), require_node_package("promptfoo"))
    assert not comparison.mismatches, "\n".join(comparison.mismatches)
    assert all(comparison.kind_counts[kind] >= 5 for kind in ("loosened", "removed", "tightened", "unlisted"))
    assert comparison.witness_count >= 30


@pytest.mark.parametrize(
    ("kind", "witness", "grade", "mismatch"),
    [
        ("loosened", "a", [True, True], "false witness"),
        ("loosened", "a", [False, False], "false witness"),
        ("loosened", None, [True, False], "refutes loosened"),
        ("tightened", None, [False, True], "refutes {'tightened'}"),
        (None, None, [False, True], "refutes equivalence"),
        (None, None, [True, False], "refutes equivalence"),
    ],
)
def test_each_kind_of_false_result_is_a_mismatch(kind, witness, grade, mismatch):
    comparison = EditComparison()
    changes = [ChangeResult(kind, "config", "case", "file", 1, None, None, witness)] if kind else []
    comparison.add_edit({"seed": 0, "base": {}, "head": {}, "samples": [["a", 1]]}, changes, [grade])
    assert [mismatch in message for message in comparison.mismatches] == [True]
