"""One-to-one matching of two lists by a sequence of keys."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

type KeyFunction[T] = Callable[[T], Hashable | None]


class Matching[T](NamedTuple):
    pairs: list[tuple[T, T]]
    base_only: list[T]
    head_only: list[T]


def match_by_keys[T](base: Iterable[T], head: Iterable[T], key_functions: Iterable[KeyFunction[T]]) -> Matching[T]:
    """Pair items with equal keys in order, trying each function on what is left. A key of None matches nothing."""
    base, head = list(base), list(head)
    pairs: list[tuple[T, T]] = []
    for get_key in key_functions:
        if not base or not head:
            break
        indexes_by_key: dict[Hashable, list[int]] = {}  # in descending order
        for index in reversed(range(len(base))):
            if (key := get_key(base[index])) is not None:
                indexes_by_key.setdefault(key, []).append(index)
        paired_indexes, unpaired = set(), []
        for item in head:
            if indexes := indexes_by_key.get(get_key(item)):
                index = indexes.pop()
                paired_indexes.add(index)
                pairs.append((base[index], item))
            else:
                unpaired.append(item)
        base, head = [item for index, item in enumerate(base) if index not in paired_indexes], unpaired
    return Matching(pairs, base, head)
