"""The audit result of an organization."""

from collections import Counter

from goesred_bot.commands.audit.repository import RepositorySummary, SuiteTotals
from goesred_bot.store.history.schema import AuditTotals


class AuditResult:
    def __init__(self, account: str, audited_at: int, summaries: list[RepositorySummary], archived_count: int) -> None:
        self.account, self.audited_at, self.archived_count = account, audited_at, archived_count
        self.repositories = sorted(summaries, key=_get_sort_key)  # most cases that cannot fail first
        self.totals = SuiteTotals([*summary.suites for summary in summaries])
        self.excluded_totals = SuiteTotals([*summary.excluded_suites for summary in summaries])
        self.finding_counts = sum((summary.finding_counts for summary in self.repositories), Counter[str]())
        self.unread_count = sum(summary.error is not None for summary in summaries)

    def create_history_totals(self) -> AuditTotals:
        return AuditTotals(
            self.account,
            self.audited_at,
            self.totals.case_count,
            self.totals.cannot_fail_count,
            self.totals.verdict_counts["grader-flag-only"],
            self.excluded_totals.case_count,
            self.unread_count,
        )


def _get_sort_key(summary: RepositorySummary) -> tuple[int, int, str]:
    totals = SuiteTotals(summary.suites)
    return -totals.cannot_fail_count, -totals.case_count, summary.name
