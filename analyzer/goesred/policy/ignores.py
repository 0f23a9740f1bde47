"""Ignores: inline comments, and the entries of the policy."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from goesred.formats import ParseError, Source
from goesred.formats.yaml_comments import filter_yaml_comment_offsets
from goesred.location import Location
from goesred.model.case import Case
from goesred.model.violations import Violation
from goesred.policy.document import POLICY_PATH, Policy, PolicyIgnore
from goesred.policy.paths import PathIndex
lazy from goesred.languages.javascript_comments import filter_javascript_comment_offsets
lazy from goesred.languages.python_comments import filter_python_comment_offsets

_DIRECTIVE = r"[ \t]*goesred:[ \t]*ignore\b(?:\[([^\]\n]*)\])?[ \t:-]*([^\r\n]*)"
_JAVASCRIPT_EXTENSIONS = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")
_PLACEHOLDER_REASONS = ("reason", "your reason")  # from our own advice


class Ignore(Struct, frozen=True):
    file: str
    line: int
    rule: str
    reason: str
    target_line: int = 0  # the first line, starting at `line`, that is not only a comment
    is_forbidden: bool = False  # by `inline_ignores: false`
    entry: PolicyIgnore | None = None
    case: Case | None = None  # the case that the comment is in, or directly above


def get_comment_marker(path: str) -> str | None:
    """Return what starts a comment in `path`, or None if the file cannot contain an inline ignore."""
    if path.endswith(_JAVASCRIPT_EXTENSIONS):
        return "//"
    return "#" if path.endswith((".yaml", ".yml", ".py")) else None


def find_inline_ignores(sources: Iterable[Source], policy: Policy) -> Iterator[Ignore]:
    for source in sources:
        if "goesred:" not in source.text or not (marker := get_comment_marker(source.path)):
            continue
        matches = list(re.finditer(marker + _DIRECTIVE, source.text))
        comment_offsets = _filter_comment_offsets(source, [match.start() for match in matches])
        lines = source.text.split("\n")
        line, offset, target_line = 1, 0, 0
        for match in matches:
            line, offset = line + source.text.count("\n", offset, match.start()), match.start()
            if offset in comment_offsets:
                code_lines = (
                    n
                    for n in range(max(line, target_line), len(lines) + 1)
                    if not lines[n - 1].lstrip().startswith(marker)
                )
                target_line = next(code_lines, len(lines) + 1)
                reason = "" if match[2].strip(" \t.<>").lower() in _PLACEHOLDER_REASONS else match[2].strip()
                for rule in (match[1] or "").split(","):
                    yield Ignore(source.path, line, rule.strip(), reason, target_line, not policy.inline_ignores)


def _filter_comment_offsets(source: Source, offsets: list[int]) -> set[int]:
    if source.path.endswith(_JAVASCRIPT_EXTENSIONS):
        return filter_javascript_comment_offsets(source.text, offsets)
    if source.path.endswith(".py"):
        return filter_python_comment_offsets(source.text, offsets)
    if not source.path.startswith(".github/workflows/"):  # there, a shell comment inside a `run:` script counts too
        with suppress(ParseError):  # the file is read only up to a syntax error
            return filter_yaml_comment_offsets(source, offsets)
    return set(offsets)


def attach_cases(ignores: list[Ignore], cases: Iterable[Case]) -> list[Ignore]:
    """Return `ignores` with `case` set."""
    cases_by_file: dict[str, list[Case]] = {ignore.file: [] for ignore in ignores}
    for case in cases if ignores else ():
        if case.file in cases_by_file and not case.is_implicit:
            cases_by_file[case.file].append(case)
    for file_cases in cases_by_file.values():
        file_cases.sort(key=_get_first_line)

    def attach_case(ignore: Ignore) -> Ignore:
        file_cases = cases_by_file[ignore.file]
        index = bisect_right(file_cases, ignore.target_line, key=_get_first_line) - 1
        is_inside = index >= 0 and ignore.target_line <= file_cases[index].location.span[1]
        return replace(ignore, case=file_cases[index]) if is_inside else ignore

    return list(map(attach_case, ignores))


def _get_first_line(case: Case) -> int:
    return case.location.span[0]


def list_policy_ignores(policy: Policy) -> list[Ignore]:
    return [
        Ignore(POLICY_PATH, entry.line, entry.rule or "", entry.reason or "", entry=entry) for entry in policy.ignores
    ]


class IgnoreIndex:
    """The honoured ignores, indexed for lookup by violation."""

    def __init__(self, ignores: Iterable[Ignore]) -> None:
        self._comments: dict[tuple[str, str], list[Ignore]] = {}  # by rule and file, in line order
        entries: dict[tuple[str, str | None], list[tuple[str, Ignore]]] = {}  # by rule and test
        for ignore in ignores:
            if not ignore.reason or ignore.is_forbidden:
                continue
            if ignore.entry:
                entries.setdefault((ignore.rule, ignore.entry.test), []).append((ignore.entry.path or "**", ignore))
            else:
                self._comments.setdefault((ignore.rule, ignore.file), []).append(ignore)
        self._entries = {key: PathIndex(group) for key, group in entries.items()}

    def find_covering(self, violation: Violation) -> Iterator[Ignore]:
        file = violation.location.file
        case = violation.analysis.case if violation.analysis else None
        if violation.rule.is_about_change:
            yield from self._comments.get((violation.rule.id, file), ())
        elif self._comments:
            yield from self._find_covering_comments(violation)
        for test in dict.fromkeys((case.description if case else None, None)):
            if index := self._entries.get((violation.rule.id, test)):
                for path in dict.fromkeys((file, case.file if case else file)):
                    yield from index.find_values(path)

    def _find_covering_comments(self, violation: Violation) -> Iterator[Ignore]:
        at_cause = self._find_comments(violation.rule.id, violation.location)
        analysis = violation.analysis
        if analysis is None or analysis.case.is_implicit:
            yield from at_cause
            return
        location = analysis.case.location
        at_case = self._find_comments(violation.rule.id, location)
        # A comment in one case does not cover another that cannot fail because it shares the node through an alias.
        yield from (item for item in at_cause if not item.case or item in at_case or analysis.verdict != "cannot-fail")
        yield from (item for item in at_case if item.target_line == location.span[0] or violation.is_shared)

    def _find_comments(self, rule: str, location: Location) -> list[Ignore]:
        """Return the comments on the lines of `location`, or directly above them."""
        comments = self._comments.get((rule, location.file), [])
        first, last = location.span
        get_line = attrgetter("target_line")
        return comments[bisect_right(comments, first - 1, key=get_line) : bisect_right(comments, last, key=get_line)]
