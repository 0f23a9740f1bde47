"""The audit as JSON."""

import json
from collections import Counter

from goesred import PROMPTFOO_VERSION
from goesred.model.results import Verdict
from goesred.policy.description import list_disregarded_keys, list_effective_settings, list_policy_warnings
from goesred.policy.document import Policy
from goesred.report.escaping import render_plain
from goesred_bot.commands.audit.repository import RepositorySummary, SuiteSummary, SuiteTotals
from goesred_bot.commands.audit.result import AuditResult
from goesred_bot.commands.rendering.categories import VERDICTS
from goesred_bot.commands.rendering.formatting import format_timestamp


def render_json(result: AuditResult) -> str:
    total = _serialize_totals(result.totals) | {
        "findings": result.finding_counts,
        "excluded": _serialize_totals(result.excluded_totals),
    }
    audit = {
        "schema": 1,
        "promptfoo": PROMPTFOO_VERSION,
        "organisation": result.account,
        "time": format_timestamp(result.audited_at),
        "archived": result.archived_count,
        "total": total,
        "repositories": list(map(_serialize_repository, result.repositories)),
    }
    return json.dumps(audit, indent=2)


def _serialize_repository(summary: RepositorySummary) -> dict[str, object]:
    return {
        "name": summary.name,
        "commit": summary.commit_sha,
        **_serialize_totals(SuiteTotals(summary.suites)),
        "findings": summary.finding_counts,
        "excluded": _serialize_totals(SuiteTotals(summary.excluded_suites)),
        "configs": [
            *(_serialize_suite(suite, is_excluded=False) for suite in summary.suites),
            *(_serialize_suite(suite, is_excluded=True) for suite in summary.excluded_suites),
        ],
        "policy": _serialize_policy(summary.policy) if summary.policy else None,
        "ignored": [
            {"rule": rule, "file": file, "reason": reason, "inline": is_inline, "findings": count}
            for (rule, file, reason, is_inline), count in summary.ignored_counts.items()
        ],
        "unread": list(map(render_plain, summary.unanalyzed_parts)),
        "error": summary.error,
    }


def _serialize_totals(totals: SuiteTotals) -> dict[str, object]:
    return {
        "suites": totals.suite_count,
        "gates": {state: totals.gate_counts[state] for state in ("gated", "open", "not-run", "unknown")},
        "suites_not_loading": totals.load_error_count,
        **_serialize_cases(totals.verdict_counts, totals.stock_answer_pass_count),
    }


def _serialize_suite(suite: SuiteSummary, *, is_excluded: bool) -> dict[str, object]:
    return {
        "config": suite.config,
        "excluded": is_excluded,
        "gate": suite.gate,
        "fatal": suite.load_error and render_plain(suite.load_error),
        **_serialize_cases(suite.verdict_counts, suite.stock_answer_pass_count),
    }


def _serialize_cases(verdict_counts: Counter[Verdict], stock_answer_pass_count: int) -> dict[str, object]:
    return {
        "cases": verdict_counts.total(),
        "verdicts": {verdict: verdict_counts[verdict] for verdict in VERDICTS},
        "pass_stock_answer": stock_answer_pass_count,
    }


def _serialize_policy(policy: Policy) -> dict[str, object]:
    sources: dict[str, list[str]] = {}
    for scope, _, settings in list_effective_settings(policy):
        for name in settings:
            sources.setdefault(name, []).append(scope)
    return {
        "mode": policy.mode,
        "fail_on": policy.fail_on,
        "rules": dict(policy.rules),
        "exclude": policy.exclude,
        "ignore": [
            {"rule": entry.rule, "path": entry.path, "test": entry.test, "reason": entry.reason}
            for entry in policy.ignores
        ],
        "sources": sources,
        "disregarded": list_disregarded_keys(policy),
        "warnings": list(map(render_plain, list_policy_warnings(policy))),
    }
