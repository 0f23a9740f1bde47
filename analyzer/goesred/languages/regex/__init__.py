"""Static analysis of `new RegExp(pattern).test(text)`. No backtracking regex engine ever runs the pattern."""

from functools import lru_cache
from math import inf

from msgspec import Struct

from goesred.languages.budget import BudgetExceededError, StepBudget
from goesred.languages.regex.automaton import EMPTY_SUFFIX, Automaton, select_alphabet
from goesred.languages.regex.dialects import describe_dialect_mismatch
from goesred.languages.regex.matcher import search_node
from goesred.languages.regex.nodes import LINE_BREAK, WHITESPACE, Node
from goesred.languages.regex.parser import InvalidPatternError, UnsupportedPatternError, parse_pattern
from goesred.languages.regex.summary import consumes_only_whitespace, summarize_node
from goesred.messages import Message
lazy from goesred.languages.regex.case_mapping import apply_case_mapping


class _TextClass(Struct, frozen=True):
    """A class of texts, by the properties that `PatternAnalysis` distinguishes."""

    is_non_blank: bool
    has_line_break: bool

    def prepend(self, code_unit: int) -> _TextClass:
        return _TextClass(
            self.is_non_blank or not WHITESPACE.contains(code_unit),
            self.has_line_break or LINE_BREAK.contains(code_unit),
        )


_MAX_STEPS = 50_000
_SINGLE_LINE_TEXT = _TextClass(is_non_blank=True, has_line_break=False)


class PatternAnalysis(Struct, frozen=True):
    """Proved properties of a pattern. False and None mean "not proved"."""

    syntax_error: Message | None = None  # the reason for a SyntaxError in every supported Node.js version
    matches_all: bool = False
    matches_all_non_blank: bool = False  # every string with a non-whitespace character
    matches_all_single_line: bool = False  # every such string without a line terminator
    matches_nothing: bool = False
    matches_only_blank: bool = False
    dialect_mismatch: Message | None = None  # how JavaScript reads a valid pattern of another dialect


@lru_cache(maxsize=1 << 16)
def analyze_pattern(pattern: str) -> PatternAnalysis:
    try:
        node = parse_pattern(pattern)
    except InvalidPatternError as error:
        return PatternAnalysis(syntax_error=error.reason)
    except UnsupportedPatternError:
        return PatternAnalysis()
    summary = summarize_node(node)
    unmatched_classes = (
        set()
        if summary.matches_everywhere
        else {_SINGLE_LINE_TEXT}
        if summary.min_length > 1
        else _find_unmatched_classes(node)
    )
    return PatternAnalysis(
        matches_all=not unmatched_classes,
        matches_all_non_blank=not any(text_class.is_non_blank for text_class in unmatched_classes),
        matches_all_single_line=_SINGLE_LINE_TEXT not in unmatched_classes,
        matches_nothing=summary.min_length == inf,
        matches_only_blank=summary.is_start_anchored and summary.is_end_anchored and consumes_only_whitespace(node),
        dialect_mismatch=describe_dialect_mismatch(pattern),
    )


@lru_cache(maxsize=1 << 12)
def search_pattern(pattern: str, text: str, *, ignores_case: bool = False) -> bool | None:
    """Return whether `pattern` matches `text`, or None if it is invalid, unsupported or exceeds the step limit."""
    try:
        node = parse_pattern(pattern)
        return search_node(apply_case_mapping(node, "ignore-case") if ignores_case else node, text)
    except InvalidPatternError, UnsupportedPatternError:
        return None


def _find_unmatched_classes(node: Node) -> set[_TextClass]:
    """Return the classes that may contain a text that `node` does not match. Stop at `_SINGLE_LINE_TEXT`."""
    budget = StepBudget(_MAX_STEPS)
    unmatched_classes = set()
    try:
        automaton = Automaton(node, budget, overapproximate=False, max_count=3)
        alphabet = select_alphabet([*automaton.states_by_class, WHITESPACE, LINE_BREAK], budget)
        pending = [(EMPTY_SUFFIX, _TextClass(is_non_blank=False, has_line_break=False))]
        seen = set(pending)
        for suffix, text_class in pending:
            if not automaton.matches_at_start(suffix):
                unmatched_classes.add(text_class)
                if text_class == _SINGLE_LINE_TEXT:
                    break
            for code_unit in alphabet:
                if extended_suffix := automaton.prepend(code_unit, suffix):
                    extended = extended_suffix, text_class.prepend(code_unit)
                    if extended not in seen:
                        seen.add(extended)
                        pending.append(extended)
    except BudgetExceededError:
        unmatched_classes.add(_SINGLE_LINE_TEXT)
    return unmatched_classes
