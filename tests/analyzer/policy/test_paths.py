import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from goesred.policy import paths
from goesred.policy.paths import PathIndex, is_valid_pattern


@pytest.mark.parametrize(
    ("pattern", "path", "is_match"),
    [
        ("examples", "examples/a/b.yaml", True),
        ("./examples/", "examples/b.yaml", True),
        ("examples", "examples2/b.yaml", False),
        ("examples", "a/examples/b.yaml", False),
        ("*.yaml", "a/b.yaml", False),
        ("**", "a/b.yaml", True),
        ("**/b.yaml", "b.yaml", True),
        ("**/*.{yaml,yml}", ".github/b.yml", True),
        ("packages/*/fixtures", "packages/a/fixtures/b.yaml", True),
        ("app/[id]/b.yaml", "app/[id]/b.yaml", True),
        ("app/[id]/b.yaml", "app/d/b.yaml", True),
    ],
)
def test_a_pattern_matches_a_file_or_a_directory_above_it(pattern, path, is_match):
    assert PathIndex([(pattern, 1)]).find_values(path) == [1] * is_match


def test_values_are_in_insertion_order():
    index = PathIndex([("evals/*.csv", 1), ("other", 2), ("**", 3), ("evals", 4)])
    assert index.find_values("evals/a.csv") == [1, 3, 4]


PATTERN_PARTS = ["a", "b", "/", "/", "*", "**", "?", "[ab]", "[!a]", "{a,b/a}", "{,b}", "\\a", "\\/", ".", "[", "]"]


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@example(["**\\//a"], ["a"])
@given(
    st.lists(st.lists(st.sampled_from(PATTERN_PARTS), min_size=1, max_size=6).map("".join), max_size=6),
    st.lists(st.from_regex(r"[ab]{1,2}(/[ab\[]{1,2}){0,2}", fullmatch=True), min_size=5),
)
def test_the_index_agrees_with_matching_every_pattern(patterns, file_paths):
    patterns = list(filter(is_valid_pattern, patterns))
    index = PathIndex((pattern, pattern) for pattern in patterns)
    for path in file_paths:
        expected = [pattern for pattern in patterns if paths._matches_pattern(paths._normalize_pattern(pattern), path)]
        assert index.find_values(path) == expected


@pytest.mark.parametrize("template", ["evals/s{}/a.csv", "**/s{}/*.csv", "evals/{{s,t}}{}/**", "*/s{}?a.csv"])
def test_a_lookup_tries_few_of_many_patterns(template, monkeypatch):
    attempts = []
    monkeypatch.setattr(paths, "_matches_pattern", lambda pattern, path: attempts.append(pattern))
    PathIndex((template.format(number), number) for number in range(2000)).find_values("evals/s1234/a.csv")
    assert template.format(1234) in attempts and len(attempts) <= 4
