"""The syntax tree of a pattern. Without the `u` flag, JavaScript matches UTF-16 code units."""

from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from goesred.languages.js_values import JS_WHITESPACE

MAX_CODE_UNIT = 0xFFFF


class CharacterClass(Struct, frozen=True, cache_hash=True):
    ranges: tuple[tuple[int, int], ...]  # inclusive

    @property
    def single_character(self) -> str | None:
        """Its member, if it has exactly one."""
        ranges = self.ranges
        return chr(ranges[0][0]) if len(ranges) == 1 and ranges[0][0] == ranges[0][1] else None

    def contains(self, code_unit: int) -> bool:
        for low, high in self.ranges:  # noqa: SIM110
            if low <= code_unit <= high:
                return True
        return False

    def invert(self) -> CharacterClass:
        gaps, start = [], 0
        for low, high in sorted(self.ranges):
            if low > start:
                gaps.append((start, low - 1))
            start = max(start, high + 1)
        return CharacterClass((*gaps, (start, MAX_CODE_UNIT)) if start <= MAX_CODE_UNIT else tuple(gaps))


class Concatenation(Struct, frozen=True):
    parts: tuple[Node | str, ...]  # a string is a run of literal code units

    @property
    def items(self) -> tuple[Node, ...]:
        """The parts, with a node for each literal code unit."""
        items: list[Node] = []
        for part in self.parts:
            items += map(get_literal_class, part) if isinstance(part, str) else (part,)
        return tuple(items)


class Alternation(Struct, frozen=True):
    alternatives: tuple[Node, ...]


class Repetition(Struct, frozen=True):
    item: Node
    min_count: int
    max_count: int | None


class Anchor(Struct, frozen=True):
    symbol: str  # ^, $, b or B


class Lookahead(Struct, frozen=True):
    item: Node
    is_negated: bool


class UnsupportedNode(Struct, frozen=True):
    """A backreference or a lookbehind: valid, but its matches are not modelled."""

    source: str  # equal for nodes with equal meaning


Node = CharacterClass | Concatenation | Alternation | Repetition | Anchor | Lookahead | UnsupportedNode


def create_character_class(code_units: Iterable[int]) -> CharacterClass:
    return CharacterClass(tuple((code_unit, code_unit) for code_unit in code_units))


@cache
def get_literal_class(code_unit: str) -> CharacterClass:
    return create_character_class([ord(code_unit)])


def to_code_units(text: str) -> str:
    """Return `text` with each character above U+FFFF split into its surrogate pair."""
    if text.isascii():
        return text
    return "".join(map(chr, memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]))


ANY_CHARACTER = CharacterClass(((0, MAX_CODE_UNIT),))
DIGIT = CharacterClass(((0x30, 0x39),))
WORD = CharacterClass(((0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)))
LINE_BREAK = create_character_class((0x0A, 0x0D, 0x2028, 0x2029))
WHITESPACE = create_character_class(sorted(map(ord, JS_WHITESPACE)))
