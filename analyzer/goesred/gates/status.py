"""Decides a suite's gate from what its runs enforce."""

from collections.abc import Sequence

from goesred.model.diagnostics import Diagnostic
from goesred.model.runs import Coverage, Gate, GateState, Run, UnreadCommand, describe_unknown_gate


def evaluate_coverage(coverage: Coverage, *, assumes_trigger: bool = False) -> Gate:
    """Return the gate that one run provides. `assumes_trigger` takes a condition that is not constant as true."""
    run = coverage.run
    if run is None or (step := run.command.step) is None:
        return Gate()
    if step.trigger.state == "never":
        return Gate("not-run", (step,), _list_reasons(step.trigger.reason))
    suppressions, unknown_reason, has_results_check = (
        run.propagation.suppressions,
        run.propagation.unknown_reason,
        run.propagation.has_results_check,
    )
    if coverage.case_indexes == frozenset() and coverage.suppressions:
        has_results_check = False  # there are no results to check
    if not has_results_check and (reasons := coverage.suppressions + suppressions) and not unknown_reason:
        return Gate("open", (step,), reasons)
    reasons = _list_reasons(
        None if assumes_trigger else step.trigger.reason,
        *(() if has_results_check else (unknown_reason, coverage.unknown_reason)),
    )
    return Gate("unknown" if reasons else "gated", (step,), reasons)


def list_enforcing_coverages(gate: Gate, coverages: Sequence[Coverage]) -> list[Coverage]:
    """Return the runs that gate a suite; if there is none, those that do under a condition such as a label."""
    assumes_trigger = gate.state == "unknown"
    return [each for each in coverages if evaluate_coverage(each, assumes_trigger=assumes_trigger).state == "gated"]


def evaluate_gate(
    coverages: Sequence[Coverage], unattributed_runs: Sequence[Run], unread_commands: Sequence[UnreadCommand]
) -> Gate:
    """`unattributed_runs` and `unread_commands` may or may not execute the suite."""
    gates = list(map(evaluate_coverage, coverages))
    enforcing: list[Gate] = []
    swallowed: list[Gate] = []
    for run in unattributed_runs:
        gate = evaluate_coverage(Coverage(run))
        state, steps = gate.state, gate.steps
        reason = describe_unknown_gate(run.command.location, "it is not known which suites a run executes")
        if state != "not-run":
            (swallowed if state == "open" else enforcing).append(Gate("unknown", steps, (reason,)))
    unread = [Gate("unknown", (command.step,), (command.reason,)) for command in unread_commands]
    candidates: list[tuple[GateState, list[Gate]]] = [
        ("gated", gates),
        ("unknown", gates + enforcing),
        ("open", gates),
        ("unknown", swallowed + unread),
        ("not-run", gates),
    ]
    for state, group in candidates:
        if matches := [gate for gate in group if gate.state == state]:
            steps = tuple(dict.fromkeys(step for gate in matches for step in gate.steps))
            return Gate(state, steps, tuple(dict.fromkeys(reason for gate in matches for reason in gate.reasons)))
    return Gate()


def _list_reasons(*reasons: Diagnostic | None) -> tuple[Diagnostic, ...]:
    return tuple(filter(None, reasons))
