"""Assembles a revision from its analysed suites, and runs the rules that look beyond one suite."""

from collections.abc import Mapping, Sequence, Set

from goesred.formats import Source
from goesred.formats.values import decode_text
from goesred.messages import Message
from goesred.model.revision import Revision, SuiteAnalysis
from goesred.model.runs import Run
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.discovery import Inventory
from goesred.policy.document import POLICY_PATH, Policy, parse_policy
from goesred.policy.ignores import Ignore, IgnoreIndex, attach_cases, find_inline_ignores, list_policy_ignores
from goesred.policy.paths import PathIndex
from goesred.rules.contexts import IgnoreContext, RepositoryContext
from goesred.rules.registry import RULES, apply_rules
lazy from goesred.compare.suite_pairing import find_base_paths


def build_revision(
    context: ReviewContext,
    inventory: Inventory,
    suites: Mapping[str, SuiteAnalysis],
    skipped_paths: Set[str],
    base_suites: Mapping[str, SuiteAnalysis] = frozendict(),
) -> tuple[Revision, list[Ignore]]:
    """Return the revision and its inline ignores. Its own policy file is validated, not applied.

    `skipped_paths` are the files of suites that were not analysed. `base_suites` is given for the head.
    """
    tree = inventory.tree
    runs: Sequence[Run] = inventory.trace.runs
    own_policy = Policy()
    if context.covers_repository:
        own_policy = parse_policy(tree.read_or_none(POLICY_PATH), Message(""))
    else:
        runs = [run for run in runs if any(map(run.includes, suites))]
    base_paths = find_base_paths(base_suites, suites) if base_suites else {}
    pairs = [
        (suites[path].suite, base_suites[base_paths[path]].suite if path in base_paths else None) for path in suites
    ]
    violations = apply_rules(RepositoryContext(runs, pairs, own_policy))
    sources = {**analysis.suite.dependencies.sources for analysis in suites.values()}
    for path in {*run.source_paths for run in runs}:
        sources[path] = Source(path, decode_text(tree.read_or_none(path) or b""))
    cases = (*analysis.suite.cases for analysis in suites.values())
    inline_ignores = attach_cases(list(find_inline_ignores(sources.values(), context.policy)), cases)
    if ignores := inline_ignores + list_policy_ignores(own_policy):
        unused = _find_unused_ignores(Revision(tree, runs, suites, violations), ignores, context.policy, skipped_paths)
        violations += apply_rules(IgnoreContext(ignores, unused))
    return Revision(tree, runs, suites, violations), inline_ignores


def _find_unused_ignores(
    revision: Revision, ignores: Sequence[Ignore], policy: Policy, skipped_paths: Set[str]
) -> set[Ignore]:
    index = IgnoreIndex(ignores)
    used = {*index.find_covering(violation) for violation in revision.list_violations()}
    broken_suites = [suite for suite, _, _ in revision.suites.values() if suite.refusal or suite.problems.load_errors]
    uncertain_paths = {*suite.dependencies.sources for suite in broken_suites} | skipped_paths
    if skipped_paths:
        entries = PathIndex((ignore.entry.path or "**", ignore) for ignore in ignores if ignore.entry)
        used |= {*entries.find_values(path) for path in skipped_paths}
    # Without suites, this may be the organisation's file, whose ignores are meant for other repositories.
    if broken_suites or policy.exclude or not revision.suites:
        uncertain_paths.add(POLICY_PATH)
    # These rules have not run yet.
    pending_rules = {rule.id for rule in RULES.values() if rule.is_about_change or rule.scope is IgnoreContext}
    return {
        ignore
        for ignore in ignores
        if ignore not in used and ignore.file not in uncertain_paths and ignore.rule not in pending_rules
    }
