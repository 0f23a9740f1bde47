import pytest

from tests.differential.comparison import REFUTED_BY, Comparison
from tests.differential.run import compare_suites
from tests.support.tools import require_node_package, require_program


def test_verdicts_agree_with_promptfoo(tmp_path):
    require_node_package("read-excel-file")
    comparison = compare_suites(range(80), tmp_path, require_program("node"), require_node_package("promptfoo"))
    assert not comparison.mismatches, "\n".join(comparison.mismatches)
    assert all(comparison.reported_counts[verdict] >= 5 for verdict in REFUTED_BY), comparison.reported_counts
    assert comparison.witness_count >= 30


REPORTED_TEST = {"description": "a", "assertions": ["regex"], "verdict": "can-fail", "masked": [], "skipped": False}
OBSERVATION = {"output": "text", "reason": "fail"}


@pytest.mark.parametrize(
    ("overrides", "outcome", "mismatch"),
    [
        ({"verdict": "cannot-fail"}, "red", "false cannot-fail"),
        ({"verdict": "cannot-fail"}, "flagged", "false cannot-fail"),
        ({"verdict": "grader-flag-only"}, "red", "false grader-flag-only"),
        ({"verdict": "cannot-pass"}, "pass", "false cannot-pass"),
        ({"verdict": "cannot-fail"}, "witness", "the witness does not pass"),
        ({"masked": [0]}, "red", "masked is [0]"),
        ({"assertions": []}, "red", "assertions is []"),
        ({"skipped": True}, "red", "skipped is True"),
    ],
)
def test_each_kind_of_false_result_is_a_mismatch(overrides, outcome, mismatch):
    comparison = Comparison()
    observed = {**REPORTED_TEST, "observations": {outcome: OBSERVATION}, "definition": "{}"}
    comparison.add("suite", {"fatal": None, "tests": [REPORTED_TEST | overrides]}, {"tests": [observed]})
    assert [mismatch in message for message in comparison.mismatches] == [True]


@pytest.mark.parametrize(
    ("reported", "observed"), [("reason", {"tests": []}), (None, {"fatal": "reason"}), (None, {"tests": [{}]})]
)
def test_a_different_load_result_is_a_mismatch(reported, observed):
    comparison = Comparison()
    comparison.add("suite", {"fatal": reported, "tests": []}, observed)
    assert len(comparison.mismatches) == 1
