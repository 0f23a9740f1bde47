"""Spelling suggestions for keys and names."""

from collections.abc import Iterable

lazy from rapidfuzz.distance import OSA

_MIN_FUZZY_LENGTH = 4  # shorter names are within one edit of too many unrelated words


def find_closest_name(name: str, known_names: Iterable[str]) -> str | None:
    """Return the entry of `known_names` within edit distance 1 of `name`, ignoring case and separators, or None."""
    normalized = _normalize_name(name)
    candidates = {_normalize_name(known_name): known_name for known_name in known_names}
    if normalized in candidates:
        return candidates[normalized]
    for candidate, known_name in candidates.items():
        if len(candidate) >= _MIN_FUZZY_LENGTH and OSA.distance(normalized, candidate, score_cutoff=1) <= 1:
            return known_name
    return None


def _normalize_name(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")
