"""The grammar of an `__expected` cell."""

import re
from functools import cache
from typing import Any

from goesred.frameworks.promptfoo.assertion_types import ASSERTION_TYPES, TypeFamily
from goesred.patterns import compile_lazily

_TYPE_NAMES = sorted(
    (name for name, assertion_type in ASSERTION_TYPES.items() if assertion_type.family is not TypeFamily.COMPARISON),
    key=len,
    reverse=True,
)
_PREFIXED = compile_lazily(r"(?P<javascript>javascript:|fn:|eval:)|(?P<rubric>grade:|llm-rubric:)|(?P<python>python:)")
_JAVASCRIPT_FILE = compile_lazily(r"file://.*\.(?i:[cm]?[jt]s)", re.DOTALL)
_LIST_ITEM = compile_lazily(r'[\s,]*+(?:"((?:\\["\\]|""|[^"])*+)"\s*+(?=,|\Z)|([^,"][^,]*+)|\Z)')
_NUMBER = compile_lazily(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?")


@cache
def _compile_typed_pattern() -> re.Pattern[str]:
    return re.compile(rf"(not-)?({'|'.join(_TYPE_NAMES)})(?:\(([0-9]+(?:\.[0-9]+)?)\))?(?::(.*))?", re.DOTALL)


def parse_assertion(cell: str) -> dict[str, Any]:
    """Raise ValueError if promptfoo throws on `cell`."""
    prefix = _PREFIXED.match(cell)
    if prefix and prefix.lastgroup == "rubric":
        return {"type": "llm-rubric", "value": cell[prefix.end() :]}
    if prefix:
        return {"type": prefix.lastgroup, "value": cell[prefix.end() :].strip()}
    if _JAVASCRIPT_FILE.fullmatch(cell):
        return {"type": "javascript", "value": cell}
    if cell.startswith("file://") and (cell.endswith(".py") or ".py:" in cell):
        return {"type": "python", "value": cell.removeprefix("file://")}  # promptfoo removes the scheme too
    match = _compile_typed_pattern().fullmatch(cell)
    if match is None:
        return {"type": "equals", "value": cell}
    negation, name, threshold_text, value = match.groups()
    assertion: dict[str, Any] = {"type": (negation or "") + name}
    is_list = name.endswith(("contains-all", "contains-any"))
    if value is not None:
        assertion["value"] = split_list(value) if is_list and value else value.strip()
    threshold = float(threshold_text) if threshold_text else ASSERTION_TYPES[name].csv_threshold
    if threshold is not None and not is_list and not name.endswith("-json"):
        assertion["threshold"] = threshold
    return assertion


def split_list(text: str) -> list[str]:
    """Split `a, "b, c"` as the `-all` and `-any` types do. Raise ValueError if a quoted item is not closed."""
    items = []
    position = 0
    while position < len(text):
        item = _LIST_ITEM.match(text, position)
        if item is None:
            raise ValueError(text)
        if item[1] is not None:
            items.append(re.sub(r'\\(["\\])|"(")', r"\1\2", item[1]))
        elif item[2] is not None:
            items.append(item[2].strip())
        position = item.end()
    return items


def parse_number(cell: str) -> float | None:
    return float(cell) if _NUMBER.fullmatch(cell.strip()) else None
