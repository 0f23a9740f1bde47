"""Parses `.gitignore` files."""

import re
from contextlib import suppress
from typing import Any

from pathspec import GitIgnoreSpec


def parse_gitignore(path: str, data: bytes) -> GitIgnoreSpec:
    patterns: list[Any] = []
    for line in data.decode("utf-8-sig", "replace").splitlines():
        with suppress(ValueError, re.error):  # git treats an invalid pattern as matching nothing
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
    return GitIgnoreSpec(patterns, backend="simple")
