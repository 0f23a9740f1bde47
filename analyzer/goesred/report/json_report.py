"""The report as JSON, schema 1."""

import json

from goesred import PROMPTFOO_VERSION, VERSION
from goesred.messages import Message
from goesred.model.changes import ChangeResult
from goesred.model.results import CaseResult, Finding, SuiteResult
from goesred.report.escaping import render_plain
from goesred.report.outcome import ReviewOutcome

type JsonObject = dict[str, object]


def render_json(outcome: ReviewOutcome) -> str:
    report = outcome.report
    document = {
        "schema": 1,
        "goesred": VERSION,
        "promptfoo": PROMPTFOO_VERSION,
        "conclusion": outcome.conclusion,
        "suites": list(map(_serialize_suite, report.suites)),
        "removed": report.removed,
        "changes": list(map(_serialize_change, report.changes)),
        "gate_changes": [
            {"config": item.config, "file": item.file, "line": item.line, "summary": render_plain(item.summary)}
            for item in report.gate_changes
        ],
        "added_ignores": [
            {"file": item.file, "line": item.line, "rule": item.rule, "reason": item.reason}
            for item in report.added_ignores
        ],
        "policy_edited": report.policy_edit is not None,
        "unclassified": report.unclassified,
        "findings": list(map(_serialize_finding, report.findings)),
    }
    return json.dumps(document, check_circular=False) + "\n"


def _serialize_suite(suite: SuiteResult) -> JsonObject:
    return {
        "config": suite.config,
        "fatal": _render_optional(suite.fatal),
        "refused": _render_optional(suite.refused),
        "base_refused": _render_optional(suite.base_refused),
        "unread": [source.reference for source in suite.unread],
        "touched": suite.touched,
        "before": suite.before,
        "gate": suite.gate.state,
        "gate_jobs": [{"workflow": step.workflow, "job": step.job} for step in suite.gate.steps],
        "gate_reasons": [render_plain(reason.message) for reason in suite.gate.reasons],
        "tests": list(map(_serialize_case, suite.tests)),
    }


def _serialize_case(case: CaseResult) -> JsonObject:
    return {
        "description": case.description,
        "file": case.file,
        "line": case.line,
        "assertions": case.assertions,
        "verdict": case.verdict,
        "masked": case.masked,
        "skipped": case.skipped,
        "witness": case.witness,
        "stock_answers": case.stock_answers,
    }


def _serialize_change(change: ChangeResult) -> JsonObject:
    return {
        "kind": change.kind,
        "config": change.config,
        "case": change.case,
        "file": change.file,
        "line": change.line,
        "in_base": change.in_base,
        "before": change.before,
        "after": change.after,
        "witness": change.witness,
        "remark": _render_optional(change.remark),
    }


def _serialize_finding(finding: Finding) -> JsonObject:
    ignored = finding.ignored
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "status": finding.status,
        "file": finding.file,
        "line": finding.line,
        "in_base": finding.in_base,
        "cases": finding.cases,
        "message": render_plain(finding.message),
        "details": list(map(render_plain, finding.details)),
        "witness": _render_optional(finding.witness),
        "fix": render_plain(finding.fix),
        "fingerprint": finding.fingerprint,
        "ignored": ignored and {"reason": ignored.reason, "inline": ignored.inline, "added": ignored.added},
    }


def _render_optional(message: Message | None) -> str | None:
    return render_plain(message) if message else None
