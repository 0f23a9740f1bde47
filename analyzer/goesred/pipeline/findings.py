"""Turns the violations of one cause into a finding."""

from collections import Counter
lazy from hashlib import blake2b

from goesred.model.canonical import encode_canonical, encode_variables
from goesred.model.results import SEVERITY_RANK, Finding, Status
from goesred.model.violations import Violation
from goesred.policy.document import Policy


class FindingBuilder:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._digest_counts: Counter[str] = Counter()
        self._findings: list[Finding] = []

    def add_finding(self, violations: list[Violation], status: Status) -> Finding | None:
        """Return None if the policy turns the rule off or excludes the file."""
        primary = violations[0]
        if len(violations) > 1:
            primary = min(violations, key=lambda item: (-SEVERITY_RANK[item.severity], item.location.line))
        file, line, span = primary.location.file, primary.location.line, primary.location.span
        severity = self._policy.rules.get(primary.rule.id, primary.severity)
        if severity == "off" or (self._policy.exclude and self._policy.excludes(file)):
            return None
        cases = {item.analysis.case.key for item in violations if item.analysis and not item.analysis.case.is_implicit}
        case_count = len(cases) or max(item.case_count for item in violations)
        finding = Finding(primary.rule.id, severity, file, line, span, case_count, primary.message, primary.fix)
        finding.witness, finding.details, finding.status = primary.witness, primary.details, status
        finding.in_base, finding.ignored = primary.in_base or status == "fixed", primary.suppression
        self._assign_fingerprint(finding, primary)
        self._findings.append(finding)
        return finding

    def list_findings(self) -> list[Finding]:
        return sorted(self._findings, key=lambda item: (-SEVERITY_RANK[item.severity], item.file, item.line, item.rule))

    def _assign_fingerprint(self, finding: Finding, violation: Violation) -> None:
        """Posted comments store these digests, so every input must stay as it is."""
        rule, subject, assertion = finding.rule, violation.subject, violation.assertion
        content = subject if assertion is None else f"[{encode_canonical(subject)}, {assertion.value_key}]"
        if violation.analysis is None or violation.is_per_file or violation.is_shared:
            digest = _compute_digest(rule, finding.file, content)
            keys = [("content", content), *([("file", finding.file, subject)] if assertion else [])]
        else:
            case = violation.analysis.case
            description, variables = case.title or "", encode_variables(case.own_variables)
            digest = _compute_digest(rule, description, variables, content)
            parts = {"description": description, "vars": variables, "content": content if assertion else ""}
            keys = [(label, part) for label, part in parts.items() if part]
        self._digest_counts[digest] += 1
        count = self._digest_counts[digest]
        finding.fingerprint = digest if count == 1 else _compute_digest(digest, str(count))
        if finding.status != "fixed":
            finding.match_keys = tuple(_compute_digest(rule, *key) for key in keys)


def _compute_digest(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=8).hexdigest()
