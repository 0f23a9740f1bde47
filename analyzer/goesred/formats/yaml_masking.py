"""Replaces characters that libyaml misreads, one for one, so that every offset is unchanged."""

import re
from collections.abc import Iterator
from typing import Any

from yaml import ScalarEvent

from goesred.formats.values import ParseError, Source
from goesred.messages import Message
from goesred.patterns import compile_lazily

# js-yaml accepts all of these in comments. libyaml rejects them, or counts them as line breaks.
_SPECIAL_CHARACTER = compile_lazily("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff\ufeff]")
_INVALID_IF_QUOTED = compile_lazily("[\x01-\x08\x0b\x0c\x0e-\x1f]")
_INVALID_IF_UNQUOTED = compile_lazily("[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_PRIVATE_USE_CHARACTER = compile_lazily("[\U000f0000-\U000ffffd]")
_PRINTABLE_ASCII = bytes([9, 10, 13, *range(32, 127)])
# In a flow collection, libyaml reads the `?` of `?hours` as the indicator of an explicit key.
_LEADING_QUESTION_MARK = compile_lazily(r"\?(?<=[ \t\r\n\[{,:]\?)(?<![^\s\[{,:] \?)(?=[^ \t\r\n,\[\]{}])")
_SURROGATE_ESCAPE = compile_lazily(r"\\(?:\\|(u[dD][89a-fA-F][0-9a-fA-F]{2}))")
_PREAMBLE = compile_lazily(r"(?:[ \t]*(?:[%#].*)?\r?\n)++(?=[ \t]*---\s)")
_IGNORED_DIRECTIVE = compile_lazily(r"^%(?=YAML[ \t]+1\.[0-9]+\s|(?!YAML\s|TAG\s)\S)", re.MULTILINE)


class MaskedText:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._masks: dict[str, str] = {}
        self._unused_characters = _generate_unused_characters(source.text)
        text = source.text
        if not text.isascii() or text.encode().translate(None, _PRINTABLE_ASCII):
            text = _SPECIAL_CHARACTER.sub(lambda match: self._get_mask(match[0]), text)
        if preamble := _PREAMBLE.match(text):
            text = _IGNORED_DIRECTIVE.sub("#", preamble[0]) + text[preamble.end() :]
        text = _LEADING_QUESTION_MARK.sub(lambda _: self._get_mask("?"), text)
        if "\\ud" in text or "\\uD" in text:
            text = _SURROGATE_ESCAPE.sub(lambda match: self._get_mask("\\") + match[1] if match[1] else match[0], text)
        # js-yaml ends a block scalar with a line break even if the file does not.
        self.text = text if text.endswith("\n") else text + "\n"
        self._unmask_table = {ord(mask): character for character, mask in self._masks.items()}

    def unmask_events(self, events: Iterator[Any]) -> Iterator[Any]:
        """Restore the values of scalars. Raise ParseError if js-yaml forbids one of their characters."""
        if not self._masks:
            return events
        return (
            self._unmask_scalar(event) if type(event) is ScalarEvent and not event.value.isascii() else event
            for event in events
        )

    def _unmask_scalar(self, event: Any) -> Any:
        value = event.value
        if event.style == '"' and "\\" in self._masks:
            value = re.sub(self._masks["\\"] + "u(....)", lambda match: chr(int(match[1], 16)), value)
        # Surrogate pairs are joined last, since one may encode a character that serves as a mask.
        event.value = value.translate(self._unmask_table).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        invalid = _INVALID_IF_QUOTED if event.style in ("'", '"') else _INVALID_IF_UNQUOTED
        if any(invalid.match(character) and mask in value for character, mask in self._masks.items()):
            raise self.create_character_error(event.start_mark.line + 1)
        return event

    def create_character_error(self, line: int) -> ParseError:
        if "\0" in self._source.text:
            return ParseError(Message("the YAML could not be parsed (it is not UTF-8 text)"), self._source.path, line)
        reason = Message("the YAML could not be parsed (a value contains a control character)")
        key = "the YAML could not be parsed (it holds a control character)"
        return ParseError(reason, self._source.path, line, key)

    def _get_mask(self, character: str) -> str:
        if character not in self._masks:
            mask = next(self._unused_characters, None)
            if mask is None:
                raise self.create_character_error(1)
            self._masks[character] = mask
        return self._masks[character]


def _generate_unused_characters(text: str) -> Iterator[str]:
    used = set() if text.isascii() else set(_PRIVATE_USE_CHARACTER.findall(text))
    used |= {chr(int(code, 16)) for code in re.findall(r"\\U(000[fF][0-9a-fA-F]{4})", text)}
    yield from (character for code in range(0xF0000, 0xFFFFE) if (character := chr(code)) not in used)
