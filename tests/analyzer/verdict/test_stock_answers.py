import pytest

from goesred.model.stock_answers import STOCK_ANSWERS
from tests.support.edits import create_assertion, create_files, create_test
from tests.support.suites import review_files


@pytest.mark.parametrize(
    ("assertion", "passed_ids", "other_result"),
    [
        (create_assertion("contains", "30 days"), "", "caught"),
        (create_assertion("icontains", "money"), "prompt", "caught"),
        (create_assertion("not-icontains", "sorry"), "no-idea filler prompt empty", "caught"),
        (create_assertion("python", "len(output) > 36"), "refusal filler", "caught"),
        (create_assertion("javascript", "JSON.parse(output).ok"), "", "caught"),
        (create_assertion("javascript", "isPolite(output)"), "", "needs-grader"),
        (create_assertion("llm-rubric", "Is kind", threshold=0.5), "", "needs-grader"),
    ],
)
def test_each_stock_answer_is_graded(assertion, passed_ids, other_result):
    (test,) = review_files(create_files(create_test(assertion)), stock_answers=list(STOCK_ANSWERS)).suites[0].tests
    assert test.stock_answers == dict.fromkeys(STOCK_ANSWERS, other_result) | dict.fromkeys(
        passed_ids.split(), "passes"
    )


def test_passes_are_counted_on_both_sides():
    base, head = (create_files(create_test(create_assertion(name, "sure"))) for name in ("contains", "not-contains"))
    (suite,) = review_files(head, base, stock_answers=["no-idea"]).suites
    assert (suite.stock_passes_before, suite.stock_passes) == ({}, {"no-idea": 1})


def test_stock_answers_are_graded_only_on_request():
    assert (
        review_files(create_files(create_test(create_assertion("contains", "a")))).suites[0].tests[0].stock_answers
        == {}
    )
