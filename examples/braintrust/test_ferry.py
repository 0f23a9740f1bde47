"""No score can fail the first test. The second one can fail."""

from autoevals import Levenshtein
from braintrust import Eval
from ferry_assistant import answer


def test_last_departure():
    data = [{"input": "When does the last ferry leave?", "expected": "At 23:40."}]
    Eval("ferry", data=data, task=answer, scores=[Levenshtein])


def test_day_ticket():
    data = [{"input": "What does a day ticket cost?", "expected": "12 euros"}]
    result = Eval("ferry", data=data, task=answer, scores=[Levenshtein])
    assert result.summary.scores["Levenshtein"].score >= 0.8
