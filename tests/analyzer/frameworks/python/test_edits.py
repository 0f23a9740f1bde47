"""How edits to Python suites are classified."""

import pytest

from tests.support.python_suites import SUITE_PATH, build_repository, build_test
from tests.support.suites import list_new_findings, review_files

MEASURE = "metric = FaithfulnessMetric(0.7)\nscore = metric.measure(case)\n"
ONE = "assert_test(case, [FaithfulnessMetric(0.7)])\n"
OTHER = "assert_test(case, [BiasMetric(0.7)])\n"
BOTH = "assert_test(case, [FaithfulnessMetric(0.7), BiasMetric(0.7)])\n"
SECOND_CASE = "case = LLMTestCase(input='b', actual_output=answer('b'))\n"
LOOP = "for word in {}:\n    assert word in reply"
HELPERS = {"tests/helpers.py": "def verify(reply):\n    assert '30' in reply\n"}
EVALUATE = "rows = evaluate([case], [FaithfulnessMetric(0.7), BiasMetric(0.7)]).test_results\n"
ALL_PASS = EVALUATE + "assert all(row.success for row in rows)"
PASS_RATE = EVALUATE + "assert sum(row.success for row in rows) / len(rows) >= 0.9"
WEAKENED = ["suite-weakened"]


def compare(base, head):
    """Return the kinds of edit other than additions, and the new findings."""
    report = review_files(head, base)
    return sorted({edit.kind for edit in report.changes} - {"added"}), [
        finding.rule for finding in list_new_findings(report)
    ]


@pytest.mark.parametrize(
    ("base", "head", "kind"),
    [
        (ONE, MEASURE + "assert score >= 0.7", None),
        (ONE, MEASURE + "assert metric.is_successful(), metric.reason", None),
        (ONE, MEASURE + "if score < metric.threshold:\n    pytest.fail()", None),
        (ONE, "def verify(item):\n    assert_test(item, [FaithfulnessMetric(threshold=0.70)])\nverify(case)", None),
        (BOTH, OTHER + ONE, None),
        (ONE + "assert 'a' in reply and 'b' in reply", ONE + "assert 'b' in reply\nassert 'a' in reply", None),
        (ONE + "assert os.getenv('KEY')", ONE, None),
        (ONE + "import time, setup\nsetup.run()", ONE, None),
        (ONE, "if not os.getenv('KEY'):\n    pytest.skip()\n" + ONE, None),
        (BOTH, ALL_PASS, None),
        (ALL_PASS, EVALUATE + "assert not [item for item in rows[0].metrics_data if not item.success]", None),
        (ALL_PASS, ALL_PASS.replace("BiasMetric(0.7", "BiasMetric(0.2"), "loosened"),
        (ALL_PASS, ALL_PASS.replace(", BiasMetric(0.7)", ""), "removed"),
        (PASS_RATE, PASS_RATE.replace("BiasMetric(0.7", "BiasMetric(0.2"), "loosened"),
        (PASS_RATE, PASS_RATE.replace("BiasMetric(0.7", "BiasMetric(0.8"), "tightened"),
        (ALL_PASS.replace("[case]", "[case, LLMTestCase('b', answer('b'))]"), PASS_RATE, "rewritten"),
        (MEASURE + "assert score * 5 > 4", MEASURE.replace("0.7", "0.2") + "assert score * 5 > 1", "loosened"),
        (ONE + "assert reply['rank'] > 4", ONE + "assert reply.get('rank') > 2", "loosened"),
        (ONE + "import helpers\nhelpers.verify(reply)", ONE, "removed"),
        (ONE + "import helpers\nhelpers.verify(reply)", ONE + "assert '30' in reply", "rewritten"),
        (ONE, OTHER, "rewritten"),
        (ONE + LOOP.format("['a', 'b', 'c']"), ONE + LOOP.format("load_words()"), "rewritten"),
        (ONE, ONE.replace("0.7", "float(os.environ['LIMIT'])"), "rewritten"),
        (ONE, ONE.replace("0.7", "0.3, model=judge"), "rewritten"),
        (BOTH, "import helpers\nassert_test(case, helpers.METRICS)", "rewritten"),
        (ONE + "assert '30' in reply\nassert reply", ONE + "import helpers\nhelpers.verify(reply)", "rewritten"),
        (ONE, MEASURE + "assert score > 0.7", "tightened"),
        (ONE, MEASURE + "assert 0.6 <= score", "loosened"),
        (ONE.replace("0.7", "0.7, strict_mode=True"), ONE, "loosened"),
        (ONE + SECOND_CASE + ONE, ONE + SECOND_CASE + ONE.replace("0.7", "0.2"), "loosened"),
        (ONE + "assert len(reply) < 200", ONE + "assert len(reply) < 900", "loosened"),
        ("expect.score(len(reply)).to_be_between(2, 9)", "expect.score(len(reply)).to_be_between(1, 9)", "loosened"),
        (
            MEASURE + "assert not [1 for _ in load() if score < 0.7]",
            MEASURE + "assert not [1 for _ in load() if score < 0.2]",
            "loosened",
        ),
        (BOTH, BOTH.replace("BiasMetric(0.7", "BiasMetric(0.7, flaky=True"), "removed"),
        (ONE + "assert '30' in reply", ONE + "assert True", "removed"),
        (ONE + "assert '30' in reply", MEASURE + "assert '30' in reply", "removed"),
        (ONE, "pytest.skip()\n" + ONE, "removed"),
        (ONE, "case.actual_output = 'You have 30 days.'\n" + ONE, "bypassed"),
    ],
)
def test_an_edit_to_a_body(base, head, kind):
    kinds, findings = compare(*(build_repository(build_test(body), files=HELPERS) for body in (base, head)))
    assert kinds == [kind] * bool(kind)
    assert findings == WEAKENED * (kind in ("loosened", "removed", "bypassed"))


@pytest.mark.parametrize(
    "head",
    [
        ONE + OTHER.replace("0.7", "0"),
        f"{ONE}try:\n    {OTHER}except AssertionError:\n    pass",
        f"try:\n    {BOTH}except AssertionError:\n    pass",
    ],
)
def test_an_assertion_that_stops_working_is_reported_once(head):
    _, findings = compare(build_repository(build_test(BOTH)), build_repository(build_test(head)))
    assert findings == ["assertion-cannot-fail"]


@pytest.mark.parametrize(
    ("prefix", "name", "expected"),
    [
        ("@pytest.mark.xfail\n", "test_refund", WEAKENED),
        ("@unittest.skip('later')\n", "test_refund", WEAKENED),
        ("@pytest.mark.skipif(True, reason='later')\n", "test_refund", WEAKENED),
        ("pytestmark = [pytest.mark.skip]\n", "test_refund", WEAKENED),
        ("pytest.skip(allow_module_level=True)\n", "test_refund", WEAKENED),
        ("", "check_refund", WEAKENED),
        ("@pytest.mark.xfail(raises=TimeoutError)\n", "test_refund", []),
        ("OFFLINE = True\n@pytest.mark.skipif(OFFLINE, reason='no key')\n", "test_refund", []),
        ("@pytest.mark.flaky(reruns=2)\n", "test_returns", []),
    ],
)
def test_a_test_that_stops_running(prefix, name, expected):
    assert compare(build_repository(build_test(ONE)), build_repository(prefix, build_test(ONE, name)))[1] == expected


def test_splitting_or_merging_tests_loses_nothing():
    merged = build_repository(build_test(BOTH))
    split = build_repository(build_test(ONE, "test_faithful"), build_test(OTHER, "test_unbiased"))
    assert compare(merged, split)[1] == compare(split, merged)[1] == []


def test_tests_can_become_rows_and_rows_can_move_to_a_data_file():
    separate = build_repository(*(build_test(ONE, f"test_{name}", question=repr(name)) for name in "abc"))
    literal, computed = (
        build_repository(
            f"@pytest.mark.parametrize('question', {rows})\n", build_test(ONE, "test_all", "question", "question")
        )
        for rows in ("['a', 'b', 'c']", "load_questions()")
    )
    assert compare(separate, literal) == ([], [])
    assert compare(literal, computed)[1] == []


def test_a_test_can_move_its_whole_body_to_another_file():
    base = build_repository(build_test(BOTH))
    helper = build_repository(build_test(BOTH, "run_eval"))[SUITE_PATH]
    head = base | {
        SUITE_PATH: "from support import run_eval\ndef test_refund():\n    run_eval()\n",
        "tests/support.py": helper,
    }
    assert compare(base, head)[1] == []


def test_an_old_finding_stays_old_when_its_test_is_edited_and_moved():
    base = build_repository(build_test(MEASURE))
    head = build_repository("\n" * 9, build_test(MEASURE + "print(score)", "test_returns"))
    head["evals/test_returns.py"] = head.pop(SUITE_PATH)
    assert [finding.status for finding in review_files(head, base).findings] == ["existing"]


def test_a_metric_factory_in_another_module_is_read():
    def build_revision(threshold):
        factory = f"from deepeval import metrics\ndef build():\n    return [metrics.BiasMetric({threshold})]\n"
        test = build_test("assert_test(case, build())")
        return build_repository("from factories import build\n", test, files={"factories.py": factory})

    assert compare(build_repository(build_test(OTHER)), build_revision(0.7)) == ([], [])
    assert compare(build_revision(0.7), build_revision(0.2)) == (["loosened"], WEAKENED)


@pytest.mark.parametrize(
    "ending",
    [
        "for item in rows[0].metrics_data or []:\n    assert item.success",
        "for _, row in zip([case], rows):\n    assert row.success",
        "assert all(getattr(row, 'success', False) for row in rows)",
        "assert all(row.model_dump()['success'] for row in rows)",
    ],
)
def test_each_way_to_read_the_verdicts_of_evaluate_tracks_the_thresholds(ending):
    original, refactored, loosened = (
        build_repository(build_test(body))
        for body in (ALL_PASS, EVALUATE + ending, EVALUATE.replace("0.7", "0.2") + ending)
    )
    assert compare(original, refactored)[1] == []
    assert compare(refactored, loosened)[0] == ["loosened"]
