"""How a change affects the gates: which suites lose theirs, and which keep one that enforces less."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from goesred.compare.coverage import compare_case_coverage, compare_path_filters, identify_cases
from goesred.compare.suite_pairing import find_base_paths
from goesred.gates.status import list_enforcing_coverages
from goesred.location import Location
from goesred.messages import Message, format_count
from goesred.model.case import CaseKey
from goesred.model.changes import SuiteChange
from goesred.model.results import GateChange
from goesred.model.revision import Revision
from goesred.model.runs import Coverage
from goesred.model.suite import Suite
from goesred.model.violations import Violation

_RULE_ID = "gate-cannot-close"


def align_gate_violations(base: Revision, head: Revision) -> Revision:
    """Return `base` such that a gate that stays open is neither new nor fixed, wherever its cause has moved."""
    head_paths = {old: new for new, old in find_base_paths(base.suites, head.suites).items()}
    base_groups, head_groups = _group_gate_violations(base), _group_gate_violations(head)
    violations = [item for item in base.repository_violations if item.rule.id != _RULE_ID]
    for path, group in base_groups.items():
        current = head_groups.get(head_paths.get(path, ""), [])
        is_still_open = path in head_paths and head.suites[head_paths[path]].suite.gate.state != "gated"
        violations += current if is_still_open and len(current) <= len(group) else group
    return replace(base, repository_violations=violations)


def _group_gate_violations(revision: Revision) -> dict[str, list[Violation]]:
    groups: dict[str, list[Violation]] = {}
    for violation in revision.repository_violations:
        if violation.rule.id == _RULE_ID:
            groups.setdefault(violation.suite_path, []).append(violation)
    return groups


def compare_gates(
    base: Revision, head: Revision, base_keys: Mapping[CaseKey, CaseKey]
) -> tuple[list[SuiteChange], list[GateChange]]:
    """Return the weakenings, and the rows for the report, which also list the gates that the change opens."""
    weakenings: list[SuiteChange] = []
    rows: list[GateChange] = []
    head_groups = _group_gate_violations(head)
    for path, base_path in find_base_paths(base.suites, head.suites).items():
        old, new = base.suites[base_path].suite, head.suites[path].suite
        was_gated, gate = old.gate.state == "gated", new.gate
        old_runs, new_runs = (list_enforcing_coverages(suite.gate, suite.coverage) for suite in (old, new))
        if (was_gated and gate.state == "not-run") or ((was_gated or old_runs) and gate.state == "open"):
            causes = [(item.location, item.message) for item in head_groups.get(path, ())]
            for location, message in (causes or [(reason.location, reason.message) for reason in gate.reasons])[:1]:
                rows.append(
                    GateChange(path, location.file, location.line, False, Message(t"No longer gated. {message}"))
                )
            continue
        if was_gated and gate.state == "unknown":
            location, _, reason, fix = gate.reasons[0]
            summary = Message(t"it could not be confirmed that {path} still gates pull requests, because {reason}")
            changes = [SuiteChange(location, summary, fix=fix)]
        elif old_runs and gate.state == "not-run":
            summary = Message(t"no pull request runs {path} any more, whereas some did")
            location = gate.reasons[0].location if gate.reasons else Location.at(path)
            changes = [SuiteChange(location, summary, fix=Message("Restore the run."))]
        elif old is new or new.has_new_load_error(old):
            continue
        else:
            if not (old_runs and new_runs):
                old_runs, new_runs = _select_own_settings(old), _select_own_settings(new)
            changes = [*compare_case_coverage(old, old_runs, new, new_runs, base_keys)]
            changes += compare_path_filters(base, old, old_runs, head, new, new_runs)
        weakenings += [replace(change, suite_path=path) for change in changes]
    weakenings += _find_ungated_cases(base, head, base_keys)
    rows += [
        GateChange(
            each.suite_path, each.location.file, each.location.line, False, Message(t"Weaker gate: {each.summary}.")
        )
        for each in weakenings
    ]
    return weakenings, rows


def _find_ungated_cases(base: Revision, head: Revision, base_keys: Mapping[CaseKey, CaseKey]) -> Iterator[SuiteChange]:
    """Report the cases that leave a gated suite for one that cannot fail a pull request."""
    suites = [analysis.suite for analysis in head.suites.values()]
    candidates = [suite for suite in suites if suite.gate.state in ("open", "not-run")]
    gated_paths = {suite.path for suite in suites if suite.gate.state == "gated" and suite.path in base.suites}
    sources = [suite for path in gated_paths if (suite := base.suites[path].suite).gate.state == "gated"]
    ungated_keys = {case.key for suite in sources for case in suite.cases} if candidates else set()
    ungated_keys -= {
        base_keys.get(case.key) for suite in suites if suite.gate.state in ("gated", "unknown") for case in suite.cases
    }
    for suite in candidates if ungated_keys else ():
        shared = {case.key for case in base.suites[suite.path].suite.cases} if suite.path in base.suites else set()
        if moved := [
            case for case in suite.cases if (key := base_keys.get(case.key)) in ungated_keys and key not in shared
        ]:
            summary = Message(t"{format_count(len(moved), 'case'):literal} moved to {suite.path}, which is not gated")
            fix = Message("Run that suite on pull requests.")
            yield SuiteChange(moved[0].location, summary, after=identify_cases(moved), fix=fix, suite_path=suite.path)


def _select_own_settings(suite: Suite) -> list[Coverage]:
    """For a suite that is not gated, only its own settings count."""
    return [coverage for coverage in suite.coverage if coverage.run is None and not coverage.unknown_reason]
