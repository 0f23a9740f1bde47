"""Finds the suites and CI runs of both revisions."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from msgspec import Struct

from goesred.batching import split_into_batches
from goesred.gates.ci_files import list_entry_paths
from goesred.limits import MAX_CANDIDATE_BYTES, MAX_FILE_BYTES, LimitExceededError
from goesred.model.framework import Candidate, Classification, Framework
from goesred.model.runs import CiTrace
from goesred.patterns import compile_lazily
from goesred.pipeline.context import ReviewContext
from goesred.pipeline.isolation import isolate_step
from goesred.pipeline.non_suites import NonSuites, contains_keyword
from goesred.pipeline.runs import trace_revisions
from goesred.policy.document import POLICY_PATH
from goesred.repository.tree import SUBMODULE, SYMLINK, Tree, UnreadableFileError

type _Classification = dict[str, Classification]  # by path

_VENDORED = compile_lazily(r"(?:^|/)(?:node_modules|bower_components|vendor|third_party|site-packages|\.venv|venv)/")
_INCLUDABLE_EXTENSIONS = (".yaml", ".yml", ".json", ".py", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")
_BATCH_BYTES = 64 << 20


class Inventory(Struct, frozen=True):
    """What one revision contains."""

    tree: Tree
    trace: CiTrace
    suite_paths: set[str]
    guessed_paths: Set[str] = frozenset()  # those of `suite_paths` that only their name or the other revision suggests


def discover_suites(
    context: ReviewContext,
    known_keys: set[str],
    patches: Mapping[str, str] = frozendict(),
) -> tuple[Inventory, Inventory | None]:
    """`known_keys` are those of `NonSuites`, and are extended. `patches` are diffs from the base, by path."""
    head, base, changed_paths, non_suites = context.head, context.base, context.changed_paths, NonSuites(known_keys)
    for path, patch in patches.items():
        if base and path in head.entries:
            non_suites.add_patched(context.get_framework(path), base.entries.get(path), head.entries[path], patch)
    frameworks = [
        framework
        for framework in (() if context.configs else context.frameworks)
        if base is None or POLICY_PATH in changed_paths or framework.is_affected_by(changed_paths)
    ]
    head_candidates = _select_candidates(context, frameworks, head, head.entries, non_suites)
    base_candidates = _select_candidates(context, frameworks, base, changed_paths, non_suites) if base else []
    head_ci_paths = list_entry_paths(head)
    base_ci_paths = list_entry_paths(base) if base else []
    # One request for all that is needed before any suite is known.
    entries = head.get_entries([*next(_split_by_size(head, head_candidates), ()), *head_ci_paths, POLICY_PATH])
    if base:
        paths = [*next(_split_by_size(base, base_candidates), ()), *base_ci_paths, POLICY_PATH]
        entries += base.get_entries(changed_paths.intersection(paths))
    head.store.prefetch(entries)

    ci_files = _read_files(head, head_ci_paths)
    ci_files += _read_files(base, changed_paths.intersection(base_ci_paths)) if base else []
    mentioned = {*framework.select_ci_candidates(head.entries, ci_files) for framework in frameworks}
    head_candidates += _filter_candidates(context, head, mentioned.difference(head_candidates), non_suites)
    if base:
        mentioned = {*framework.select_ci_candidates(changed_paths, ci_files) for framework in frameworks}
        base_candidates += _filter_candidates(context, base, mentioned.difference(base_candidates), non_suites)

    in_head = _classify_candidates(context, head, head_candidates, non_suites)
    in_base = {path: is_suite for path, is_suite in in_head.items() if path not in changed_paths}
    if base:
        in_base |= _classify_candidates(context, base, base_candidates, non_suites)
    suite_paths = {*context.configs, *(path for found in (in_head, in_base) for path in found if found[path])}
    head_trace, base_trace = trace_revisions(context, suite_paths)
    executed = {*run.suite_paths for trace in (head_trace, base_trace) for run in trace.runs if run.command.step}
    for found in (in_head, in_base):
        found |= {path: path in executed or None for path, is_suite in found.items() if is_suite == "if-run"}
    return (
        _create_inventory(context, head, head_trace, in_head, in_base),
        _create_inventory(context, base, base_trace, in_base, in_head) if base else None,
    )


def _is_named(context: ReviewContext, path: str) -> bool:
    return context.get_framework(path).has_default_name(path) or context.policy.includes(path)


def _read_files(tree: Tree, paths: Iterable[str]) -> list[bytes]:
    return list(filter(None, map(tree.read_or_none, paths)))


def _select_candidates(
    context: ReviewContext, frameworks: list[Framework[Any]], tree: Tree, paths: Iterable[str], non_suites: NonSuites
) -> list[str]:
    selected = {*framework.select_candidates(paths, context.changed_paths) for framework in frameworks}
    if context.policy.include:
        included = (path for path in paths if path.endswith(_INCLUDABLE_EXTENSIONS) and context.policy.includes(path))
        selected.update(path for path in included if context.get_framework(path) in frameworks)
    return _filter_candidates(context, tree, selected, non_suites)


def _filter_candidates(context: ReviewContext, tree: Tree, paths: Iterable[str], non_suites: NonSuites) -> list[str]:
    policy, changed_paths = context.policy, context.changed_paths
    candidates = []
    for path in paths:
        entry = tree.entries.get(path)
        if entry is None or entry.mode == SUBMODULE or not path.startswith(context.path_prefix):
            continue
        framework = context.get_framework(path)
        if path in changed_paths:  # it may be a suite even if it is large or does not parse
            is_skippable = non_suites.lacks_keywords(framework, entry)
        else:
            is_skippable = entry.size > MAX_CANDIDATE_BYTES or non_suites.contains(framework, entry)
        if (is_skippable or entry.mode == SYMLINK) and not _is_named(context, path):
            continue
        if (not _VENDORED.search(path) or policy.includes(path)) and not policy.excludes(path):
            candidates.append(path)
    return sorted(candidates)


def _split_by_size(tree: Tree, paths: list[str]) -> Iterator[list[str]]:
    return split_into_batches(paths, lambda path: tree.entries[path].size, _BATCH_BYTES)


def _classify_candidates(
    context: ReviewContext, tree: Tree, paths: list[str], non_suites: NonSuites
) -> _Classification:
    classification = {}
    batches = list(_split_by_size(tree, paths))
    for batch in batches:
        tree.store.prefetch(tree.get_entries(batch))
        for path in batch:
            is_named = _is_named(context, path)
            classification[path], has_keyword = _classify_file(context, tree, path, is_named)
            if not classification[path] and not is_named:
                context.documents.evict(path)
                non_suites.add(context.get_framework(path), tree.entries[path], has_keyword=has_keyword)
        if len(batches) > 1:
            tree.store.evict(tree.entries[path].oid for path in batch if not classification[path])
    return classification


def _classify_file(context: ReviewContext, tree: Tree, path: str, is_named: bool) -> tuple[Classification, bool]:
    """Also return whether the file may contain one of its framework's keywords."""
    is_changed, framework = path in context.changed_paths, context.get_framework(path)
    try:
        data = tree.read(path, MAX_FILE_BYTES if is_named or is_changed else MAX_CANDIDATE_BYTES)
        if not contains_keyword(framework, data):
            return False if is_named else None, False
        if not is_named and not framework.may_be_suite(data):
            return False, True
        context.documents.add_file(tree.read, path, data)
        with isolate_step(context.get_step_timeout(is_essential=is_named or is_changed) / 2):
            return framework.is_suite(Candidate(path, data, is_named, is_changed), context.documents), True
    except LimitExceededError:
        if is_changed:
            context.unclassified_paths.add(path)
    except UnreadableFileError, FileNotFoundError:
        pass
    return None, True


def _create_inventory(
    context: ReviewContext, tree: Tree, trace: CiTrace, own: _Classification, other: _Classification
) -> Inventory:
    """Where a file's content cannot tell, its name or the `other` revision does. So does a run that names it."""
    if context.configs:
        return Inventory(tree, trace, {path for path in context.configs if path in tree.entries})
    names = {framework.name for framework in context.frameworks if framework.runs_identify_suites}
    in_runs = (*run.suite_paths for run in trace.runs if run.framework in names)
    certain = {path for path in in_runs if path.startswith(context.path_prefix) and not context.policy.excludes(path)}
    certain |= {path for path, is_suite in own.items() if is_suite}
    guessed = {path for path, is_suite in own.items() if is_suite is None and _is_named(context, path)}
    guessed |= {path for path, is_suite in other.items() if is_suite and own.get(path) is None}
    return Inventory(tree, trace, {path for path in certain | guessed if path in tree.entries}, guessed - certain)
