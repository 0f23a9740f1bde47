"""What the text and Markdown formats say about a suite's gate and stock answers."""

from goesred.messages import Message, format_count, join_items
from goesred.model.results import SuiteResult
from goesred.model.runs import Gate
from goesred.model.stock_answers import STOCK_ANSWERS

REPORTED_ANSWER_ID = "no-idea"
_GATE_LABELS = {"gated": "gated", "open": "not gated", "not-run": "not run on pull requests", "unknown": "gate unknown"}


def describe_gate(gate: Gate) -> Message:
    """Return, for example, "gated by job `evals`"."""
    label = Message(_GATE_LABELS[gate.state])
    jobs = list(dict.fromkeys(step.job for step in gate.steps))
    if not jobs:
        return label
    names = Message(t"{'job' if len(jobs) == 1 else 'jobs':literal} {join_items(jobs, max_count=2)}")
    return Message(t"{label} by {names}") if gate.state == "gated" else Message(t"{label} ({names})")


def describe_stock_passes(suite: SuiteResult) -> Message | None:
    """Return, for example, "14 of 60 cases pass “I have no idea.”, up from 9", or None if no case passes it."""
    if not (count := suite.stock_passes[REPORTED_ANSWER_ID]):
        return None
    total = format_count(len(suite.tests), "case")
    text = f"{count:,} of {total} {'passes' if count == 1 else 'pass'} “{STOCK_ANSWERS[REPORTED_ANSWER_ID]}”"
    before = _get_passes_before(suite)
    return Message(text if before == count else f"{text}, {'up' if count > before else 'down'} from {before:,}")


def list_stock_regressions(suites: list[SuiteResult]) -> list[tuple[str, Message]]:
    """Return (config, description) for each suite in which more cases pass the stock answer than at the base."""
    regressed = (suite for suite in suites if suite.stock_passes[REPORTED_ANSWER_ID] > _get_passes_before(suite))
    return [(suite.config, description) for suite in regressed if (description := describe_stock_passes(suite))]


def _get_passes_before(suite: SuiteResult) -> int:
    return (suite.stock_passes if suite.stock_passes_before is None else suite.stock_passes_before)[REPORTED_ANSWER_ID]
