"""What one case requires of an answer, and how it grades a concrete one."""

from collections.abc import Iterable, Iterator

from goesred.model.analysis import AssertionAnalysis, CaseAnalysis
from goesred.model.assertion import Assertion
from goesred.model.formulas import Formula
from goesred.model.semantics import Condition
from goesred.model.stock_answers import STOCK_ANSWERS, StockAnswerResult
from goesred.verdict.groups import build_group_formula
from goesred.verdict.solver.evaluation import Evaluator


class CaseRequirements:
    """Builds each condition on first use: most comparisons and stock answers need few of them."""

    __slots__ = ("_conditions", "_formula", "_grades", "_leaves", "analysis", "has_threshold", "semantics", "variables")

    def __init__(self, analysis: CaseAnalysis) -> None:
        self.analysis = analysis
        self.semantics = analysis.create_semantics()
        self.variables = analysis.case.variables
        # Whether a weighted mean decides the case or one of its groups.
        self.has_threshold = analysis.threshold is not None
        for assertion in analysis.case.assertions:
            if assertion.members is not None and assertion.threshold is not None:
                self.has_threshold = True
        self._conditions: dict[Assertion, Condition] = {}
        self._grades: dict[str, bool | None] = {}
        self._formula: Formula | None = None
        self._leaves: dict[str | None, list[AssertionAnalysis]] | None = None

    def get_condition(self, assertion: Assertion) -> Condition:
        condition = self._conditions.get(assertion)
        if condition is None:
            condition = self._conditions[assertion] = self.semantics.build_condition(assertion)
        return condition

    @property
    def formula(self) -> Formula:
        """True if the case passes. An assertion that cannot pass is left out, since it would imply everything."""
        if self._formula is None:
            broken = {item.assertion for item in self.analysis.assertions if item.grade.outcomes.never_passes}
            self._formula = build_group_formula(
                self.analysis.case.assertions,
                self.analysis.threshold,
                lambda assertion: Condition(True) if assertion in broken else self.get_condition(assertion),
            )
        return self._formula

    def slice_formula(self, measure: str | None) -> list[Formula]:
        """Return the conjuncts of `formula` that may share an atom with a condition whose measure is `measure`."""
        if self.has_threshold:
            return [self.formula]
        return [
            self.get_condition(item.assertion).formula
            for item in self._get_leaves().get(measure, ())
            if not item.grade.outcomes.never_passes
        ]

    @property
    def has_never_passing_assertion(self) -> bool:
        """Whether one of its assertions cannot pass."""
        return any(item.grade.outcomes.never_passes for item in self.analysis.assertions)

    @property
    def has_external_measure(self) -> bool:
        """Whether a grader, a cost or the like may reject any answer."""
        return not self.has_threshold and len(self._get_leaves()) > 1

    @property
    def assumptions(self) -> frozenset[object]:
        """What `formula` assumes."""
        leaves = (*items for items in self._get_leaves().values())
        return frozenset({*self.get_condition(item.assertion).assumptions for item in leaves})

    def _get_leaves(self) -> dict[str | None, list[AssertionAnalysis]]:
        """Return the assertions that count and are not groups, by external measure."""
        if self._leaves is None:
            leaves = self._leaves = {None: []}
            scripts = []  # these come last, since their conditions are the most expensive to build
            for item in self.analysis.assertions:
                assertion = item.assertion
                if assertion.members is None and assertion.weight:
                    if assertion.type_name.endswith(("javascript", "python")):
                        scripts.append(item)
                    else:
                        leaves.setdefault(self.semantics.get_external_measure(assertion), []).append(item)
            leaves[None] += scripts
        return self._leaves

    def list_input_texts(self) -> list[str]:
        """Return the prompt templates and the variables that the model may receive."""
        prompts = [text for _, text in self.semantics.list_prompt_templates()]
        return prompts + [str(value) for _, value in sorted(self.semantics.get_inputs().items())]

    def has_same_input(self, other: CaseRequirements) -> bool:
        if self.variables == other.variables and self.semantics.has_same_prompts(other.semantics):
            return True
        return self.list_input_texts() == other.list_input_texts()

    def grade_answer(self, answer: str, first: Assertion | None = None) -> bool | None:
        """Return whether the case passes `answer`, or None if that depends on a grader or on unmodelled code.

        `first` is one of its assertions that count, which is expected to fail, so that the others need no condition.
        """
        if answer not in self._grades:
            self._grades[answer] = self._evaluate_answer(answer, first)
        return self._grades[answer]

    def _evaluate_answer(self, answer: str, first: Assertion | None) -> bool | None:
        analysis = self.analysis
        if analysis.case.has_scoring_function:
            return None
        if analysis.verdict == "cannot-pass":
            return False
        if analysis.case.skipped_by or (analysis.verdict == "cannot-fail" and answer.strip()):
            return True
        evaluator = Evaluator(answer)
        if self.has_threshold:
            # `formula` gives a full score to an assertion that cannot pass.
            if self.has_never_passing_assertion:
                return None
            result = evaluator.evaluate(self.formula)
            return None if analysis.is_undecidable or self.assumptions else result
        if first and evaluator.evaluate(self.get_condition(first).formula) is False:
            return False
        leaves = self._get_leaves()
        is_certain = not analysis.is_undecidable and len(leaves) == 1
        for item in leaves[None]:
            condition = self.get_condition(item.assertion)
            result = evaluator.evaluate(condition.formula)
            if result is False:
                return False
            is_certain = is_certain and result is True and not condition.assumptions
        return is_certain or None

    def iterate_stock_answers(self, answer_ids: Iterable[str] = STOCK_ANSWERS) -> Iterator[tuple[str, str | None]]:
        """Yield the id and text of each stock answer. The text of an unknown prompt is None."""
        for answer_id in answer_ids:
            text = STOCK_ANSWERS[answer_id]
            yield answer_id, self.semantics.render_prompt() if text is None else text


def grade_stock_answers(requirements: CaseRequirements, answer_ids: Iterable[str]) -> dict[str, StockAnswerResult]:
    results: dict[str, StockAnswerResult] = {}
    for answer_id, text in requirements.iterate_stock_answers(answer_ids) if requirements.analysis.grades_text else ():
        passes = None if text is None else requirements.grade_answer(text)
        results[answer_id] = "needs-grader" if passes is None else "passes" if passes else "caught"
    return results
