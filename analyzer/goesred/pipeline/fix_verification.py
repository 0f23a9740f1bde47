"""Applies each candidate fix and analyses the result, so that only working fixes are offered."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from goesred.compare.pairing import Pairing
from goesred.compare.regressions import find_regressed_cases
from goesred.compare.violations import compare_violations
from goesred.fixes.edits import apply_edits, build_edits
from goesred.fixes.splices import Splice, build_splice
from goesred.limits import LimitExceededError, limit_resources
from goesred.model.results import Edit, Replacement
from goesred.model.revision import Revision
from goesred.model.runs import CiTrace
from goesred.model.violations import Violation
from goesred.pipeline.analysis import analyze_suites
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.discovery import Inventory
from goesred.pipeline.loading import load_suites

_MAX_ATTEMPTS = 6


class _Fix(Struct, frozen=True):
    edit: Edit
    replacements: dict[int, Replacement]  # by the index of each finding that it fixes
    violations: list[Violation]


def verify_fixes(
    context: ReviewContext, head: Revision, findings: Sequence[list[Violation]]
) -> dict[int, tuple[Edit, Replacement]]:
    """Return verified edits by index into `findings`. All are applied together, then again without those that fail."""
    # After a timeout, the findings are reported without fixes.
    with suppress(LimitExceededError), limit_resources(context.get_step_timeout()):
        fixes = _build_fixes(head, findings)
        for _ in range(_MAX_ATTEMPTS):
            verified = _select_working_fixes(context, head, fixes) if fixes else []
            if len(verified) == len(fixes):
                return {index: (fix.edit, part) for fix in fixes for index, part in fix.replacements.items()}
            fixes = verified
    return {}


def _build_fixes(head: Revision, findings: Sequence[list[Violation]]) -> list[_Fix]:
    splices_by_file: dict[str, dict[int, Splice]] = {}
    for index, (violation, *_) in enumerate(findings):
        splice = violation.repair and build_splice(violation.repair)
        if splice and splice.source.path == violation.location.file:
            splices_by_file.setdefault(splice.source.path, {})[index] = splice
    return [
        _Fix(edit, replacements, [*findings[index] for index in replacements])
        for path, splices in splices_by_file.items()
        for edit, replacements in build_edits(head.tree.read(path), splices)
    ]


def _analyze_patched(context: ReviewContext, head: Revision, edits: dict[str, list[Edit]]) -> Revision:
    tree = head.tree.with_files({path: apply_edits(head.tree.read(path), edits[path]) for path in edits})
    paths = sorted(
        path
        for path, (suite, _, _) in head.suites.items()
        if suite.dependencies.intersects(edits.keys()) and not suite.refusal
    )
    suites = load_suites(context, Inventory(tree, CiTrace(tuple(head.runs)), set(paths)), paths)
    return Revision(tree, head.runs, analyze_suites(context, suites))


def _select_working_fixes(context: ReviewContext, head: Revision, fixes: list[_Fix]) -> list[_Fix]:
    """Return the fixes that remove their finding and to which no new finding can be attributed."""
    edits: dict[str, list[Edit]] = {}
    for fix in fixes:
        edits.setdefault(fix.edit.file, []).append(fix.edit)
    patched = _analyze_patched(context, head, edits)
    original = Revision(head.tree, head.runs, {path: head.suites[path] for path in patched.suites})
    violations = patched.list_violations()
    if not violations and not any(suite.refusal for suite, _, _ in patched.suites.values()):
        return fixes
    pairing = Pairing(original.iterate_cases(), patched.iterate_cases(), edits.keys())
    reported = [violation for violation in original.list_violations() if not violation.is_symptom]
    diff = compare_violations(reported, violations, pairing, find_regressed_cases(reported, violations, pairing))

    added = [*group for group in diff.new]
    worsened_cases = {*pairing.get_base_analyses(item.analysis) for item in added if item.analysis}
    unloadable = {
        path for path, (suite, _, _) in patched.suites.items() if suite.has_new_load_error(head.get_suite(path))
    }

    def is_faulty(fix: _Fix) -> bool:
        renames_key = any(item.ignored_key for item in fix.violations)  # only a key that takes effect can break loading
        return any(
            item.analysis in worsened_cases
            or item.cause not in diff.fixed
            or (renames_key and item.suite_path in unloadable)
            for item in fix.violations
        )

    working = [fix for fix in fixes if not is_faulty(fix)]
    suspect_suites = unloadable | {item.suite_path for item in added}
    if len(working) < len(fixes) or not suspect_suites:
        return working
    # No single case's fix is at fault: drop those that affect a whole suite, or else all of that suite's.
    involved = [fix for fix in fixes if any(item.suite_path in suspect_suites for item in fix.violations)] or fixes
    suite_wide = [fix for fix in involved if any(item.analysis is None for item in fix.violations)]
    dropped = set(map(id, suite_wide or involved))
    return [fix for fix in fixes if id(fix) not in dropped]
