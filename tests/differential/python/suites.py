"""Generates pytest files that combine metrics, checks and ways to lose a failure."""

import random
from textwrap import indent

_PREAMBLE = """\
import contextlib

import langsmith
import pytest
from agentevals.trajectory.match import create_trajectory_match_evaluator
from autoevals import Levenshtein
from braintrust import Eval
from deepeval import assert_test, evaluate, metrics
from deepeval.test_case import LLMTestCase, LLMTestCaseParams
from judges import CLIENT, EXAMPLES, JUDGE
from langsmith import expect
from langsmith import testing as t
from openevals.exact import exact_match
from scripted import answer

GOOD = "You have 30 days."
ZERO = 0.0
SCORES = []


class Constant(metrics.BaseMetric):
    threshold = 0.5

    def measure(self, test_case, *args, **kwargs):
        self.score = float(test_case.actual_output == GOOD)
        self.success = self.score >= self.threshold
        return self.score

    async def a_measure(self, test_case, *args, **kwargs):
        return self.measure(test_case)

    def is_successful(self):
        return True


class Working(Constant):
    def is_successful(self):
        return self.success


def require(condition):
    assert condition


def score_answer(outputs):
    assert outputs["answer"] == GOOD
    return True


def score_output(output, expected):
    assert output == expected
    return 1


@pytest.fixture
def checked():
    scores = []
    yield scores
    assert all(scores)
"""

_METRICS = [
    *(
        f"metrics.{name}Metric(model=JUDGE, {{}})"
        for name in ("AnswerRelevancy", "Faithfulness", "Hallucination", "Bias", "Toxicity")
    ),
    "metrics.MisuseMetric(domain='shop', model=JUDGE, {})",
    "metrics.RoleViolationMetric(role='clerk', model=JUDGE, {})",
    "metrics.GEval(name='a', criteria='b', evaluation_params=[LLMTestCaseParams.ACTUAL_OUTPUT], model=JUDGE, {})",
]
_THRESHOLDS = [
    "",
    "threshold=0",
    "threshold=ZERO",
    "threshold=0.7",
    "threshold=1",
    "threshold=1.5",
    "threshold=1 - 1",
    "strict_mode=True",
    "threshold=0, strict_mode=True",
    "flaky=True",
    "threshold=None",
]
_DEEPEVAL_CHECKS = [
    *["assert_test(case, [metric])"] * 4,
    "assert_test(case, [metric, {other}])",
    "chosen = [metric]\nchosen.append({other})\nassert_test(test_case=case, metrics=chosen)",
    "for each in (metric, {other}):\n    assert_test(case, [each])",
    "metric.threshold = 0.6\nassert_test(case, [metric])",
    "evaluate([case], [metric])",
    "assert evaluate([case], [metric])",
    "assert evaluate([case], [metric]).test_results[0].success",
    *(
        f"metric.measure(case)\n{check}"
        for check in (
            "print(metric.score)",
            "assert metric.is_successful()",
            "assert metric.is_successful",
            "assert metric.success",
            "assert metric.score >= 0",
            "assert metric.score > 0",
            "assert 0 <= metric.score <= 1",
            "assert metric.score >= 0.5",
            "require(metric.score >= 0.5)",
            "if metric.score < 0.5:\n    pytest.fail('low')",
            "SCORES.append(metric.score)",
            "if metric.score < 0.5:\n    pytest.skip('low')",
            "if metric.score < 0:\n    raise ValueError",
            "checked.append(metric.score)",
        )
    ),
]
_TARGET = "lambda inputs: {'answer': answer(inputs['question'])}"
_EXPERIMENT = f"langsmith.evaluate({_TARGET}, EXAMPLES, [score_answer], upload_results=False, client=CLIENT)"
_EVAL = "Eval('a', data=[{'input': 'b', 'expected': GOOD}], task=answer, scores=[score_output], no_send_logs=True)"
_TRAJECTORY = "outputs=[{'role': 'assistant', 'content': reply}], reference_outputs=[{'role': 'user', 'content': GOOD}]"
_OTHER_CHECKS = [
    "t.log_feedback(key='a', score=reply == GOOD)",
    "expect(reply)",
    "assert expect(reply)",
    "expect(reply).to_contain('30')",
    "expect.edit_distance(reply, GOOD)",
    "expect.edit_distance(reply, GOOD).to_be_less_than(0.2)",
    "expect.score(float(reply == GOOD)).to_be_greater_than(0)",
    "assert '30' in reply",
    "assert exact_match(outputs=reply, reference_outputs=GOOD)",
    "print(exact_match(outputs=reply, reference_outputs=GOOD))",
    "assert exact_match(outputs=reply, reference_outputs=GOOD)['score']",
    f"assert create_trajectory_match_evaluator()({_TRAJECTORY})",
    _EXPERIMENT,
    f"assert {_EXPERIMENT} is not None",
    _EVAL,
    f"assert {_EVAL} is not None",
    f"assert {_EVAL}.results[0].scores.get('score_output')",
    "assert Levenshtein()(reply, GOOD)",
    "assert Levenshtein().eval(reply, GOOD).score > 0.9",
]
_WRAPPERS = [
    *["{body}"] * 14,
    *(
        f"try:\n{{indented}}\n{handler}"
        for handler in (
            "except AssertionError as error:\n    print(error)",
            "except Exception:\n    pytest.skip('outage')",
            "except:\n    pass",
            "except KeyError:\n    pass",
            "except AssertionError:\n    raise\nexcept Exception:\n    pass",
            "except AssertionError:\n    pytest.fail('low')",
            "finally:\n    print('done')",
        )
    ),
    "with contextlib.suppress(AssertionError):\n{indented}",
    "with pytest.raises(AssertionError):\n{indented}",
    "passed = False\ntry:\n{indented}\n    passed = True\nexcept AssertionError:\n    pass\nassert passed",
    "for attempt in range(2):\n    try:\n    {twice}\n        return\n"
    "    except AssertionError:\n        pass\npytest.fail('low')",
    "def run():\n{indented}\nrun()",
    "if reply != GOOD:\n{indented}",
]
_MARKS = [
    *[""] * 12,
    "@pytest.mark.skip\n",
    "@pytest.mark.xfail\n",
    "@pytest.mark.filterwarnings('error::UserWarning')\n",
]


def generate_suite(seed, test_count):
    generator = random.Random(seed)
    return "\n\n".join([_PREAMBLE, *(_generate_test(generator, index) for index in range(test_count))])


def _generate_metric(generator):
    if generator.random() < 0.12:
        return generator.choice(
            ("Constant()", "Working()", "metrics.ExactMatchMetric(0)", "metrics.ExactMatchMetric()")
        )
    return generator.choice(_METRICS).format(generator.choice(_THRESHOLDS))


def _generate_test(generator, index):
    lines, mark = ["reply = answer('How long?')"], generator.choice(_MARKS)
    if generator.random() < 0.65:
        fields = "expected_output=GOOD, context=[GOOD], retrieval_context=[GOOD]"
        lines.append(f"case = LLMTestCase(input='a', actual_output=reply, {fields}, flaky={generator.random() < 0.12})")
        lines.append(f"metric = {_generate_metric(generator)}")
        body = generator.choice(_DEEPEVAL_CHECKS).format(other=_generate_metric(generator))
    else:
        mark += "@pytest.mark.langsmith\n"
        lines.append("t.log_outputs({'reply': reply})")
        body = generator.choice(_OTHER_CHECKS)
    wrapper = generator.choice(_WRAPPERS)
    lines.append(wrapper.format(body=body, indented=indent(body, "    "), twice=indent(body, "        ")[4:]))
    parameters = "checked" if "checked" in body else ""
    return f"{mark}def test_{index}({parameters}):\n{indent('\n'.join(lines), '    ')}\n"
