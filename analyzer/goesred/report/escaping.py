"""Escapes repository text for terminals and Markdown."""

lazy from urllib.parse import quote

from goesred.messages import Message
from goesred.patterns import compile_lazily

_MAX_LENGTH = 200
_BACKTICK_RUN = compile_lazily("`+")
# GitHub does not render a code span whose delimiter is longer than 80 backticks.
_LONG_BACKTICK_RUN = compile_lazily("`{60,}")


def escape_control_characters(text: str) -> str:
    """Return one printable line, with line breaks, terminal escapes, bidi controls and lone surrogates escaped."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def quote_plain(text: str) -> str:
    return f"`{_make_visible(text)}`"


def render_plain(message: Message) -> str:
    return message.render(quote_plain)


def quote_markdown(text: str) -> str:
    """Return a code span, inside which GitHub interprets no mention, reference, link or HTML."""
    text = _make_visible(text)
    if "`" not in text and text[0] != " ":
        return f"`{text}`"
    text = _LONG_BACKTICK_RUN.sub("```…", text)
    delimiter = "`" * (_measure_longest_backtick_run(text) + 1)
    return f"{delimiter} {text} {delimiter}"


def render_markdown(message: Message) -> str:
    return message.render(quote_markdown)


def format_code_block(text: str, language: str) -> str:
    """Return a fenced code block that contains exactly `text`, which must be empty or end in a newline."""
    fence = "`" * max(3, _measure_longest_backtick_run(text) + 1)
    return f"{fence}{language}\n{text}{fence}"


def truncate_text(text: str, max_length: int = _MAX_LENGTH) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def truncate_path(path: str) -> str:
    """Truncate from the start, to keep the file name."""
    return path if len(path) <= _MAX_LENGTH else "…" + path[1 - _MAX_LENGTH :]


def encode_url_path(path: str) -> str:
    return quote(path, errors="surrogateescape")


def _make_visible(text: str) -> str:
    return escape_control_characters(text if text.strip() else f'"{text}"')


def _measure_longest_backtick_run(text: str) -> int:
    return max(map(len, _BACKTICK_RUN.findall(text)), default=0)
