"""Combines the assertions of a case or group: all must pass, unless a threshold applies to their weighted mean."""

from collections.abc import Sequence
from functools import lru_cache, reduce
from math import inf, isnan
from operator import add

from msgspec import Struct

from goesred.model.assertion import Assertion
from goesred.model.outcomes import (
    ERRORS,
    FAILS,
    PASSES,
    OutcomeRange,
    OutcomesByOutputClass,
    create_uniform_outcomes,
    intern_outcomes,
)

# Outcomes, weight, and whether the member is a group, which weight 0 does not force to pass.
type Member = tuple[OutcomesByOutputClass, float, bool]


class _Weighting(Struct, frozen=True):
    """The properties of an assertion that decide whether it is masked."""

    weight: float
    threshold: float | None = None
    member_weights: tuple[float, ...] | None = None  # None unless it is a group


@lru_cache(maxsize=4096)
def combine_outcomes(members: tuple[Member, ...], threshold: float | None) -> OutcomesByOutputClass:
    ordered = sorted(members, key=lambda member: member[2])  # groups are added last, and rounding depends on order
    return intern_outcomes(
        *(
            _combine_ranges([(item.ranges[index], weight, is_group) for item, weight, is_group in ordered], threshold)
            for index in range(4)
        )
    )


def _combine_ranges(members: list[tuple[OutcomeRange, float, bool]], threshold: float | None) -> OutcomeRange:
    if any(not (outcome.passes or outcome.fails) for outcome, _, _ in members):
        return ERRORS
    errors = any(outcome.errors for outcome, _, _ in members)
    weighted = [(outcome, weight) for outcome, weight, _ in members if weight]
    # Not `sum`, whose compensated rounding differs from JavaScript's.
    total = reduce(add, (weight for _, weight in weighted), 0.0)
    low = high = 0.0
    if total > 0:
        low = reduce(add, (weight * (o.low if weight > 0 else o.high) for o, weight in weighted), 0.0) / total
        high = reduce(add, (weight * (o.high if weight > 0 else o.low) for o, weight in weighted), 0.0) / total
    if isnan(low) or isnan(high):
        low, high = -inf, inf
    if threshold is not None:
        return OutcomeRange(high >= threshold, low < threshold, low, high, errors)
    required = [outcome for outcome, weight, is_group in members if weight or is_group]
    return OutcomeRange(all(o.passes for o in required), any(o.fails for o in required), low, high, errors)


def find_masked(assertions: Sequence[Assertion], threshold: float | None) -> tuple[int, ...]:
    """Return the indexes of the assertions that can score 0 while all others score 1, without failing the case."""
    if threshold is None and not [item for item in assertions if not item.weight or item.members is not None]:
        return ()
    weightings = (
        _Weighting(assertion.weight)
        if assertion.members is None
        else _Weighting(assertion.weight, assertion.threshold, tuple(member.weight for member in assertion.members))
        for assertion in assertions
    )
    return _find_masked_indexes(tuple(weightings), threshold)


@lru_cache(maxsize=1024)
def _find_masked_indexes(weightings: tuple[_Weighting, ...], threshold: float | None) -> tuple[int, ...]:
    order = sorted(range(len(weightings)), key=lambda index: weightings[index].member_weights is not None)
    passing = [_create_member(weightings[index], PASSES) for index in order]
    is_masked: dict[_Weighting, bool] = {}
    indexes = []
    for position, index in enumerate(order):
        weighting = weightings[index]
        # Integer weights cause no rounding, so the result is the same for equal weightings.
        if weighting not in is_masked or not all(float(known.weight).is_integer() for known in is_masked):
            members = [*passing[:position], _create_member(weighting, FAILS), *passing[position + 1 :]]
            is_masked[weighting] = _combine_ranges(members, threshold).passes
        if is_masked[weighting]:
            indexes.append(index)
    return tuple(sorted(indexes))


def _create_member(weighting: _Weighting, outcome: OutcomeRange) -> tuple[OutcomeRange, float, bool]:
    if weighting.member_weights is not None:
        members = tuple((create_uniform_outcomes(outcome), weight, False) for weight in weighting.member_weights)
        outcome = combine_outcomes(members, weighting.threshold).text
    return outcome, weighting.weight, weighting.member_weights is not None
