"""Which head case and suite continues each of the base's."""

import posixpath
from collections import Counter
from collections.abc import Sequence

from goesred.compare.matching import KeyFunction, Matching, match_by_keys
from goesred.compare.pairing import Pairing
from goesred.model.analysis import CaseAnalysis
from goesred.model.revision import Revision
from goesred.model.suite import Suite


def pair_cases_per_suite(pairing: Pairing) -> Matching[CaseAnalysis]:
    """Pair each case suite by suite, since one that several suites load can be dropped from some of them."""
    result = Matching([], [*analyses for analyses in pairing.removed], [*analyses for analyses in pairing.added])
    key_functions: list[KeyFunction[CaseAnalysis]] = [lambda analysis: analysis.suite.path, lambda _: ""]
    for head_key, base_key in pairing.base_keys.items():
        old, new = pairing.base[base_key], pairing.head[head_key]
        if len(old) == len(new) == 1:
            result.pairs.append((old[0], new[0]))
        else:
            matching = match_by_keys(old, new, key_functions)
            result.pairs.extend(matching.pairs)
            result.base_only.extend(matching.base_only)
            result.head_only.extend(matching.head_only)
    return result


def find_successor_suites(
    base: Revision, head: Revision, pairs: Sequence[tuple[CaseAnalysis, CaseAnalysis]]
) -> dict[str, Suite]:
    """Map each base suite to itself, or to a new suite that has its cases, or that is unreadable and resembles it."""
    successors = {path: head.suites[path].suite for path in base.suites if path in head.suites}
    moves = Counter((old.suite.path, new.suite.path) for old, new in pairs if new.suite.path not in base.suites)
    for (old_path, new_path), _ in moves.most_common():
        successors.setdefault(old_path, head.suites[new_path].suite)
    unreadable = [
        suite
        for path, (suite, _, _) in head.suites.items()
        if path not in base.suites and (suite.problems.unread or suite.problems.load_errors)
    ]
    for path, (suite, _, _) in base.suites.items():
        if path not in successors and (successor := next((new for new in unreadable if _is_similar(suite, new)), None)):
            successors[path] = successor
    return successors


def _is_similar(old: Suite, new: Suite) -> bool:
    """Whether `new` is `old` in another format, or names the same sources, or shares most of its lines."""
    if posixpath.splitext(old.path)[0] == posixpath.splitext(new.path)[0]:
        return True
    if {source.subject for source in old.problems.unread} & {source.subject for source in new.problems.unread}:
        return True
    old_lines, new_lines = (_get_lines(suite) for suite in (old, new))
    return 3 * len(old_lines & new_lines) > 2 * len(old_lines)


def _get_lines(suite: Suite) -> set[str]:
    source = suite.dependencies.sources.get(suite.path)
    return set(map(str.strip, source.text.splitlines())) if source else set()
