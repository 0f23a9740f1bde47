"""Generates scripts, executes them, and checks each result that symbolic execution decides."""

import random

from goesred.frameworks.promptfoo.scripts.types import Script
from goesred.frameworks.promptfoo.semantics.scripts import build_script_condition
from goesred.model.formulas import OUTPUT
from goesred.verdict.solver.evaluation import Evaluator
from tests.analyzer.frameworks.promptfoo.scripts.test_soundness import (
    OUTPUTS,
    PYTHON_GRAMMAR,
    generate_source,
    get_verdict_and_score,
    run_in_python,
)


def test_decided_results_agree_with_python():
    rng, decided_counts = random.Random(1), {True: 0, False: 0}
    sources = (generate_source(PYTHON_GRAMMAR, rng) for _ in range(1000))
    # A string multiplied by a large number would exhaust memory.
    for source in (source for source in sources if not ("1e15" in source and "*" in source)):
        condition = build_script_condition(Script("python", source), OUTPUT, (), None, False)
        for output in OUTPUTS if condition else ():
            result = Evaluator(output).evaluate(condition.formula)
            if result is False or (result and not condition.assumptions):
                decided_counts[result] += 1
                assert result == get_verdict_and_score(run_in_python(source, output))[0], (source, output)
    assert min(decided_counts.values()) > 500
