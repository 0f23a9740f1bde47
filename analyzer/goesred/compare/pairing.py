"""Pairs the cases of two revisions one to one, by content and never by line."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence, Set
from functools import cache, cached_property
from operator import attrgetter

from goesred.compare.matching import KeyFunction, Matching, match_by_keys
from goesred.model.analysis import CaseAnalysis
from goesred.model.canonical import encode_variables
from goesred.model.case import CaseKey
lazy from goesred.compare.similarity import Corpus


class _Candidate:
    """A case whose definition may have changed. Each part is empty if the case has none."""

    def __init__(self, key: CaseKey, analysis: CaseAnalysis) -> None:
        self.key, self.analysis, self.case = key, analysis, analysis.case
        self.title = self.case.title or ""
        variables = self.case.own_variables
        self.written_key = (self.title, str(variables)) if self.title or variables else None  # not normalized

    @cached_property
    def variables(self) -> str:
        return encode_variables(self.case.own_variables)

    @cached_property
    def assertions(self) -> str:
        return "".join(sorted(assertion.identity_key for assertion in self.case.own_assertions))

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The values of the variables, which survive a rename."""
        return tuple(sorted([str(value) for value in self.case.own_variables.values() if value != ""]))

    @cached_property
    def expectations(self) -> tuple[str, ...]:
        """The values of its own assertions that test the content of the answer."""
        own = self.case.own_assertions
        return tuple(
            item.assertion.value_key
            for item in self.analysis.assertions
            if item.grade.outcomes.one_line.can_go_red and (item.parent or item.assertion) in own
            if item.assertion.value_key != "null"
        )

    @property
    def texts(self) -> list[str]:
        return [self.title, *self.inputs, *self.expectations]


class Pairing:
    """Each value of `base` and `head` has one analysis for each suite that loads the case."""

    def __init__(self, base: Iterable[CaseAnalysis], head: Iterable[CaseAnalysis], changed_paths: Set[str]) -> None:
        self.base, self.head = _group_by_key(base), _group_by_key(head)
        self.base_keys: dict[CaseKey, CaseKey] = {  # by head key
            key: key
            for key, analyses in self.head.items()
            if key in self.base and changed_paths.isdisjoint(analyses[0].case.defining_paths)
        }
        base_candidates, head_candidates = (
            [_Candidate(key, analyses[0]) for key, analyses in cases.items() if key not in self.base_keys]
            for cases in (self.base, self.head)
        )
        pairs, removed, added = _match_candidates(base_candidates, head_candidates)
        self.base_keys.update((new.key, old.key) for old, new in pairs)
        self.removed = [self.base[candidate.key] for candidate in removed]
        self.added = [self.head[candidate.key] for candidate in added]

    def get_base_analyses(self, analysis: CaseAnalysis) -> list[CaseAnalysis]:
        """Return the base's version of a head case: in the same suite, or else in each suite that loaded it."""
        key = self.base_keys.get(analysis.case.key)
        analyses = [] if key is None else self.base[key]
        if len(analyses) > 1:
            return [old for old in analyses if old.suite.path == analysis.suite.path] or analyses
        return analyses


def _group_by_key(cases: Iterable[CaseAnalysis]) -> dict[CaseKey, list[CaseAnalysis]]:
    groups: dict[CaseKey, list[CaseAnalysis]] = {}
    for analysis in cases:
        groups.setdefault(analysis.case.key, []).append(analysis)
    return groups


def _match_candidates(base: list[_Candidate], head: list[_Candidate]) -> Matching[_Candidate]:
    """Match by decreasing evidence: equal parts, then similar text, then one shared input, or no input at all."""

    def select_distinctive(get_part: Callable[[_Candidate], Hashable]) -> Callable[[_Candidate], Hashable]:
        """Wrap `get_part` to return None for a part that is empty, or that several cases of a revision share."""
        counts: Counter[Hashable] = Counter()

        def get_distinctive_part(candidate: _Candidate) -> Hashable:
            if not counts:
                counts.update(Counter(map(get_part, base)) | Counter(map(get_part, head)))
            part = get_part(candidate)
            return part if part and counts[part] == 1 else None

        return get_distinctive_part

    @cache
    def find_distinctive_sentences() -> set[str]:
        """Return the inputs of several words that exactly one case of each revision has."""
        old, new = (Counter(*set(item.inputs) for item in side) for side in (base, head))
        return {text for text, count in old.items() if count == new[text] == 1 and len(text.split(maxsplit=2)) > 2}

    exact = match_by_keys(
        base,
        head,
        [
            # Most cases pair here, before any assertion is encoded.
            select_distinctive(attrgetter("written_key")),
            *_prefer_nearby(lambda item: (item.title, item.variables, item.assertions, item.case.is_implicit)),
            *_prefer_nearby(lambda item: (item.title, item.inputs) if item.title and item.inputs else None),
            *_prefer_nearby(lambda item: (item.inputs, item.assertions) if item.inputs else None),
            select_distinctive(lambda item: item.title),
            *_prefer_nearby(lambda item: item.inputs or None),
            select_distinctive(lambda item: item.expectations),
        ],
    )
    similar = _match_similar(base, head, exact.base_only, exact.head_only)
    rest = match_by_keys(
        similar.base_only,
        similar.head_only,
        [
            lambda item: min(find_distinctive_sentences().intersection(item.inputs), default=None),
            lambda item: None if item.inputs else (item.case.file, item.title, item.case.is_implicit),
        ],
    )
    return Matching(exact.pairs + similar.pairs + rest.pairs, rest.base_only, rest.head_only)


def _prefer_nearby(get_key: KeyFunction[_Candidate]) -> list[KeyFunction[_Candidate]]:
    """Return `get_key` restricted to one file, then to one suite, then unrestricted."""
    get_key = cache(get_key)
    return [
        lambda item: (key := get_key(item)) and (item.case.file, key),
        lambda item: (key := get_key(item)) and (item.analysis.suite.path, key),
        get_key,
    ]


def _match_similar(
    all_base: Sequence[_Candidate], all_head: Sequence[_Candidate], base: list[_Candidate], head: list[_Candidate]
) -> Matching[_Candidate]:
    if not base or not head:
        return Matching([], base, head)
    corpus = Corpus((item.texts for item in all_base), (item.texts for item in all_head))
    indexes = corpus.match_similar([item.texts for item in base], [item.texts for item in head])
    pairs = [(base[base_index], head[head_index]) for base_index, head_index in indexes]
    paired = {*pair for pair in pairs}
    return Matching(pairs, *([item for item in side if item not in paired] for side in (base, head)))
