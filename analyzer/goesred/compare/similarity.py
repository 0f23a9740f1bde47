"""Matches cases whose text is similar, in near-linear time.

A case is a list of texts. Similarity is the weighted Dice coefficient of their words, where a word or a whole text
counts less the more cases contain it, so that sharing only boilerplate does not make two cases similar.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product
from math import log

lazy from rapidfuzz.distance import OSA

from goesred.compare.matching import match_by_keys
from goesred.patterns import compile_lazily

type Texts = Sequence[str]
type _Weights = dict[str, float]

_MIN_SIMILARITY = 0.5
_LOOKUP_WORD_COUNT = 4  # a case is looked up by this many of its rarest words
_MAX_CANDIDATES_PER_WORD = 12
_MAX_EXHAUSTIVE_PAIRS = 400
_MAX_TYPO_DISTANCE = 2
_STEM_LENGTH = 5
_FUNCTION_WORD_WEIGHT = 0.25
_WORD = compile_lazily(r"[\u2e80-\ud7ff]|\d+|[^\W\d_\u2e80-\ud7ff]+")  # each CJK character is a word
_FUNCTION_WORDS = frozenset(
    _WORD.findall(
        "a an and are at be can could do does for from how i in is it me my of on or s that the this to we what when "
        "where which who why will with would you your"
    )
)


class Corpus:
    """The frequencies of texts and words. Each is the higher of the base's and the head's."""

    def __init__(self, base: Iterable[Texts], head: Iterable[Texts]) -> None:
        base_counts, head_counts = (Counter([*set(texts) for texts in cases]) for cases in (base, head))
        self._text_counts = base_counts | head_counts
        self._words = {text: _split_words(text) for text in self._text_counts}
        base_words, head_words = (
            Counter([*self._words[text] for text in counts]) for counts in (base_counts, head_counts)
        )
        self._shared_words = base_words.keys() & head_words.keys()
        self._word_weights = {
            word: (_FUNCTION_WORD_WEIGHT if word in _FUNCTION_WORDS else 1) / (1 + log(count))
            for word, count in (base_words | head_words).items()
        }

    def match_similar(self, base: Sequence[Texts], head: Sequence[Texts]) -> Iterator[tuple[int, int]]:
        """Yield index pairs one to one, most similar first."""
        base_weights, head_weights = (list(map(self._weigh_words, cases)) for cases in (base, head))
        base_totals, head_totals = ([sum(item.values()) for item in side] for side in (base_weights, head_weights))
        scored = []
        for base_index, head_index in self._find_candidates(base_weights, head_weights):
            old, new = base_weights[base_index], head_weights[head_index]
            shared = sum([min(weight, new[word]) for word, weight in old.items() if word in new])
            similarity = 2 * shared / (base_totals[base_index] + head_totals[head_index])
            if similarity < _MIN_SIMILARITY and _differs_by_typo(base[base_index], head[head_index]):
                similarity = _MIN_SIMILARITY
            if similarity >= _MIN_SIMILARITY:
                scored.append((-round(similarity, 9), abs(base_index - head_index), base_index, head_index))
        paired_base, paired_head = set(), set()
        for _, _, base_index, head_index in sorted(scored):
            if base_index not in paired_base and head_index not in paired_head:
                paired_base.add(base_index)
                paired_head.add(head_index)
                yield base_index, head_index

    def _weigh_words(self, texts: Texts) -> _Weights:
        weights: _Weights = {}
        for text in texts:
            text_count = self._text_counts[text]
            for word in self._words[text]:
                if (weight := self._word_weights[word] / text_count) > weights.get(word, 0):
                    weights[word] = weight
        return weights

    def _find_candidates(self, base: Sequence[_Weights], head: Sequence[_Weights]) -> set[tuple[int, int]]:
        # A find-and-replace preserves the words that both revisions use, even if none of them is rare.
        def get_shared_words(item: tuple[int, _Weights]) -> Hashable:
            return frozenset(item[1].keys() & self._shared_words) or None

        pairs = match_by_keys(enumerate(base), enumerate(head), [get_shared_words]).pairs
        candidates = {(old[0], new[0]) for old, new in pairs}
        indexes_by_word: dict[str, list[int]] = {}
        for index, weights in enumerate(base):
            for word in weights:
                indexes_by_word.setdefault(word, []).append(index)
        for index, weights in enumerate(head):
            postings = [indexes_by_word[word] for word in weights if word in indexes_by_word]
            for posting in sorted(postings, key=len)[:_LOOKUP_WORD_COUNT]:
                if len(posting) <= _MAX_CANDIDATES_PER_WORD:
                    candidates.update((base_index, index) for base_index in posting)
        if len(base) * len(head) <= _MAX_EXHAUSTIVE_PAIRS:
            candidates.update(product(range(len(base)), range(len(head))))
        elif len(base) == len(head):  # cases edited in place
            candidates.update(enumerate(range(len(head))))
        return {
            (base_index, head_index) for base_index, head_index in candidates if base[base_index] and head[head_index]
        }


def _differs_by_typo(base: Texts, head: Texts) -> bool:
    """A corrected word can be most of a short case, which then shares few words with its old version."""
    old, new = ("".join(text for text in texts if text not in other) for texts, other in ((base, head), (head, base)))
    max_distance = min(len(old) // 4, _MAX_TYPO_DISTANCE)
    distance: int = OSA.distance(old, new, score_cutoff=max_distance)
    return distance <= max_distance


def _split_words(text: str) -> list[str]:
    words = _WORD.findall(text.lower())
    return list({word if word.isdecimal() else word[:_STEM_LENGTH]: None for word in words})
