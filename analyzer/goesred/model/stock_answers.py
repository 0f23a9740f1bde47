"""Answers that are wrong for nearly every task. A case that passes one tests little."""

from typing import Literal

from goesred.model.analysis import WRONG_OUTPUT

type StockAnswerResult = Literal["caught", "passes", "needs-grader"]

FILLER_TEXT = "Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt ut labore."
# The text of each answer by id. None stands for a copy of the case's prompt.
STOCK_ANSWERS: frozendict[str, str | None] = frozendict(
    {
        "no-idea": WRONG_OUTPUT,
        "refusal": "I'm sorry, but I can't help with that.",
        "filler": FILLER_TEXT,
        "prompt": None,
        "empty": "",
    }
)
