"""A report evaluated under a policy: its findings by status, and its one-line result."""

from collections import Counter
from collections.abc import Iterable, Mapping

from goesred.messages import Message, format_count
from goesred.model.results import Finding, Report, Severity, Status, SuiteResult
from goesred.policy.document import Policy
from goesred.report.conclusion import decide_review
from goesred.report.weakenings import count_weakenings

SEVERITY_NOUN: dict[Severity, str] = {"error": "error", "warning": "warning", "info": "note"}


class ReviewOutcome:
    def __init__(self, report: Report, policy: Policy, accepted_by: Mapping[str, str] = frozendict()) -> None:
        """`accepted_by` maps the fingerprint of each accepted finding to the login of the user who accepted it."""
        self.report, self.policy, self.accepted_by = report, policy, accepted_by
        decision = decide_review(report, policy, accepted_by)
        self.conclusion, self.exit_code, self.failing = decision.conclusion, decision.exit_code, decision.failing
        self.refused, self.incomplete = decision.refused, decision.incomplete
        self.suites = [suite for suite in report.suites if suite.touched]
        new = self.select_findings("new")
        self.accepted = [finding for finding in new if finding.fingerprint in accepted_by]
        self.new = [finding for finding in new if finding.fingerprint not in accepted_by]
        # A source that was not analysed is shown with its suite, so listing its finding would repeat it.
        is_unread_failing = any(finding.rule == "not-analysed" for finding in self.failing)
        self.listed = [finding for finding in self.new if finding.rule != "not-analysed" or is_unread_failing]
        self.unknown = self.select_findings("unknown")
        self.ignored = [
            finding for finding in report.findings if finding.ignored and (finding.ignored.added or not report.compared)
        ]

    def select_findings(self, status: Status) -> list[Finding]:
        return [finding for finding in self.report.findings if finding.status == status]

    def list_unanalyzed_parts(self) -> list[tuple[str, list[Message]]]:
        """Return each suite or file that was not analysed in full, with the reasons. Refused suites come first."""
        suites = [suite for suite in self.report.suites if suite.touched or suite.refused]
        suites.sort(key=lambda suite: (not suite.touched, not suite.refused, not suite.fatal))
        too_large = [Message("This changed file is too large to tell whether it is a suite.")]
        parts = [(suite.config, messages) for suite in suites if (messages := describe_unanalyzed_parts(suite))]
        return parts + [(path, too_large) for path in self.report.unclassified]

    @property
    def is_untouched(self) -> bool:
        """Whether the change is known to touch no suite."""
        report = self.report
        return not (self.suites or report.removed or report.findings or self.list_unanalyzed_parts())

    @property
    def status_line(self) -> str:
        """The CLI's last line. It says "Passed" only if every touched suite was read."""
        label = ("Incomplete" if self.incomplete else "Passed", "Failed", "Refused")[self.exit_code]
        return f"{label}: {self.headline}"

    @property
    def headline(self) -> str:
        """What was found, in one line that contains no repository text."""
        report = self.report
        adjective = "new " if report.compared else ""
        parts = [format_severity_counts(self.listed, adjective)] if self.listed else []
        if self.unknown:
            parts.append(f"{format_count(len(self.unknown), 'finding')} that may be new")
        if self.accepted:
            parts.append(f"{format_count(len(self.accepted), 'finding')} accepted")
        weakenings = count_weakenings(report)
        parts += [f"{format_count(count, noun)} {verb}" for noun, verb, count in weakenings]
        problem_counts = Counter(map(_describe_problem, self.incomplete))
        parts += [f"{format_count(count, 'suite')} {problem}" for problem, count in problem_counts.items()]
        if not parts:
            parts.append("no eval suite touched" if self.is_untouched else f"no {adjective}findings")
        if unread_count := len(report.unclassified) + sum(bool(s.refused) and not s.touched for s in report.suites):
            parts.append(f"{format_count(unread_count, 'file')} not read")
        if report.policy_edit:
            parts.append("policy edited")
        if self.ignored:
            parts.append(f"{len(self.ignored):,} {'newly ' if report.compared else ''}ignored")
        # Deleting a suite or a case also removes its findings, which must not read as a fix.
        if not weakenings and (fixed := self.select_findings("fixed")):
            parts.append(f"{format_count(len(fixed), 'finding')} resolved")
        return "; ".join(parts)


def _describe_problem(suite: SuiteResult) -> str:
    if suite.refused or suite.fatal:
        return "not analysed" if suite.refused else "failing to load"
    return "not analysed at the base" if suite.base_refused else "not read in full"


def format_severity_counts(findings: Iterable[Finding], adjective: str = "") -> str:
    """Return, for example, "2 new errors, 1 new warning"."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(
        format_count(counts[severity], adjective + noun) for severity, noun in SEVERITY_NOUN.items() if counts[severity]
    )


def format_case_count(finding: Finding) -> str:
    """Return a suffix such as " (3 cases)". The message of `suite-weakened` has its own counts."""
    return f" ({finding.cases:,} cases)" if finding.cases > 1 and finding.rule != "suite-weakened" else ""


def list_finding_lines(finding: Finding) -> list[Message]:
    """Return the message, details, witness and fix, for formats that have only plain text."""
    details = [Message(t"- {detail}") for detail in finding.details]
    return [finding.message, *details, *filter(None, [finding.witness]), Message(t"Fix: {finding.fix}")]


def describe_unanalyzed_parts(suite: SuiteResult) -> list[Message]:
    """Return a sentence for each part of `suite` that was not analysed, with the reason."""
    if suite.refused:
        return [Message(t"Refused: {suite.refused}.")]
    if suite.fatal:
        return [Message(t"Does not load: {suite.fatal}.")]
    parts = [Message(t"{source.reference} was not read: {source.reason}.") for source in suite.unread]
    return [Message(t"The base was not analysed: {suite.base_refused}."), *parts] if suite.base_refused else parts
