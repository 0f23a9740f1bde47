"""The constructs that discard a command's exit code. The keys are inputs of stored fingerprints."""

from typing import Literal

from msgspec.structs import replace

from goesred.location import Location
from goesred.messages import Message
from goesred.model.diagnostics import Diagnostic

type SuppressionKind = Literal[
    "or", "pipe", "carries-on", "condition", "negation", "background", "substitution", "trap", "make-ignores-errors",
    "step-continues-on-error",
]  # fmt: skip

_DESCRIPTIONS: dict[SuppressionKind, tuple[str, str]] = {
    "or": ("`||` replaces the eval's exit code and nothing restores it", "Remove the `||` and what follows it"),
    "pipe": (
        "A pipe without `pipefail` replaces the eval's exit code with that of its last command",
        "Turn on `pipefail` (in a workflow step, `shell: bash` does)",
    ),
    "carries-on": (
        "The script continues after the eval fails and ends with another exit code",
        "End the script with the eval's exit code",
    ),
    "condition": (
        "The eval's exit code only selects a branch that does not fail",
        "Add `exit 1` to the branch for a failure",
    ),
    "negation": ("`!` turns the eval's failure into a success", "Remove the `!`"),
    "background": (
        "The eval runs in the background and no `wait` returns its exit code",
        'Save its process id with `pid=$!` and call `wait "$pid"`',
    ),
    "substitution": (
        "The eval runs in a substitution whose exit code is discarded",
        "Assign the substitution to a variable in a command of its own",
    ),
    "trap": ("A `trap` replaces the eval's exit code", "Remove the `exit` from the trap"),
    "make-ignores-errors": (
        "`make` ignores the exit code of the recipe line that runs the eval",
        "Remove the leading `-`, the `-i` option or `.IGNORE`",
    ),
    "step-continues-on-error": ("`continue-on-error` discards the failure of the eval step", "Remove it"),
}


def describe_suppression(kind: SuppressionKind, location: Location) -> Diagnostic:
    cause, fix = _DESCRIPTIONS[kind]
    return Diagnostic(
        replace(location, column=None),
        kind,
        Message(f"{cause}, so failing tests cannot fail the job."),
        Message(f"{fix}, or add a later step that reads the results and fails."),
    )
