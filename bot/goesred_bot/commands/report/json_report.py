"""The report as JSON."""

import json
from collections import Counter
from collections.abc import Iterable

from goesred_bot.commands.rendering.formatting import format_timestamp
from goesred_bot.commands.report.statistics import PullCounts, PullEntry, Statistics, count_decided_findings
from goesred_bot.store.history.schema import OUTCOMES


def render_json(statistics: Statistics) -> str:
    rules = [
        {
            "rule": rule,
            **_serialize_counts(statistics.rules[rule]),
            "findings": _serialize_outcomes(outcomes),
            "fix_rate": outcomes["fixed"] / decided if (decided := count_decided_findings(outcomes)) else None,
        }
        for rule, outcomes in sorted(statistics.finding_outcomes.items())
    ]
    audits = [
        {
            "organisation": account,
            "time": format_timestamp(audit.audited_at),
            "cases": audit.case_count,
            "cannot_fail": audit.cannot_fail_count,
            "grader_flag_only": audit.grader_flag_only_count,
            "excluded": audit.excluded_case_count,
            "unread_repositories": audit.unread_repository_count,
        }
        for account, audits_by_day in statistics.audits.items()
        for audit in audits_by_day.values()
    ]
    repositories = sorted(statistics.repositories.items())
    return json.dumps(
        {
            "schema": 1,
            "since": format_timestamp(statistics.since),
            "until": format_timestamp(statistics.until),
            "reviews": statistics.review_count,
            "unfinished_reviews": statistics.unfinished_review_count,
            "total": _serialize_counts(statistics.total),
            "weeks": [{"week": str(week), **_serialize_counts(counts)} for week, counts in statistics.weeks.items()],
            "repositories": [{"name": name, **_serialize_counts(counts)} for name, counts in repositories],
            "rules": rules,
            "acceptances": _serialize_entries(statistics.acceptances, "accepted_by"),
            "merged": _serialize_entries(statistics.merged, "severity"),
            "would_block": _serialize_entries(statistics.would_block, "outcome"),
            "audits": audits,
        }
    )


def _serialize_counts(counts: PullCounts) -> dict[str, object]:
    return {
        "pull_requests": counts.results.total(),
        "blocked": counts.results["blocked"],
        "would_block": counts.results["would-block"],
        "outcomes": _serialize_outcomes(counts.outcomes),
    }


def _serialize_outcomes(outcomes: Counter[str]) -> dict[str, int]:
    return {outcome: outcomes[outcome] for outcome in OUTCOMES}


def _serialize_entries(entries: Iterable[PullEntry], detail_key: str) -> list[dict[str, object]]:
    return [
        {
            "repository": name,
            "number": number,
            "url": url,
            "time": format_timestamp(time),
            "rules": rules,
            detail_key: detail,
        }
        for time, name, number, url, rules, detail in entries
    ]
