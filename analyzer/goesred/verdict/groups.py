"""The condition of a group of assertions: all must pass, unless a threshold applies to their weighted mean score."""

from collections.abc import Callable, Sequence

from goesred.model.assertion import Assertion
from goesred.model.formulas import Formula, Term, conjoin, create_minimum, create_term, disjoin, negate
from goesred.model.semantics import Condition, Scores

type _PartialSum = tuple[float, tuple[tuple[float, Term], ...]]  # a constant, and weighted unknown scores

_MAX_PARTIAL_SUMS = 256


def build_group_formula(
    assertions: Sequence[Assertion], threshold: float | None, get_condition: Callable[[Assertion], Condition]
) -> Formula:
    if threshold is None or not assertions:
        return conjoin(
            [
                get_condition(item).formula
                if item.members is None
                else build_group_formula(item.members, item.threshold, get_condition)
                for item in assertions
                if item.weight or item.members is not None
            ]
        )
    return disjoin(
        conjoin((guard, score >= threshold if not isinstance(score, Term) else _build_minimum(score, threshold)))
        for guard, score in _build_mean_scores(assertions, get_condition)
    )


def _build_minimum(score: Term, threshold: float) -> Formula:
    if score.operator != "mean":
        return create_minimum(score, threshold)
    constant, summands, total_weight = score.operands
    limit = threshold * total_weight - constant
    if len(summands) == 1 and summands[0][0] > 0:
        return _build_minimum(summands[0][1], round(limit / summands[0][0], 12))
    return create_minimum(create_term("sum", frozenset(summands), len(summands)), round(limit, 12))


def _build_mean_scores(assertions: Sequence[Assertion], get_condition: Callable[[Assertion], Condition]) -> Scores:
    sums: dict[_PartialSum, Formula] = {(0.0, ()): True}
    total_weight = 0.0
    # Groups are added last, and floating-point rounding depends on the order.
    for item in sorted((item for item in assertions if item.weight), key=lambda item: item.members is not None):
        total_weight += item.weight
        if item.members is not None:
            scores = _build_mean_scores(item.members, get_condition)
        else:
            condition = get_condition(item)
            scores = condition.scores or [(condition.formula, 1.0), (negate(condition.formula), 0.0)]
        if len(sums) * len(scores) > _MAX_PARTIAL_SUMS:
            scores = [(True, create_term("score", *scores))]
        guards: dict[_PartialSum, list[Formula]] = {}
        for (constant, summands), sum_guard in sums.items():
            for guard, score in scores:
                if isinstance(score, Term):
                    partial_sum = constant, (*summands, (item.weight, score))
                else:
                    partial_sum = constant + item.weight * score, summands
                guards.setdefault(partial_sum, []).append(conjoin((sum_guard, guard)))
        sums = {key: guard for key, alternatives in guards.items() if (guard := disjoin(alternatives)) is not False}
    if total_weight <= 0:
        return [(True, 0.0)]
    return [
        (guard, create_term("mean", constant, summands, total_weight) if summands else constant / total_weight)
        for (constant, summands), guard in sums.items()
    ]
