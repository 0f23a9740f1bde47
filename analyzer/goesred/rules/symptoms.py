"""Marks the violations that follow from another, so that each cause is reported once."""

from collections.abc import Hashable

from msgspec.structs import replace

from goesred.model.violations import Cause, Violation

type _CausesByScope = dict[Hashable, dict[Cause, Violation]]


def mark_symptoms(violations: list[Violation]) -> list[Violation]:
    """Return `violations`, plus a copy of each ignored key for every symptom, with the symptom's case and severity."""
    causes: _CausesByScope = {}
    for violation in violations:
        if violation.ignored_key:
            causes.setdefault(violation.ignored_key.scope_key, {})[violation.cause] = violation
    result = violations.copy()
    for violation in violations if causes else ():
        if not violation.is_symptom and (cause := _find_ignored_key(violation, causes)):
            violation.is_symptom = True
            severity = "error" if violation.severity == "error" else cause.severity
            result.append(replace(cause, analysis=violation.analysis, severity=severity, witness=violation.witness))
    cases_with_errors = {item.analysis for item in result if item.severity == "error" and not item.is_symptom}
    for violation in result:
        if violation.rule.is_fallback and violation.analysis in cases_with_errors:
            violation.is_symptom = True
    return result


def _find_ignored_key(violation: Violation, causes: _CausesByScope) -> Violation | None:
    if violation.analysis is None:
        return None
    rule = violation.rule
    scopes = [(scope, rule.missing_keys) for scope in (*violation.analysis.case.scope_keys, None)]
    if violation.assertion:
        scopes.insert(0, (violation.assertion.scope_key, rule.missing_keys + rule.missing_assertion_keys))
    for scope, missing_keys in scopes:
        for cause in causes.get(scope, {}).values():
            if cause.ignored_key and cause.ignored_key.missing_key in missing_keys:
                return cause
    return None
