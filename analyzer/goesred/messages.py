"""Messages that separate our wording from repository text, so that each output format can escape the latter."""

from collections.abc import Callable, Iterable
from string.templatelib import Template
from typing import Self

_MAX_QUOTED_LENGTH = 120


class Message:
    """Our wording, which is valid Markdown and may contain code spans, plus interpolated values.

    In `Message(t"...")`, an interpolated `str` is repository text; a number or another `Message` is ours. The format
    spec `:literal` marks a `str` as our own wording. A plain `str` argument is all our own wording.
    """

    __slots__ = ("strings", "values")
    strings: tuple[str, ...]  # one more than `values`
    values: tuple[str | float | Message, ...]

    def __init__(self, template: Template | str) -> None:
        if isinstance(template, str):
            self.strings, self.values = (template,), ()
            return
        self.strings, self.values = template.strings, template.values
        index = len(self.values)
        for interpolation in reversed(template.interpolations):
            index -= 1
            if interpolation.format_spec == "literal":
                strings, values = self.strings, self.values
                merged = f"{strings[index]}{values[index]}{strings[index + 1]}"
                self.strings = (*strings[:index], merged, *strings[index + 2 :])
                self.values = values[:index] + values[index + 1 :]

    @classmethod
    def from_parts(cls, strings: tuple[str, ...], values: tuple[str | float | Message, ...]) -> Self:
        message = cls.__new__(cls)
        message.strings, message.values = strings, values
        return message

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and self.strings == other.strings and self.values == other.values

    def __hash__(self) -> int:
        return hash((self.strings, self.values))

    def __repr__(self) -> str:
        return f"Message({self.render(repr)!r})"

    @property
    def template(self) -> str:
        """Our wording alone, with `{}` for each value. It is safe to log."""
        return "{}".join(self.strings)

    def render(self, quote: Callable[[str], str]) -> str:
        """Return the text. `quote` receives each piece of repository text, truncated to 120 characters."""
        text = self.strings[0]
        for index, value in enumerate(self.values, 1):
            if isinstance(value, str):
                text += quote(value if len(value) <= _MAX_QUOTED_LENGTH else value[: _MAX_QUOTED_LENGTH - 1] + "…")
            else:
                text += value.render(quote) if isinstance(value, Message) else f"{value:,.10g}"
            text += self.strings[index]
        return text


def join_items(items: Iterable[str | Message], separator: str = ", ", max_count: int = 4) -> Message:
    """Join the first `max_count` items, followed by the number of omitted ones."""
    all_items = tuple(items)
    if not all_items:
        return Message("")
    shown = all_items[:max_count]
    suffix = f" and {len(all_items) - max_count:,} more" if len(all_items) > max_count else ""
    return Message.from_parts(("", *[separator] * (len(shown) - 1), suffix), shown)


def format_count(count: int, noun: str) -> str:
    """Return, for example, "1 case" or "1,200 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
