"""Parts of violations that several rules share."""

from typing import Any

from goesred.messages import Message
from goesred.model.analysis import WRONG_OUTPUT, CaseAnalysis
from goesred.model.assertion import Assertion
from goesred.model.results import Severity
from goesred.model.violations import Rule, Violation

_ANY_ANSWER = Message(f"Any answer passes, even “{WRONG_OUTPUT}”")


def create_assertion_violation(
    rule: Rule[Any], severity: Severity, analysis: CaseAnalysis, assertion: Assertion, message: Message, fix: Message
) -> Violation:
    return Violation(rule, severity, assertion.location, assertion.type_name, message, fix, analysis, assertion)


def describe_any_answer(analysis: CaseAnalysis) -> Message | None:
    """Return the witness sentence if the case runs and cannot fail."""
    has_witness = analysis.verdict == "cannot-fail" and analysis.grades_text and not analysis.case.skipped_by
    return _ANY_ANSWER if has_witness else None
