"""The report as SARIF 2.1.0, within what GitHub code scanning accepts."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256

from goesred import VERSION
from goesred.messages import Message
from goesred.model.results import Finding, Replacement
from goesred.report.escaping import encode_url_path, quote_plain, truncate_text
from goesred.report.outcome import ReviewOutcome, describe_unanalyzed_parts, list_finding_lines
from goesred.repository.tree import Tree, UnreadableFileError
from goesred.rules.registry import RuleDocumentation, list_rule_documentation

type JsonObject = dict[str, object]

_SCHEMA_URL = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MAX_RESULTS = 25_000  # code scanning rejects an upload with more
_MAX_DESCRIPTION_LENGTH = 1_024
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def render_sarif(outcome: ReviewOutcome, head: Tree) -> str:
    # Code scanning does not read `suppressions` or `baselineState`, so an ignored or fixed finding would open an alert.
    findings = [*_convert_refusals(outcome), *outcome.new, *outcome.unknown, *outcome.select_findings("existing")]
    notifications = []
    if (omitted_count := len(findings) - _MAX_RESULTS) > 0:
        text = f"{omitted_count:,} findings are omitted: code scanning accepts {_MAX_RESULTS:,} results."
        notifications.append({"level": "warning", "message": {"text": text}})
    read_line_lengths = cache(partial(_read_line_lengths, head))
    results = [
        _serialize_finding(finding, *read_line_lengths(finding.file), outcome.report.compared)
        for finding in findings[:_MAX_RESULTS]
    ]
    rules = list(map(_serialize_rule, list_rule_documentation()))
    run = {
        "tool": {"driver": {"name": "goesred", "version": VERSION, "rules": rules}},
        # `executionSuccessful: false` makes code scanning reject the whole upload.
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA_URL, "version": "2.1.0", "runs": [run]}, check_circular=False) + "\n"


def _convert_refusals(outcome: ReviewOutcome) -> Iterator[Finding]:
    fix = Message("Make the suite smaller, or `exclude` it in the policy.")
    for suite in outcome.refused:
        message = describe_unanalyzed_parts(suite)[0]
        fingerprint = sha256(encode_url_path(suite.config).encode()).hexdigest()[:16]
        yield Finding("not-analysed", "error", suite.config, 1, (1, 1), 0, message, fix, fingerprint=fingerprint)


def _read_line_lengths(head: Tree, path: str) -> tuple[str, list[int]]:
    """Return `path` with symlinks resolved, and the length of each of its lines."""
    with suppress(UnreadableFileError):
        path = head.resolve(path)
    return path, [len(line.decode("utf-8-sig", "replace")) for line in (head.read_or_none(path) or b"").splitlines()]


def _serialize_rule(rule: RuleDocumentation) -> JsonObject:
    help_text = f"{rule.summary}\n\n{rule.body}"
    description = " ".join([rule.summary, *rule.body.partition("\n\n")[0].split()])
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": truncate_text(description, _MAX_DESCRIPTION_LENGTH)},
        "help": {"text": help_text, "markdown": help_text},
    }


def _serialize_finding(finding: Finding, path: str, line_lengths: list[int], is_compared: bool) -> JsonObject:
    line = 1 if finding.in_base else finding.line
    end_column = 1 + (line_lengths[line - 1] if line <= len(line_lengths) else 0)
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": end_column}
    artifact = {"uri": encode_url_path(path)}
    result: JsonObject = {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": {"text": "\n".join(map(_render_message, list_finding_lines(finding)))},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": region}}],
        "partialFingerprints": {"goesred/v1": finding.fingerprint, "primaryLocationLineHash": finding.fingerprint},
        "properties": {"cases": finding.cases},
    }
    if is_compared and finding.status != "unknown":
        result["baselineState"] = "new" if finding.status == "new" else "unchanged"
    if finding.replacement:
        change = {"artifactLocation": artifact, "replacements": [_serialize_replacement(finding.replacement)]}
        result["fixes"] = [{"description": {"text": _render_message(finding.fix)}, "artifactChanges": [change]}]
    return result


def _serialize_replacement(replacement: Replacement) -> JsonObject:
    region = {
        "startLine": replacement.start_line,
        "startColumn": replacement.start_column,
        "endLine": replacement.end_line,
        "endColumn": replacement.end_column,
    }
    return {"deletedRegion": region, "insertedContent": {"text": replacement.text}}


def _render_message(message: Message) -> str:
    # In SARIF's plain text, square brackets delimit a link.
    return message.render(lambda text: quote_plain(text).replace("[", "\\[").replace("]", "\\]"))
