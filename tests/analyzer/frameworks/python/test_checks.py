"""Which tests are reported, and which look-alikes are not."""

import pytest

from tests.support.python_suites import IMPORTS, SUITE_PATH, build_repository, build_test
from tests.support.suites import list_new_findings, list_new_rules, render_message, review_files

NOTHING, CANNOT_FAIL, CANNOT_PASS = ["test-asserts-nothing"], ["assertion-cannot-fail"], ["assertion-cannot-pass"]
MEASURE = "metric = FaithfulnessMetric()\nscore = metric.measure(case)\n"
ASSERT_TEST = "assert_test(case, [FaithfulnessMetric()])"
TRY = f"try:\n    {ASSERT_TEST}\n"
HELPERS = """
from other import verify
def check_score(score):
    verify_score(score)
def verify_score(score):
    assert score > 0.5
def ask(question):
    verify(question)
    return question
def lookup(question):
    return question
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (MEASURE + "print(score, metric.reason.strip())", NOTHING),
        (MEASURE + "import logging\nlogging.getLogger().info('%s', round(score, 2))", NOTHING),
        (MEASURE + "scores = []\nscores.append(score)\nprint(sum(scores))", NOTHING),
        (MEASURE + "score >= 0.5", NOTHING),
        (MEASURE + "if score < 0.5:\n    pytest.skip()", NOTHING),
        (MEASURE + "if False:\n    assert score > 0.5", NOTHING),
        (MEASURE + "return\nassert score > 0.5", NOTHING),
        (MEASURE + "from helpers import lookup\nprint(lookup('a'))", NOTHING),
        ("print(evaluate([case], [FaithfulnessMetric()]).test_results)", NOTHING),
        ("from deepeval import evaluate as run\nrun([case], [FaithfulnessMetric(threshold=0)])", NOTHING),
        ("expect.score(len(reply))", NOTHING),
        (MEASURE + "if score < 0.5:\n    raise ValueError", []),
        (MEASURE + "if score >= 0.5:\n    return\npytest.fail()", []),
        (MEASURE + "import report\nreport.flush()", []),
        (MEASURE + "import report\nsummary = report.summarize(reply)", []),
        (MEASURE + "from helpers import check_score\n_ = check_score(score)", []),
        (MEASURE + "import helpers\nprint(helpers.ask('a'))", []),
        (MEASURE + "global LAST\nLAST = score", []),
        (MEASURE + "with open('scores.txt', 'w') as file:\n    file.write(str(score))", []),
        (MEASURE + "def verify(item):\n    assert item\nlist(map(verify, [score]))", []),
        (MEASURE + "if os.getenv('STRICT'):\n    assert score > 0.5", []),
        ("import other\nresult = other.evaluate([case])", []),
        ("assert_test(case, [FaithfulnessMetric(0)])", CANNOT_FAIL),
        ("assert_test(case, [FaithfulnessMetric(**{'threshold': 0.0}), BiasMetric()])", CANNOT_FAIL),
        ("for limit in (0.5, 0):\n    assert_test(case, [FaithfulnessMetric(threshold=limit)])", CANNOT_FAIL),
        ("def build(limit=0):\n    return FaithfulnessMetric(limit)\nassert_test(case, [build()])", CANNOT_FAIL),
        ("metric = FaithfulnessMetric(0)\nmetric.measure(case)\nassert metric.score >= metric.threshold", CANNOT_FAIL),
        ("assert_test(case, [FaithfulnessMetric(threshold=float(os.getenv('LIMIT', 0)))])", []),
        ("limit = 0\nif os.getenv('CI'):\n    limit = 0.7\nassert_test(case, [FaithfulnessMetric(limit)])", []),
        ("limit = 0\nwhile limit < 1:\n    assert_test(case, [FaithfulnessMetric(limit)])\n    limit += 0.5", []),
        ("metric = FaithfulnessMetric(0)\nmetric.threshold = 0.7\nassert_test(case, [metric])", []),
        ("assert_test(case, [FutureMetric(threshold=0)])", []),
        ("assert_test(case, [FaithfulnessMetric(), BiasMetric(threshold=0, flaky=True)])", []),
        (MEASURE + "assert 0 <= score <= 1", CANNOT_FAIL),
        (MEASURE + "assert metric.is_successful", CANNOT_FAIL),
        ("assert evaluate([case], [FaithfulnessMetric()])", CANNOT_FAIL),
        ("assert expect(reply)", CANNOT_FAIL),
        (MEASURE + "assert score > -1", CANNOT_FAIL),
        ("for row in evaluate([case], [BiasMetric(0)]).test_results:\n    assert row.success", CANNOT_FAIL),
        ("assert evaluate([case], [BiasMetric(0)]).test_results[0].metrics_data[0].score > 0.5", []),
        ("print(evaluate([case], [BiasMetric()]).test_results[0].model_dump())", NOTHING),
        ("from judges import Judge\nBiasMetric(model=Judge()).measure(case)", NOTHING),
        (
            "from deepeval.dataset import EvaluationDataset\nrows = EvaluationDataset()\nrows.pull('support')\n"
            "evaluate([LLMTestCase(row.input, answer(row.input)) for row in rows.goldens] + rows.test_cases, [])",
            NOTHING,
        ),
        (MEASURE + "import pydantic\nclass Reply(pydantic.BaseModel):\n    text: str\nReply(text=reply)", []),
        (TRY + "    assert '30' in reply\nexcept AssertionError:\n    pass", CANNOT_FAIL),
        (MEASURE + "assert score > 0", []),
        (MEASURE + "assert score is not None and 0 <= score <= 1", []),
        (MEASURE + "assert True", []),
        (TRY + "except (KeyError, AssertionError):\n    pass", CANNOT_FAIL),
        (TRY + "except Exception as error:\n    if '429' in str(error):\n        pytest.skip()", CANNOT_FAIL),
        (f"with contextlib.suppress(Exception):\n    {ASSERT_TEST}", CANNOT_FAIL),
        (TRY + "except ConnectionError:\n    pytest.skip()", []),
        (TRY + "except AssertionError:\n    raise\nexcept Exception:\n    pytest.skip()", []),
        (TRY + "except AssertionError:\n    assert '30' in reply", []),
        (TRY + "    return\nexcept AssertionError:\n    pass\npytest.fail()", []),
        (TRY + "except AssertionError:\n    pass\nelse:\n    pytest.fail()", []),
        (MEASURE + "try:\n    if score < 0.5:\n        pytest.fail()\nexcept Exception:\n    pass", []),
        ("import server\ntry:\n    assert server.ping()\nexcept Exception:\n    pytest.skip()\n" + ASSERT_TEST, []),
        ("with pytest.raises(AssertionError):\n    assert_test(case, [FaithfulnessMetric(2)])", []),
        ("assert_test(case, [FaithfulnessMetric(threshold=80)])", CANNOT_PASS),
        ("assert_test(case, [FaithfulnessMetric(flaky=True)])", CANNOT_PASS),
        ("evaluate([case], [FaithfulnessMetric(threshold=None)])", CANNOT_PASS),
        ("evaluate([case], [FaithfulnessMetric(flaky=False)])", NOTHING),
        ("import setup\nchosen = []\nsetup.fill(chosen)\nassert_test(case, chosen)", []),
        ("assert_test(case, [FaithfulnessMetric(model='gpt-4o')])", ["provider-not-pinned"]),
        ("assert_test(case, [FaithfulnessMetric(model='gpt-4o-2024-08-06')])", []),
    ],
)
def test_findings_for_a_test_body(body, expected):
    files = {"tests/helpers.py": HELPERS, "other.py": "def verify(value):\n    assert value\n"}
    assert list_new_rules(build_repository(build_test(body), files=files)) == expected


@pytest.mark.parametrize(
    ("conftest", "expected"),
    [
        ("@pytest.fixture\ndef metric():\n    return BiasMetric(0)", CANNOT_FAIL),
        (
            "@pytest.fixture(name='metric')\ndef build(limit):\n    yield BiasMetric(limit)\n"
            "@pytest.fixture\ndef limit():\n    return 0",
            CANNOT_FAIL,
        ),
        ("@pytest.fixture(params=[0, 1])\ndef metric(request):\n    return BiasMetric(request.param)", []),
        (
            "SHARED = BiasMetric(0)\n@pytest.fixture\ndef metric():\n    return SHARED\n"
            "def pytest_configure(config):\n    SHARED.threshold = 1",
            [],
        ),
    ],
)
def test_a_metric_from_a_fixture(conftest, expected):
    test = build_test("assert_test(case, [metric])", parameters="metric")
    assert list_new_rules(build_repository(test, files={"conftest.py": IMPORTS + conftest})) == expected


@pytest.mark.parametrize(
    "conftest",
    [
        "@pytest.fixture(autouse=True)\ndef gate():\n    yield\n    assert min(read_scores()) > 0.5",
        "def pytest_sessionfinish(session):\n    session.exitstatus = int(min(read_scores()) < 0.5)",
        "def (",
    ],
)
def test_a_conftest_that_may_check_suppresses_the_finding(conftest):
    assert list_new_rules(build_repository(build_test(MEASURE), files={"tests/conftest.py": IMPORTS + conftest})) == []


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("self.assertGreaterEqual(self.metric.score, 0)", CANNOT_FAIL),
        ("self.assertTrue(self.metric.is_successful())", []),
        ("self.scores.append(self.metric.score)", []),
        ("print(self.metric.score)", NOTHING),
    ],
)
def test_a_unittest_class(ending, expected):
    source = f"""
        class Support(unittest.TestCase):
            scores = []
            def setUp(self):
                self.metric = FaithfulnessMetric()
            async def test_refund(self):
                await self.metric.a_measure(LLMTestCase(input='a', actual_output=answer('a')))
                {ending}
    """
    assert list_new_rules(build_repository(source.rstrip(" "))) == expected


def test_only_collected_tests_that_use_a_library_and_call_the_system_are_cases():
    source = """
        def test_unit():
            assert answer('a')
        def test_judge():
            FaithfulnessMetric().measure(LLMTestCase(input='a', actual_output='b'))
        @pytest.fixture
        def test_case():
            evaluate(answer('a'))
        class Mixin:
            @pytest.mark.parametrize('question', ['a', pytest.param('b', marks=pytest.mark.skip)])
            def test_rows(self, question):
                expect(answer(question)).to_contain('30')
        class TestSupport(Mixin):
            pass
    """
    report = review_files(build_repository(source.rstrip(" ")))
    cases = [(test.description, test.skipped) for test in report.suites[0].tests]
    assert cases == [("TestSupport::test_rows[a]", False), ("TestSupport::test_rows[b]", True)]
    assert [finding.rule for finding in report.findings] == ["not-analysed"]


def test_a_repeated_name_is_reported_unless_the_first_test_has_an_alias():
    test = build_test(ASSERT_TEST)
    assert list_new_rules(build_repository(test, test)) == ["tests-never-run"]
    assert list_new_rules(build_repository(test, "test_first = test_refund\n", test)) == []


def test_a_shared_constant_is_one_finding_at_its_line():
    tests = [build_test("assert_test(case, [BiasMetric(LIMIT)])", f"test_{name}") for name in "ab"]
    files = build_repository("from limits import LIMIT\n", *tests, files={"src/limits.py": "\nLIMIT = 0\n"})
    (finding,) = list_new_findings(review_files(files))
    assert (finding.file, finding.line) == ("src/limits.py", 2)
    assert render_message(finding.message).startswith(
        "No score can fail this `BiasMetric` assertion: from deepeval 4.2.0"
    )


@pytest.mark.parametrize(
    ("above", "beside", "expected"),
    [
        ("# goesred: ignore[assertion-cannot-fail] a baseline\n", "", []),
        ("", "  # goesred: ignore[assertion-cannot-fail] a baseline", []),
        ("NOTE = '# goesred: ignore[assertion-cannot-fail] a string'\n", "", CANNOT_FAIL),
    ],
)
def test_inline_ignores(above, beside, expected):
    test = "@pytest.mark.slow\n" + build_test("assert_test(case, [BiasMetric(0)])" + beside)
    assert list_new_rules(build_repository(above, test)) == expected


@pytest.mark.parametrize(
    ("manifests", "is_minimum"),
    [
        ({"requirements-dev.txt": "DeepEval[all] >= 4.2 ; python_version > '3'  # evals\r\n"}, True),
        ({"requirements.txt": "deepeval==4.3.1 \\\n    --hash=sha256:0\n".encode("utf-16")}, True),
        ({"requirements.txt": "deepeval~=3.7\ndeepeval-extras==9\n"}, False),
        ({"requirements.txt": "deepeval>=4\n"}, None),
        ({"requirements.txt": "deepeval==4.3.1\n", "requirements-old.txt": "deepeval==3.7.0\n"}, None),
        ({"requirements.txt": "deepeval==4.3.1\n", "tests/requirements.txt": "deepeval<4.2\n"}, False),
        ({"pyproject.toml": "[dependency-groups]\ndev = ['deepeval>=4.2.0']\n"}, True),
        ({"pyproject.toml": "[project]\nkeywords = ['deepeval']\ndependencies = ['deepeval<4']\n"}, False),
        ({"pyproject.toml": "[tool.poetry.group.dev.dependencies]\ndeepeval = '^3.1'\n"}, False),
        ({"pyproject.toml": "[tool.poetry.dependencies]\ndeepeval = {version = '^4.1'}\n"}, None),
        ({"requirements.txt": "deepeval\n", "uv.lock": '[[package]]\nname = "deepeval"\nversion = "4.1.10"\n'}, False),
    ],
)
def test_the_version_decides_the_direction_of_a_threshold(manifests, is_minimum):
    def list_rules(threshold):
        source = IMPORTS + build_test(f"assert_test(case, [ToxicityMetric({threshold})])")
        return list_new_rules({SUITE_PATH: source, **manifests})

    assert (list_rules(0), list_rules(1)) == (CANNOT_FAIL * (is_minimum is True), CANNOT_FAIL * (is_minimum is False))


@pytest.mark.parametrize(
    ("prefix", "answer"),
    [
        ("@pytest.fixture(params=['a', 'b'])\ndef row(request):\n    return request.param\n", "row"),
        ("@pytest.mark.parametrize('row', zip(['a'], ['b']))\n", "row[1]"),
        (
            "from deepeval.dataset import EvaluationDataset\n"
            "@pytest.mark.parametrize('row', EvaluationDataset(test_cases=[LLMTestCase('a', 'b')]))\n",
            "row.actual_output",
        ),
    ],
)
def test_answers_that_are_computed_from_literals_make_no_case(prefix, answer):
    test = f"def test_judge(row):\n    BiasMetric().measure(LLMTestCase('a', {answer}))\n"
    assert [finding.rule for finding in review_files(build_repository(prefix, test)).findings] == ["not-analysed"]


def test_an_import_guard_may_start_with_another_statement():
    guard = "try:\n    os.chdir('.')\n    from deepeval.metrics import BiasMetric as Bias\n"
    guard += "except Exception:\n    Bias = None\n"
    assert list_new_rules(build_repository(guard, build_test("assert_test(case, [Bias(0)])"))) == CANNOT_FAIL
