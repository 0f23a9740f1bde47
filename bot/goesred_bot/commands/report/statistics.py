"""Aggregates the history of a period."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from goesred.model.results import SEVERITY_RANK, Severity
from goesred_bot.commands.rendering.formatting import convert_to_date
from goesred_bot.store.history.queries import FIRST_MONDAY, WEEK_SECONDS, HistoryPeriod
from goesred_bot.store.history.schema import OUTCOMES, AuditTotals


@dataclass
class PullCounts:
    results: Counter[str] = field(default_factory=Counter)
    outcomes: Counter[str] = field(default_factory=Counter)  # of the blocked ones

    def add_pulls(self, result: str, outcome: str | None, count: int) -> None:
        self.results[result] += count
        if result == "blocked" and outcome:
            self.outcomes[outcome] += count


class PullEntry(NamedTuple):
    """One pull request in a list, with those of its findings that the list is about."""

    updated_at: int
    repository: str
    number: int
    url: str
    rules: tuple[str, ...]  # one for each finding, sorted
    detail: str  # depends on the list


class Statistics:
    def __init__(self, period: HistoryPeriod, since: int, until: int) -> None:
        self.since, self.until = since, until
        self.review_count, self.unfinished_review_count = period.review_count, period.unfinished_review_count
        self.total = PullCounts()
        self.weeks: dict[date, PullCounts] = {}
        self.repositories: dict[str, PullCounts] = defaultdict(PullCounts)
        self.rules: dict[str, PullCounts] = defaultdict(PullCounts)
        self.finding_outcomes: dict[str, Counter[str]] = defaultdict(Counter)  # by rule
        self.acceptances: list[PullEntry] = []  # `detail` is the login
        self.merged: list[PullEntry] = []  # `detail` is the highest severity
        self.would_block: list[PullEntry] = []  # `detail` is the outcome
        self.audits: dict[str, dict[date, AuditTotals]] = defaultdict(dict)  # by account; the last one of each day
        self._count_pulls(period)
        self._count_findings(period)
        for audit in period.audits:
            self.audits[audit.account][convert_to_date(audit.audited_at)] = audit

    def _count_pulls(self, period: HistoryPeriod) -> None:
        weeks: dict[int, PullCounts] = defaultdict(PullCounts)
        for repository_id, week, result, outcome, count in period.pull_counts:
            for counts in (self.total, weeks[week], self.repositories[period.repositories[repository_id][0]]):
                counts.add_pulls(result, outcome, count)
        for week in range(min(weeks), max(weeks) + 1) if weeks else ():
            self.weeks[convert_to_date(FIRST_MONDAY + week * WEEK_SECONDS)] = weeks[week]

    def _count_findings(self, period: HistoryPeriod) -> None:
        """Many pull requests have the same findings, so each distinct combination is summarized once."""
        combination_counts: Counter[tuple[Any, ...]] = Counter()
        list_entries, get_combination = cache(self._list_entries), itemgetter(slice(3, None))
        for (repository_id, number, updated_at), rows in groupby(period.findings, itemgetter(0, 1, 2)):
            combination = tuple(map(get_combination, rows))
            combination_counts[combination] += 1
            for entries, rules, detail in list_entries(combination):
                name, url = period.repositories[repository_id]
                entries.append(PullEntry(updated_at, name, number, f"{url}/pull/{number}", rules, detail))
        for combination, count in combination_counts.items():
            blocking_outcomes: dict[str, list[str]] = {}
            for _, _, rule, _, is_blocking, outcome, _ in combination:
                self.finding_outcomes[rule][outcome] += count
                blocking_outcomes.setdefault(rule, []).extend([outcome] * is_blocking)
            for rule, outcomes in blocking_outcomes.items():
                result = combination[0][0] if outcomes else "passed"
                self.rules[rule].add_pulls(result, max(outcomes, key=OUTCOMES.index, default=None), count)
        for entries in (self.acceptances, self.merged, self.would_block):
            entries.sort(reverse=True)
        severity_ranks: dict[Any, int] = SEVERITY_RANK
        self.merged.sort(key=lambda entry: -severity_ranks[entry.detail])

    def _list_entries(self, combination: tuple[Any, ...]) -> list[tuple[list[PullEntry], tuple[str, ...], str]]:
        """Return (list, rules, detail) for each list in which a pull request with these findings appears."""
        result, pull_outcome = combination[0][:2]
        accepted_rules: dict[str, list[str]] = {}
        merged_rules, blocking_rules = [], []
        severities: list[Severity] = []
        for _, _, rule, severity, is_blocking, outcome, accepted_by in sorted(combination, key=itemgetter(2)):
            if outcome == "accepted":
                accepted_rules.setdefault(accepted_by, []).append(rule)
            elif outcome == "merged":
                merged_rules.append(rule)
                severities.append(severity)
            if is_blocking and result == "would-block":
                blocking_rules.append(rule)
        candidates = [
            *((self.acceptances, rules, login) for login, rules in accepted_rules.items()),
            (self.merged, merged_rules, max(severities, key=SEVERITY_RANK.__getitem__, default="")),
            (self.would_block, blocking_rules, pull_outcome),
        ]
        return [(entries, tuple(rules), detail) for entries, rules, detail in candidates if rules]


def count_decided_findings(outcomes: Counter[str]) -> int:
    """Return the denominator of the fix rate. An open or abandoned finding says nothing about its author's opinion."""
    return outcomes.total() - outcomes["open"] - outcomes["abandoned"]
