"""Digests of what a finding is about. An acceptance stores them, and covers a finding only if it has all of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from hashlib import sha256

from goesred.messages import Message
from goesred.model.analysis import CaseAnalysis
from goesred.model.assertion import Assertion
from goesred.model.canonical import encode_canonical
from goesred.model.violations import Violation


def compute_content_keys(violations: Sequence[Violation]) -> tuple[str, ...]:
    """Return a digest for each affected case, or for each edit of a weakening.

    No line number is an input, so the keys survive reformatting and rebases. Changing an input invalidates the
    acceptances of open pull requests.
    """
    encoder = _ContentEncoder()
    return tuple(
        _compute_digest([violation.rule.id, *content])
        for violation in violations
        for content in encoder.encode_violation(violation)
    )


class _ContentEncoder:
    def __init__(self) -> None:
        self._digest_key = cache(lambda key: _compute_digest(repr(key)))  # many cases can share one long script

    def encode_violation(self, violation: Violation) -> Iterator[list[object]]:
        for change in violation.changes:
            analysis = change.head or change.base
            subject = analysis and self._encode_case(analysis, analysis.case.assertions)
            yield [change.suite_path, change.kind, change.before, change.after, subject or _encode_text(change.summary)]
        if violation.changes:
            return
        cause = [violation.suite_path, violation.subject, violation.severity]
        if analysis := violation.analysis:
            assertions = [*analysis.case.own_assertions, *filter(None, [violation.assertion])]
            yield [*cause, self._encode_case(analysis, assertions)]
        else:
            messages = map(_encode_text, [violation.message, *violation.details])
            yield [*cause, violation.location.file, violation.case_count, *messages]

    def _encode_case(self, analysis: CaseAnalysis, assertions: Iterable[Assertion]) -> list[object]:
        case, semantics = analysis.case, analysis.create_semantics()
        assertion_keys = [self._digest_key(semantics.get_assertion_key(assertion)) for assertion in assertions]
        return [case.title, dict(case.own_variables), analysis.verdict, analysis.threshold, assertion_keys]


def _encode_text(text: Message | str | float) -> object:
    return [text.strings, list(map(_encode_text, text.values))] if isinstance(text, Message) else text


def _compute_digest(value: object) -> str:
    return sha256(encode_canonical(value).encode()).hexdigest()
