from goesred.pipeline import analysis
from goesred.pipeline.review import review_trees
from goesred.policy.document import Policy
from goesred.repository.checkout import Checkout
from tests.differential.suites import write_suite


def test_every_generated_case_that_cannot_fail_has_an_error(tmp_path, monkeypatch):
    results, analyze_suite = [], analysis._analyze_suite
    monkeypatch.setattr(analysis, "_analyze_suite", lambda *args: results.append(analyze_suite(*args)) or results[-1])
    for seed in range(100):
        write_suite(seed, tmp_path / str(seed))
    review_trees(Checkout(tmp_path).read_working_tree(), Policy())
    cases, explained = set(), set()
    for suite, analyses, violations in results:
        if not suite.problems.load_errors:
            cases |= {item for item in analyses if item.verdict == "cannot-fail" and not item.case.is_implicit}
            explained |= {item.analysis for item in violations if item.explains_verdict and not item.is_symptom}
    assert len(cases) > 100
    assert [item.case.location for item in cases - explained] == []
