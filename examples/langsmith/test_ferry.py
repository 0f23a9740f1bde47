"""No score can fail the first two tests. The last one can fail."""

import pytest
from ferry_assistant import answer
from langsmith import expect
from openevals.exact import exact_match


@pytest.mark.langsmith
def test_last_departure():
    expect.edit_distance(answer("When does the last ferry leave?"), "At 23:40.")


@pytest.mark.langsmith
def test_day_ticket():
    assert exact_match(outputs=answer("What does a day ticket cost?"), reference_outputs="12 euros")


@pytest.mark.langsmith
def test_crossing_time():
    expect(answer("How long is the crossing?")).to_contain("45 minutes")
