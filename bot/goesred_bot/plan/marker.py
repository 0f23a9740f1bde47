"""The hidden first lines of a review comment, one for each finding: the app's only record of what it has posted."""

import re
from hashlib import sha256
from typing import NamedTuple

_MARKER_PATTERN = re.compile(
    r"<!-- goesred v1 state=([a-z]+) rule=([a-z-]+) id=(\w+) traits=([\w:,]*) lines=(\w*) text=(\w*) -->\s*",
    re.ASCII,
)
_SIBLING_COUNT_PATTERN = re.compile(r"(\w+):(\d{1,9})")


class Marker(NamedTuple):
    """Contains digests only, so repository text cannot terminate the HTML comment."""

    state: str  # open, accepted, ignored, off or fixed
    rule: str
    fingerprint_digest: str
    sibling_counts: dict[str, int]  # match key digest: the number of uncommented findings with that key
    lines_digest: str  # of the lines that the comment is attached to, if it was posted with a suggestion
    text_digest: str  # of the comment's text in the open state

    def __str__(self) -> str:
        counts = ",".join(f"{key}:{count}" for key, count in self.sibling_counts.items())
        return (
            f"<!-- goesred v1 state={self.state} rule={self.rule} id={self.fingerprint_digest} traits={counts}"
            f" lines={self.lines_digest} text={self.text_digest} -->"
        )


def parse_markers(body: str) -> list[Marker]:
    """Match only at the start of `body`: elsewhere, a marker may be quoted repository text."""
    markers, position = [], 0
    while match := _MARKER_PATTERN.match(body, position):
        state, rule, fingerprint_digest, counts, lines_digest, text_digest = match.groups()
        sibling_counts = {key: int(count) for key, count in _SIBLING_COUNT_PATTERN.findall(counts)}
        markers.append(Marker(state, rule, fingerprint_digest, sibling_counts, lines_digest, text_digest))
        position = match.end()
    return markers


def compute_digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]
