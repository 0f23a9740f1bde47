"""Each category has one glyph and one colour in every output, and shares neither with another category."""

from typing import NamedTuple

from goesred.model.results import Verdict
from goesred.report.text_report import VERDICT_STYLES


class Category(NamedTuple):
    label: str
    terminal_color: str
    glyph: str
    html_color: str


_VERDICT_COLORS: dict[Verdict, str] = {
    "cannot-fail": "#d1242f",
    "grader-flag-only": "#e3a008",
    "cannot-pass": "#c239b3",
    "can-fail": "#3f9d5b",
}
VERDICTS = {verdict: Category(*VERDICT_STYLES[verdict], color) for verdict, color in _VERDICT_COLORS.items()}
EXCLUDED = Category("excluded by policy", "38;5;244", "/", "#8c959f")
FINDINGS = Category("findings", "38;5;67", "▪", "#5b7ba3")

RESULTS = {
    "blocked": Category("blocked", "38;5;93", "■", "#5a32a3"),
    "would-block": Category("would have been blocked", "38;5;147", "□", "#b9a3ec"),
    "passed": Category("nothing blocking", "38;5;250", "·", "#d5dae0"),
}
OUTCOMES = {
    "fixed": Category("fixed", "38;5;30", "●", "#0f8b8d"),
    "accepted": Category("accepted", "38;5;27", "◆", "#2563eb"),
    "ignored": Category("ignored", "38;5;117", "◇", "#93c5fd"),
    "merged": Category("merged unfixed", "38;5;208", "▲", "#f0712c"),
    "abandoned": Category("abandoned", "38;5;240", "○", "#57606a"),
    "open": Category("still open", "38;5;187", "◌", "#e0d5b8"),
}
