"""Decides the check's conclusion and the CLI's exit code."""

from collections.abc import Container
from typing import Literal

from msgspec import Struct

from goesred.model.results import SEVERITY_RANK, Finding, Report, SuiteResult
from goesred.policy.document import Policy

Conclusion = Literal["success", "neutral", "failure"]


class Decision(Struct, frozen=True):
    conclusion: Conclusion
    exit_code: int
    failing: list[Finding]  # new, at or above `fail_on`, and not accepted
    refused: list[SuiteResult]  # touched suites whose review could not finish; no acceptance overrides them
    incomplete: list[SuiteResult]  # touched suites that rule out `success`, including `refused`


def decide_review(report: Report, policy: Policy, accepted_fingerprints: Container[str] = ()) -> Decision:
    minimum_rank = SEVERITY_RANK[policy.fail_on]
    failing = [
        finding
        for finding in report.findings
        if finding.status == "new"
        and SEVERITY_RANK[finding.severity] >= minimum_rank
        and finding.fingerprint not in accepted_fingerprints
    ]
    may_be_failing = any(
        finding.status == "unknown" and SEVERITY_RANK[finding.severity] >= minimum_rank for finding in report.findings
    )
    incomplete = [
        suite
        for suite in report.suites
        if suite.touched and (_has_unread_part(suite) or (suite.base_refused and may_be_failing))
    ]
    refused = [suite for suite in incomplete if suite.refused or (suite.base_timed_out and may_be_failing)]
    conclusion: Conclusion
    # An invalid policy fails in every mode, since the mode itself may be what it breaks.
    if any(policy.mode == "block" or finding.rule == "invalid-policy" for finding in failing):
        conclusion = "failure"
    elif refused:
        conclusion = get_unfinished_conclusion(policy)
    else:
        conclusion = "neutral" if failing or incomplete else "success"
    return Decision(conclusion, 2 if refused else 1 if failing else 0, failing, refused, incomplete)


def _has_unread_part(suite: SuiteResult) -> bool:
    return bool(suite.refused or suite.fatal) or any(source.touched for source in suite.unread)


def get_unfinished_conclusion(policy: Policy) -> Conclusion:
    return "failure" if policy.mode == "block" and policy.on_error == "fail" else "neutral"
