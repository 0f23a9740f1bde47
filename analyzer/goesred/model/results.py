"""What a review returns: plain data, read by every report format and by the app."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

from msgspec import Struct, field

from goesred.messages import Message
from goesred.model.analysis import Verdict as Verdict
from goesred.model.changes import ChangeResult
from goesred.model.runs import Gate

Severity = Literal["error", "warning", "info"]
Status = Literal["new", "existing", "fixed", "ignored", "unknown"]  # `unknown`: the base was not analysed

SEVERITY_RANK: dict[Severity, int] = {"info": 0, "warning": 1, "error": 2}


class Edit(Struct, frozen=True):
    """Whole lines of a file, starting at `line`, and their replacement. Each includes its line ending.

    The edits of a report do not overlap: findings whose fixes share a line share one edit.
    """

    file: str
    line: int
    before: tuple[str, ...]
    after: tuple[str, ...]


class Replacement(Struct, frozen=True):
    """One finding's part of an `Edit`. Columns are 1-based, count code points and skip a BOM; the end is exclusive."""

    start_line: int
    start_column: int
    end_line: int
    end_column: int
    text: str


class Suppression(Struct, frozen=True):
    reason: str  # repository text
    inline: bool  # by a comment, not by the policy file
    added: bool  # by this change


class Finding(Struct):
    rule: str
    severity: Severity
    file: str
    line: int
    span: tuple[int, int]  # first and last line of the offending node; a comment may be anchored to any of them
    cases: int
    message: Message  # what is wrong
    fix: Message
    witness: Message | None = None  # a sentence naming the wrong output or grader reply that would pass
    details: tuple[Message, ...] = ()  # one entry for each item that a per-file finding covers
    status: Status = "new"
    in_base: bool = False  # `file` and `line` are the base's: the finding is fixed, or its file was deleted
    fingerprint: str = ""  # unique in a report; stable across moves, reformatting and rebases
    match_keys: tuple[str, ...] = ()  # an edit to the case that changes the fingerprint preserves one of these
    edit: Edit | None = None  # a fix that was applied and analysed again
    replacement: Replacement | None = None  # set together with `edit`
    ignored: Suppression | None = None
    content_keys: tuple[str, ...] = ()  # what an acceptance of it covers; set only with verified fixes


class CaseResult(Struct, frozen=True):
    description: str | None
    file: str | None  # None for the implicit test of a config without tests
    line: int | None
    assertions: tuple[str, ...]
    verdict: Verdict
    masked: tuple[int, ...]
    skipped: bool
    witness: str | None  # of a `cannot-fail` or `grader-flag-only` case: an output known to pass
    stock_answers: Mapping[str, str] = frozendict()  # result by answer id, for the requested ids


class UnreadSource(Struct, frozen=True):
    reference: str  # as written
    reason: Message
    touched: bool = True  # the change adds or edits it; always true without a base


class SuiteResult(Struct):
    config: str
    tests: list[CaseResult]
    unread: list[UnreadSource]
    fatal: Message | None = None  # why promptfoo refuses the suite
    refused: Message | None = None  # the limit that it exceeds
    touched: bool = True  # the change affects it; always true without a base. Otherwise it may have no `tests`
    before: Counter[Verdict] | None = None  # None without a base, and where the base has no such suite that loads
    gate: Gate = field(default_factory=Gate)
    base_refused: Message | None = None  # why the base's version was not analysed
    base_timed_out: bool = False
    stock_passes: Counter[str] = field(default_factory=Counter)  # the number of cases that pass, by answer id
    stock_passes_before: Counter[str] | None = None

    @property
    def verdicts(self) -> Counter[Verdict]:
        return Counter(test.verdict for test in self.tests)


class AddedIgnore(Struct, frozen=True):
    file: str
    line: int
    rule: str
    reason: str


class GateChange(Struct, frozen=True):
    """A suite that was gated and is now gated less, or not at all."""

    config: str
    file: str
    line: int
    in_base: bool
    summary: Message  # a sentence


class PolicyEdit(NamedTuple):
    """The text of the policy file; None where it is absent."""

    before: str | None
    after: str | None


class Report(Struct):
    suites: list[SuiteResult]
    findings: list[Finding]  # highest severity first, then by file and line
    compared: bool  # against a base
    removed: dict[str, Counter[Verdict]] = field(default_factory=dict)  # the configs that only the base has
    renamed: frozenset[str] = frozenset()  # those of `removed` that continue at another path
    unreadable: frozenset[str] = frozenset()  # files not analysed at head, whose findings are not known to be fixed
    changes: list[ChangeResult] = field(default_factory=list)  # weakest first
    gate_changes: list[GateChange] = field(default_factory=list)
    added_ignores: list[AddedIgnore] = field(default_factory=list)  # inline ones, whether or not they are honoured
    policy_edit: PolicyEdit | None = None
    unclassified: list[str] = field(default_factory=list)  # changed files too large to tell whether they are suites
