"""Rewrites a pattern for case-insensitive matching. Only one-to-one case pairs count, so `K` is not the Kelvin sign."""

from functools import cache, lru_cache
from typing import Literal

from msgspec.structs import replace

from goesred.languages.regex.nodes import (
    MAX_CODE_UNIT,
    Alternation,
    CharacterClass,
    Concatenation,
    Lookahead,
    Node,
    Repetition,
    create_character_class,
)

type CaseMapping = Literal["lowercase", "uppercase", "ignore-case"]


def apply_case_mapping(node: Node, mapping: CaseMapping) -> Node:
    """Return a pattern that matches a text if `node` matches it in lowercase, in uppercase or with the `i` flag."""
    match node:
        case CharacterClass():
            return _map_character_class(node, mapping)
        case Concatenation(items=items):
            return Concatenation(tuple([apply_case_mapping(item, mapping) for item in items]))
        case Alternation(alternatives):
            return Alternation(tuple([apply_case_mapping(alternative, mapping) for alternative in alternatives]))
        case Repetition(item) | Lookahead(item):
            return replace(node, item=apply_case_mapping(item, mapping))
    return node


@lru_cache(maxsize=4096)
def _map_character_class(members: CharacterClass, mapping: CaseMapping) -> CharacterClass:
    is_ascii = all(high < 0x80 or (low <= 0x80 and high == MAX_CODE_UNIT) for low, high in members.ranges)
    added: list[int] = []
    removed: list[int] = []
    for pair in _get_case_pairs(0x80 if is_ascii else MAX_CODE_UNIT):
        has_lowercase, has_uppercase = map(members.contains, pair)
        if has_lowercase == has_uppercase:
            continue
        if mapping == "ignore-case":
            is_member = not members.contains(MAX_CODE_UNIT)  # a negated class excludes both cases
        else:
            is_member = has_lowercase == (mapping == "lowercase")
        (added if is_member else removed).extend(pair)
    extended = CharacterClass((*members.ranges, *create_character_class(added).ranges))
    return CharacterClass((*extended.invert().ranges, *create_character_class(removed).ranges)).invert()


@cache
def _get_case_pairs(max_code_unit: int) -> list[tuple[int, int]]:
    pairs = ((character, character.upper()) for character in map(chr, range(max_code_unit)) if character.islower())
    return [(ord(lower), ord(upper)) for lower, upper in pairs if upper != lower and upper.lower() == lower]
