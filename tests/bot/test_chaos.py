"""A short chaos run."""

import pytest

from benchmarks.chaos import run_chaos


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_every_head_gets_the_right_check_and_nothing_is_duplicated_or_lost(request, database):
    url = request.getfixturevalue("postgres").url if database == "postgres" else None
    statistics, errors = run_chaos(url, pull_count=30, installation_count=3, seed=1, fault_interval=4)
    assert errors == []
    assert statistics["pull requests"] == 30
    assert statistics["conversation comments"] >= 1 and statistics["acceptance records"] >= 1
    assert statistics["API requests made to fail"] > 20
    for fault in ("processes killed", "late commits", "rate limits on comments", "periods of failing database writes"):
        assert statistics[fault] >= 1
