"""ruamel.yaml's pure-Python parser, with the lexical rules of js-yaml. It is several times slower than libyaml."""

import re
from collections.abc import Iterator
from typing import Any

import yaml
from ruamel.yaml import YAML, tokens
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.scanner import Scanner, ScannerError

from goesred.patterns import compile_lazily

_INLINE_SPACE = compile_lazily(r"[ \t]*+(?:(?<![^ \t\r\n])#[^\r\n\0]*+)?")
_LINE_FOLD = compile_lazily(r"[ \t]*+((?:(?:\r\n?|\n)[ \t]*+)++)")
_LINE_BREAK = compile_lazily(r"\r\n?|\n")
_DOCUMENT_MARKER = compile_lazily(r"(?:---|\.\.\.)[ \t\r\n]")
_BLOCK_WORD = r"(?:[^ \t\r\n\0:]|:(?![ \t\r\n]))++"
_FLOW_WORD = r"(?:[^ \t\r\n\0:,\[\]{}]|:(?![ \t\r\n,\[\]{}]))++"
_BLOCK_PLAIN_LINE = compile_lazily(rf"{_BLOCK_WORD}(?:[ \t]++(?!#){_BLOCK_WORD})*+")
_FLOW_PLAIN_LINE = compile_lazily(rf"{_FLOW_WORD}(?:[ \t]++(?!#){_FLOW_WORD})*+")
_TAG = compile_lazily(r"!<(?P<verbatim>[^>]*)>|(?P<handle>!(?:[\w-]*!)?)(?P<suffix>[^ \t\r\n,\[\]{}]*)")
_ANCHOR = compile_lazily(r"[&*]([^ \t\r\n,\[\]{}]+)")
_EVENT_FIELDS = ("anchor", "tag", "value", "style", "flow_style", "start_mark", "end_mark")


def parse_events(text: str) -> Iterator[Any]:
    """Yield PyYAML events, and raise PyYAML errors. `text` ends with a line break."""
    parser = YAML(typ="safe", pure=True)
    parser.Scanner = _JsYamlScanner
    try:
        for event in parser.parse(text):
            converted = object.__new__(getattr(yaml, type(event).__name__))
            for name in _EVENT_FIELDS:
                setattr(converted, name, getattr(event, name, None))
            yield converted
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise yaml.MarkedYAMLError(error.context, error.context_mark, error.problem, mark) from None
    except ValueError, OverflowError:  # an invalid escape sequence in a tag or a string
        raise yaml.MarkedYAMLError(problem_mark=parser.reader.get_mark()) from None


class _JsYamlScanner(Scanner):
    """Accepts tabs as separators, keys of any length, and js-yaml's characters in anchors and plain scalars."""

    def scan_to_next_token(self) -> None:
        while True:
            space = self._consume(_INLINE_SPACE)
            if not self.scan_line_break():
                break
            self.allow_simple_key = self.allow_simple_key or not self.flow_level
        if space and "\t" in space[0] and self.allow_simple_key and not self.flow_level:
            if self.reader.column - len(space[0]) + space[0].index("\t") <= self.indent:
                raise self._create_error("a tab is used as indentation")
            self.allow_simple_key = False

    def stale_possible_simple_keys(self) -> None:
        for level, key in list(self.possible_simple_keys.items()):
            is_in_flow_mapping = level and self.flow_context[level - 1] == "{"
            if key.line != self.reader.line and not is_in_flow_mapping:
                if key.required:
                    raise ScannerError(None, None, "could not find expected ':'", self.reader.get_mark())
                del self.possible_simple_keys[level]

    def fetch_flow_collection_start(self, token_class: Any, to_push: str) -> None:
        """A collection is never a valid key. Treating it as a possible one would buffer all of its tokens."""
        self.possible_simple_keys.pop(self.flow_level, None)
        self.allow_simple_key = False
        super().fetch_flow_collection_start(token_class, to_push)

    def check_key(self) -> bool:
        return self.reader.peek(1) in " \t\r\n"

    def check_value(self) -> bool:
        if self.flow_level and not self.allow_simple_key and self.flow_level in self.possible_simple_keys:
            return True
        return self.reader.peek(1) in (" \t\r\n,[]{}" if self.flow_level else " \t\r\n")

    def fetch_value(self) -> None:
        if self.flow_level and self.allow_simple_key and self.flow_level not in self.possible_simple_keys:
            self.save_possible_simple_key()  # the key is empty
        super().fetch_value()

    def scan_anchor(self, token_class: Any) -> Any:
        start_mark = self.reader.get_mark()
        if match := self._consume(_ANCHOR):
            return token_class(match[1], start_mark, self.reader.get_mark())
        raise self._create_error("an anchor has no name")

    def scan_tag(self) -> Any:
        start_mark = self.reader.get_mark()
        match = self._consume(_TAG)
        assert match
        value = (match["handle"], match["suffix"]) if match["suffix"] else (None, match["verbatim"] or match[0])
        return tokens.TagToken(value, start_mark, self.reader.get_mark())

    def scan_block_scalar_indicators(self, start_mark: Any) -> tuple[bool | None, int | None]:
        match = self._consume(re.compile(r"(?:([+-])([1-9])?|([1-9])([+-])?)?(?:[ \t]+|(?=[\r\n]))"))
        if match is None:
            raise self._create_error("did not find expected comment or line break")
        chomping, indentation = match[1] or match[4], match[2] or match[3]
        return (chomping == "+" if chomping else None), (int(indentation) if indentation else None)

    def scan_block_scalar_indentation(self) -> tuple[list[str], int, Any]:
        line_breaks: list[str] = []
        max_indent, end_mark = 0, self.reader.get_mark()
        while True:
            self._consume(re.compile(" *"))
            max_indent = max(max_indent, self.reader.column)
            if not self.scan_line_break():
                return line_breaks, max_indent, end_mark
            line_breaks.append("\n")
            end_mark = self.reader.get_mark()

    def scan_plain(self) -> Any:
        reader, pattern = self.reader, _FLOW_PLAIN_LINE if self.flow_level else _BLOCK_PLAIN_LINE
        text, start_mark = reader.buffer, reader.get_mark()
        chunks = []
        while match := self._consume(pattern):
            chunks.append(match[0])
            fold = _LINE_FOLD.match(text, reader.pointer)
            if fold is None or text.startswith("#", fold.end()) or not pattern.match(text, fold.end()):
                break
            *blank_lines, indentation = _LINE_BREAK.split(fold[1])
            is_dedented = len(indentation) - len(indentation.lstrip(" ")) <= self.indent
            if is_dedented or (not indentation and _DOCUMENT_MARKER.match(text, fold.end())):
                break
            chunks.append("\n" * (len(blank_lines) - 1) or " ")
            reader.forward(len(fold[0]))
        if not chunks:
            raise self._create_error("did not find expected node content")
        return tokens.ScalarToken("".join(chunks), True, start_mark, reader.get_mark())

    def _consume(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.reader.buffer, self.reader.pointer)
        if match:
            self.reader.forward(len(match[0]))
        return match

    def _create_error(self, problem: str) -> ScannerError:
        return ScannerError(None, None, problem, self.reader.get_mark())
