"""The rules' public names, in the order of the manual."""

from typing import Literal, get_args

RuleId = Literal[
    "graded-assertion-without-threshold",
    "assertion-cannot-fail",
    "test-asserts-nothing",
    "expected-output-is-in-the-input",
    "assertion-weighted-to-zero",
    "provider-not-pinned",
    "threshold-always-met",
    "assertion-outvoted",
    "ignored-key",
    "tests-never-run",
    "gate-cannot-close",
    "case-accepts-any-text",
    "assertion-cannot-pass",
    "suite-does-not-load",
    "suite-weakened",
    "not-analysed",
    "invalid-ignore",
    "invalid-policy",
]
RULE_IDS: tuple[RuleId, ...] = get_args(RuleId)
