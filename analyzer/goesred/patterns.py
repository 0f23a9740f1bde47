"""Our own regular expressions. Compiling them all at import takes a tenth of a small run, which uses few of them."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, attribute)
        return attribute


def compile_lazily[Text: (str, bytes)](pattern: Text, flags: int = 0) -> re.Pattern[Text]:
    """Return an object with the methods of `re.compile(pattern, flags)`, which compiles on first use."""
    return cast("re.Pattern[Text]", _LazyPattern(pattern, flags))
