"""File locations, as links where the repository has a URL."""

from msgspec import Struct

from goesred.report.escaping import encode_url_path, quote_markdown, truncate_path


class LocationFormatter(Struct, frozen=True):
    head_url: str = ""  # the URL prefix of a file at head; empty for no links
    base_url: str = ""

    def format_location(self, path: str, line: int | None = None, in_base: bool = False, *, short: bool = False) -> str:
        """With `short`, a link's label is only the file name, which suits a table cell."""
        name = path.rpartition("/")[2] if short and self.head_url else path
        label = quote_markdown(truncate_path(name) + (f":{line}" if line else ""))
        if not self.head_url:
            return label
        query = "?plain=1" if path.endswith((".csv", ".md")) else ""  # GitHub's rendered view has no line anchors
        url = f"{self.base_url if in_base else self.head_url}/{encode_url_path(path)}"
        return f"[{label}]({url}{query}#L{line})" if line else f"[{label}]({url})"
