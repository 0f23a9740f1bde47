"""Distinguishes comments from strings in Python source."""

import tokenize
from collections.abc import Iterable
from contextlib import suppress
from io import StringIO
from itertools import accumulate


def filter_python_comment_offsets(text: str, offsets: Iterable[int]) -> set[int]:
    """Return those of `offsets` that are inside a comment, up to the first error in `text`."""
    line_offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    in_comments: set[int] = set()
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(StringIO(text).readline):
            if token.type == tokenize.COMMENT:
                line_offset = line_offsets[token.start[0] - 1]
                in_comments.update(range(line_offset + token.start[1], line_offset + token.end[1]))
    return in_comments.intersection(offsets)
