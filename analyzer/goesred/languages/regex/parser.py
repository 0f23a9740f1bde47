"""A parser for `new RegExp(pattern)` without flags, including the extensions of ECMAScript's Annex B."""

import re
from functools import lru_cache

from goesred.languages.regex.nodes import (
    DIGIT,
    LINE_BREAK,
    WHITESPACE,
    WORD,
    Alternation,
    Anchor,
    CharacterClass,
    Concatenation,
    Lookahead,
    Node,
    Repetition,
    UnsupportedNode,
    create_character_class,
    get_literal_class,
    to_code_units,
)
from goesred.messages import Message
from goesred.patterns import compile_lazily

# Far below the sizes at which V8 rejects a valid pattern.
_MAX_LENGTH = 10_000
_MAX_DEPTH = 30
_MAX_COUNT_DIGITS = 6

_DOT = LINE_BREAK.invert()
_CLASS_ESCAPES = {
    "d": DIGIT,
    "s": WHITESPACE,
    "w": WORD,
    "D": DIGIT.invert(),
    "S": WHITESPACE.invert(),
    "W": WORD.invert(),
}
_CONTROL_CHARACTERS = {"b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_QUANTIFIER_COUNTS = {"*": (0, None), "+": (1, None), "?": (0, 1)}

_LITERAL_RUN = compile_lazily(r"[^\\^$.*+?()[{|]+(?![*+?{])")
_QUANTIFIER = compile_lazily(r"(?:([*+?])|\{([0-9]+)(,([0-9]*))?\})\??")
_CAPTURES = compile_lazily(r"\\.|\[(?:\\.|[^\]\\])*+\]?|(\((?!\?))|(\(\?<(?![=!]))", re.DOTALL)
_GROUP_KIND = compile_lazily(r"\?(?::|<?[=!])")
_NAME = compile_lazily(r"<([A-Za-z_$][\w$]*)>", re.ASCII)
_EXOTIC_NAME = compile_lazily(r"<[\w$]*(?:\\|[^\x00-\x7f])", re.ASCII)
_MODIFIERS = compile_lazily(r"\?[ims]*-?[ims]*:")
_INLINE_FLAG = compile_lazily(r"\?[a-zA-Z-]+\)")
_DECIMAL = compile_lazily(r"[1-9][0-9]{0,5}")
_NUMERIC_ESCAPE = compile_lazily(r"([0-3][0-7]{0,2}|[4-7][0-7]?)|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})")
_CONTROL_ESCAPE = compile_lazily(r"c[A-Za-z]")
_CLASS_CONTROL_ESCAPE = compile_lazily(r"c\w", re.ASCII)


class InvalidPatternError(Exception):
    """The pattern is a SyntaxError in every supported Node.js version."""

    def __init__(self, reason: Message) -> None:
        self.reason = reason


class UnsupportedPatternError(Exception):
    """The pattern exceeds a size or step limit, or only some Node.js versions accept it."""


@lru_cache(maxsize=256)
def parse_pattern(pattern: str) -> Node:
    if len(pattern) > _MAX_LENGTH:
        raise UnsupportedPatternError
    return _Parser(to_code_units(pattern)).parse()


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0
        # The meaning of `\1` and `\k` depends on groups that may appear later.
        self.capture_count, self.has_named_groups = 0, False
        for unnamed, named in _CAPTURES.findall(text) if "\\" in text else ():
            self.capture_count += bool(unnamed or named)
            self.has_named_groups |= bool(named)
        self.group_names: set[str] = set()
        self.referenced_names: list[str] = []

    def parse(self) -> Node:
        node = self.parse_alternation(0)
        if self.position < len(self.text):
            raise InvalidPatternError(Message("a `)` closes no group"))
        for name in self.referenced_names:
            if name not in self.group_names:
                raise InvalidPatternError(Message(t"no group is named {name}"))
        return node

    def consume_symbol(self, symbol: str) -> bool:
        if is_present := self.text.startswith(symbol, self.position):
            self.position += len(symbol)
        return is_present

    def consume_token(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if match := token.match(self.text, self.position):
            self.position = match.end()
        return match

    def consume_code_unit(self, end_of_input_error: str) -> str:
        if self.position == len(self.text):
            raise InvalidPatternError(Message(end_of_input_error))
        self.position += 1
        return self.text[self.position - 1]

    def parse_alternation(self, depth: int) -> Node:
        if depth > _MAX_DEPTH:
            raise UnsupportedPatternError
        alternatives = [self.parse_concatenation(depth)]
        while self.text.startswith("|", self.position):
            self.position += 1
            alternatives.append(self.parse_concatenation(depth))
        return alternatives[0] if len(alternatives) == 1 else Alternation(tuple(alternatives))

    def parse_concatenation(self, depth: int) -> Concatenation:
        text = self.text
        parts: list[Node | str] = []
        while self.position < len(text) and (code_unit := text[self.position]) not in "|)":
            if code_unit not in "\\^$.*+?([{" and (literal_run := _LITERAL_RUN.match(text, self.position)):
                parts.append(literal_run[0])
                self.position = literal_run.end()
            elif code_unit in "*+?{" and (quantifier := self.consume_token(_QUANTIFIER)):
                raise InvalidPatternError(Message(t"{quantifier[0]} has nothing to repeat"))
            else:
                is_quantifiable = not text.startswith(("^", "$", "\\b", "\\B", "(?<=", "(?<!"), self.position)
                item = self.parse_atom(depth)
                parts.append(self.parse_quantifier(item) if is_quantifiable else item)
        return Concatenation(tuple(parts))

    def parse_quantifier(self, item: Node) -> Node:
        match = _QUANTIFIER.match(self.text, self.position)
        if not match:
            return item
        self.position = match.end()
        symbol, min_count, comma, max_count = match.groups()
        if symbol:
            return Repetition(item, *_QUANTIFIER_COUNTS[symbol])
        if max(len(min_count), len(max_count or "")) > _MAX_COUNT_DIGITS:
            raise UnsupportedPatternError
        if max_count and int(max_count) < int(min_count):
            raise InvalidPatternError(Message(t"the numbers in {match[0]} are out of order"))
        return Repetition(item, int(min_count), int(max_count) if max_count else None if comma else int(min_count))

    def parse_atom(self, depth: int) -> Node:
        code_unit = self.text[self.position]
        self.position += 1
        match code_unit:
            case "^" | "$":
                return Anchor(code_unit)
            case ".":
                return _DOT
            case "(":
                return self.parse_group(depth)
            case "[":
                return self.parse_character_class()
            case "\\":
                return self.parse_escape()
        return get_literal_class(code_unit)

    def parse_group(self, depth: int) -> Node:
        start = self.position - 1
        is_special = self.text.startswith("?", self.position)
        prefix = self.consume_token(_GROUP_KIND) if is_special else None
        if is_special and not prefix:
            if self.consume_token(_MODIFIERS):
                raise UnsupportedPatternError
            if self.consume_token(_INLINE_FLAG):
                raise InvalidPatternError(Message(t"JavaScript has no inline flag {self.text[start : self.position]}"))
            if not self.text.startswith("?<", self.position):
                raise InvalidPatternError(
                    Message(t"JavaScript has no group that starts with {self.text[start : start + 3]}")
                )
            self.position += 1
            name = self.parse_group_name()
            if name in self.group_names:
                raise UnsupportedPatternError
            self.group_names.add(name)
        inner = self.parse_alternation(depth + 1)
        self.consume_code_unit("a `(` is never closed")
        if not prefix or prefix[0] == "?:":
            return inner
        return (
            UnsupportedNode(self.text[start : self.position])
            if "<" in prefix[0]
            else Lookahead(inner, is_negated=prefix[0] == "?!")
        )

    def parse_group_name(self) -> str:
        if match := self.consume_token(_NAME):
            return match[1]
        raise (
            UnsupportedPatternError
            if self.consume_token(_EXOTIC_NAME)
            else InvalidPatternError(Message("a group name is not an identifier"))
        )

    def parse_escape(self) -> Node:
        for symbol in "bB":
            if self.consume_symbol(symbol):
                return Anchor(symbol)
        number = _DECIMAL.match(self.text, self.position)
        if number and int(number[0]) <= self.capture_count:
            self.position = number.end()
            return UnsupportedNode(f"{self.position}:{self.text}")
        if self.has_named_groups and self.consume_symbol("k"):
            self.referenced_names.append(self.parse_group_name())
            return UnsupportedNode(f"{self.position}:{self.text}")
        return self.parse_character_escape(_CONTROL_ESCAPE)

    def parse_character_escape(self, control_escape: re.Pattern[str]) -> CharacterClass:
        if number := self.consume_token(_NUMERIC_ESCAPE):
            return create_character_class([int(number[1], 8) if number[1] else int(number[2] or number[3], 16)])
        if control := self.consume_token(control_escape):
            return create_character_class([ord(control[0][1]) % 32])
        if self.text.startswith("c", self.position):
            return get_literal_class("\\")
        code_unit = self.consume_code_unit("it ends in a backslash")
        if code_unit == "k" and self.has_named_groups:
            raise UnsupportedPatternError
        return _CLASS_ESCAPES.get(code_unit) or create_character_class(
            [_CONTROL_CHARACTERS.get(code_unit, ord(code_unit))]
        )

    def parse_character_class(self) -> CharacterClass:
        is_negated = self.consume_symbol("^")
        ranges: list[tuple[int, int]] = []
        while not self.consume_symbol("]"):
            start, first = self.position, self.parse_class_member()
            if self.text.startswith("-]", self.position) or not self.consume_symbol("-"):
                ranges += first.ranges
                continue
            last = self.parse_class_member()
            if first in _CLASS_ESCAPES.values() or last in _CLASS_ESCAPES.values():
                ranges += (*first.ranges, *get_literal_class("-").ranges, *last.ranges)
            elif first.ranges > last.ranges:
                raise InvalidPatternError(
                    Message(t"the range {_escape_surrogates(self.text[start : self.position])} is out of order")
                )
            else:
                ranges.append((first.ranges[0][0], last.ranges[0][0]))
        members = CharacterClass(tuple(dict.fromkeys(ranges)))
        return members.invert() if is_negated else members

    def parse_class_member(self) -> CharacterClass:
        code_unit = self.consume_code_unit("a `[` is never closed")
        return self.parse_character_escape(_CLASS_CONTROL_ESCAPE) if code_unit == "\\" else get_literal_class(code_unit)


def _escape_surrogates(code_units: str) -> str:
    """Escape lone surrogates in `code_units`, which cannot be printed."""
    return code_units.encode(errors="backslashreplace").decode()
