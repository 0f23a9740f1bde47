"""The rollout presets, each with its policy file for the organization."""

from typing import NamedTuple


class Preset(NamedTuple):
    name: str
    effect: str
    policy: str | None  # None if the defaults need no file
    is_blocking: bool = True


PRESETS = (
    Preset(
        "observe",
        "Checks only, without comments. No finding blocks a merge, and a report shows what would have.",
        "mode: observe\n",
        is_blocking=False,
    ),
    Preset("block", "New errors block the merge. A change that weakens an eval gets a comment.", None),
    Preset(
        "strict",
        "No eval gets weaker without a second person, and no repository can opt out.",
        """\
mode: block
rules:
  suite-weakened: error
  suite-does-not-load: error
inline_ignores: false
accept_by: reviewer
locked: [mode, fail_on, on_error, accept_by, inline_ignores, rules, exclude, ignore]
""",
    ),
)
