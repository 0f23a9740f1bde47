"""What exceeds a limit, times out or crashes is never called clean, and hides nothing else."""

import tracemalloc

import pytest

from goesred import limits
from goesred.frameworks.promptfoo.framework import PromptfooFramework
from goesred.pipeline.review import review_trees
from goesred.policy.document import Policy
from goesred.report.outcome import ReviewOutcome
from tests.support.cases import PIER, build_case, build_repository
from tests.support.suites import CONFIG, Repository, render_message, review_files

WORKING = build_repository(build_case("pier", PIER))
DEFAULT_TEST = {"defaultTest": {"assert": [PIER]}}
OVERSIZED_CSV = b"question\n" + b"a" * (33 << 20)


class FailingFramework(PromptfooFramework):
    """Raises `error` on every suite that has a case named `poison`."""

    def __init__(self, error):
        self.error = error

    def analyze_cases(self, suite):
        if any(case.title == "poison" for case in suite.cases):
            raise self.error
        return PromptfooFramework.analyze_cases(suite)


def review_outcome(head, base, error=None):
    repository = Repository()
    frameworks = [FailingFramework(error)]
    report = review_trees(
        repository.build_tree(head), Policy(), base=repository.build_tree(base), frameworks=frameworks
    )
    return ReviewOutcome(report, Policy())


def test_a_base_that_exceeds_a_size_limit_is_neutral_and_named():
    base = {**build_repository("a.csv", **DEFAULT_TEST), "a.csv": "question\n" + "a\n" * (limits.MAX_CASES + 1)}
    outcome = review_outcome({**build_repository("a.csv"), "a.csv": "question\na\na\n"}, base)
    assert outcome.conclusion == "neutral"
    assert [(finding.rule, finding.status) for finding in outcome.report.findings] == [
        ("test-asserts-nothing", "unknown")
    ]
    assert "100,000 cases" in render_message(outcome.report.suites[0].base_refused)


def test_shrinking_an_oversized_suite_is_not_blocked():
    files = build_repository("a.csv", **DEFAULT_TEST)
    assert (
        review_outcome({**files, "a.csv": "question\na\n"}, {**files, "a.csv": OVERSIZED_CSV}).conclusion == "success"
    )


def test_a_base_that_times_out_leaves_the_review_unfinished():
    base = build_repository(build_case("poison"), build_case("fare"), **DEFAULT_TEST)
    outcome = review_outcome(
        build_repository(build_case("fare")), base, limits.LimitExceededError(limits.TIMEOUT_REASON)
    )
    assert (outcome.conclusion, outcome.exit_code) == ("failure", 2)


def test_a_comparison_that_times_out_keeps_the_gate(monkeypatch):
    def raise_timeout(*_):
        raise limits.LimitExceededError(limits.TIMEOUT_REASON)

    monkeypatch.setattr("goesred.pipeline.review.compare_revisions", raise_timeout)
    workflow = "on: pull_request\njobs: {evals: {runs-on: ubuntu-latest, steps: [{run: npx promptfoo eval}]}}"
    files = {".github/workflows/evals.yml": workflow}
    outcome = review_outcome(files | build_repository(build_case("fare", PIER)), files | WORKING)
    assert [suite.gate.state for suite in outcome.refused] == ["gated"]


def test_a_file_after_an_oversized_one_still_touches_the_suite():
    files = {**build_repository("big.csv", "t.yaml"), "big.csv": OVERSIZED_CSV}
    outcome = review_outcome({**files, "t.yaml": "- vars: {a: b}"}, {**files, "t.yaml": "- assert: [{type: is-json}]"})
    assert (outcome.exit_code, [suite.config for suite in outcome.refused]) == (2, [CONFIG])


def test_an_exception_in_one_suite_hides_no_other():
    poisoned = build_repository(build_case("poison", PIER), path="other.yaml")
    outcome = review_outcome({**poisoned, **build_repository(build_case("idle"))}, {}, KeyError("secret"))
    assert [finding.rule for finding in outcome.failing] == ["test-asserts-nothing"]
    assert render_message(outcome.refused[0].refused) == "goesred has an internal error on this input (KeyError)"


def test_an_exception_blocks_no_change_that_avoids_or_repairs_the_suite():
    poisoned = build_repository(build_case("poison", PIER), path="other.yaml")
    repaired = build_repository(build_case("cured", PIER), path="other.yaml")
    for head in (poisoned | WORKING, repaired):
        assert review_outcome(head, poisoned, KeyError()).conclusion == "success"


def test_a_new_config_is_analysed_at_any_size_under_any_name():
    large = build_repository(build_case("idle"))[CONFIG] + "#" * 1_200_000
    assert [finding.rule for finding in review_files({"help.yaml": large}, {}).findings] == ["test-asserts-nothing"]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("help.yaml", WORKING[CONFIG] + "metadata: " + "[" * 101 + "]" * 101),
        ("help.json", '{"prompts": ["a"], "providers": ["echo"], "tests": ' + "[" * 101 + "]" * 101 + "}"),
    ],
)
def test_a_new_config_that_nests_too_deep_is_refused_by_name(path, content):
    (suite,) = review_files({path: content}, {}).suites
    assert suite.config == path and "100 levels" in render_message(suite.refused)


def test_a_changed_file_too_large_to_classify_is_named():
    assert review_files({"data.json": b" " * (33 << 20)}, {}).unclassified == ["data.json"]


@pytest.mark.parametrize(
    "template",
    [
        "config:\n  prompts: [a]\n  providers: [b]\nrows:\n{}",
        "{{config: {{prompts: [a], providers: [b]}}, rows: '{}'}}",
    ],
)
def test_result_files_that_are_no_configs_do_not_accumulate_in_memory(template):
    def measure_peak(file_count):
        rows = "".join(f"- {{score: {number}}}\n" for number in range(2_000))
        files = {f"results/{number}.yaml": template.format(rows) + f"#{number}" for number in range(file_count)}
        repository = Repository()
        head, base = repository.build_tree({**files, "README": "b"}), repository.build_tree({**files, "README": "a"})
        tracemalloc.start()
        try:
            assert review_trees(head, Policy(), base=base).suites == []
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak(20) < 2 * measure_peak(2) + 100_000


def test_an_old_generator_is_named_but_only_a_changed_one_is_neutral():
    def build_files(generator, *tests):
        return {**build_repository("file://make.js", *tests), "make.js": generator}

    base = build_files("old")
    beside = review_outcome(build_files("old", build_case("pier", PIER)), base)
    assert (beside.conclusion, len(beside.report.suites[0].unread)) == ("success", 1)
    assert review_outcome(build_files("new"), base).conclusion == "neutral"
    assert review_outcome(base, {}).conclusion == "neutral"
